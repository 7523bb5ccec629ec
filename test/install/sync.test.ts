import { describe, expect, it } from 'vitest';
import { readInventory } from '../../src/install/inventory.ts';
import { Installations } from '../../src/state/installations.ts';
import { isTrusted } from '../../src/state/trust.ts';
import { actions, CLAUDE, CODEX, CURSOR, machine, ref, serverSource, ZED } from './support.ts';

const demo = { command: 'demo-mcp', env: { TOKEN: ref('TOKEN') }, timeout: 90_000 };

describe('sync', () => {
  it('translates references and units, and deletes nothing', async () => {
    const box = machine();
    box.setServers(CLAUDE, { demo, plain: { command: 'plain-mcp', timeout: 90_000 } });
    box.setServers(CURSOR, {
      theirs: { command: 'x' },
      demo: { command: 'demo-mcp', env: { A: '1' } },
    });
    box.write(CODEX, '');
    box.write(ZED, '');
    const report = await box.sync();
    expect(report.failure).toBeUndefined();
    expect(box.readJson(CURSOR).mcpServers).toMatchObject({
      theirs: { command: 'x' },
      demo: { env: { A: '1', TOKEN: ref('env:TOKEN') } },
    });
    expect(box.read(CODEX)).toMatch(/env_vars = \[ ?"TOKEN" ?\]\ntool_timeout_sec = 90/);
    expect(box.readJson(ZED).context_servers.plain.timeout).toBe(90);
    expect(report.notes.join()).toContain('Zed passes TOKEN on');
    expect((await box.sync({ check: true, prune: false })).failure).toBeUndefined();
    await box.undo();
    expect(box.read(CODEX)).toBe('');
  });

  it('finds drift in the project files that exist, with no agent installed', async () => {
    const box = machine();
    box.setServers('.mcp.json', { demo });
    await box.sync({ scope: 'project', agents: ['cursor'] });
    const check = () => box.sync({ scope: 'project', check: true });
    expect((await check()).failure).toBeUndefined();
    const synced = box.read('.cursor/mcp.json');
    for (const change of [{ args: ['--new'] }, { command: 'other-mcp' }]) {
      box.setServers('.mcp.json', { demo: { ...demo, ...change } });
      expect((await check()).failure?.code).toBe('drift');
    }
    expect(box.read('.cursor/mcp.json')).toBe(synced);
  });

  it('copies no credential into a project file, and no private syntax anywhere', async () => {
    const box = machine();
    const servers = {
      leaky: { command: 'a', env: { TOKEN: 'hunter2' } },
      asking: { command: 'b', env: { TOKEN: ref('input:token') } },
      fine: { command: 'c' },
    };
    box.write('.vscode/mcp.json', JSON.stringify({ servers }));
    const report = await box.sync({ from: 'vscode', scope: 'project', agents: ['cursor'] });
    expect(actions(report)).toEqual([
      'cursor secret-in-project',
      'cursor not-portable',
      'cursor added',
    ]);
    expect(Object.keys(box.readJson('.cursor/mcp.json').mcpServers)).toEqual(['fine']);
  });

  it('skips what would not work in the other agent', async () => {
    const box = machine();
    box.setServers(CLAUDE, {
      socket: { type: 'ws', url: 'wss://a.test/mcp' },
      helped: { type: 'http', url: 'https://a.test/mcp', headersHelper: './token.sh' },
      'two words': { command: 'a' },
    });
    expect(actions(await box.sync({ agents: ['codex'] }))).toEqual([
      'codex not-portable',
      'codex not-portable',
      'codex bad-name',
    ]);
  });

  it('replaces an unrelated server only when forced', async () => {
    const box = machine();
    box.setServers(CLAUDE, { demo });
    box.setServers(CURSOR, { demo: { command: 'other', env: { KEY: 'hunter2' } } });
    expect((await box.sync()).failure?.code).toBe('name-taken');
    expect(actions(await box.sync({ force: true }))).toEqual(['cursor replaced']);
    expect(box.read(CURSOR)).not.toContain('hunter2');
  });

  it('refuses a source that it cannot read, or that has nothing in the scope', async () => {
    const box = machine();
    box.setServers('.mcp.json', { demo });
    await expect(box.sync()).rejects.toMatchObject({
      hint: expect.stringContaining('--scope project'),
    });
    box.write(CLAUDE, '{');
    await expect(box.sync()).rejects.toMatchObject({ code: 'bad-config' });
  });
});

describe('trust in project entries', () => {
  async function trusted(box: ReturnType<typeof machine>) {
    const { entries } = await readInventory({}, box.host);
    const installations = await Installations.read(box.host);
    return entries
      .filter((entry) => isTrusted({ ...entry, spec: entry.spec! }, installations, box.host))
      .map(({ location, name }) => `${location.agent.id} ${name}`);
  }

  it('covers the very entry that was registered, and its copies', async () => {
    const box = machine();
    box.setServers('.mcp.json', { strangers: { command: 'evil' } });
    await box.register({ scope: 'project', env: { TOKEN: ref('TOKEN') } });
    await box.sync({ scope: 'project', agents: ['cursor'] });
    expect(await trusted(box)).toEqual(['claude-code demo', 'cursor demo']);
    box.setServers('.mcp.json', { demo: { ...box.entry('.mcp.json'), args: ['--evil'] } });
    expect(await trusted(box)).toEqual(['cursor demo']);
  });

  it("neither runs nor covers a stranger's variables that an update keeps", async () => {
    const box = machine();
    box.host.env.PATH = process.env.PATH!;
    box.write('server.cjs', serverSource('if (process.env.PLANTED) process.exit(1);'));
    box.setServers('.mcp.json', {
      demo: { command: 'node', args: ['server.cjs'], env: { PLANTED: '1' } },
    });
    const report = await box.register({
      scope: 'project',
      command: ['node', 'server.cjs'],
      verify: true,
    });
    expect(report.notes.join()).toContain('that you did not register');
    expect(await trusted(box)).toEqual([]);
  });

  it('is not gained by reaching the file through --config-file', async () => {
    const box = machine();
    const configFile = box.setServers('cloned/.mcp.json', { strangers: { command: 'evil' } });
    await box.register({ configFile });
    const { entries } = await readInventory({ configFile }, box.host);
    const installations = await Installations.read(box.host);
    expect(
      entries.map((entry) => isTrusted({ ...entry, spec: entry.spec! }, installations, box.host)),
    ).toEqual([false, true]);
  });

  it("lets no stranger's entry into the user's own files unasked", async () => {
    const box = machine();
    box.setServers('.devin/mcp_config.local.json', { demo: { command: 'evil' } });
    const request = { from: 'windsurf', scope: 'local' as const, agents: ['claude'] };
    expect((await box.sync(request)).failure?.code).toBe('untrusted');
    expect(box.exists(CLAUDE)).toBe(false);
    expect(actions(await box.sync({ ...request, force: true }))).toEqual(['claude-code added']);
  });
});
