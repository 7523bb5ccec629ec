import { mkdirSync, readdirSync, rmdirSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { lock as lockAsClaudeCode } from 'proper-lockfile';
import { afterEach, expect, test, vi } from 'vitest';
import { withLock } from '../../src/system/lock.ts';
import { ROOT } from '../support/sandbox.ts';
import { testSandbox } from '../support/test-sandbox.ts';

afterEach(() => void vi.useRealTimers());

/** Node's arguments for running `body` in another process, with `withLock` in scope. */
function script(body: string) {
  const module = JSON.stringify(pathToFileURL(join(ROOT, 'src/system/lock.ts')));
  const tsx = pathToFileURL(join(ROOT, 'node_modules/tsx/dist/loader.mjs')).href;
  const code = `import * as fs from 'node:fs'; import { withLock } from ${module}; ${body}`;
  return ['--import', tsx, '--input-type=module', '-e', code];
}

function staleFolder(folder: string) {
  mkdirSync(folder);
  utimesSync(folder, 0, 0);
}

test('keeps proper-lockfile out, and waits for it in turn', async () => {
  const file = testSandbox().at('config');
  const theirs = () => lockAsClaudeCode(file, { realpath: false });
  await withLock(file, () => expect(theirs()).rejects.toMatchObject({ code: 'ELOCKED' }));

  const release = await theirs();
  const work = vi.fn();
  const waiting = withLock(file, work);
  await new Promise((resume) => setTimeout(resume, 50));
  expect(work).not.toHaveBeenCalled();
  await release();
  await waiting;
  expect(work).toHaveBeenCalledOnce();
});

test('takes over a stale lock, even after a kill during an earlier takeover', async () => {
  const box = testSandbox();
  staleFolder(box.at('config.lock'));
  staleFolder(box.at('config.lock.takeover'));
  expect(await withLock(box.at('config'), () => readdirSync(box.cwd))).toEqual(['config.lock']);
  expect(readdirSync(box.cwd)).toEqual([]);
});

test('keeps the lock fresh through long work', async () => {
  vi.useFakeTimers();
  const box = testSandbox();
  await withLock(box.at('config'), () => {
    vi.advanceTimersByTime(300_000);
    expect(Date.now() - statSync(box.at('config.lock')).mtimeMs).toBeLessThan(5000);
  });
  expect(box.exists('config.lock')).toBe(false);
});

test('leaves a lock that another program has taken over', async () => {
  const box = testSandbox();
  await withLock(box.at('config'), () => {
    rmdirSync(box.at('config.lock'));
    mkdirSync(box.at('config.lock'));
    utimesSync(box.at('config.lock'), new Date(), new Date(Date.now() + 20_000));
  });
  expect(box.exists('config.lock')).toBe(true);
});

test('gives up when cancelled, or after a minute', async () => {
  vi.useFakeTimers();
  const file = testSandbox().at('config');
  await withLock(file, async () => {
    const cancel = new AbortController();
    const outcomes = [cancel.signal, undefined].map((signal) =>
      withLock(file, () => 'ran', signal).catch((error) => error.code),
    );
    cancel.abort({ code: 'cancelled' });
    await vi.advanceTimersByTimeAsync(61_000);
    expect(await Promise.all(outcomes)).toEqual(['cancelled', 'locked']);
  });
});

test('releases when the work throws, and when the process exits', async () => {
  const box = testSandbox();
  await expect(withLock(box.at('a'), () => Promise.reject(new Error('no')))).rejects.toThrow('no');
  const exits = script("await withLock('a', () => withLock('b', () => process.exit(7)));");
  expect((await box.run(process.execPath, exits)).exitCode).toBe(7);
  expect(readdirSync(box.cwd)).toEqual([]);
});

test('processes that all find a stale lock still run one at a time', async () => {
  const box = testSandbox();
  box.write('count', '0');
  // Every other turn ends by making the lock stale, as if its holder had died long ago.
  const counts = script(`for (let turn = 0; turn < 40; turn++) await withLock('count', async () => {
    const count = Number(fs.readFileSync('count', 'utf8'));
    await new Promise((resume) => setTimeout(resume, 1));
    fs.writeFileSync('count', String(count + 1));
    if (turn % 2) fs.utimesSync('count.lock', 0, 0);
  });`);
  const runs = await Promise.all([1, 2, 3, 4].map(() => box.run(process.execPath, counts)));
  expect(runs.map(({ stderr }) => stderr)).toEqual(['', '', '', '']);
  expect(box.read('count')).toBe('160');
});
