import { mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { digestOf, lineDigests } from '../../../src/scaffold/upgrade/record.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { testSandbox } from '../../support/test-sandbox.ts';
import { fakeProgram, generate, treeOf } from '../support.ts';
import { edit, editJson, upgrade } from './support.ts';

const RECORD = 'src/mcp/generated.json';
const LOG = 'src/mcp/log.ts';
const TOOL = 'src/tools/fetch_url.ts';

/** Makes a project as an earlier build of this same version might have, and returns today's. */
async function earlierProject(sandbox: Sandbox) {
  const { root } = await generate(sandbox, { addons: ['fetch'] });
  const current = treeOf(root);
  const earlier = { [LOG]: 'plumbing', 'src/mcp/gone/old.ts': 'plumbing', [TOOL]: 'starters' };
  editJson(sandbox, RECORD, (record) => {
    for (const [path, kind] of Object.entries(earlier)) {
      sandbox.write(`shop/${path}`, `// earlier ${path}\n`);
      record[kind][path] = digestOf(`// earlier ${path}\n`);
    }
    record.sections['.gitignore'] = { '10-base': lineDigests(['node_modules', 'old/']).join(' ') };
    sandbox.write('shop/.gitignore', 'node_modules\nold/\n');
    record.settings['package.json'].devDependencies.esbuild = '0.1.0';
  });
  editJson(sandbox, 'package.json', (it) =>
    Object.assign(it.devDependencies, { esbuild: '0.1.0' }),
  );
  return { root, current };
}

test.each(['sdk', 'raw-http', 'python'])('a fresh %s project is up to date', async (template) => {
  const sandbox = testSandbox();
  const { root } = await generate(sandbox, { template });
  // Renaming the server is no reason to upgrade.
  edit(sandbox, 'skill/SKILL.md', (text) => text.replace('shop', 'store'));
  await sandbox.createMcpServer(['add', 'ci', 'gitlab'], { cwd: root, reject: true });
  const before = treeOf(root);
  expect(await upgrade(sandbox, '--check')).toMatchObject({ exitCode: 0, behind: false });
  expect((await sandbox.createMcpServer(['update'], { cwd: root })).stdout).toContain('Up to date');
  expect(treeOf(root)).toEqual(before);
  expect(sandbox.readJson('shop/mcp-server.json').generator).toMatch(/^\d+\.\d+\.\d+/);
});

test('a Python package that was renamed is still up to date', async () => {
  const sandbox = testSandbox();
  const { root } = await generate(sandbox, { template: 'python' });
  for (const [path, text] of Object.entries(treeOf(root))) {
    if (!path.endsWith('generated.json'))
      edit(sandbox, path, () => text.replaceAll('shop_mcp', 'store'));
  }
  renameSync(sandbox.at('shop/src/shop_mcp'), sandbox.at('shop/src/store'));
  const { updated, ...rest } = await upgrade(sandbox, '--no-install');
  expect(rest).toMatchObject({ exitCode: 0, created: [], removed: [], edited: [] });
  expect(updated).toEqual(['src/store/mcp_support/generated.json']);
});

describe('a project that is behind, under the same version', () => {
  test('is told so by --check, --dry-run, add and doctor, which write nothing', async () => {
    const sandbox = testSandbox();
    const { root } = await earlierProject(sandbox);
    const before = treeOf(root);
    const behind = { exitCode: 1, error: { code: 'project-behind' } };
    expect(await upgrade(sandbox, '--check')).toMatchObject(behind);
    expect(await upgrade(sandbox, '--dry-run')).toMatchObject({
      exitCode: 0,
      upgraded: false,
      updated: ['.gitignore', 'package.json', LOG, TOOL, RECORD],
      removed: ['src/mcp/gone/old.ts'],
    });
    for (const what of ['cli', 'ci']) {
      const { stdout } = await sandbox.createMcpServer(['add', what, '--json'], { cwd: root });
      expect(JSON.parse(stdout).error.code).toBe('project-behind');
    }
    const doctor = await sandbox.mcpInstall(['doctor'], { cwd: root });
    expect(doctor).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('upgrade') });
    expect(treeOf(root)).toEqual(before);
  });

  test('becomes a fresh one, and is installed and built', async () => {
    const sandbox = testSandbox();
    const { root, current } = await earlierProject(sandbox);
    fakeProgram(sandbox, 'npm', 'echo "$@" >> ~/ran');
    expect(await upgrade(sandbox)).toMatchObject({ exitCode: 0, installed: true, notes: [] });
    expect(treeOf(root)).toEqual(current);
    expect(sandbox.exists('shop/src/mcp/gone')).toBe(false);
    expect(sandbox.read('~/ran')).toMatch(/^install.*\nrun build\n$/);
    expect((await sandbox.mcpInstall(['doctor'], { cwd: root })).stdout).not.toContain('upgrade');
  });

  test("keeps an edited add-on's tool, a deleted file and the owner's ignore rules", async () => {
    const sandbox = testSandbox();
    await earlierProject(sandbox);
    sandbox.write(`shop/${TOOL}`, 'mine');
    sandbox.write('shop/.gitignore', 'mine/\r\nold/');
    rmSync(sandbox.at('shop/vitest.config.ts'));
    const { notes } = await upgrade(sandbox, '--no-install', '--force');
    expect(notes).toEqual([expect.stringContaining(`Kept ${TOOL}`)]);
    expect(sandbox.read(`shop/${TOOL}`)).toBe('mine');
    expect(sandbox.exists('shop/vitest.config.ts')).toBe(false);
    expect(sandbox.read('shop/.gitignore')).toMatch(/^mine\/\r\nold\/\r\n.*\r\n\.env\r\n/s);
    expect(sandbox.read('shop/.gitignore')).not.toContain('node_modules');
    expect(await upgrade(sandbox, '--check')).toMatchObject({ exitCode: 0 });
  });

  test('stops at an edit, shows it from git history, and --force keeps a copy', async () => {
    const sandbox = testSandbox();
    const { root, current } = await earlierProject(sandbox);
    const git =
      'git init -q; git add .; git -c user.name=a -c user.email=a@example.test commit -qma';
    await sandbox.run('sh', ['-ec', git], { cwd: root, reject: true });
    const mine = `// earlier ${LOG}\nconst token = 'ghp_${'a1'.repeat(18)}';\n`;
    sandbox.write(`shop/${LOG}`, mine);
    sandbox.write(`shop/${LOG}.orig`, 'an earlier copy');
    const before = treeOf(root);
    for (const flags of [[], ['--dry-run'], ['--yes']]) {
      const { edited, ...rest } = await upgrade(sandbox, ...flags);
      expect(rest).toMatchObject({ exitCode: 1, error: { code: 'edited-plumbing' } });
      expect(edited[0].diff).toMatch(/@@\n \/\/ earlier .*\n\+const token = '\*\*\*';$/);
    }
    expect(treeOf(root)).toEqual(before);
    await upgrade(sandbox, '--force', '--no-install');
    expect(treeOf(root)).toMatchObject({
      [LOG]: current[LOG],
      [`${LOG}.orig`]: 'an earlier copy',
      [`${LOG}.2.orig`]: mine,
    });
  });

  test.each(['install', 'build'])('is put back whole when its %s fails', async (step) => {
    const sandbox = testSandbox();
    const { root } = await earlierProject(sandbox);
    sandbox.write(`shop/${LOG}`, 'mine');
    sandbox.write('shop/package-lock.json', 'earlier');
    sandbox.write('shop/dist/index.js', 'earlier');
    mkdirSync(sandbox.at('shop/node_modules'));
    fakeProgram(
      sandbox,
      'npm',
      `echo new > package-lock.json; echo new > dist/index.js
      grep -q '"esbuild": "0.1.0"' package.json && touch ~/reinstalled && exit
      touch npm-debug.log; case "$*" in *${step}*) exit 1;; esac`,
    );
    const before = treeOf(root);
    const failed = { exitCode: 1, error: { code: `${step}-failed` } };
    expect(await upgrade(sandbox, '--force')).toMatchObject(failed);
    expect(treeOf(root)).toEqual(before);
    expect(sandbox.exists('~/reinstalled')).toBe(true);
  });

  test('is put back on Ctrl-C', async () => {
    const sandbox = testSandbox();
    const { root } = await earlierProject(sandbox);
    fakeProgram(sandbox, 'npm', 'kill -INT $PPID; sleep 60');
    const before = treeOf(root);
    expect(await upgrade(sandbox)).toMatchObject({ exitCode: 130 });
    expect(treeOf(root)).toEqual(before);
  });

  test('is finished by a second run, if the first was killed before it wrote the record', async () => {
    const sandbox = testSandbox();
    const { root, current } = await earlierProject(sandbox);
    const record = sandbox.read(`shop/${RECORD}`);
    await upgrade(sandbox, '--no-install');
    sandbox.write(`shop/${RECORD}`, record);
    expect(await upgrade(sandbox, '--no-install')).toMatchObject({ updated: [RECORD], notes: [] });
    expect(treeOf(root)).toEqual(current);
  });
});

