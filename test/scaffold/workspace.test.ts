import { expect, test } from 'vitest';
import { writeAll } from '../releases/support.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { fakeProgram } from './support.ts';

const PNPM = '# Ours\npackages:\n  - apps/* # kept\n';

async function generateIn(files: Record<string, string | object>, ...args: string[]) {
  const sandbox = testSandbox();
  writeAll(sandbox, '.', files);
  const { stdout } = await sandbox.createMcpServer([...args, '--no-install', '--json']);
  return { sandbox, result: JSON.parse(stdout) };
}

test.each([
  ['npm', { 'package.json': { workspaces: ['./apps/*/'] } }],
  ['yarn', { 'package.json': { workspaces: { packages: ['apps/**'] } }, 'yarn.lock': '' }],
  ['bun', { 'package.json': { workspaces: ['{apps,libs}/*'], packageManager: 'bun@1.3.0' } }],
  ['pnpm', { 'pnpm-workspace.yaml': `${PNPM}allowBuilds:\n  esbuild: true\n` }],
])('a project joins a %s workspace that already covers it', async (packageManager, files) => {
  const { sandbox, result } = await generateIn(files, 'apps/shop', '-t', 'http');
  expect(result).toMatchObject({ packageManager, ci: 'none' });
  expect(result.notes.join()).not.toContain('edit');
  expect(result.files.filter((it: string) => /workspace|yarnrc|ignore$/.test(it))).toEqual([
    '.gitignore',
    'Dockerfile.dockerignore',
  ]);
  expect(sandbox.exists('apps/shop/.git')).toBe(false);
  expect(sandbox.read('apps/shop/Dockerfile')).toContain('WORKDIR "/app/apps/shop"');
});

test('a folder that the list lacks is added to it, and comments stay', async () => {
  const { sandbox } = await generateIn({ 'pnpm-workspace.yaml': PNPM }, 'servers/shop');
  expect(sandbox.read('pnpm-workspace.yaml')).toBe(
    `${PNPM}  - servers/shop\nallowBuilds:\n  esbuild: false\n`,
  );
});

test.each([
  ['it is ruled out', { 'package.json': { workspaces: ['apps/*', '!apps/shop'] } }],
  [
    'the workspace is outside its repository',
    { 'pnpm-workspace.yaml': PNPM, 'apps/.git/HEAD': '' },
  ],
  ['pnpm-workspace.yaml only holds settings', { 'pnpm-workspace.yaml': 'allowBuilds: {}\n' }],
])('a project stands alone where %s', async (_, files) => {
  const { result } = await generateIn(files, 'apps/shop');
  expect(result).toMatchObject({ packageManager: 'npm', ci: 'github' });
});

test.each([
  ['wrong-package-manager', { 'pnpm-workspace.yaml': PNPM }, ['--package-manager', 'npm']],
  [
    'unsupported-workspace',
    { 'package.json': { workspaces: [], packageManager: 'yarn@4.9.0' } },
    [],
  ],
])('%s writes nothing', async (code, files, flags) => {
  const { sandbox, result } = await generateIn(files, 'apps/shop', ...flags);
  expect(result.error.code).toBe(code);
  expect(sandbox.exists('apps')).toBe(false);
});

test("a failed install puts the workspace's files back", async () => {
  const sandbox = testSandbox();
  writeAll(sandbox, '.', { 'pnpm-workspace.yaml': PNPM, 'pnpm-lock.yaml': 'before' });
  fakeProgram(sandbox, 'pnpm', 'echo after > ../pnpm-lock.yaml; echo tried >&2; exit 1');
  expect((await sandbox.createMcpServer(['shop'])).stderr).toContain('tried');
  expect([sandbox.read('pnpm-workspace.yaml'), sandbox.read('pnpm-lock.yaml')]).toEqual([
    PNPM,
    'before',
  ]);
  expect(sandbox.exists('shop')).toBe(false);
});
