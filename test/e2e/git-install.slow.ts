import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createSandbox, ROOT } from '../support/sandbox.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { doesTheMainJob } from './support/main-job.ts';

const strictly = { reject: true };
const origin = createSandbox();
const gitUrl = `git+${pathToFileURL(origin.cwd)}`;
afterAll(origin.remove);

// A repository of the working tree, so that uncommitted work is what gets tested.
beforeAll(async () => {
  const listed = await origin.run(
    'git',
    ['-c', 'safe.directory=*', 'ls-files', '-coz', '--exclude-standard'],
    { ...strictly, cwd: ROOT },
  );
  for (const path of listed.stdout.split('\0')) {
    if (path && existsSync(join(ROOT, path))) cpSync(join(ROOT, path), origin.at(path));
  }
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  for (const args of [['init'], ['add', '-A'], [...identity, 'commit', '-m', 'Test']]) {
    await origin.run('git', args, strictly);
  }
});

test('through npx and a git URL', async () => {
  const sandbox = testSandbox({ installs: true });
  const { stdout } = await sandbox.run('npx', ['--yes', gitUrl, '--version'], strictly);
  expect(stdout).toMatch(/\d+\.\d+\.\d+$/);
  await doesTheMainJob(sandbox, ['npx', '--yes', '--package', gitUrl]);
});

test('installed from a git URL, library included', async () => {
  const sandbox = testSandbox({ installs: true });
  sandbox.write('package.json', '{"private":true,"type":"module"}');
  await sandbox.run('npm', ['install', gitUrl], strictly);
  await doesTheMainJob(sandbox, [
    'env',
    `PATH=${sandbox.at('node_modules/.bin')}:${sandbox.env.PATH}`,
  ]);
  sandbox.write(
    'use.js',
    `import { register, status } from 'create-mcp-server';
     await register({ source: './shop', agents: ['kiro'] });
     console.log((await status({ name: 'shop' })).agents.join());`,
  );
  expect((await sandbox.run('node', ['use.js'], strictly)).stdout).toBe('cursor,kiro');
});
