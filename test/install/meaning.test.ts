import { describe, expect, it } from 'vitest';
import { decodeEntry } from '../../src/agents/decode.ts';
import { launchOf } from '../../src/agents/launch.ts';
import { locate } from '../../src/agents/locations.ts';
import { findAgent } from '../../src/agents/registry.ts';
import { behaviourOf } from '../../src/state/trust.ts';
import { actions, CLAUDE, CODEX, CURSOR, KIRO, machine, ZED } from './support.ts';

const GEMINI = '~/.gemini/settings.json';
const DESKTOP = '~/.config/Claude/claude_desktop_config.json';
const OPENCODE = '~/.config/opencode/opencode.json';
const VSCODE = '~/.config/Code/User/mcp.json';
const FILES: Record<string, string> = {
  claude: CLAUDE,
  cursor: CURSOR,
  kiro: KIRO,
  gemini: GEMINI,
  'claude-desktop': DESKTOP,
};
const url = 'https://a.test/mcp';

async function copy(from: string, demo: object, agents: string[], box = machine()) {
  box.setServers(FILES[from]!, { demo });
  const report = await box.sync({ from, agents });
  return { box, report, done: actions(report) };
}

async function paste(demo: object, agents: string[], more = {}, box = machine()) {
  const source = box.setServers('snippet.json', { demo });
  const report = await box
    .register({ source, agents, ...more })
    .catch((error) => error.report ?? Promise.reject(error));
  return { box, report, done: actions(report) };
}

