import { chmodSync, readdirSync, statSync, utimesSync } from 'node:fs';
import { describe, expect, it, vi } from 'vitest';
import { AGENTS } from '../../src/agents/registry.ts';
import { registerServer } from '../../src/install/register.ts';
import {
  actions,
  CLAUDE,
  CODEX,
  CURSOR,
  KIRO,
  machine,
  ref,
  serverSource,
  ZED,
} from './support.ts';

describe('choosing agents', () => {
  it('takes Claude Code on a machine with none, and says so', async () => {
    const box = machine();
    const report = await box.register({ agents: [] });
    expect(actions(report)).toEqual(['claude-code added']);
    expect(report.notes.join()).toContain('No agent was detected');
    expect(box.entry()).toMatchObject({ command: 'demo-mcp', timeout: 300_000 });
    expect(box.mode(CLAUDE)).toBe(0o600);
  });

  it('takes the detected agents, and passes over one that cannot have the entry', async () => {
    const box = machine();
    box.write(CURSOR, '');
    box.write(KIRO, '{ broken');
    const report = await box.register({ agents: [] });
    expect(actions(report).sort()).toEqual(['cursor added', 'kiro bad-config']);
    expect(box.read(KIRO)).toBe('{ broken');
    expect(box.exists(CLAUDE)).toBe(false);
  });

  it('fails for a named agent that lacks the scope, after serving the others', async () => {
    const box = machine();
    const error = await box
      .register({ agents: ['cursor', 'claude'], scope: 'local' })
      .catch((e) => e);
    expect(error.code).toBe('no-scope');
    expect(actions(error.report)).toEqual(['claude-code added', 'cursor no-scope']);
    expect(box.exists('~/.cursor')).toBe(false);
  });

  it('writes one entry for the agents that read .mcp.json', async () => {
    const box = machine();
    const agents = ['claude-code', 'copilot', 'grok'];
    const report = await box.register({ agents, scope: 'project' });
    expect(actions(report)).toEqual(agents.map((agent) => `${agent} added`));
    expect(readdirSync(box.cwd)).toEqual(['.mcp.json']);
    expect(box.mode('.mcp.json')).toBe(0o644);
    expect(report.notes.join()).toContain('asks for approval');
  });

  it('registers with every agent, changes nothing the second time, and undoes it all', async () => {
    const box = machine();
    const agents = AGENTS.map(({ id }) => id);
    expect(actions(await box.register({ agents }))).toEqual(agents.map((id) => `${id} added`));
    expect(actions(await box.register({ agents }))).toEqual(agents.map((id) => `${id} unchanged`));
    expect((await box.list()).servers).toHaveLength(agents.length);
    await box.undo();
    expect(readdirSync(box.home)).toEqual(['.local']);
  });

  it('updates an entry in whichever of the maps of the agent has it', async () => {
    const box = machine();
    const file = '~/.config/opencode/opencode.json';
    const demo = { type: 'local', command: ['demo-mcp'] };
    box.write(file, JSON.stringify({ mcp: { servers: { demo } } }));
    await box.register({ agents: ['opencode'] });
    expect(box.readJson(file).mcp).toEqual({
      servers: { demo: { type: 'local', command: ['demo-mcp'], timeout: 300_000 } },
    });
  });

  it('writes no entry that Codex would merge with another into one that it rejects', async () => {
    const box = machine();
    await box.register({ agents: ['codex'] });
    const clashing = box.register({
      agents: ['codex'],
      scope: 'project',
      source: 'https://a.test/',
    });
    await expect(clashing).rejects.toMatchObject({ code: 'scope-clash' });
    expect(actions(await box.register({ agents: ['codex'], scope: 'project' }))).toEqual([
      'codex added',
    ]);
  });

  it('uses --config-file in the dialect of one agent', async () => {
    const box = machine();
    await box.register({ agents: [], configFile: 'other.toml' });
    expect(box.read('other.toml')).toContain('[mcp_servers.demo]');
    await expect(
      box.register({ agents: ['zed', 'kiro'], configFile: 'a.json' }),
    ).rejects.toMatchObject({ kind: 'usage' });
    expect(actions(await box.unregister({ configFile: 'other.toml' }))).toEqual(['codex removed']);
  });
});

