import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { openLoopback } from '../e2e/support/loopback.ts';
import { debianTool, npmTool, pypiTool } from '../e2e/support/tools.ts';
import { setup as build } from '../support/build.ts';
import { createSandbox, ROOT } from '../support/sandbox.ts';
import { installTwelve } from './launcher.ts';
import type { Installed } from './measure.ts';
import { installPackages } from './packages.ts';

const PEERS = [
  'add-mcp@2.4.0',
  'install-mcp@1.10.2',
  'mcp-remote@0.18.3',
  'tmcp@1.20.1',
  '@tmcp/transport-stdio@0.5.0',
  '@tmcp/transport-http@0.9.1',
  '@tmcp/adapter-valibot@0.1.7',
  'valibot@1.6.0',
  '@remix-run/node-fetch-server@1.1.0',
  '@modelcontextprotocol/server@2.6.0',
  '@modelcontextprotocol/node@2.1.2',
  'zod@4.6.7',
];

const isChosen = (suite: string) => process.argv.length === 2 || process.argv.includes(suite);

await build();
const python = createSandbox({ installs: true, path: [await pypiTool('uv==0.14.0')] });
await python.createMcpServer(['shop', '-t', 'python', '--no-git'], { reject: true });
const installed: Installed = {
  peers: await npmTool(PEERS),
  pythonProject: python.at('shop'),
  claude: join(await npmTool(['@anthropic-ai/claude-code@2.1.358']), 'node_modules/.bin/claude'),
  github: join(
    await npmTool(['@octokit/openapi@24.0.0']),
    'node_modules/@octokit/openapi/generated/api.github.com.json',
  ),
  wrk: await debianTool('wrk', '/usr/bin/wrk'),
  time: await debianTool('time', '/usr/bin/time'),
  packages: isChosen('packages') ? await installPackages() : undefined,
  twelve: isChosen('launcher') ? await installTwelve() : undefined,
};
cpSync(join(import.meta.dirname, 'peers'), installed.peers, { recursive: true });

// Everything is measured inside one network namespace, so that entering it is in no figure.
const sandbox = createSandbox();
const network = await openLoopback(sandbox);
const script = join(import.meta.dirname, 'suites.ts');
const args = ['--import', 'tsx', script, JSON.stringify(installed), ...process.argv.slice(2)];
const run = await network.run(process.execPath, args, {
  cwd: ROOT,
  stdout: 'inherit',
  stderr: 'inherit',
  timeout: 0,
});
await network.close();
sandbox.remove();
python.remove();
if (installed.packages) rmSync(installed.packages.root, { recursive: true });
if (installed.twelve) rmSync(installed.twelve.root, { recursive: true });
process.exitCode = run.exitCode;
