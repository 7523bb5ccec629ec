import { rmSync, symlinkSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planFolder, RECORD_FILE, writeFolder } from '../../src/pack/folder.ts';
import { packProject } from '../../src/pack/pack.ts';
import { filesUnder } from '../../src/releases/list-files.ts';
import { linkedProject } from '../support/projects.ts';
import { testSandbox } from '../support/test-sandbox.ts';

const SECRET = 'hush-0123456789abcdef';
const DESCRIPTION = 'Says "hi" | <b>bye</b> in 日本語, at some length.';

async function shop(template = 'raw') {
  const sandbox = testSandbox();
  const options = { template, name: 'My_Shop', description: DESCRIPTION };
  const project = await linkedProject(sandbox, options);
  const edit = (file: string, change: object) =>
    project.write(file, JSON.stringify({ ...JSON.parse(project.read(file)), ...change }));
  const pack = (request = {}) =>
    packProject('plugin', request, { host: { ...sandbox.host, cwd: project.root } });
  return { sandbox, project, edit, pack };
}

test('a plugin holds the server, its skill and a manifest for each agent, and no secret', async () => {
  const { sandbox, project, edit, pack } = await shop();
  project.write('.env', `SHOP_TOKEN=${SECRET}\n`);
  project.write('hooks/hooks.json', '{}');
  project.write('hooks/.env', SECRET);
  project.write('skill/references/more.md', 'More.');
  edit('mcp-server.json', {
    assets: ['hooks', 'skill/references'],
    variables: { SHOP_TOKEN: { required: true, secret: true, default: SECRET } },
  });
  const { file, contents, tools } = await pack();
  expect(file).toBe(project.at('my-shop-plugin'));
  expect(tools).toEqual(['calculator', 'timestamp']);
  const read = (path: string) => sandbox.read(`${file}/${path}`);
  expect(filesUnder(file).sort()).toEqual(contents.toSorted());
  expect(contents).toContain('server/hooks/hooks.json');
  expect(contents).toContain('skills/my-shop/references/more.md');
  expect(contents.map(read).join()).not.toContain(SECRET);

  expect(JSON.parse(read('plugin.json'))).toMatchObject({
    name: 'my-shop',
    description: DESCRIPTION,
  });
  const server = (path: string) => JSON.parse(read(path)).mcpServers['my-shop'];
  expect(server('mcp.json')).toEqual({
    type: 'stdio',
    command: 'node',
    args: ['${PLUGIN_ROOT}/server/dist/index.js'],
  });
  expect(server('.codex-plugin/plugin.json').env_vars).toContain('SHOP_TOKEN');
  expect(server('gemini-extension.json').env).toEqual({ SHOP_TOKEN: '${SHOP_TOKEN:-}' });
  expect(read('skills/my-shop/SKILL.md')).toBe(
    project.read('skill/SKILL.md').replace('my_shop', 'my-shop'),
  );
  expect(read('README.md')).toContain('Says "hi" \\| \\<b\\>bye');

  const git = (...args: string[]) => sandbox.run('git', args, { cwd: project.root, reject: true });
  await git('init');
  expect((await git('status', '--short')).stdout).not.toContain('plugin');

  project.write('hooks/hooks.json', '[]');
  expect((await pack()).notes.join()).toContain('is still 0.1.0');
});

test('what cannot become a plugin is refused before anything is built', async () => {
  const { sandbox, project, edit, pack } = await shop();
  const refusal = (request = {}) => pack(request).catch(({ code }) => code);
  expect(await refusal({ out: '.' })).toBe('file-exists');
  expect(await refusal({ out: 'package.json' })).toBe('file-exists');
  expect(await refusal({ out: 'src/plugin' })).toBe('usage');
  expect(await pack({ dryRun: true })).not.toHaveProperty('tools');
  project.write('.env', `SHOP_TOKEN=${SECRET}\n`);
  edit('package.json', { author: SECRET });
  expect(await refusal()).toBe('secret-in-package');
  edit('mcp-server.json', { variables: { MCP_DATA_DIR: { default: 'data' } } });
  expect(await refusal()).toBe('bad-project');
  edit('mcp-server.json', { template: 'raw-http' });
  expect(await refusal()).toBe('wrong-template');
  expect(sandbox.exists('shop/dist') || sandbox.exists('shop/my-shop-plugin')).toBe(false);
});

