import * as fs from 'node:fs';
import { expect, test, vi } from 'vitest';
import { testSandbox } from '../support/test-sandbox.ts';
import { filesIn, LIVE, provision, writeProject } from './support.ts';

const watcher = vi.hoisted(() => ({ beforeChange: undefined as (() => void) | undefined }));

vi.mock('node:fs', async (original) => {
  const real = await original<typeof fs>();
  const watched =
    (call) =>
    (...args) => {
      watcher.beforeChange?.();
      return call(...args);
    };
  return { ...real, renameSync: watched(real.renameSync), unlinkSync: watched(real.unlinkSync) };
});

async function beforeAnUpgrade() {
  const sandbox = testSandbox();
  writeProject(sandbox, '1');
  sandbox.write('demo/dropped.js', '');
  const { output } = await provision(sandbox, 'demo');
  sandbox.write(`${LIVE}/demo/config.json`, 'mine');
  fs.rmSync(sandbox.at('demo/dropped.js'));
  writeProject(sandbox, '2');
  return { sandbox, output };
}

test('wherever an upgrade is killed, a whole server answers and the next run clears up', async () => {
  const { sandbox, output } = await beforeAnUpgrade();
  const states: string[] = [];
  // The disk before each change is what a kill at that moment leaves.
  watcher.beforeChange = () => {
    states.push(sandbox.at(`state-${states.length}`));
    fs.cpSync(sandbox.at(LIVE), states.at(-1)!, {
      recursive: true,
      filter: (it) => !it.endsWith('.lock'),
    });
  };
  await provision(sandbox, 'demo');
  watcher.beforeChange = undefined;
  const whole = filesIn(sandbox, `${LIVE}/demo`);

  const answers: string[] = [];
  for (const state of states) {
    fs.rmSync(sandbox.at(LIVE), { recursive: true });
    fs.renameSync(state, sandbox.at(LIVE));
    answers.push(await output());
    await provision(sandbox, 'demo');
    expect(await output()).toBe('2 2 2');
    expect(filesIn(sandbox, `${LIVE}/demo`)).toEqual(whole);
    expect(sandbox.read(`${LIVE}/demo/config.json`)).toBe('mine');
    expect(fs.readdirSync(sandbox.at(`${LIVE}/.store/demo`))).toEqual(['kept']);
  }
  expect(answers.join()).toMatch(/^(1 1 1,){8,}(2 2 2,?)+$/);
});

test('a disk error at any step brings the old release back', async () => {
  for (let failing = 1, failed = true; failed; failing++) {
    const { sandbox, output } = await beforeAnUpgrade();
    const before = filesIn(sandbox, `${LIVE}/demo`);
    let step = 0;
    watcher.beforeChange = () => {
      if (++step === failing) throw new Error('disk full');
    };
    failed = await provision(sandbox, 'demo').then(
      () => false,
      () => true,
    );
    watcher.beforeChange = undefined;
    expect(await output()).toBe(failed ? '1 1 1' : '2 2 2');
    if (failed) expect(filesIn(sandbox, `${LIVE}/demo`)).toEqual(before);
    else expect(failing).toBeGreaterThan(8);
  }
});