describe('sync', () => {
  it.each(['kiro', 'cursor', 'claude-desktop'])(
    'carries the folder of %s, or skips',
    async (from) => {
      const { box, done } = await copy(from, { command: 'a', cwd: '/srv' }, ['gemini', 'claude']);
      expect(done).toEqual(['gemini added', 'claude-code no-cwd']);
      expect(box.entry(GEMINI).cwd).toBe('/srv');
    },
  );

  it('names each field that it leaves behind', async () => {
    const demo = {
      command: 'a',
      cwd: '/ignored',
      autoApprove: ['x'],
      alwaysAllow: [],
      disabled: false,
    };
    const { report } = await copy('claude', demo, ['gemini']);
    expect(report.results[0]).toMatchObject({
      action: 'added',
      leftBehind: ['autoApprove', 'cwd'],
    });
    expect(report.notes.join()).toContain('autoApprove, cwd');
  });

  it('carries a tool filter or skips, and never loosens one', async () => {
    const box = machine();
    box.setServers(KIRO, { demo: { command: 'a', disabledTools: ['mine'] } });
    const demo = { command: 'a', excludeTools: ['drop'] };
    const { done } = await copy('gemini', demo, ['codex', 'kiro', 'claude'], box);
    expect(done).toEqual(['codex added', 'kiro updated', 'claude-code added']);
    expect(box.readJson('~/.claude/settings.json').permissions.deny).toEqual(['mcp__demo__drop']);
    expect(box.read(CODEX)).toMatch(/disabled_tools = \[ ?"drop" ?\]/);
    expect(box.entry(KIRO).disabledTools).toEqual(['mine', 'drop']);
    expect(
      (await box.sync({ from: 'gemini', agents: ['codex', 'kiro'], check: true })).failure,
    ).toBeUndefined();
  });

  it('puts no restricted server into the file that other agents read unrestricted', async () => {
    const box = machine();
    box.setServers('.gemini/settings.json', { demo: { command: 'a', includeTools: ['read'] } });
    const report = await box.sync({ from: 'gemini', scope: 'project', agents: ['copilot'] });
    expect(actions(report)).toEqual(['copilot launcher-in-project']);
  });

  it('carries an OAuth client, and shows its secret nowhere', async () => {
    const auth = { CLIENT_ID: 'id', CLIENT_SECRET: 'hunter2', scopes: ['a', 'b'] };
    const { box, report, done } = await copy('cursor', { url, auth }, ['opencode', 'claude']);
    expect(done).toEqual(['opencode added', 'claude-code no-oauth']);
    expect(box.readJson(OPENCODE).mcp.demo.oauth).toEqual({
      clientId: 'id',
      clientSecret: 'hunter2',
      scope: 'a b',
    });
    expect(box.mode(OPENCODE)).toBe(0o600);
    const preview = await box.sync({ from: 'cursor', agents: ['gemini'], dryRun: true });
    expect(JSON.stringify([report, preview, await box.list()])).not.toContain('hunter2');
    box.setServers('.cursor/mcp.json', { demo: { url, auth } });
    const shared = await box.sync({ from: 'cursor', scope: 'project', agents: ['gemini'] });
    expect(actions(shared)).toEqual(['gemini secret-in-project']);
  });

  it.each([
    [
      'claude',
      { type: 'http', url, headers: { Authorization: 'Basic ${input:login}' } },
      'input:login',
    ],
    ['claude', { command: 'a', args: ['${workspaceFolder}'] }, 'workspaceFolder'],
    ['gemini', { httpUrl: url, oauth: { clientId: 'id', tokenUrl: url } }, 'oauth.tokenUrl'],
    ['gemini', { command: 'a', cwd: '$HOME/a' }, 'cwd'],
  ])("skips %s's %j", async (from, demo, cause) => {
    const { report } = await copy(from, demo, ['opencode']);
    expect(report.results[0]?.reason).toMatchObject({
      code: 'not-portable',
      message: expect.stringContaining(cause),
    });
  });

  it('splits a command line, and passes on a variable whose default is empty', async () => {
    const demo = { command: 'node "my server.js"', env: { T: '${T:-}' } };
    const { box } = await copy('claude', demo, ['codex']);
    expect(box.read(CODEX)).toMatch(
      /command = "node"\nargs = \[ ?"my server.js" ?\]\nenv_vars = \[ ?"T" ?\]/,
    );
  });

  it("carries the project's root and an env file between editors", async () => {
    const demo = {
      command: 'a',
      args: ['${workspaceFolder}/x'],
      envFile: '${workspaceFolder}/.env',
    };
    const { box, done } = await copy('cursor', demo, ['vscode', 'codex']);
    expect(done).toEqual(['vscode added', 'codex no-folder-variable']);
    expect(box.readJson(VSCODE).servers.demo).toEqual({ type: 'stdio', ...demo });

    box.setServers('.cursor/mcp.json', {
      demo: { command: 'a', args: ['${workspaceFolder}/x', '${userHome}/y'] },
    });
    const report = await box.sync({
      from: 'cursor',
      scope: 'project',
      agents: ['gemini', 'claude'],
    });
    expect(actions(report)).toEqual(['gemini added', 'claude-code no-folder-variable']);
    expect(box.entry('.gemini/settings.json').args).toEqual(['./x', '${HOME}/y']);
  });

  it('copies no server that 0.1.0 marked as disabled in Amp', async () => {
    const box = machine();
    const servers = { demo: { command: 'a', disabled: true } };
    box.write('~/.config/amp/settings.json', JSON.stringify({ 'amp.mcpServers': servers }));
    expect((await box.sync({ from: 'amp', agents: ['codex'] })).results).toEqual([]);
    expect(actions(await box.disable())).toEqual(['amp disabled']);
    expect(box.read('~/.config/amp/settings.json')).not.toContain('demo');
  });
});

describe("mcp-remote's header from the entry's own variable", () => {
  const demo = {
    command: 'npx',
    args: ['mcp-remote', url, '--header', 'Authorization:${T}'],
    env: { T: 'Bearer abc' },
  };
  const agents = ['opencode', 'codex', 'gemini', 'vscode', 'crush', 'zed'];

  it.each([
    ['a snippet', () => paste(demo, agents)],
    ['Claude Code', () => copy('claude', demo, agents)],
    ['Cursor', () => copy('cursor', demo, agents)],
    ['Claude Desktop', () => copy('claude-desktop', demo, agents)],
  ])('reaches the server from %s', async (_, run) => {
    const { box, done } = await run();
    expect(done).toEqual(agents.map((agent) => `${agent} added`));
    const entries = {
      opencode: box.readJson(OPENCODE).mcp.demo,
      gemini: box.entry(GEMINI),
      vscode: box.readJson(VSCODE).servers.demo,
      crush: box.readJson('~/.config/crush/crush.json').mcp.demo,
    };
    for (const [id, entry] of Object.entries(entries)) {
      const { launch, ...missing }: any = launchOf(
        locate(findAgent(id), 'user', box.host),
        entry,
        box.host,
      );
      expect(missing, id).toMatchObject({ unset: [], unresolved: [] });
      expect(launch.args.at(-1), id).toBe(
        id === 'crush' ? 'Authorization:Bearer abc' : 'Authorization:${T}',
      );
      expect(launch.env.T).toBe('Bearer abc');
    }
  });
});

