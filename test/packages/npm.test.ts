import { rmSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { actions, CLAUDE, CURSOR } from '../install/support.ts';
import { FOLDER, OWN, withRegistry } from './support.ts';

test('a package keeps its version and its data, forward and back, with no registry for the way back', async () => {
  const box = await withRegistry();
  const saves = "require('node:fs').appendFileSync(__dirname + '/saved.jsonl', 'x');";
  box.publish('1.0.0', { prelude: saves, files: { 'notes.json': '[]', 'old.js': '' } });
  await box.install('npm:demo', { command: ['--read-only'], env: { MODE: 'a' } });
  expect(box.exists(`${OWN}/saved.jsonl`)).toBe(false);
  const entry = box.entry();
  expect(entry.args).toEqual([box.at(`${FOLDER}/start.cjs`), '--read-only']);
  const inode = statSync(box.write(`${OWN}/saved.jsonl`, 'mine')).ino;
  box.write(`${OWN}/notes.json`, '["mine"]');

  box.publish('2.0.0', { prelude: saves, files: { 'notes.json': '[2]' } });
  box.registry.document('demo').versions['1.0.0'].deprecated = 'Use 2.';
  const again = await box.install('npm:demo', { agents: ['cursor'] });
  expect(again.deployments).toMatchObject([{ action: 'unchanged', package: { version: '1.0.0' } }]);
  expect(await box.outdated()).toMatchObject([
    {
      source: 'npm:demo',
      version: '1.0.0',
      latest: '2.0.0',
      status: 'deprecated',
      message: 'Use 2.',
    },
  ]);

  const { updates } = await box.update();
  expect(updates[0].changes.map(({ tool }) => tool)).toEqual(['v2', 'v1']);
  expect([await box.version(), box.exists(`${OWN}/old.js`)]).toEqual(['2.0.0', false]);

  box.registry.stop();
  rmSync(box.at('~/.npm'), { recursive: true });
  const refusal = await box.update({ names: ['demo'], to: '1.0.0', yes: false }).catch((it) => it);
  expect([refusal.code, refusal.report.updates[0].changes.length]).toEqual(['unconfirmed', 2]);
  expect(await box.version()).toBe('2.0.0');
  await box.update({ names: ['demo'], to: '1.0.0' });
  expect([await box.version(), box.exists(`${OWN}/old.js`)]).toEqual(['1.0.0', true]);
  await box.undo();

  expect(box.entry()).toEqual(entry);
  expect(box.entry(CURSOR).args).toEqual(entry.args);
  expect(statSync(box.at(`${OWN}/saved.jsonl`)).ino).toBe(inode);
  expect([box.read(`${OWN}/saved.jsonl`), box.read(`${OWN}/notes.json`)]).toEqual([
    'mine',
    '["mine"]',
  ]);
  expect(await box.health()).toEqual(['v2']);
});

test('a package that a newer dependency breaks gets those of its release date', async () => {
  const box = await withRegistry();
  const library = (version: string, text: string, date: string) =>
    box.registry.publish('base', version, {
      files: { 'index.js': text },
      manifest: { bin: {} },
      date,
    });
  library('1.0.0', '', '2024-01-01');
  library('1.1.0', 'throw new Error("moved on")', '2025-06-01');
  box.publish('1.0.0', { prelude: "require('base');", manifest: { dependencies: { base: '^1' } } });
  const { notes } = await box.install('npm:demo@1.0.0');
  expect(notes.join()).toContain('those of 2025-01-01');

  // A repair follows the lock file.
  rmSync(box.at(`${FOLDER}/node_modules/base`), { recursive: true });
  await box.install();
  expect(box.readJson(`${FOLDER}/node_modules/base/package.json`).version).toBe('1.0.0');
  expect(box.read(`${FOLDER}/package-lock.json`)).not.toContain(box.registry.url);
});

test('a dependency that an update no longer nests is found higher up', async () => {
  const box = await withRegistry();
  const library = (name: string, version: string, index: string, dependencies = {}) =>
    box.registry.publish(name, version, {
      files: { 'index.js': '', 'main.mjs': index },
      manifest: { bin: {}, exports: './main.mjs', dependencies },
    });
  const publish = (version: string, schema: string) =>
    box.publish(version, {
      prelude: "require('kit');",
      manifest: { dependencies: { kit: '1', schema } },
    });
  library('schema', '1.0.0', '');
  library('schema', '2.0.0', '');
  library('kit', '1.0.0', "import 'schema';", { schema: '1' });
  publish('1.0.0', '2');
  await box.install('npm:demo@1.0.0', { verify: false });
  expect(box.exists(`${FOLDER}/node_modules/kit/node_modules/schema`)).toBe(true);
  publish('2.0.0', '1');
  await box.update({ names: ['demo'], to: '2.0.0' });
  expect(await box.version()).toBe('2.0.0');

  box.write(`${OWN}/graph.json`, 'mine');
  await box.undo();
  expect((await box.undo()).notes.join()).toContain('node_modules/demo/graph.json');
});

test("a project shares the user's copy, and does not choose its version", async () => {
  const box = await withRegistry();
  box.publish('1.0.0');
  await box.install('npm:demo@1.0.0', { agents: ['cursor'] });
  const local = { scope: 'local' as const, agents: ['claude-code'] };
  await box.install('npm:demo', local);
  box.publish('2.0.0');
  const refusal = { code: 'code-in-use' };
  await expect(box.install('npm:demo@2.0.0', local)).rejects.toMatchObject(refusal);
  expect(await box.version()).toBe('1.0.0');

  await box.update({ names: ['demo'], to: '2.0.0' });
  expect(await box.health()).toEqual(['v2']);
});

test('a version that fails leaves the one that runs', async () => {
  const box = await withRegistry();
  box.publish('1.0.0');
  await box.install();
  box.publish('2.0.0', { prelude: 'process.exit(3);', date: new Date().toISOString() });
  await expect(box.update({ names: ['demo'], to: '2.0.0' })).rejects.toMatchObject({
    code: 'start-failed',
    hint: expect.not.stringContaining('--no-verify'),
  });
  await expect(box.install('npm:demo@3.0.0')).rejects.toMatchObject({ code: 'no-such-package' });
  expect([await box.version(), await box.health()]).toEqual(['1.0.0', ['v1']]);
});

test('a package that only carries another server does not get its credentials', async () => {
  const box = await withRegistry();
  box.publish('1.0.0');
  const register = (url: string, rest = {}) =>
    box.install('npm:demo@1.0.0', { command: [url], verify: false, ...rest });
  await register('https://a.test/mcp', { env: { KEY: 'for-a' } });
  await expect(register('https://b.test/mcp')).rejects.toMatchObject({ code: 'name-taken' });
  expect(actions(await register('https://a.test/mcp', { link: true }))).toEqual([
    'claude-code updated',
  ]);
  expect(box.entry(CLAUDE)).toMatchObject({
    args: ['-y', 'demo@1.0.0', 'https://a.test/mcp'],
    env: { KEY: 'for-a' },
  });
});

test("a project's entry names the exact version, from the project's own registry", async () => {
  const box = await withRegistry();
  box.publish('1.0.0');
  box.write('.npmrc', box.read('~/.npmrc'));
  box.write('~/.npmrc', `registry=${box.registry.url}empty/`);
  await box.install('npm:demo', { scope: 'project', verify: false, command: ['serve'] });
  expect(box.entry('.mcp.json').args).toEqual(['-y', '--prefer-offline', 'demo@1.0.0', 'serve']);

  box.publish('0.9.0');
  delete box.registry.document('demo').versions['1.0.0'];
  expect(await box.outdated()).toMatchObject([{ status: 'withdrawn', latest: '0.9.0' }]);
  box.setServers('.mcp.json', { demo: { command: 'npx', args: ['demo@1.0.0', 'changed'] } });
  await expect(box.update({ names: ['demo'], to: '0.9.0' })).rejects.toMatchObject({
    code: 'untrusted',
  });
});