function folder() {
  const sandbox = testSandbox();
  const plan = (files: Record<string, string>) =>
    planFolder(sandbox.cwd, new Map(Object.entries(files)), '1.0.0');
  const write = (files: Record<string, string>) => writeFolder(sandbox.cwd, plan(files));
  const held = () =>
    Object.fromEntries(
      filesUnder(sandbox.cwd)
        .filter((path) => path !== RECORD_FILE)
        .map((path) => [path, sandbox.read(path)]),
    );
  return { sandbox, plan, write, held };
}

test("packing again replaces only pack's own files", () => {
  const { sandbox, plan, write, held } = folder();
  const theirs = { '.git/HEAD': 'ref', 'README.md': 'Mine' };
  for (const [path, text] of Object.entries(theirs)) sandbox.write(path, text);
  write({ 'README.md': 'Ours', 'plugin.json': '1\n', 'server/old/a': 'a', 'server/b': 'b' });
  sandbox.write('commands/deploy.md', 'Deploy');
  sandbox.write('server/b', 'edited');
  sandbox.write('plugin.json', '1\r\n');
  expect(() => plan({ 'server/b': 'new' })).toThrow('server/b');

  write({ 'README.md': 'Ours', 'plugin.json': '2\n' });
  const kept = { ...theirs, 'commands/deploy.md': 'Deploy', 'server/b': 'edited' };
  expect(held()).toEqual({ ...kept, 'plugin.json': '2\n' });
  expect(sandbox.exists('server/old')).toBe(false);
});

test('nothing outside the folder is written or removed', () => {
  const { sandbox, plan, write } = folder();
  write({ 'server/a': 'a' });
  sandbox.write('~/elsewhere/a', 'a');
  rmSync(sandbox.at('server'), { recursive: true });
  symlinkSync(sandbox.at('~/elsewhere'), sandbox.at('server'));
  expect(() => plan({ 'server/a': 'b' })).toThrow(': server.');
  write({});
  expect(sandbox.read('~/elsewhere/a')).toBe('a');
  sandbox.write(RECORD_FILE, JSON.stringify({ files: { '../home/elsewhere/a': 'unfinished' } }));
  expect(() => plan({})).toThrow('is not as pack wrote it');
});

test('a write that stops halfway is completed by the next', () => {
  const { sandbox, plan, write, held } = folder();
  write({ a: '1', b: '1' });
  const stopping = plan({ a: '2', b: '2', 'c/d': '2' });
  sandbox.write('c', 'in the way');
  expect(() => writeFolder(sandbox.cwd, stopping)).toThrow();
  rmSync(sandbox.at('c'));
  sandbox.write('b', 'half');
  write({ a: '3', b: '3' });
  expect(held()).toEqual({ a: '3', b: '3' });
});

test('whatever was packed before, the folder holds just the last files', () => {
  const { write, held } = folder();
  const paths = fc.constantFrom('a', 'a/b', 'a/b/c', 'a/d', 'e');
  const release = fc
    .dictionary(paths, fc.constantFrom('', 'x\n', 'x\r\n'))
    .filter((files) =>
      Object.keys(files).every((a, _, all) => !all.some((b) => b.startsWith(`${a}/`))),
    );
  fc.assert(
    fc.property(release, (files) => {
      write(files);
      expect(held()).toEqual({ ...files });
    }),
    { seed: 1, numRuns: 40 },
  );
});
