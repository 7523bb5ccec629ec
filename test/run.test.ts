import { getEventListeners } from 'node:events';
import { chmodSync } from 'node:fs';
import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { launchingPackageManager, lockingPackageManager } from '../src/system/package-manager.ts';
import { findProgram } from '../src/system/programs.ts';
import { run } from '../src/system/run.ts';
import { testSandbox } from './support/test-sandbox.ts';

test("a program gets the host's environment and no other", async () => {
  const { host, cwd } = testSandbox();
  const print = 'console.log(process.env.HOME, process.env.VITEST, process.env.EXTRA)';
  const said = await run(['node', '-e', print], { host }, { cwd, env: { EXTRA: 'x' } });
  expect(said).toBe(`${host.home} undefined x`);
});

test('a program that has ended leaves no listener behind', async () => {
  const sandbox = testSandbox();
  const { signal } = new AbortController();
  const before = process.listenerCount('exit');
  const running = run(['node', '-v'], { host: sandbox.host, signal }, { cwd: sandbox.cwd });
  expect(process.listenerCount('exit')).toBe(before + 1);
  await running;
  expect([process.listenerCount('exit'), getEventListeners(signal, 'abort')]).toEqual([before, []]);
});

test('a failure shows the end of the output, without passwords', async () => {
  const sandbox = testSandbox();
  sandbox.write(
    'fail.js',
    "for (let i = 0; i < 99; i++) console.error(i, 'https://me:pw@a.test'); process.exit(3)",
  );
  const error = await run(['node', 'fail.js'], sandbox, { cwd: sandbox.cwd }).catch((it) => it);
  expect(error.message).toMatch(/^node fail.js failed in .*:\n74 .*98 https:\/\/\*\*\*@a.test$/s);
  await expect(run(['absent'], sandbox, { cwd: sandbox.cwd })).rejects.toMatchObject({
    code: 'missing-program',
  });
});

test("a failure hides the environment's credentials, even where the output is cut", async () => {
  const sandbox = testSandbox();
  const script = "console.error(process.env.NPM_TOKEN + 'x'.repeat(3990)); process.exit(1)";
  sandbox.write('fail.js', script);
  const options = { cwd: sandbox.cwd, env: { NPM_TOKEN: 'open-sesame-please' } };
  const error = await run(['node', 'fail.js'], sandbox, options).catch((it) => it);
  expect(error.message).toMatch(/:\n\*\*\*x{3990}$/);
});

test('a program that cannot start is a failure with its cause', async () => {
  const sandbox = testSandbox();
  await expect(run(['node'], sandbox, { cwd: sandbox.at('absent') })).rejects.toMatchObject({
    code: 'command-failed',
    message: expect.stringContaining('ENOENT'),
  });
});

test('cancelling ends the program and what it started', async () => {
  const sandbox = testSandbox();
  const child = "require('fs').writeFileSync('started', ''); setInterval(() => {}, 1000)";
  sandbox.write(
    'parent.js',
    `require('child_process').spawn(process.execPath, ['-e', "${child}"], { stdio: 'inherit' })`,
  );
  const controller = new AbortController();
  const running = run(
    ['node', 'parent.js'],
    { host: sandbox.host, signal: controller.signal },
    { cwd: sandbox.cwd },
  );
  await expect.poll(() => sandbox.exists('started'), { timeout: 60_000 }).toBe(true);
  controller.abort();
  // The child holds the output pipe, so this settles only once it is gone.
  await expect(running).rejects.toMatchObject({ kind: 'cancelled' });
});

test('exiting ends a program that still runs', async () => {
  const sandbox = testSandbox();
  // It holds the stdout that we wait on, so this settles only once it is gone.
  const script = `const { startProcess } = await import(${JSON.stringify(new URL('../src/system/process.ts', import.meta.url))});
    startProcess([process.execPath, '-e', 'setTimeout(() => console.log("alive"), 20_000)'], { env: {}, stdio: 'inherit' });
    process.exit(0);`;
  const file = sandbox.write('exit.mjs', script);
  const tsx = createRequire(import.meta.url).resolve('tsx/cli');
  expect(await run(['node', tsx, file], sandbox, { cwd: sandbox.cwd })).toBe('');
});

test('a program is sought on PATH, never in the working folder', () => {
  const { host, write, at } = testSandbox();
  chmodSync(write('tool', ''), 0o755);
  write('bin/tool', '');
  write('bin/tool.cmd', '');
  expect(findProgram('tool', { ...host, env: { PATH: `.::${at('bin')}` } })).toBeUndefined();
  expect(findProgram('tool', { ...host, platform: 'win32', env: { Path: `.;${at('bin')}` } })).toBe(
    at('bin/tool.cmd'),
  );
});

test('the package manager is the one that launched us, or the one with a lock file', () => {
  const { host, write, at } = testSandbox();
  expect(launchingPackageManager(host).name).toBe('npm');
  const env = { npm_config_user_agent: 'pnpm/10.1.0 npm/? node/v22.0.0' };
  expect(launchingPackageManager({ ...host, env }).name).toBe('pnpm');
  write('yarn.lock', '');
  write('own/.git', '');
  expect(lockingPackageManager(at('packages/a'))?.name).toBe('yarn');
  expect(lockingPackageManager(at('own/a'))).toBeUndefined();
});
