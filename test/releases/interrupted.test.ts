import * as fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { dieAt } from '../support/die-at.ts';
import type { Sandbox } from '../support/sandbox.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { deploy, filesIn, identityOf, LIVE, undo, writeProject } from './support.ts';

const DEMO = `${LIVE}/demo`;
const REGISTER = ['register', 'demo', '--no-verify', '-a', 'claude-code'];

async function beforeAnUpgrade({ sameEntry = false } = {}) {
  const sandbox = testSandbox();
  const write = (version: string) => {
    writeProject(sandbox, version);
    if (sameEntry)
      sandbox.write(
        'demo/main.js',
        "console.log(require('./package.json').version, require('./lib/part.js'), require('dep'))",
      );
  };
  write('1');
  sandbox.write('demo/dropped.js', '');
  sandbox.write('demo/table.csv', 'old');
  const { output } = await deploy(sandbox, 'demo');
  sandbox.write(`${DEMO}/config.json`, 'mine');
  fs.rmSync(sandbox.at('demo/dropped.js'));
  sandbox.write('demo/table.csv', 'new');
  write('2');
  return { sandbox, output };
}

const swapFile = (sandbox: Sandbox) => sandbox.at(`${LIVE}/.store/demo/swap.json`);

/** An upgrade that is killed with its guard in place and some of its files moved. */
async function killedMidSwap() {
  for (let step = 1; ; step++) {
    const killed = await beforeAnUpgrade();
    const { sandbox } = killed;
    expect((await sandbox.mcpInstall(REGISTER, dieAt(step))).signal).toBe('SIGKILL');
    if (sandbox.read(`${DEMO}/lib/part.js`).includes('2')) return killed;
  }
}

describe.each([{ sameEntry: false }, { sameEntry: true }])('an upgrade with %j', (options) => {
  test.each(['SIGKILL', 'ENOSPC'] as const)(
    'that meets %s at any step leaves a whole server',
    async (how) => {
      const answers: string[] = [];
      for (let step = 1, failed = true; failed; step++) {
        const { sandbox, output } = await beforeAnUpgrade(options);
        const mine = identityOf(sandbox, `${DEMO}/config.json`);
        const run = await sandbox.mcpInstall(REGISTER, dieAt(step, how));
        failed = run.failed;
        expect(run.stderr).not.toContain('This is a bug');
        const [first, ...others] = await Promise.all([output(), output(), output()]);
        expect(others).toEqual([first, first]);
        answers.push(first);

        await deploy(sandbox, 'demo');
        expect(await output()).toBe('2 2 2');
        expect(identityOf(sandbox, `${DEMO}/config.json`)).toBe(mine);
        expect(filesIn(sandbox, DEMO)).not.toContain('dropped.js');
        expect(fs.readdirSync(sandbox.at(`${LIVE}/.store/demo`))).toEqual(['kept']);
        expect(sandbox.exists(`${LIVE}/.set-aside`)).toBe(false);
        await undo(sandbox);
        sandbox.remove();
      }
      expect(answers.join()).toMatch(/^(1 1 1,){3,}(2 2 2,?){6,}$/);
    },
  );
});

test('what the server saves after a killed swap is kept', async () => {
  const { sandbox, output } = await killedMidSwap();
  sandbox.write(`${DEMO}/table.csv`, 'rows of mine');
  expect(await output()).toBe('2 2 2');
  sandbox.write(`${DEMO}/saved.json`, '{}');
  const saved = ['table.csv', 'saved.json'].map((it) => identityOf(sandbox, `${DEMO}/${it}`));
  await deploy(sandbox, 'demo');
  await undo(sandbox);
  expect(['table.csv', 'saved.json'].map((it) => identityOf(sandbox, `${DEMO}/${it}`))).toEqual(
    saved,
  );
  expect(sandbox.read(`${DEMO}/table.csv`)).toBe('rows of mine');
});

test('undo takes back an upgrade that was killed', async () => {
  const { sandbox, output } = await killedMidSwap();
  await undo(sandbox);
  expect(await output()).toBe('1 1 1');
});

test('a damaged swap file is named, in a dry run too, and the way out that it gives works', async () => {
  const { sandbox, output } = await killedMidSwap();
  fs.writeFileSync(swapFile(sandbox), '');
  expect(await output()).toContain('was cut short');
  for (const dryRun of [true, false]) {
    await expect(deploy(sandbox, { source: 'demo', dryRun })).rejects.toThrow(swapFile(sandbox));
  }
  await deploy(sandbox, { source: 'demo', name: 'another' });
  fs.rmSync(swapFile(sandbox));
  await deploy(sandbox, { source: 'demo', force: true });
  expect(await output()).toBe('2 2 2');
  expect(sandbox.read(`${DEMO}/config.json`)).toBe('mine');
});
