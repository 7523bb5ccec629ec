// The manual's notes server, as it is printed, on every route and through an upgrade on each.
import { renameSync } from 'node:fs';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { CLIENTS, connect } from '../contract/clients.ts';
import { examplesIn } from '../contract/fixtures.ts';
import { PATIENTLY } from '../contract/shared-cases.ts';
import { projectAt, type TestProject } from '../support/projects.ts';
import { installerSettings } from '../support/sandbox.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { claude, type Machine, machineWith, trustInClaude } from './agents/support.ts';
import { openEditor } from './support/editor.ts';
import { packed } from './support/packed.ts';
import { container, editJson, unzipTo } from './support/routes.ts';
import { betterSqliteTarball } from './support/sqlite.ts';
import { node24 } from './support/tools.ts';

const FILES = examplesIn('build-a-server.md');
const [FIRST, SECOND] = ['0.1.0', '0.2.0'] as const;
const SECOND_MIGRATION = "UPDATE notes SET text = text || ', migrated';";
const NOTE = { text: 'Buy milk' };
const UPGRADED = { notes: [{ id: 1, text: 'Buy milk, migrated' }] };

let machine: Machine;
let project: TestProject;

const inProject = (file: string, ...args: string[]) =>
  machine.run(file, args, { cwd: project.root, env: installerSettings(), reject: true });
const artifact = (version: string, kind: string) => machine.at(`notes-${version}.${kind}`);

/** The second version differs by a migration, which changes the rows that it finds. */
function checkOut(version: string) {
  editJson(project, 'package.json', { version });
  project.write('migrations/002-later.sql', SECOND_MIGRATION);
  if (version === FIRST) renameSync(project.at('migrations/002-later.sql'), machine.at('later'));
}

async function withoutSource<T>(work: () => Promise<T>) {
  renameSync(project.root, machine.at('away'));
  return work().finally(() => renameSync(machine.at('away'), project.root));
}

async function ask(
  env: Record<string, string>,
  [command, ...args]: string[],
  tool: string,
  input = {},
) {
  return withoutSource(async () => {
    const session = await connect(
      () => ({ command: command!, args, env, cwd: env.HOME }),
      CLIENTS[1],
    );
    return (await session.call(tool, input).finally(session.close)).structuredContent;
  });
}

beforeAll(async () => {
  machine = await machineWith('claude-code');
  await machine.createMcpServer(['notes', '--yes', '--no-install'], { reject: true });
  project = projectAt(machine, 'notes');
  await inProject('npm', 'install', await betterSqliteTarball());
  // npm records a path from the project, which would lead nowhere from a copy of it.
  const { dependencies } = JSON.parse(project.read('package.json'));
  const sqlite = { 'better-sqlite3': `file:${await betterSqliteTarball()}` };
  editJson(project, 'package.json', { dependencies: { ...dependencies, ...sqlite } });
  await inProject('npm', 'install', '--save-dev', '@types/better-sqlite3');
  await inProject('rm', 'package-lock.json');
  editJson(project, 'mcp-server.json', { assets: ['migrations'] });
  for (const [file, source] of Object.entries(FILES)) project.write(file, source);
  await inProject('create-mcp-server', 'add', 'http', '--no-install');
  await inProject('npm', 'install', '--no-package-lock');

  for (const version of [FIRST, SECOND]) {
    checkOut(version);
    await inProject('rm', '-rf', 'dist');
    await inProject('npm', 'pack', '--pack-destination', '..');
    for (const kind of ['mcpb', 'vsix']) {
      await inProject('create-mcp-server', 'pack', kind, '--out', artifact(version, kind));
    }
  }
});
afterAll(() => machine.remove());

test('passes its own checks, with none of our files changed', async () => {
  for (const script of ['lint', 'typecheck', 'test']) await project.script(script);
  await inProject('create-mcp-server', 'upgrade', '--check');
});

test('reloads under dev, and keeps its rows', async () => {
  const args = [project.at('scripts/run.mjs'), 'dev'];
  const session = await connect(
    () => ({ command: process.execPath, args, env: machine.env }),
    CLIENTS[1],
  );
  onTestFinished(session.close);
  await session.call('notes_add', { text: 'Local' });
  const file = 'src/tools/notes/list.ts';
  project.write(file, FILES[file]!.replace('id, text FROM', 'id, upper(text) AS text FROM'));
  onTestFinished(() => void project.write(file, FILES[file]!));
  const listed = async () => (await session.call('notes_list')).structuredContent;
  await expect.poll(listed, PATIENTLY).toEqual({ notes: [{ id: 1, text: 'LOCAL' }] });
});

