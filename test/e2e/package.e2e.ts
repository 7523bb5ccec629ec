import { statSync } from 'node:fs';
import { join } from 'node:path';
import { publint } from 'publint';
import { expect, inject, test } from 'vitest';
import { testSandbox } from '../support/test-sandbox.ts';
import { doesTheMainJob } from './support/main-job.ts';

const strictly = { reject: true };

test('the tarball is small, clean, and holds none of our tests', async () => {
  const tarball = inject('tarball');
  expect(statSync(tarball).size).toBeLessThan(1.5e6);
  const { stdout } = await testSandbox().run('tar', ['-tzf', tarball], strictly);
  const top = new Set(stdout.split('\n').map((path) => path.split('/')[1]));
  expect([...top].sort()).toEqual([
    'CHANGELOG.md',
    'LICENSE',
    'README.md',
    'dist',
    'package.json',
    'templates',
  ]);
  const pkgDir = join(inject('consumer'), 'node_modules/create-mcp-server');
  expect((await publint({ pkgDir, pack: false, strict: true })).messages).toEqual([]);
});

test('installed globally from the tarball', async () => {
  const sandbox = testSandbox({ installs: true });
  await sandbox.run(
    'npm',
    ['install', '-g', '--prefix', sandbox.at('~/global'), inject('tarball')],
    strictly,
  );
  await doesTheMainJob(sandbox, ['env', `PATH=${sandbox.at('~/global/bin')}:${sandbox.env.PATH}`]);
});
