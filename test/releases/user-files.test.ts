import * as fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { remove } from '../../src/index.ts';
import { serverSource } from '../install/support.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { deploy, filesIn, identityOf, LIVE, undo, writeAll, writeProject } from './support.ts';

const DEMO = `${LIVE}/demo`;
const SQLITE = 'SQLite format 3\0';

async function deployed(files: Record<string, string | object> = {}, { git = false } = {}) {
  const sandbox = testSandbox();
  writeProject(sandbox, '1');
  writeAll(sandbox, 'demo', files);
  if (git) await sandbox.run('git', ['init', 'demo']);
  const first = await deploy(sandbox, 'demo');
  return {
    ...sandbox,
    sandbox,
    first,
    live: (path: string) => identityOf(sandbox, `${DEMO}/${path}`),
    upgrade(version: string, changed: Record<string, string | object> = {}, request = {}) {
      writeProject(sandbox, version);
      writeAll(sandbox, 'demo', changed);
      return deploy(sandbox, { source: 'demo', ...request });
    },
    unregister: () => remove({ name: 'demo', host: sandbox.host }),
    setAside: () => filesIn(sandbox, `${LIVE}/.set-aside`).map((it) => it.replace(/^[^/]*\//, '')),
  };
}

describe('a database', () => {
  test.each([
    ['notes.db', {}],
    ['store', {}],
    ['pg/base/1', { 'pg/PG_VERSION': '15' }],
  ])(
    'at %s outlives everything, though its bytes are as they were deployed',
    async (path, more) => {
      const box = await deployed({ [path]: `${SQLITE}seed`, ...more });
      box.write(`${DEMO}/${path}-wal`, 'twenty rows');
      const state = () => [box.live(path), box.live(`${path}-wal`)];
      const before = state();
      await box.upgrade('2');
      await box.upgrade('3', { [path]: `${SQLITE}the developer's`, [`${path}-wal`]: 'their log' });
      await undo(box.sandbox);
      await box.unregister();
      await box.upgrade('4');
      for (const _ of '4321') await undo(box.sandbox);
      expect(state()).toEqual(before);
    },
  );

  test("never gets the source's log, and one that was deleted is not seeded again", async () => {
    const box = await deployed({ 'a.db': SQLITE, 'b.db': SQLITE });
    fs.rmSync(box.at(`${DEMO}/b.db`));
    box.write(`${DEMO}/c.db-wal`, 'mine');
    await box.upgrade('2', { 'a.db-wal': 'theirs', 'c.db': SQLITE });
    expect(filesIn(box.sandbox, DEMO).filter((it) => it.includes('.db'))).toEqual([
      'a.db',
      'c.db-wal',
    ]);
  });
});

describe.each([{ git: true }, { git: false }])('with %j, a file that git ignores', (options) => {
  test('is a first seed, and then left alone', async () => {
    const box = await deployed({ '.gitignore': 'data/', 'data/notes.json': 'seed' }, options);
    const before = box.live('data/notes.json');
    await box.upgrade('2', { 'data/notes.json': "the developer's", 'data/more.json': '' });
    expect([box.live('data/notes.json'), box.exists(`${DEMO}/data/more.json`)]).toEqual([
      before,
      false,
    ]);
    expect(box.first.notes.join()).toContain('left alone from now on: data');
  });

  test('is upgraded if the build makes it', async () => {
    const manifest = { name: 'demo', bin: 'dist/main.js', scripts: { build: 'node build.js' } };
    const files = {
      '.gitignore': 'dist/',
      'package.json': manifest,
      'build.js': "require('fs').cpSync('src', 'dist', { recursive: true })",
      'src/main.js': '',
      'src/view.html': 'old',
      'dist/memory.jsonl': 'seed',
    };
    const box = await deployed(files, options);
    await box.upgrade('2', {
      ...files,
      'src/view.html': 'new',
      'dist/memory.jsonl': "the developer's",
    });
    expect(['view.html', 'memory.jsonl'].map((it) => box.read(`${DEMO}/dist/${it}`))).toEqual([
      'new',
      'seed',
    ]);
  });
});

test('output that an earlier or incremental build left is upgraded too', async () => {
  const manifest = { name: 'demo', bin: 'dist/main.js', scripts: { build: 'node build.js' } };
  const source = (text: string) => ({
    'package.json': manifest,
    ...Object.fromEntries(
      ['src/prices.json', 'dist/prices.json', 'dist/style.css', 'dist/memory.jsonl'].map((it) => [
        it,
        text,
      ]),
    ),
  });
  const build = "require('fs').writeFileSync('dist/main.js', '')";
  const box = await deployed(
    { ...source('old'), '.gitignore': 'dist', 'build.js': build },
    { git: true },
  );
  const { notes } = await box.upgrade('2', source('new'));
  expect(
    ['prices.json', 'style.css', 'memory.jsonl'].map((it) => box.read(`${DEMO}/dist/${it}`)),
  ).toEqual(['new', 'new', 'old']);
  expect(notes.join()).toContain('as your data: dist/memory.jsonl');
});

describe('a link', () => {
  test('to data elsewhere is never written or deleted through', async () => {
    const box = await deployed({ 'data/notes.json': 'seed', 'data/same.json': 'seed' });
    fs.renameSync(box.at(`${DEMO}/data`), box.at('outside'));
    fs.symlinkSync(box.at('outside'), box.at(`${DEMO}/data`));
    box.write('outside/notes.json', 'mine');
    const state = () =>
      filesIn(box.sandbox, 'outside').map((it) => identityOf(box.sandbox, `outside/${it}`));
    const before = state();
    await box.upgrade('2', {
      'data/notes.json': 'new',
      'data/same.json': 'new',
      'data/added.json': '',
    });
    await undo(box.sandbox);
    await box.unregister();
    expect(state()).toEqual(before);
    expect(fs.readlinkSync(box.at(`${DEMO}/data`))).toBe(box.at('outside'));
  });

  test('in the way of new code stops the upgrade', async () => {
    const box = await deployed();
    fs.renameSync(box.at(`${DEMO}/lib`), box.at('outside'));
    fs.symlinkSync(box.at('outside'), box.at(`${DEMO}/lib`));
    for (const dryRun of [true, false])
      await expect(box.upgrade('2', {}, { dryRun })).rejects.toMatchObject({ code: 'path-in-use' });
    expect(await box.first.output()).toBe('1 1 1');
  });

  test('among eleven folders that all link to one another stays a link', async () => {
    const sandbox = testSandbox();
    writeProject(sandbox, '1');
    const names = [...'abcdefghijk'];
    for (const name of names) sandbox.write(`demo/${name}/file.txt`, name);
    for (const from of names)
      for (const to of names) fs.symlinkSync(`../${to}`, sandbox.at(`demo/${from}/to-${to}`));
    await deploy(sandbox, 'demo');
    fs.rmSync(sandbox.at('demo'), { recursive: true });
    expect(sandbox.read(`${DEMO}/a/to-k/to-c/to-b/file.txt`)).toBe('b');
    await remove({ name: 'demo', host: sandbox.host });
    expect(sandbox.exists(DEMO)).toBe(false);
  });
});

describe('an edited file', () => {
  test('stays through undo, even once the source has the same bytes', async () => {
    const box = await deployed({ 'config.json': 'seed' });
    box.write(`${DEMO}/config.json`, 'mine');
    box.write(`${DEMO}/added.json`, 'mine too');
    const before = [box.live('config.json'), box.live('added.json')];
    await box.upgrade('2', { 'config.json': 'mine', 'added.json': 'mine too' });
    await undo(box.sandbox);
    await undo(box.sandbox);
    expect([box.live('config.json'), box.live('added.json')]).toEqual(before);
  });

  test.each(['config/default.js', 'node_modules/dep/other.js'])(
    'of code, %s, stays until a release changes it too',
    async (path) => {
      const box = await deployed({ [path]: 'theirs' });
      box.write(`${DEMO}/${path}`, 'mine!!');
      const mine = box.live(path);
      await box.upgrade('1', {}, { force: true });
      await box.upgrade('2');
      await box.unregister();
      await box.upgrade('2');
      expect([box.live(path), box.setAside()]).toEqual([mine, []]);

      const { notes } = await box.upgrade('3', { [path]: 'changed' });
      const aside = /Yours is now in (\S+)\./.exec(notes.join('\n'))?.[1];
      expect([box.read(`${DEMO}/${path}`), identityOf(box.sandbox, `${aside}/${path}`)]).toEqual([
        'changed',
        mine,
      ]);
      await undo(box.sandbox);
      expect([box.live(path), box.setAside()]).toEqual([mine, []]);
    },
  );

  test('that is the start file keeps its inode through an upgrade of the rest', async () => {
    const main = "console.log(require('./lib/part.js'))";
    const box = await deployed({ 'main.js': main });
    box.write(`${DEMO}/main.js`, `${main}; console.log('mine')`);
    const mine = box.live('main.js');
    await box.upgrade('2', { 'main.js': main });
    expect([box.live('main.js'), await box.first.output()]).toEqual([mine, '2\nmine']);
  });
});

test('a file can become a folder, and a folder a file', async () => {
  const box = await deployed({ a: 'file', 'b/inner.js': '' });
  for (const path of ['a', 'b']) fs.rmSync(box.at(`demo/${path}`), { recursive: true });
  await box.upgrade('2', { 'a/inner.js': 'inner', b: 'file' });
  expect([box.read(`${DEMO}/a/inner.js`), box.read(`${DEMO}/b`)]).toEqual(['inner', 'file']);
  await undo(box.sandbox);
  expect([box.read(`${DEMO}/a`), box.read(`${DEMO}/b/inner.js`)]).toEqual(['file', '']);
});

test('an empty folder is deployed, and a huge file is never read', async () => {
  const sandbox = testSandbox();
  const main = serverSource("require('fs').readdirSync(__dirname + '/data');");
  const register = (version: string) => {
    writeAll(sandbox, 'demo', {
      'package.json': { version },
      'server.js': main,
      'log.txt': version,
    });
    return deploy(sandbox, { source: 'demo', verify: true });
  };
  fs.mkdirSync(sandbox.at('demo/data'), { recursive: true });
  await register('1');
  expect(sandbox.exists(`${DEMO}/data`)).toBe(true);
  // Sparse, so they cost nothing unless they are read, which would outlast the test.
  for (const path of ['data/huge.bin', 'log.txt']) {
    fs.appendFileSync(sandbox.at(`${DEMO}/${path}`), '');
    fs.truncateSync(sandbox.at(`${DEMO}/${path}`), 2 ** 41);
  }
  await register('2');
  await remove({ name: 'demo', host: sandbox.host });
  expect(
    ['data/huge.bin', 'log.txt'].map((it) => fs.statSync(sandbox.at(`${DEMO}/${it}`)).size),
  ).toEqual([2 ** 41, 2 ** 41]);
});

test('verification runs on copies, and nothing that it writes goes live', async () => {
  const scribble = `const fs = require('fs');
if (process.env.MCP_VERIFY !== '1' || fs.readFileSync(__dirname + '/linked/a.json', 'utf8') !== 'mine') process.exit(1);
for (const path of ['linked/a.json', 'mine.json', 'shipped.json', 'lib/part.js', 'new.db', 'made.json'])
  fs.writeFileSync(__dirname + '/' + path, 'scribbled');
fs.writeFileSync(process.env.FILE, 'scribbled');
fs.mkdirSync(process.env.MCP_DATA_DIR, { recursive: true });
fs.writeFileSync(process.env.MCP_DATA_DIR + '/a.json', 'scribbled');`;
  const box = await deployed({ 'shipped.json': 'old' });
  box.write('outside/a.json', 'mine');
  box.write(`${DEMO}/mine.json`, 'mine');
  fs.symlinkSync(box.at('outside'), box.at(`${DEMO}/linked`));
  const files = { 'main.js': serverSource(scribble), 'shipped.json': 'new', 'new.db': SQLITE };
  await box.upgrade('1', files, {
    verify: true,
    env: {
      MCP_DATA_DIR: box.at('outside'),
      FILE: [{ variable: 'HOME' }, '/.claude/mcp-servers/demo/mine.json'],
    },
  });
  const paths = ['linked/a.json', 'mine.json', 'shipped.json', 'lib/part.js', 'new.db'];
  expect(paths.map((it) => box.read(`${DEMO}/${it}`))).toEqual([
    'mine',
    'mine',
    'new',
    "module.exports = '1'",
    SQLITE,
  ]);
  expect(box.exists(`${DEMO}/made.json`)).toBe(false);
});

describe('a different project that takes the name', () => {
  test.each([true, false])(
    "gets none of the first one's files (removed first: %s)",
    async (isRemoved) => {
      const box = await deployed();
      box.write(`${DEMO}/.env`, 'KEY=1');
      const env = box.live('.env');
      if (isRemoved) await box.unregister();
      writeProject(box.sandbox, '9', 'other');
      const { notes } = await deploy(box.sandbox, { source: 'other', force: !isRemoved });
      const aside = /are now in (\S+)\./.exec(notes.join('\n'))?.[1];
      expect([box.exists(`${DEMO}/.env`), identityOf(box.sandbox, `${aside}/.env`)]).toEqual([
        false,
        env,
      ]);

      box.write(`${DEMO}/theirs.json`, '');
      await undo(box.sandbox);
      if (isRemoved) await undo(box.sandbox);
      expect([box.live('.env'), await box.first.output()]).toEqual([env, '1 1 1']);
      expect(box.setAside()).toEqual(['.deployment.json', 'theirs.json']);
    },
  );

  test('is not the same project in a renamed folder', async () => {
    const box = await deployed();
    box.write(`${DEMO}/.env`, 'KEY=1');
    fs.renameSync(box.at('demo'), box.at('renamed'));
    await deploy(box.sandbox, 'renamed');
    expect(box.exists(`${DEMO}/.env`)).toBe(true);
  });
});

test.each(['../victim.js', '/victim.js'])(
  'a record that names %s deletes nothing',
  async (path) => {
    const box = await deployed();
    const victim = box.write(`${LIVE}/victim.js`, box.read('demo/main.js'));
    const record = box.readJson(`${DEMO}/.deployment.json`);
    record.files[path] = record.files['main.js'];
    box.write(`${DEMO}/.deployment.json`, JSON.stringify(record));
    await expect(box.unregister()).rejects.toMatchObject({ code: 'bad-deployment' });
    expect(fs.existsSync(victim)).toBe(true);
  },
);

test('a swap file that names a file outside its folder moves nothing', async () => {
  const box = await deployed();
  const moves = [{ from: box.write('victim.js', ''), to: box.at(`${DEMO}/stolen.js`) }];
  box.write(`${LIVE}/.store/demo/swap.json`, JSON.stringify({ format: 2, moves }));
  await expect(box.upgrade('2')).rejects.toMatchObject({ code: 'bad-deployment' });
  expect(box.exists('victim.js')).toBe(true);
});

describe('registering again', () => {
  test('builds only when something that goes into the build has changed', async () => {
    const sandbox = testSandbox();
    writeAll(sandbox, 'repo', {
      'demo/package.json': {
        name: 'demo',
        bin: 'dist/main.js',
        scripts: { build: 'node build.js' },
      },
      'demo/build.js': `const fs = require('fs'); fs.appendFileSync('../../builds', 'x'); fs.cpSync('../shared.js', 'dist/main.js')`,
      'shared.js': serverSource("require('fs').appendFileSync(process.env.HOME + '/starts', 'x');"),
    });
    await sandbox.run('git', ['init', 'repo']);
    const counts = async (request = {}) => {
      const { action } = await deploy(sandbox, { source: 'repo/demo', verify: true, ...request });
      return [action, sandbox.read('builds').length, sandbox.read('~/starts').length];
    };
    expect(await counts()).toEqual(['deployed', 1, 1]);
    expect(await counts()).toEqual(['unchanged', 1, 1]);
    expect(await counts({ dryRun: true })).toEqual(['unchanged', 1, 1]);
    expect(await counts({ env: { A: '1' } })).toEqual(['unchanged', 1, 2]);
    expect(await counts({ force: true })).toEqual(['unchanged', 2, 3]);
    fs.appendFileSync(sandbox.at('repo/shared.js'), '// changed');
    expect(await counts()).toEqual(['deployed', 3, 4]);
  });
});