test('deployed, it answers Claude Code', async () => {
  trustInClaude(machine);
  async function deployAndCall(version: string, tool: string, input: object) {
    checkOut(version);
    await inProject('mcp-install', 'register', '.', '-a', 'claude-code', '--yes');
    const name = `mcp__notes__${tool}`;
    const args = ['-p', `CALL ${name} ${JSON.stringify(input)}`, '--allowedTools', name];
    return JSON.parse((await withoutSource(() => claude(machine, args))).stdout);
  }
  expect(await deployAndCall(FIRST, 'notes_add', NOTE)).toEqual({ id: 1 });
  expect(await deployAndCall(SECOND, 'notes_list', {})).toEqual(UPGRADED);
  expect(machine.exists('~/.claude/mcp-servers/notes/.data')).toBe(false);
});

test('from its .mcpb, as a host starts it', async () => {
  const user = testSandbox();
  function install(version: string) {
    unzipTo(user, artifact(version, 'mcpb'), 'bundle');
    const { command, args } = user.readJson('bundle/manifest.json').server.mcp_config;
    return [command, ...args.map((it: string) => it.replace('${__dirname}', user.at('bundle')))];
  }
  expect(await ask(user.env, install(FIRST), 'notes_add', NOTE)).toEqual({ id: 1 });
  expect(await ask(user.env, install(SECOND), 'notes_list')).toEqual(UPGRADED);
  const major = Number.parseInt(process.versions.node, 10);
  expect(user.readJson('bundle/manifest.json').compatibility).toEqual({
    platforms: [process.platform],
    runtimes: { node: `>=${major}.0.0 <${major + 1}.0.0` },
  });
});

test.skipIf(process.versions.node.startsWith('24.'))(
  'another Node refuses it before any call',
  async () => {
    const other = await node24();
    const user = testSandbox(packed({ path: [other] }));
    const cause = /better-sqlite3 was compiled for another version of Node.*npm rebuild/s;
    unzipTo(user, artifact(FIRST, 'mcpb'), 'bundle');
    const started = await user.run('node', ['bundle/dist/index.js']);
    expect(started).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(cause) });
    expect(started.stderr).not.toContain('    at ');

    for (const source of [artifact(FIRST, 'mcpb'), project.root]) {
      const refused = await user.run('mcp-install', ['register', source, '-a', 'claude-code']);
      expect(refused.exitCode).toBe(1);
      expect(refused.stdout + refused.stderr).toMatch(cause);
    }
    expect(user.exists('~/.claude.json')).toBe(false);
  },
);

test('through npx on its tarball', async () => {
  const { env } = testSandbox({ installs: true });
  const npx = (version: string) => ['npx', '--yes', `file:${artifact(version, 'tgz')}`];
  expect(await ask(env, npx(FIRST), 'notes_add', NOTE)).toEqual({ id: 1 });
  expect(await ask(env, npx(SECOND), 'notes_list')).toEqual(UPGRADED);
});

test("over HTTP from the Dockerfile's steps", async () => {
  const docker = await container(testSandbox());
  onTestFinished(async () => void (await docker.remove()));
  async function buildAndCall(version: string, tool: string, input = {}) {
    checkOut(version);
    await docker.build(project);
    return withoutSource(() => docker.call(tool, input));
  }
  expect(await buildAndCall(FIRST, 'notes_add', NOTE)).toEqual({ id: 1 });
  expect(await buildAndCall(SECOND, 'notes_list')).toEqual(UPGRADED);
});

test('from its .vsix, in a real editor', async () => {
  const user = testSandbox();
  user.write('~/.claude.json', '{}');
  const editor = await openEditor(user);
  onTestFinished(editor.close);
  const record = '~/.claude/mcp-servers/notes/.deployment.json';
  async function install(version: string) {
    const installed = await editor.codeServer(['--install-extension', artifact(version, 'vsix')]);
    expect(installed).toMatchObject({ exitCode: 0 });
    await editor.start();
    const page = await editor.openWindow();
    await expect.poll(() => user.readJson(record).version, { timeout: 180_000 }).toBe(version);
    await page.locator('.statusbar-item', { hasText: 'notes: Claude Code' }).waitFor();
    await editor.stop();
    const { command, args } = user.readJson('~/.claude.json').mcpServers.notes;
    return [command, ...args];
  }
  expect(await ask(user.env, await install(FIRST), 'notes_add', NOTE)).toEqual({ id: 1 });
  expect(await ask(user.env, await install(SECOND), 'notes_list')).toEqual(UPGRADED);
});
