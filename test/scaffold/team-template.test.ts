import { chmodSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { generateProject } from '../../src/scaffold/generate.ts';
import { findProgram } from '../../src/system/programs.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { fakeProgram, generate, HOSTILE_TEXT, treeOf } from './support.ts';

function withTemplate(files: Record<string, string>) {
  const sandbox = testSandbox();
  for (const [path, content] of Object.entries(files)) sandbox.write(`team/${path}`, content);
  return sandbox;
}
const team = { template: './team' };

test('has the variables and conventions of our own layers', async () => {
  const sandbox = withTemplate({
    'package.json.hbs': '\ufeff{"name": {{json name}}, "description": {{json description}} }',
    'dot-gitignore': 'dist\n',
    'src/__module__/main.py': '{{untouched}}',
    'conf.d/site': 'plain',
    'run.sh': 'true',
    'AGENTS.md': 'rules',
    '.env': 'TOKEN=mine',
    '.env.local': 'TOKEN=mine',
    '.env.production.local': 'TOKEN=mine',
    '.mypy_cache/cache.db': '',
    'node_modules/left/index.js': '',
  });
  chmodSync(sandbox.at('team/run.sh'), 0o755);
  symlinkSync('AGENTS.md', sandbox.at('team/CLAUDE.md'));
  const { root } = await generate(sandbox, { ...team, description: HOSTILE_TEXT });
  const { 'package.json': manifest, ...rest } = treeOf(root);
  expect(JSON.parse(manifest!)).toEqual({ name: 'shop', description: HOSTILE_TEXT });
  expect(rest).toEqual({
    '.gitignore': 'dist\n',
    'src/shop_mcp/main.py': '{{untouched}}',
    'conf.d/site': 'plain',
    'run.sh': 'true',
    'AGENTS.md': 'rules',
    'CLAUDE.md': 'rules',
  });
  expect(statSync(sandbox.at('shop/run.sh')).mode & 0o100).toBeTruthy();
});

test('names an unknown variable and its line', async () => {
  const sandbox = withTemplate({ 'ci.yml.hbs': 'name: {{name}}\nref: {{nope}}' });
  await expect(generate(sandbox, team)).rejects.toThrow('there is no variable "nope" (line 2).');
});

test.each([
  ['skill/SKILL.md', [expect.stringContaining("keeps the template's own name")]],
  ['skill/SKILL.md.hbs', []],
])('with %s, says whether the server gets its new name', async (file, notes) => {
  const sandbox = withTemplate({ [file]: '', 'mcp-server.json': '{"template": "raw"}' });
  expect((await generate(sandbox, team)).notes).toEqual(notes);
});

test('is installed only on request, as that runs its code', async () => {
  const sandbox = withTemplate({ 'package.json': '{}' });
  fakeProgram(sandbox, 'npm', 'touch ran');
  await generate(sandbox, { ...team, install: undefined });
  await generate(sandbox, { ...team, directory: 'asked', install: true });
  expect([sandbox.exists('shop/ran'), sandbox.exists('asked/ran')]).toEqual([false, true]);
});

test('takes our add-ons and pipeline when it names the template that it is built on', async () => {
  const sandbox = testSandbox();
  await generate(sandbox, { directory: 'team', name: 'shop', ci: 'none' });
  const extras = { addons: ['fetch'], ci: 'gitlab' };
  const theirs = await generate(sandbox, { ...team, ...extras });
  const ours = await generate(sandbox, { directory: 'other/shop', ...extras });
  expect(theirs.files).toEqual(ours.files);
  expect(sandbox.readJson('shop/package.json')).toEqual(
    sandbox.readJson('other/shop/package.json'),
  );
});

const nestedLoops = `${'{{#each @root.has}}'.repeat(12)}x${'{{/each}}'.repeat(12)}`;
test.each([
  ['climbs out by its name', { '...hbs': 'x' }, 'cannot write to'],
  ['climbs out as a folder of fragments', { 'a/...d/x': 'x' }, 'cannot write to'],
  ['climbs out on Windows', { '..\\up': 'x' }, 'cannot write to'],
  ['plants a git hook', { 'dot-GIT/hooks/post-checkout': 'x' }, 'cannot write to'],
  ['names an unknown variable', { 'a.hbs': '{{nmae}}' }, 'a.hbs'],
  ['encodes an unknown variable', { 'a.hbs': '{{json nmae}}' }, 'a.hbs'],
  ['includes another file', { 'a.hbs': '{{> ../secret}}' }, 'a.hbs'],
  ['loops without end', { 'a.hbs': nestedLoops }, 'loops'],
  ['writes one file twice', { a: '', 'a.hbs': '' }, 'More than one'],
])('refuses a template that %s', async (_, files, said) => {
  const sandbox = withTemplate(files);
  await expect(generate(sandbox, team)).rejects.toMatchObject({
    code: 'bad-template',
    message: expect.stringContaining(said),
  });
  expect(readdirSync(sandbox.cwd)).toEqual(['team']);
});

test('gives a template no way to a constructor', async () => {
  const sandbox = withTemplate({ 'a.hbs': '[{{lookup name "constructor"}}]' });
  await generate(sandbox, team);
  expect(sandbox.read('shop/a')).toBe('[]');
});

test.each(['../secret', '..', '.env', 'missing'])('refuses a link to %s', async (target) => {
  const sandbox = withTemplate({ '../secret': 'private', '.env': 'private' });
  symlinkSync(target, sandbox.at('team/link'));
  await expect(generate(sandbox, team)).rejects.toMatchObject({ code: 'bad-template' });
  expect(sandbox.exists('shop')).toBe(false);
});

const hasGit = findProgram('git', {
  home: '',
  cwd: '',
  env: { PATH: '/usr/bin:/bin' },
  platform: '',
});
test.skipIf(!hasGit)('comes from a git URL, at a ref, and leaves no clone behind', async () => {
  const sandbox = withTemplate({ 'a.txt.hbs': 'first {{name}}' });
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  const git = (...args: string[]) =>
    sandbox.run('git', [...identity, ...args], { cwd: sandbox.at('team'), reject: true });
  await git('init');
  await git('add', '.');
  await git('commit', '-m', 'First');
  await git('tag', 'v1');
  sandbox.write('team/a.txt.hbs', 'second {{name}}');
  await git('commit', '-am', 'Second');

  const url = `git+file://${sandbox.at('team')}`;
  await sandbox.createMcpServer(['new', '-t', url, '--no-git']);
  await sandbox.createMcpServer(['old', '-t', `${url}#v1`, '--no-git']);
  expect(treeOf(sandbox.at('new'))).toEqual({ 'a.txt': 'second new' });
  expect(treeOf(sandbox.at('old'))).toEqual({ 'a.txt': 'first old' });
  expect(readdirSync(sandbox.env.TMPDIR!)).toEqual([]);
  await expect(
    generateProject({ directory: 'x', template: `${url}#nope` }, { host: sandbox.host }),
  ).rejects.toMatchObject({ code: 'template-unreachable' });
});
