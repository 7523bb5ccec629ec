import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { parse } from 'yaml';
import type { HttpServer } from '../../support/http-server.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { node24, npmTool } from './tools.ts';

const PACKAGE = '@modelcontextprotocol/conformance';

export interface Check {
  id: string;
  status: 'SUCCESS' | 'FAILURE' | 'WARNING' | 'SKIPPED' | 'INFO';
  errorMessage?: string;
}

/** The project files for these kinds of fixture: each export named like `a_b` gets one. */
export function fixtureFiles(kinds: string[]) {
  const files: Record<string, string> = {};
  for (const kind of kinds) {
    const source = readFileSync(join(import.meta.dirname, `../fixtures/conformance/${kind}.ts`));
    files[`src/${kind}.ts`] = String(source);
    for (const [, name] of String(source).matchAll(/^export const ([a-z]+_\w+)/gm)) {
      files[`src/${kind}/${name}.ts`] =
        `import { ${name} } from '../${kind}.ts';\nexport default ${name}('${name}');\n`;
    }
  }
  return files;
}

export async function installedSuite() {
  return join(await npmTool([`${PACKAGE}@0.2.0-alpha.12`]), 'node_modules', PACKAGE);
}

/** The scenarios that count towards a revision's score. */
export async function scoredScenarios(revision: string, side = 'server'): Promise<string[]> {
  const file = join(await installedSuite(), `requirements/${revision}.yaml`);
  return parse(readFileSync(file, 'utf8'))[side];
}

/** The suite cannot send a token, so this adds one. All else, Host included, passes unchanged. */
async function startProxy({ url, key }: HttpServer) {
  const proxy = createServer((incoming, outgoing) => {
    const headers = [...incoming.rawHeaders, 'authorization', `Bearer ${key}`] as any;
    const upstream = request(new URL(incoming.url!, url), { method: incoming.method, headers });
    upstream.on('response', (answer) => {
      outgoing.writeHead(answer.statusCode!, answer.headers).flushHeaders();
      pipeline(answer, outgoing, () => {});
    });
    upstream.on('error', () => outgoing.destroy());
    outgoing.on('close', () => outgoing.writableFinished || upstream.destroy());
    incoming.pipe(upstream);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return proxy;
}

/** Runs the suite, and returns the checks of each scenario. */
export async function runConformance(sandbox: Sandbox, server: HttpServer, revision: string) {
  const [suite, node] = [await installedSuite(), join(await node24(), 'node')];
  const output = mkdtempSync(join(sandbox.root, 'results-'));
  const proxy = await startProxy(server);
  const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/mcp`;
  const command = [join(suite, 'dist/index.js'), 'server', '--url', url, '-o', output];
  await sandbox.run(node, [...command, '--requirements', revision]);
  proxy.close().closeAllConnections();

  const results = new Map<string, Check[]>();
  for (const folder of readdirSync(output)) {
    const scenario = /^server-(.+)-\d{4}-\d\d-\d\dT/.exec(folder)![1]!;
    results.set(scenario, JSON.parse(readFileSync(join(output, folder, 'checks.json'), 'utf8')));
  }
  return results;
}