test('an edit alone passes --check, and missing plumbing or a lost record does not', async () => {
  const sandbox = testSandbox();
  const { root } = await generate(sandbox);
  const fresh = treeOf(root);
  edit(sandbox, LOG, (text) => `${text}// mine\n`);
  expect(await upgrade(sandbox, '--check')).toMatchObject({ exitCode: 0, edited: [{ path: LOG }] });
  for (const file of [LOG, RECORD]) {
    rmSync(sandbox.at(`shop/${file}`));
    expect(await upgrade(sandbox, '--check')).toMatchObject({ exitCode: 1, created: [file] });
    await upgrade(sandbox, '--no-install');
    expect(treeOf(root)).toEqual(fresh);
  }
});

test.each<[string, (sandbox: Sandbox) => unknown]>([
  [
    'newer-project',
    (it) => editJson(it, 'mcp-server.json', (data) => Object.assign(data, { generator: '99.0.0' })),
  ],
  ['bad-record', (it) => edit(it, RECORD, (text) => `<<<<<<< HEAD\n${text}`)],
  [
    'bad-record',
    (it) => {
      it.write('outside.txt', 'x');
      editJson(it, RECORD, ({ plumbing }) =>
        Object.assign(plumbing, { '../outside.txt': digestOf('x') }),
      );
    },
  ],
  [
    'outside-project',
    (it) => {
      renameSync(it.at('shop/src/mcp'), it.at('shared'));
      symlinkSync(it.at('shared'), it.at('shop/src/mcp'));
    },
  ],
  ['bad-config', (it) => it.write('shop/tsconfig.json', '{"a": }')],
])('refuses with %s, and writes nothing', async (code, spoil) => {
  const sandbox = testSandbox();
  await earlierProject(sandbox);
  spoil(sandbox);
  const before = treeOf(sandbox.cwd);
  expect(await upgrade(sandbox, '--force', '--no-install')).toMatchObject({
    exitCode: 1,
    error: { code },
  });
  expect(treeOf(sandbox.cwd)).toEqual(before);
});

test("a team's template that is a current project stays current with an add-on", async () => {
  const sandbox = testSandbox();
  await generate(sandbox, { directory: 'team', ci: 'none' });
  const { notes } = await generate(sandbox, {
    template: './team',
    addons: ['fetch'],
    ci: 'gitlab',
  });
  expect(notes.join()).not.toContain('upgrade');
  expect(await upgrade(sandbox, '--check')).toMatchObject({ exitCode: 0, edited: [] });
});
