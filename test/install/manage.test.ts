import { chmodSync, mkdirSync, readdirSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { AGENTS } from '../../src/agents/registry.ts';
import { actions, CLAUDE, CURSOR, KIRO, machine, ref } from './support.ts';

const DEPLOYED = '~/.claude/mcp-servers/demo';

describe('list', () => {
  it('shows timeouts and shadowing, masks credentials, and gets past an unreadable file', async () => {
    const box = machine();
    await box.register({ env: { KEY: 'hunter2', OTHER_KEY: ref('OTHER') }, timeoutMs: 90_000 });
    await box.register({ scope: 'project' });
    box.write(CURSOR, '{ broken');
    const { servers, unreadable } = await box.list();
    expect(servers).toMatchObject([
      { agent: 'claude-code', scope: 'project', enabled: true },
      {
        scope: 'user',
        timeoutMs: 90_000,
        env: { KEY: '***', OTHER_KEY: ref('OTHER') },
        shadowedBy: { scope: 'project', file: box.at('.mcp.json') },
      },
    ]);
    expect(unreadable).toMatchObject([{ agent: 'cursor', error: { code: 'bad-config' } }]);
    expect((await box.list({ scope: 'user' })).servers).toEqual([servers[1]]);
  });
});

describe('a credential with an ordinary name and value', () => {
  const variables = { SHOP: { description: 'The key', secret: true } };
  const env = { SHOP: 'opensesame', LOG_LEVEL: 'debug', COLOUR: 'green' };

  it('is shown by no later command, and makes its copies private', async () => {
    const box = machine();
    const source = box.builtProject('demo', { variables });
    const planned = await box.register({ source, env, dryRun: true });
    expect(planned.changes[0]?.entries[0]?.after).toMatchObject({ env: { ...env, SHOP: '***' } });
    await box.register({ source, env, agents: ['claude', 'codex', 'opencode', 'goose'] });
    chmodSync(box.write(CURSOR, '{}'), 0o644);
    const outputs = [
      await box.list(),
      await box.unregister({ dryRun: true }),
      await box.disable({ dryRun: true }),
      await box.undo({ dryRun: true }),
      await box.sync({ dryRun: true }),
      await box.register({ source, timeoutMs: 9000, dryRun: true }),
    ].map((output) => JSON.stringify(output));
    for (const output of outputs) {
      expect(output).toContain('"SHOP":"***","LOG_LEVEL":"debug"');
      expect(output).not.toContain(env.SHOP);
    }
    await box.sync();
    expect(box.mode(CURSOR)).toBe(0o600);
  });

  it.each(['kept', 'referred to'])("is masked in a server's stderr when %s", async (how) => {
    const box = machine();
    const prelude = 'console.error("bad", process.env.SHOP); process.exit(1);';
    const source = box.builtProject('demo', {
      prelude,
      variables: how === 'kept' ? variables : {},
    });
    if (how !== 'kept') box.host.env.SHOP = env.SHOP;
    await box.register({ source, env: how === 'kept' ? env : { SHOP: ref('SHOP') } });
    await expect(box.register({ source, verify: true })).rejects.toThrow('bad ***');
  });
});

describe('remove', () => {
  it('says where the name is, when the flags leave that place out', async () => {
    const box = machine();
    await box.register({ agents: ['claude', 'grok'], scope: 'project' });
    await expect(box.unregister({ agents: ['grok'] })).rejects.toMatchObject({
      code: 'not-registered',
      hint: expect.stringContaining('--agent claude-code --scope project'),
    });
  });

  it('says who else loses an entry in a shared file', async () => {
    const box = machine();
    box.write(CLAUDE, '{}');
    await box.register({ scope: 'project' });
    const { notes } = await box.unregister({ agents: ['copilot'] });
    expect(notes).toEqual([expect.stringMatching(/^Claude Code reads .*\.mcp\.json too/)]);
  });

  it.each([
    (folder: string) => ({ command: 'node', args: [`${folder}/dist/index.js`] }),
    () => ({ command: 'node', args: [`${ref('HOME')}${DEPLOYED.slice(1)}/dist/index.js`] }),
    (folder: string) => ({ command: 'sh', args: ['-c', `exec node ${folder}/dist/index.js`] }),
  ])('keeps the code for an entry written by hand in another project (%#)', async (entry) => {
    const box = machine();
    const projects = { '/elsewhere': { mcpServers: { mine: entry(box.at(DEPLOYED)) } } };
    box.write(CLAUDE, JSON.stringify({ projects }));
    await box.register({ source: box.builtProject('demo') });
    expect((await box.unregister()).deployments).toEqual([]);
    expect(box.exists(`${DEPLOYED}/dist/index.js`)).toBe(true);
  });

  it('is narrowed by agent and scope', async () => {
    const box = machine();
    await box.register({ agents: ['claude', 'cursor'] });
    await box.register({ scope: 'local' });
    await box.unregister({ agents: ['claude'], scope: 'user' });
    expect(actions(await box.unregister())).toEqual(['claude-code removed', 'cursor removed']);
    expect((await box.list()).servers).toEqual([]);
  });

  it('suggests a name rather than guessing', async () => {
    const box = machine();
    await box.register();
    await expect(box.unregister({ name: 'dmeo' })).rejects.toMatchObject({
      code: 'not-registered',
      hint: 'Did you mean demo?',
    });
  });

  it("takes the deployed code with the last registration, and leaves the user's files", async () => {
    const box = machine();
    await box.register({ source: box.builtProject('demo'), agents: ['claude', 'cursor'] });
    box.write(`${DEPLOYED}/config.json`, '{}');
    await box.unregister({ agents: ['cursor'] });
    expect((await box.unregister({ dryRun: true })).deployments).toMatchObject([
      { action: 'removed' },
    ]);
    expect(box.exists(`${DEPLOYED}/dist/index.js`)).toBe(true);
    await box.unregister();
    expect(readdirSync(box.at(DEPLOYED))).toEqual(['.deployment.json', 'config.json']);
    await box.undo();
    expect(box.exists(box.entry().args[0])).toBe(true);
  });

  it.each(['another project', 'a parked entry', 'another name'])(
    'keeps the code for %s',
    async (user) => {
      const box = machine();
      const source = box.builtProject('demo');
      await box.register({ source });
      if (user === 'another project') {
        mkdirSync(box.at('~/other'));
        await box.register({
          source,
          scope: 'local',
          host: { ...box.host, cwd: box.at('~/other') },
        });
      } else if (user === 'a parked entry') {
        await box.register({ source, agents: ['cursor'] });
        await box.disable({ agents: ['cursor'] });
      } else {
        box.setServers(KIRO, { twin: box.entry() });
      }
      expect((await box.unregister({ agents: ['claude'] })).notes.join()).toContain('stays');
      expect(box.exists(`${DEPLOYED}/dist/index.js`)).toBe(true);
    },
  );
});

describe('disable and enable', () => {
  it('work in every agent, and give back the same files', async () => {
    const box = machine();
    const { results } = await box.register({ agents: AGENTS.map(({ id }) => id) });
    const texts = () => results.map(({ file }) => box.read(file!));
    const before = texts();
    await box.disable();
    expect((await box.list()).servers.map(({ enabled }) => enabled)).toEqual(
      AGENTS.map(() => false),
    );
    expect(new Set((await box.disable()).results.map(({ action }) => action))).toEqual(
      new Set(['unchanged']),
    );
    await box.enable();
    expect(texts()).toEqual(before);
  });

  it("use the agent's own switch", async () => {
    const box = machine();
    await box.register({ agents: ['kiro'] });
    await box.register({ scope: 'project' });
    const shared = box.read('.mcp.json');
    await box.disable();
    expect(box.entry(KIRO).disabled).toBe(true);
    expect(box.readJson(CLAUDE).projects[box.cwd].disabledMcpServers).toEqual(['demo']);
    expect(box.read('.mcp.json')).toBe(shared);
    await box.unregister();
    expect(box.read(CLAUDE)).not.toContain('demo');
  });

  it('park an entry whole where there is none', async () => {
    const box = machine();
    const text = `{\n  "mcpServers": {\n    "demo": {\n      // why\n      "command": "demo-mcp",\n      "id": 9007199254740993, "scale": 1.0\n    }\n  }\n}\n`;
    box.write(CURSOR, text);
    await box.disable();
    expect(box.read(CURSOR)).not.toContain('demo');
    expect((await box.list()).servers).toMatchObject([{ enabled: false, parked: true }]);
    expect(box.mode('~/.local/state/mcp-install/installations.json')).toBe(0o600);
    await box.enable();
    expect(box.read(CURSOR)).toBe(text);
  });

  it('leave a server off when it is registered again', async () => {
    const box = machine();
    await box.register({ agents: ['claude', 'kiro'], env: { A: '1' } });
    await box.disable();
    const report = await box.register({ agents: ['claude', 'kiro'], command: ['demo-mcp', 'new'] });
    expect(report.notes.join()).toContain('stays disabled');
    expect((await box.list()).servers.map(({ enabled }) => enabled)).toEqual([false, false]);
    await box.enable();
    expect(box.entry()).toMatchObject({ args: ['new'], env: { A: '1' } });
  });

  it("say once that it stays off, for Claude Code's own list too", async () => {
    const box = machine();
    for (const options of [{ scope: 'local' as const }, { agents: ['cursor', 'kiro'] }]) {
      await box.register(options);
      await box.disable();
      const { notes } = await box.register(options);
      expect(notes.filter((note) => note.includes('stays disabled'))).toHaveLength(1);
    }
  });

  it('say so when parking replaces an earlier entry', async () => {
    const box = machine();
    await box.register();
    await box.disable();
    box.setServers(CLAUDE, { demo: { command: 'other' } });
    expect((await box.disable()).notes.join()).toContain('disabled earlier');
    await box.undo();
    box.setServers(CLAUDE, {});
    expect((await box.list()).servers).toMatchObject([{ command: 'demo-mcp', parked: true }]);
  });

  it('let a parked entry be removed, and be undone step by step', async () => {
    const box = machine();
    await box.register();
    const registered = box.read(CLAUDE);
    await box.disable();
    await box.unregister();
    expect((await box.list()).servers).toEqual([]);
    expect(actions(await box.undo())).toEqual(['claude-code reverted']);
    expect((await box.list()).servers).toMatchObject([{ parked: true }]);
    await box.undo();
    expect(box.read(CLAUDE)).toBe(registered);
  });

  it('refuse a store that a newer release wrote', async () => {
    const box = machine();
    await box.register();
    const store = box.write('~/.local/state/mcp-install/installations.json', '{"version":3}');
    await expect(box.disable()).rejects.toMatchObject({ code: 'newer-format' });
    expect(box.read(store)).toBe('{"version":3}');
  });
});