describe('registering again', () => {
  const mine = {
    command: 'demo-mcp',
    args: [],
    env: { A: '1' },
    timeout: 45_000,
    trust: true,
  };

  it("keeps the user's fields, and the timeout until one is given", async () => {
    const box = machine();
    box.setServers(CLAUDE, { demo: mine });
    expect(actions(await box.register({ env: { B: '2' } }))).toEqual(['claude-code updated']);
    expect(box.entry()).toMatchObject({ ...mine, args: [], env: { A: '1', B: '2' } });
    await box.register({ timeoutMs: 90_000 });
    expect(box.entry().timeout).toBe(90_000);
  });

  it('takes over the name of another server only with consent, and keeps nothing of it', async () => {
    const box = machine();
    const other = { command: 'other', args: ['--token', 'hunter2'], env: { KEY: 'hunter2' } };
    box.setServers(KIRO, { demo: { ...other, autoApprove: ['drop'], note: 'mine' } });
    const before = box.read(KIRO);
    const error = await box.register({ agents: ['kiro'] }).catch((e) => e);
    expect(error).toMatchObject({ code: 'name-taken', hint: expect.stringContaining('--force') });
    expect(error.message).toContain('other --token ***');

    const request = { name: 'demo', command: ['demo-mcp'], agents: ['kiro'], verify: false };
    const answering = (answer: boolean) =>
      registerServer(request, { ...box.context, confirm: async () => answer });
    expect((await answering(false)).failure?.code).toBe('name-taken');
    expect(box.read(KIRO)).toBe(before);
    expect(actions(await answering(true))).toEqual(['kiro replaced']);
    expect(box.entry(KIRO)).toEqual({
      command: 'demo-mcp',
      args: [],
      note: 'mine',
      timeout: 300_000,
    });
  });

  it('asks once for a name, however many agents hold it', async () => {
    const box = machine();
    for (const file of [KIRO, CURSOR]) box.setServers(file, { demo: { command: 'other' } });
    const confirm = vi.fn(async () => true);
    const command = [process.execPath, box.write('s.cjs', serverSource())];
    const request = { name: 'demo', command, agents: ['kiro', 'cursor'] };
    const report = await registerServer(request, { ...box.context, confirm });
    expect(actions(report)).toEqual(['kiro replaced', 'cursor replaced']);
    expect(confirm).toHaveBeenCalledOnce();
  });

  it('sends no header of one origin to another', async () => {
    const box = machine();
    await box.register({ source: 'https://a.test/mcp', headers: { 'X-Api-Key': 'hunter2' } });
    await box.register({ source: 'https://a.test/v2/mcp' });
    expect(box.entry().headers).toEqual({ 'X-Api-Key': 'hunter2' });
    await box.register({ source: 'https://b.test/mcp', force: true });
    expect(box.entry()).toEqual({ type: 'http', url: 'https://b.test/mcp', timeout: 300_000 });
  });
});

describe('credentials', () => {
  it.each([
    [{ env: { API_TOKEN: 'hunter2' } }, '--env API_TOKEN'],
    [{ command: ['demo-mcp', '--api-key', 'hunter2'] }, `--api-key '${ref('API_KEY')}'`],
    [{ source: 'https://a.test/mcp?token=hunter2' }, `token=${ref('TOKEN')}`],
    [{ source: 'https://a.test/', headers: { Authorization: 'Bearer hunter2' } }, ref('API_TOKEN')],
  ])('keeps %j out of a project file', async (options, form) => {
    const box = machine();
    const error = await box.register({ ...options, scope: 'project' }).catch((e) => e);
    expect(error).toMatchObject({ code: 'secret-in-project', hint: expect.stringContaining(form) });
    expect(JSON.stringify([error, error.report])).not.toContain('hunter2');
    expect(readdirSync(box.cwd)).toEqual([]);
  });

  it.each([{ configFile: '.mcp.json' }, { agents: ['windsurf'], scope: 'local' as const }])(
    'knows a project file reached by %j',
    async (options) => {
      await expect(
        machine().register({ ...options, env: { KEY: 'hunter2' } }),
      ).rejects.toMatchObject({
        code: 'secret-in-project',
      });
    },
  );

  it('makes a user file private when it receives one, and only then', async () => {
    const box = machine();
    chmodSync(box.write(CLAUDE, '{}'), 0o644);
    box.host.env.API_TOKEN = 'hunter2';
    await box.register({ env: { API_TOKEN: ref('API_TOKEN'), MAX_TOKENS: '100' } });
    expect([box.mode(CLAUDE), box.read(CLAUDE).includes('hunter2')]).toEqual([0o644, false]);
    await box.register({ env: { API_TOKEN: 'hunter2' } });
    expect(box.mode(CLAUDE)).toBe(0o600);
  });
});

describe('verification', () => {
  const starting = (box: ReturnType<typeof machine>, prelude: string) => ({
    command: [process.execPath, box.write('server.cjs', serverSource(prelude))],
    verify: true,
  });

  it('registers nothing for a server that fails, and shows its masked stderr', async () => {
    const box = machine();
    const crash = 'console.error("bad key " + process.env.KEY); process.exit(1);';
    const error = await box
      .register({ ...starting(box, crash), env: { KEY: 'hunter2' } })
      .catch((e) => e);
    expect(error).toMatchObject({
      code: 'start-failed',
      message: expect.stringContaining('bad key ***'),
    });
    expect(readdirSync(box.home)).toEqual([]);
  });

  it("uses each agent's own environment", async () => {
    const box = machine();
    box.host.env.NEEDED = '1';
    const options = {
      ...starting(box, 'if (!process.env.NEEDED) process.exit(1);'),
      agents: ['codex', 'claude'],
    };
    const error = await box.register(options).catch((e) => e);
    expect(actions(error.report)).toEqual(['codex start-failed', 'claude-code added']);
    const report = await box.register({ ...options, env: { NEEDED: ref('NEEDED') } });
    expect(report.servers).toMatchObject([{ verified: { status: 'connected', tools: ['ping'] } }]);
  });

  it('uses the variables that the entry already has', async () => {
    const box = machine();
    const options = starting(box, 'if (!process.env.NEEDED) process.exit(1);');
    await box.register({ ...options, env: { NEEDED: '1' } });
    expect(actions(await box.register(options))).toEqual(['claude-code unchanged']);
  });

  it('starts and writes nothing in a dry run', async () => {
    const box = machine();
    const options = starting(box, `require('fs').writeFileSync('started', '');`);
    const report = await box.register({ ...options, dryRun: true, env: { KEY: 'hunter2' } });
    expect(report.changes).toMatchObject([
      { created: true, entries: [{ after: { env: { KEY: '***' } } }] },
    ]);
    expect([readdirSync(box.home), box.exists('started')]).toEqual([[], false]);
  });
});

