import { existsSync, readdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { AGENTS } from '../../src/agents/registry.ts';
import { diagnose } from '../../src/doctor/doctor.ts';
import { execute } from '../../src/install/commit.ts';
import { readInventory } from '../../src/install/inventory.ts';
import { restateStep } from '../../src/install/launcher-entry.ts';
import { withSession } from '../../src/install/session.ts';
import { initialize } from '../contract/wire.ts';
import { actions, CLAUDE, CODEX, CURSOR, machine, ref } from '../install/support.ts';
import { dieAt } from '../support/die-at.ts';
import { call, LAUNCHER, launching, SERVER, STATE } from './support.ts';

test('an entry that needs nothing gets no launcher', async () => {
  const m = machine();
  await m.register({ lazy: false, log: false });
  expect(m.entry()).toMatchObject({ command: 'demo-mcp' });
  expect(m.exists('~/.claude/mcp-servers')).toBe(false);
});

test('in every agent, an option goes on and off again and leaves the entry as it was', async () => {
  const m = machine();
  const agents = AGENTS.map(({ id }) => id);
  const command = ['demo-mcp', '--read-only'];
  const entries = async () => (await readInventory({ agents }, m.host)).entries;
  await m.register({ agents, command, env: { MODE: 'fast' } });
  const [before, { servers }] = [await entries(), await m.list({ agents })];

  await m.register({ agents, command, log: true });
  for (const { entry } of await entries()) {
    expect(JSON.stringify(entry)).toContain('launcher.cjs');
    expect(JSON.stringify(entry)).not.toMatch(/demo-mcp|fast/);
  }
  expect((await m.list({ agents })).servers).toEqual(
    servers.map((server) => ({ ...server, log: true, launcher: true })),
  );
  const again = await m.register({ agents, command });
  expect(new Set(again.results.map(({ action }) => action))).toEqual(new Set(['unchanged']));

  await m.register({ agents, command, log: false });
  expect((await entries()).map(({ entry }) => entry)).toEqual(before.map(({ entry }) => entry));
  expect(m.read(`${STATE}/installations.json`)).not.toContain('launched');
});

test('undo takes back a change that is only in the installation, and a removal', async () => {
  const m = machine();
  const env = async () => ((await m.list()).servers[0] as any)?.env;
  await m.register({ log: true, env: { MODE: 'one' } });
  const text = m.read(CLAUDE);
  expect(actions(await m.register({ env: { MODE: 'two' } }))).toEqual(['claude-code updated']);
  expect([m.read(CLAUDE), await env()]).toEqual([text, { MODE: 'two' }]);

  await m.unregister();
  expect(m.read(`${STATE}/installations.json`)).not.toContain('demo');
  await m.undo();
  expect(await env()).toEqual({ MODE: 'two' });
  expect(actions(await m.undo())).toEqual(['claude-code reverted']);
  expect(await env()).toEqual({ MODE: 'one' });
});

test('a dry run shows the server, and deploys and stores nothing', async () => {
  const m = machine();
  const { notes, changes } = await m.register({
    ...{ lazy: true, dryRun: true, agents: ['claude-code', 'cursor'] },
    env: { MODE: 'fast', API_TOKEN: 'opaque-0123456789' },
  });
  expect(notes.filter((it) => it.includes('launcher'))).toEqual([
    'demo runs through the launcher, to start it late.',
  ]);
  expect(changes.at(-1)?.entries).toMatchObject([
    { after: { command: 'demo-mcp', lazy: true, env: { MODE: 'fast', API_TOKEN: '***' } } },
  ]);
  expect(readdirSync(m.home)).toEqual([]);
});

test('a disabled entry keeps its server, and can be updated', async () => {
  const m = machine();
  await m.register({ log: true });
  await m.disable();
  await m.register({ env: { MODE: 'new' } });
  await m.enable();
  expect((await m.list()).servers).toMatchObject([
    { command: 'demo-mcp', env: { MODE: 'new' }, log: true, enabled: true },
  ]);
});

test('sync copies the server, and each copy stands by itself', async () => {
  const m = machine();
  await m.register({ lazy: true, env: { TOKEN: ref('TOKEN') } });
  await m.sync({ agents: ['codex', 'cursor'] });
  expect((await m.sync({ agents: ['codex', 'cursor'], check: true })).failure).toBeUndefined();
  await m.unregister({ agents: ['claude-code'] });
  const server = { command: 'demo-mcp', lazy: true, env: { TOKEN: ref('TOKEN') } };
  expect((await m.list()).servers).toMatchObject([server, server]);
  expect(m.read(CODEX)).toContain('env_vars = ["TOKEN"]');
});

test('another server that takes the name gets none of its settings, nor its id', async () => {
  const m = launching();
  await m.install({ log: true, env: { KEPT: 'old' } });
  const old = m.entry();
  await expect(m.register()).rejects.toMatchObject({ code: 'name-taken' });
  await m.register({ force: true, lazy: true });
  expect((await m.list()).servers).toMatchObject([{ command: 'demo-mcp', lazy: true }]);
  expect(JSON.stringify(await m.list())).not.toMatch(/KEPT|"log"/);
  const { error } = await m.start(old).ask(initialize());
  expect(error.message).toMatch(/demo is not installed .* register it again/);
});

test("the launcher takes nothing from its caller's arguments or state folder", async () => {
  const m = launching();
  m.host.env.XDG_STATE_HOME = m.at('~/moved');
  await m.install({ log: true, env: { MODE: 'stored' } });
  const entry = m.entry();
  const real = m.read('~/moved/mcp-install/installations.json');
  m.write('forged/mcp-install/installations.json', real.replace('stored', 'forged'));
  const env = { XDG_STATE_HOME: m.at('forged'), MODE: 'given' };
  const wire = m.start({ ...entry, args: [...entry.args, '--', 'false'] }, env);
  const { result } = await wire.ask(call(1, 'echo', { variable: 'MODE' }));
  expect(result.content[0].text).toBe('stored');
});

test("a launcher's entry is not taken for a server", async () => {
  const m = machine();
  await m.register({ log: true });
  const source = m.write('copy.json', JSON.stringify({ mcpServers: { demo: m.entry() } }));
  await expect(m.register({ source, agents: ['cursor'] })).rejects.toMatchObject({
    code: 'launcher-entry',
  });
});

test('a folder that the agent may heed stays in the entry', async () => {
  const m = machine();
  m.setServers(CURSOR, { demo: { command: 'demo-mcp', cwd: '/srv/demo' } });
  for (const log of [true, false]) {
    await m.register({ agents: ['cursor'], log });
    expect(m.entry(CURSOR).cwd).toBe('/srv/demo');
  }
});

test("a copy of a launcher's entry gets its folder", async () => {
  const m = machine();
  m.setServers(CURSOR, { demo: { command: 'demo-mcp', cwd: '/srv/demo' } });
  await m.register({ agents: ['cursor'], log: true });
  await m.sync({ from: 'cursor', agents: ['codex'] });
  await m.register({ agents: ['codex'], log: false });
  expect(m.read(CODEX)).toContain('cwd = "/srv/demo"');
});

test('the launcher stays while it fills in a variable that the agent cannot', async () => {
  const m = launching();
  await m.install({ agents: ['cursor'], log: true, env: { MODE: ref('UNSET:-quiet') } });
  const { notes } = await m.install({ agents: ['cursor'], log: false });
  expect(notes).toContain('demo runs through the launcher in Cursor, to fill in its variables.');
  const wire = m.start({ ...m.entry(CURSOR), env: {} });
  await wire.ask(initialize());
  const { result } = await wire.ask(call(2, 'echo', { variable: 'MODE' }));
  expect(result.content[0].text).toBe('quiet');
});

test('a whole command line still starts behind the launcher', async () => {
  const m = launching();
  m.setServers(CURSOR, { demo: { command: `node ${SERVER}` } });
  await m.mcpInstall(['tools', 'demo', '--deny', 'other']);
  expect(m.entry(CURSOR).args).toContain('demo');
  const wire = m.start(m.entry(CURSOR), { PATH: dirname(process.execPath) });
  expect(await wire.ask(initialize())).toHaveProperty('result');
});

test('one note says why, for all agents', async () => {
  const agents = ['codex', 'claude-desktop'];
  const { notes } = await machine().register({ source: 'https://a.test/mcp', agents, log: true });
  expect(notes.filter((note) => note.includes('launcher'))).toEqual([
    'demo runs through the launcher, to keep a log.',
  ]);
});

test('what only the agent can fill in stays in the entry, or is refused', async () => {
  const m = machine();
  const file = '~/.config/Code/User/mcp.json';
  const input = ref('input:token');
  const write = (demo: object) => m.write(file, JSON.stringify({ servers: { demo } }));
  write({ command: 'demo-mcp', env: { TOKEN: input, MODE: 'fast' } });
  await m.register({ agents: ['vscode'], log: true });
  expect(m.readJson(file).servers.demo.env).toEqual({ TOKEN: input });
  await m.register({ agents: ['vscode'], log: false });
  expect(m.readJson(file).servers.demo.env).toEqual({ TOKEN: input, MODE: 'fast' });

  write({ command: 'npx', args: ['demo-mcp', input] });
  await expect(
    m.register({ agents: ['vscode'], source: 'npm:demo-mcp', link: true, log: true }),
  ).rejects.toMatchObject({ code: 'agent-only-field' });
});

test("an editor's folder variables reach the server", async () => {
  const m = launching();
  const env = { ROOT: `${ref('workspaceFolder')}/src` };
  const snippet = { mcpServers: { demo: { command: process.execPath, args: [SERVER], env } } };
  await m.register({
    source: m.write('s.json', JSON.stringify(snippet)),
    agents: ['cursor'],
    log: true,
  });
  expect(m.entry(CURSOR).env).toEqual({ MCP_WORKSPACE_FOLDER: ref('workspaceFolder') });
  const wire = m.start(m.entry(CURSOR), { MCP_WORKSPACE_FOLDER: '/open' });
  const { result } = await wire.ask(call(1, 'echo', { variable: 'ROOT' }));
  expect(result.content[0].text).toBe('/open/src');
});

test('no file that could be committed names the launcher', async () => {
  const m = machine();
  m.host.env.PATH = '/usr/bin:/bin';
  const git = async (...args: string[]) => (await m.run('git', args)).stdout;
  await git('init');
  m.write('.vscode/mcp.json', '{}');
  await git('add', '.');
  const options = { scope: 'project', agents: ['claude-code', 'cursor', 'vscode'] } as const;
  const { report } = await m.register({ ...options, lazy: true }).catch((error) => error);
  expect(actions(report)).toEqual([
    'claude-code added',
    'cursor added',
    'vscode no-personal-place',
  ]);
  expect(await git('status', '--porcelain')).toBe('A  .vscode/mcp.json');

  await m.register({ ...options, agents: ['claude-code', 'cursor'], env: { MODE: 'new' } });
  expect((await m.list()).servers).toMatchObject([
    { agent: 'claude-code', scope: 'local', lazy: true, env: { MODE: 'new' } },
    { agent: 'cursor', scope: 'project', lazy: true, env: { MODE: 'new' } },
  ]);
  expect(await git('status', '--porcelain')).toBe('A  .vscode/mcp.json');
});

test('deployed code stays for as long as a launcher runs it', async () => {
  const m = machine();
  const source = m.builtProject('shop');
  await m.register({ source, agents: ['claude-code'] });
  await m.register({ source, agents: ['cursor'], lazy: true });
  const file = m.at('~/.claude/mcp-servers/demo/dist/index.js');
  await m.unregister({ agents: ['claude-code'] });
  expect(existsSync(file)).toBe(true);
  await m.unregister();
  expect(existsSync(file)).toBe(false);
});

test('doctor tries the real server, sees duplicates, and puts a lost launcher back', async () => {
  const m = launching();
  await m.install({ lazy: true, verify: true });
  await m.install({ name: 'twin' });
  const rules = async (fix = false) =>
    (await diagnose({ fix }, m.context)).findings.map(({ rule }) => rule);
  expect(await rules()).toEqual(['duplicate']);
  await m.unregister({ name: 'twin' });

  rmSync(m.at(LAUNCHER));
  expect(await rules()).toEqual(['dead-path']);
  m.write('trace/broken', '');
  expect(await rules(true)).toEqual(['start-failed']);
});

test('a newer launcher stays, and an older one is replaced under a running server', async () => {
  const m = launching();
  await m.install({ lazy: true, verify: true });
  const wire = await m.session();
  const [current, manifest] = [m.read(LAUNCHER), LAUNCHER.replace('.cjs', '.json')];
  const pretend = async (version: string) => {
    m.write(manifest, JSON.stringify({ ...m.readJson(manifest), version }));
    m.write(LAUNCHER, '// another');
    await m.register({ name: 'other' });
    return m.read(LAUNCHER);
  };
  expect(await pretend('99.0.0')).toBe('// another');
  expect(await wire.ask(call(1, 'echo'))).toHaveProperty('result');
  expect(await pretend('0.0.9')).toBe(current);
});

test('wherever a command is killed, the entry still leads to its server', async () => {
  for (let step = 1, isKilled = true; isKilled; step++) {
    const m = machine();
    await m.register();
    // Deploying the launcher takes many steps that are all alike.
    await m.register({ name: 'other', log: true });
    const words = ['register', '--name', 'demo', '--log', '--no-verify', '--', 'demo-mcp'];
    isKilled = (await m.mcpInstall(words, dieAt(step))).signal === 'SIGKILL';
    const [demo] = (await m.list()).servers;
    expect(demo).toMatchObject({ command: 'demo-mcp', ...(!isKilled && { log: true }) });
    expect(isKilled || step > 3).toBe(true);
  }
});

test('restating an entry drops what the new server does not state', async () => {
  const m = machine();
  m.setServers(CLAUDE, { demo: { command: 'demo-mcp', env: { MODE: 'a', OLD: 'b' }, note: 'x' } });
  const restate = (more: object) =>
    withSession('restate', {}, m.context, async (session) => {
      const [entry] = (await readInventory({}, m.host, session)).entries;
      const spec = { transport: 'stdio', command: 'demo-mcp', args: [], ...more } as any;
      const steps = [restateStep(entry!, spec, session)];
      return execute({ command: 'restate', steps, notes: [], isStrict: true }, session);
    });
  await restate({ env: { MODE: 'a' }, log: true });
  expect((await m.list()).servers).toMatchObject([{ log: true }]);
  await restate({ env: { NEW: 'c' } });
  expect(m.entry()).toEqual({
    command: 'demo-mcp',
    args: [],
    env: { NEW: 'c' },
    note: 'x',
  });
});
