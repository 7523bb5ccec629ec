import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import * as library from '../../src/index.ts';
import { registerServer } from '../../src/install/register.ts';
import { parseGitSource } from '../../src/sources/git.ts';
import { filesIn, LIVE, writeAll } from '../releases/support.ts';
import { serverSource } from '../support/one-tool.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { startRegistry } from './registry-mock.ts';

const BUILD = `const fs = require('fs');
fs.appendFileSync(process.env.HOME + '/builds', 'x');
fs.mkdirSync('dist');
fs.copyFileSync('main.js', 'dist/main.js');`;

async function setUp(folder = '.') {
  const sandbox = testSandbox();
  const { host } = sandbox;
  mkdirSync(sandbox.at('repo'));
  const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  const git = async (...args: string[]) =>
    (await sandbox.run('git', [...author, ...args], { cwd: sandbox.at('repo'), reject: true }))
      .stdout;
  await git('init', '-b', 'main');
  async function commit(tool: string, scripts = {}) {
    writeAll(sandbox, `repo/${folder}`, {
      'package.json': {
        name: 'notes',
        bin: 'build' in scripts ? 'dist/main.js' : 'main.js',
        scripts,
      },
      'main.js': serverSource('', tool),
      'build.js': BUILD,
      '.gitignore': 'dist',
    });
    await git('add', '-A');
    await git('commit', '-m', tool);
    return git('rev-parse', 'HEAD');
  }
  const source = `git+file://${sandbox.at('repo')}`;
  const register = (fragment = '', options: library.RegisterOptions = {}) =>
    library.register({
      ...{ source: source + fragment, agents: ['cursor'], verify: false, trust: true, host },
      ...options,
    });
  const deployed = () => /name: '(\w+)', input/.exec(sandbox.read(`${LIVE}/notes/main.js`))?.[1];
  return { ...sandbox, git, commit, source, register, deployed };
}

test('nothing is built until the user agrees, and one commit is built once', async () => {
  const { commit, register, source, host, exists, read, home, at } = await setUp();
  const first = await commit('one', { build: 'node build.js' });
  await register('', { dryRun: true });
  expect([...readdirSync(home), ...readdirSync(at('../tmp'))]).toEqual([]);
  await expect(register('', { trust: false })).rejects.toMatchObject({ code: 'unconfirmed' });
  const questions: string[] = [];
  const answering = (answer: boolean) =>
    registerServer(
      { source, agents: ['cursor'] },
      { host, confirm: async (question) => questions.push(question) > 0 && answer },
    );
  expect((await answering(false)).failure?.code).toBe('unconfirmed');
  expect(exists('~/builds') || exists('~/.cursor/mcp.json')).toBe(false);

  expect((await answering(true)).servers[0]?.verified?.tools).toEqual(['one']);
  expect((await answering(true)).deployments).toMatchObject([{ action: 'unchanged' }]);
  expect(questions).toEqual(Array(2).fill(expect.stringContaining(first.slice(0, 12))));
  expect(read('~/builds')).toBe('x');
});

test("outdated and update follow the ref, and keep the user's settings and data", async () => {
  const { commit, register, host, git, deployed, write, read } = await setUp();
  const first = await commit('one');
  await git('branch', 'stable');
  await register('#stable', { env: { LEVEL: '3' }, command: ['--read-only'] });
  const entry = read('~/.cursor/mcp.json');
  write(`${LIVE}/notes/notes.json`, '[1]');
  const second = await commit('two');
  const newer = async () => (await library.outdated({ host })).servers.map((it) => it.latest);
  expect((await newer()).filter(Boolean)).toEqual([]);

  await git('branch', '-f', 'stable');
  await commit('three');
  expect(await newer()).toEqual([second]);
  await library.update({ host, yes: true });
  expect([deployed(), read('~/.cursor/mcp.json')]).toEqual(['two', entry]);
  await library.update({ host, yes: true, names: ['notes'], to: first.slice(0, 8) });
  expect([deployed(), read(`${LIVE}/notes/notes.json`)]).toEqual(['one', '[1]']);
  expect(await newer()).toEqual([second]);
});

test('a tag, a commit and a folder can be named', async () => {
  const { commit, register, git, deployed } = await setUp('servers/notes');
  await commit('one');
  await git('tag', '-am', 'First', 'v1');
  const second = await commit('two');
  await commit('three');
  for (const [ref, tool] of Object.entries({ v1: 'one', [second]: 'two', '': 'three' })) {
    await register(`#${ref}:servers/notes`);
    expect(deployed()).toBe(tool);
  }
  await expect(register('#v2')).rejects.toThrow('It has no branch or tag v2.');
  await expect(register('#abcdef0')).rejects.toThrow('It has no commit abcdef0.');
  await expect(register()).rejects.toMatchObject({ hint: expect.stringContaining('#REF:FOLDER') });
  await expect(register('', { scope: 'project' })).rejects.toMatchObject({ code: 'usage' });
});

test('a host that only serves files will do, and check needs --trust', async () => {
  const sandbox = await setUp();
  await sandbox.commit('one');
  await sandbox.git('update-server-info');
  const web = await startRegistry();
  onTestFinished(web.close);
  for (const path of filesIn(sandbox, 'repo/.git'))
    web.serve(`/notes.git/${path}`, readFileSync(sandbox.at(`repo/.git/${path}`)));
  const check = async (...flags: string[]) =>
    (await sandbox.mcpInstall(['check', `git+${web.url}/notes.git`, '--json', ...flags])).stdout;
  expect(JSON.parse(await check()).error.hint).toContain('--trust');
  expect(JSON.parse(await check('--trust')).tools).toEqual(['one']);
  expect(readdirSync(sandbox.env.TMPDIR!).filter((it) => it.startsWith('mcp-'))).toEqual([]);
});

test("a link to one of the user's files is refused", async () => {
  const { commit, register, write, at } = await setUp();
  symlinkSync(write('~/diary.txt', 'private'), at('repo/notes.txt'));
  await commit('one');
  await expect(register()).rejects.toMatchObject({ code: 'bad-repository' });
});

const host = { home: '/home/me', cwd: '/work', env: {}, platform: 'linux' };

test.each([
  ['github:acme/notes', 'https://github.com/acme/notes.git', 'HEAD', ''],
  [
    'github:acme/notes.js.git#fix/a:src/b/',
    'https://github.com/acme/notes.js.git',
    'fix/a',
    'src/b',
  ],
  ['git+ssh://git@a.test:22/notes.git#v1.0', 'ssh://git@a.test:22/notes.git', 'v1.0', ''],
  ['git+git@a.test:acme/notes', 'git@a.test:acme/notes', 'HEAD', ''],
  ['git+./my notes', 'file:///work/my%20notes', 'HEAD', ''],
])('%s is read, without connecting', (source, url, ref, folder) => {
  expect(parseGitSource(source, host)).toEqual({ url, ref, folder });
});

test.each([
  'github:acme',
  'github:acme/..',
  'git+--upload-pack=x',
  'git+ext::sh -c x',
  'git+ssh://-oProxyCommand=x/a',
  'git+https://hush@a.test/notes',
  'git+https://a.test/notes?token=hush',
  'git+https://a.test/notes#--upload-pack=x',
  'git+https://a.test/notes#main:a/../..',
  'git+https://a.test/notes#main:/etc',
])('%s is refused, without connecting', (source) => {
  expect(() => parseGitSource(source, host)).toThrow(/^(?!.*hush)/);
});