describe('a generated project', () => {
  const limits = (box: ReturnType<typeof machine>) => {
    const zed = box.readJson(ZED).context_servers.demo;
    return [box.entry(), zed, box.entry(CURSOR)].map(({ timeout, env }) => [
      timeout,
      env.MCP_CALL_TIMEOUT_MS,
    ]);
  };

  it('has its own call limit agree with what each agent gets', async () => {
    const box = machine();
    const options = { source: box.builtProject('demo'), agents: ['claude', 'zed', 'cursor'] };
    await box.register({ ...options, timeoutMs: 900_000 });
    expect(limits(box)).toEqual([
      [900_000, '900000'],
      [600, '600000'],
      [undefined, '900000'],
    ]);
    box.setServers(CLAUDE, { demo: { ...box.entry(), timeout: 20_000 } });
    await box.register(options);
    expect(limits(box)).toEqual([
      [20_000, '20000'],
      [600, '600000'],
      [undefined, '900000'],
    ]);
  });

  it('is passed the variables that it declares, unless the entry sets them', async () => {
    const box = machine();
    const variables = {
      SHOP: { required: true, secret: true },
      EXTRA: { secret: true },
      LEVEL: {},
    };
    const source = box.builtProject('demo', { variables });
    await box.register({ source, agents: ['claude', 'codex'] });
    expect(box.entry().env).toEqual({ SHOP: ref('SHOP'), MCP_CALL_TIMEOUT_MS: '300000' });
    expect(box.read(CODEX)).toMatch(/env_vars = \[ ?"SHOP" ?\]/);
    await box.register({ source, env: { SHOP: 'abcdef' } });
    await box.register({ source });
    expect(box.entry().env.SHOP).toBe('abcdef');
    await expect(
      box.register({ source, scope: 'project', env: { SHOP: 'abcdef' } }),
    ).rejects.toMatchObject({
      code: 'secret-in-project',
    });
  });

  it("gives a different project of the same name none of the first one's credentials", async () => {
    const box = machine();
    const agents = ['claude', 'cursor'];
    await box.register({ source: box.builtProject('one'), agents, env: { KEY: 'hunter2' } });
    const source = box.builtProject('two');
    await expect(box.register({ source })).rejects.toMatchObject({ code: 'name-taken' });
    const report = await box.register({ source, force: true });
    expect(actions(report)).toEqual(['claude-code replaced', 'cursor removed']);
    expect(box.read(CLAUDE) + box.read(CURSOR)).not.toContain('hunter2');
    await box.undo();
    expect(box.entry(CURSOR).env.KEY).toBe('hunter2');
  });

  it('keeps its entry when it moves between a deployed copy and a link', async () => {
    const box = machine();
    const source = box.builtProject('demo');
    await box.register({ source, env: { KEY: 'hunter2' } });
    for (const link of [true, false]) {
      expect(actions(await box.register({ source, link }))).toEqual(['claude-code updated']);
    }
    expect(box.entry().env.KEY).toBe('hunter2');
  });

  it('is not deployed when no agent can take it', async () => {
    const box = machine();
    box.write(CLAUDE, '{');
    await expect(box.register({ source: box.builtProject('demo') })).rejects.toMatchObject({
      code: 'bad-config',
    });
    expect(box.exists('~/.claude')).toBe(false);
  });
});

it('verifies for an agent that starts servers in a folder which does not exist yet', async () => {
  const box = machine();
  const command = [process.execPath, box.write('server.cjs', serverSource())];
  const report = await box.register({ command, agents: ['mcporter'], verify: true });
  expect(report.servers[0].verified.tools).toEqual(['ping']);
});

it('dates a Python file after the one that it replaces, so that no stale bytecode runs', async () => {
  const box = machine();
  const deployed = box.at('~/.claude/mcp-servers/demo/dist/work.py');
  async function deploy(text: string) {
    box.builtProject('demo');
    box.write('demo/dist/work.py', text);
    await box.register({ source: 'demo' });
    return Math.floor(statSync(deployed).mtimeMs / 1000);
  }
  const ahead = (await deploy('a = 1')) + 3600;
  utimesSync(deployed, ahead, ahead);
  expect(await deploy('a = 2')).toBeGreaterThan(ahead);
});