describe('a snippet', () => {
  it('keeps ${workspaceFolder} where the agent has it, and says what it became elsewhere', async () => {
    const demo = { command: 'a', args: ['${workspaceFolder}/x'], cwd: '${workspaceFolder}' };
    const { box, report } = await paste(demo, ['vscode', 'gemini']);
    expect(box.readJson(VSCODE).servers.demo).toMatchObject(demo);
    expect(box.entry(GEMINI)).toMatchObject({ args: [`${box.cwd}/x`], cwd: box.cwd });
    expect(report.notes.join()).toContain(
      `Gemini CLI has no \${workspaceFolder}, which becomes ${box.cwd}`,
    );
    expect((await paste(demo, ['vscode', 'gemini'], {}, box)).done).toEqual([
      'vscode unchanged',
      'gemini unchanged',
    ]);
  });

  it('keeps its tool filter, and refuses a pattern', async () => {
    const { box, done } = await paste({ command: 'a', disabled_tools: ['drop'] }, [
      'gemini',
      'claude',
    ]);
    expect(done).toEqual(['gemini added', 'claude-code added']);
    expect(box.entry(GEMINI).excludeTools).toEqual(['drop']);
    await expect(
      paste({ command: 'a', toolExposure: { 'drop_*': 'hidden' } }, ['claude']),
    ).rejects.toMatchObject({ code: 'not-portable' });
  });

  it("asks for its OAuth client's placeholders", async () => {
    const oauth = { clientId: 'YOUR_CLIENT_ID', clientSecret: 'YOUR_CLIENT_SECRET' };
    const { box } = await paste({ url, oauth }, ['cursor'], { env: { DEMO_CLIENT_ID: 'id' } });
    expect(box.entry(CURSOR).auth).toEqual({
      CLIENT_ID: 'id',
      CLIENT_SECRET: '${env:DEMO_CLIENT_SECRET}',
    });
  });
});

it('list and sync say what is wrong with an entry that has no command', async () => {
  const box = machine();
  box.setServers(DESKTOP, { web: { url }, demo: { command: 'a' } });
  box.write(ZED, JSON.stringify({ context_servers: { github: { settings: {} } } }));
  expect((await box.list()).others).toMatchObject([
    { name: 'web', problem: expect.stringContaining('has a URL') },
    { name: 'github', problem: expect.stringContaining('An extension of Zed') },
  ]);
  const report = await box.sync({ from: 'claude-desktop', agents: ['codex'] });
  expect(report.notes.join()).toContain('web is not copied');
  await expect(box.sync({ from: 'zed', agents: ['codex'] })).rejects.toThrow(
    /github is not copied/,
  );
});

it('on Windows, a command that is a batch file goes through cmd', async () => {
  const box = machine();
  box.write('bin/notes-mcp.cmd', '');
  const request = { command: ['notes-mcp'], host: { ...box.host, platform: 'win32' } };
  await box.register(request);
  expect(box.entry()).toMatchObject({ command: 'cmd', args: ['/c', 'notes-mcp.cmd'] });
  expect(actions(await box.register(request))).toEqual(['claude-code unchanged']);
});

it('trust covers the env file, the tool filter and the OAuth client, and is otherwise as stored', () => {
  const of = (id: string, entry: any) => behaviourOf(decodeEntry(findAgent(id), entry)!);
  expect(of('cursor', { command: 'a', env: { B: 'c' } })).toBe('[[["a"]],[["B",["c"]]],null]');
  expect(of('cursor', { url })).toBe(`[["${url}"],[]]`);
  const all = [
    of('cursor', { command: 'a' }),
    of('cursor', { command: 'a', envFile: '.env' }),
    of('gemini', { command: 'a', excludeTools: ['b'] }),
    of('cursor', { url }),
    of('cursor', { url, auth: { CLIENT_ID: 'id' } }),
  ];
  expect(new Set(all).size).toBe(all.length);
});
