import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { describe, expect, it, onTestFinished } from 'vitest';
import { AGENTS } from '../../src/agents/registry.ts';
import { diagnose } from '../../src/doctor/doctor.ts';
import { actions, CLAUDE, CODEX, CURSOR, KIRO } from '../install/support.ts';
import { SETTINGS, toolbox } from './support.ts';

const ALL = AGENTS.map(({ id }) => id);
const NO_APPROVAL =
  'copilot claude-desktop vscode continue junie pi mastra mcporter openclaw auggie copilot-jetbrains hermes';
const OPENCODE = '~/.config/opencode/opencode.json';

const each = (agents: string, value: string) =>
  Object.fromEntries(agents.split(' ').map((id) => [id, value]));
const launching = (files: Record<string, string>) =>
  Object.values(files).filter((text) => text.includes('launcher.cjs')).length;

it('limits and approves in every agent, and undo and --reset give the files back', async () => {
  const box = toolbox();
  await box.add(ALL.join(' '));
  const before = box.files();
  expect(await box.access({ deny: ['wipe'], approve: ['read-only'] })).toEqual({
    ...each(ALL.join(' '), 'peek! poke'),
    ...each(NO_APPROVAL, 'peek poke'),
  });
  const denied = box.files();
  expect(launching(denied)).toBe(14);

  box.write('demo.tools', 'peek poke wipe peek_later');
  expect(await box.access({ only: ['peek', 'wipe'] })).toEqual({
    ...each(ALL.join(' '), 'peek! wipe'),
    ...each(NO_APPROVAL, 'peek wipe'),
  });
  expect(launching(box.files())).toBe(20);
  await box.undo();
  expect(box.files()).toEqual(denied);

  expect(await box.access({ reset: true })).toEqual(
    each(ALL.join(' '), 'peek poke wipe peek_later'),
  );
  const { '.config/goose/permission.yaml': lists, ...rest } = box.files();
  expect(lists).not.toContain('demo');
  expect(rest).toEqual(before);
});

describe('a limit', () => {
  it('holds after register again, and reaches a further agent without the approvals', async () => {
    const box = toolbox();
    await box.add('claude-code codex cursor');
    await box.tools({ deny: ['wipe'], approve: ['peek'] });
    expect(actions(await box.add('claude-code codex cursor')).join()).not.toMatch(/updated/);
    await box.add('claude-code codex cursor opencode gemini zed', { env: { LEVEL: 'low' } });
    await box.unregister({ agents: ['claude-code', 'codex', 'cursor'] });
    await box.add('kiro');
    expect(await box.access()).toEqual(each('gemini opencode kiro zed', 'peek poke'));
  });

  it('for one agent, or of a namesake, reaches no other', async () => {
    const box = toolbox();
    await box.add('claude-code');
    await box.tools({ deny: ['wipe'] });
    await box.tools({ deny: ['poke'], agents: ['claude-code'] });
    await box.add('codex');
    await box.add('kiro', { command: ['unrelated'] });
    expect(await box.access()).toEqual({ 'claude-code': 'peek', codex: 'peek poke' });
    expect(box.entry(KIRO).disabledTools).toBeUndefined();
  });

  it("is copied by sync from the source's rules, whoever wrote them", async () => {
    const box = toolbox();
    await box.add('claude-code opencode');
    box.write(SETTINGS, '{"permissions": {"deny": ["mcp__demo__wipe", "mcp__other__peek"]}}');
    const agents = ['codex', 'opencode', 'cursor'];
    expect((await box.sync({ agents, check: true })).failure?.message).toContain('3 entries');
    await box.sync({ agents });
    expect(await box.access()).toEqual(each('claude-code codex opencode cursor', 'peek poke'));
    expect((await box.sync({ agents, check: true })).failure).toBeUndefined();
    await box.sync({ from: 'cursor', agents: ['gemini'] });
    expect(box.entry('~/.gemini/settings.json').excludeTools).toEqual(['wipe']);

    box.write(SETTINGS, '{"permissions": {"deny": ["mcp__demo__p*"]}}');
    expect(actions(await box.sync({ agents: ['kiro'] }))).toEqual(['kiro not-portable']);
  });

  it('is never widened by one that sync brings', async () => {
    const box = toolbox();
    await box.add('claude-code codex cursor gemini');
    await box.tools({ deny: ['wipe'], agents: ['claude-code', 'codex', 'cursor'] });
    await box.tools({ only: ['poke', 'wipe'], agents: ['gemini'] });
    await box.sync({ from: 'gemini', agents: ['claude-code', 'codex', 'cursor'] });
    expect(await box.access()).toEqual({
      ...each('claude-code codex cursor', 'poke'),
      gemini: 'poke wipe',
    });
  });

  it('is set on a disabled entry, and holds once that is enabled', async () => {
    const box = toolbox();
    await box.add('claude-code cursor codex');
    await box.disable();
    await box.tools({ deny: ['wipe'], approve: ['poke'] });
    await box.enable();
    expect(await box.access()).toEqual(each('claude-code codex cursor', 'peek poke!'));
  });

  it('that cannot be written keeps the server out of that agent', async () => {
    const box = toolbox();
    await box.add('codex');
    await box.tools({ deny: ['wipe'] });
    chmodSync(box.write(SETTINGS, '{}'), 0o444);
    await expect(box.add('claude-code')).rejects.toMatchObject({ code: 'read-only' });
    expect(box.exists(CLAUDE)).toBe(false);
  });
});

describe("the user's own rules", () => {
  const mine = { permissions: { allow: ['Bash(ls)'], deny: ['mcp__demo__poke'] } };

  it('stay through --reset and remove, which take ours away', async () => {
    const box = toolbox();
    box.write(SETTINGS, JSON.stringify(mine));
    box.write(OPENCODE, '{"permission": {"demo_peek": "ask", "demo_poke": "deny"}}');
    await box.add('claude-code opencode codex');
    box.write(CODEX, `${box.read(CODEX)}disabled_tools = ["poke"]\n`);
    const before = box.files();
    const limits = { deny: ['wipe'], approve: ['peek', 'poke'] };
    expect(await box.access(limits)).toEqual(each('claude-code codex opencode', 'peek!'));
    await box.tools({ deny: ['peek', 'poke'] });
    expect((await box.tools({ reset: true })).notes.join()).toContain('goes on hiding "poke"');
    expect(box.files()).toEqual(before);

    await box.tools(limits);
    const limited = box.files();
    await box.unregister();
    expect(box.readJson(SETTINGS)).toEqual(mine);
    expect(box.readJson(OPENCODE).permission).toEqual({ demo_peek: 'ask', demo_poke: 'deny' });
    await box.undo();
    expect(box.files()).toEqual(limited);
    await box.tools({ reset: true });
    expect(box.files()).toEqual(before);
  });

  it("are read in OpenCode's other forms, and its one-word form takes a rule", async () => {
    const box = toolbox();
    box.write(OPENCODE, '{"permission": "allow", "tools": {"demo_poke": false}}');
    await box.add('opencode');
    const before = box.files();
    expect(await box.access({ deny: ['wipe'] })).toEqual({ opencode: 'peek' });
    expect(box.readJson(OPENCODE).permission).toEqual({ '*': 'allow', demo_wipe: 'deny' });
    await box.undo();
    expect(box.files()).toEqual(before);

    const permission = { 'demo_*': 'deny', demo_wipe: 'allow' };
    box.write(OPENCODE, JSON.stringify({ ...box.readJson(OPENCODE), permission }));
    expect(await box.access()).toEqual({ opencode: 'wipe!' });

    const overruled = { demo_wipe: 'deny', '*': 'ask' };
    box.write(OPENCODE, JSON.stringify({ ...box.readJson(OPENCODE), permission: overruled }));
    expect(await box.access()).toEqual({ opencode: 'peek wipe' });
    await expect(box.tools({ deny: ['wipe'] })).rejects.toMatchObject({ code: 'overruled' });
  });

  it('stay through undo, even if the agent added them since', async () => {
    const box = toolbox();
    await box.add('claude-code');
    await box.tools({ deny: ['wipe'], approve: ['peek'] });
    const settings = box.readJson(SETTINGS);
    settings.permissions.allow.push('Bash(ls)');
    box.write(SETTINGS, JSON.stringify(settings));
    await box.undo();
    expect(box.readJson(SETTINGS).permissions).toEqual({ deny: [], allow: ['Bash(ls)'] });
  });
});

it("a takeover withdraws the name's approvals in every agent, and our limits", async () => {
  const box = toolbox();
  await box.add(ALL.join(' '));
  await box.add('opencode', { name: 'demo_two' });
  await box.tools({ deny: ['wipe'], approve: ['peek'] });
  const config = box.readJson(OPENCODE);
  Object.assign(config.permission, { demo_poke: 'allow', demo_two_poke: 'allow' });
  box.write(OPENCODE, JSON.stringify(config, null, 2));
  const before = box.files();

  await box.add(ALL.join(' '), { command: ['unrelated'], force: true });
  expect(
    Object.values(box.files())
      .join()
      .match(/\S*(peek|poke|wipe)/g),
  ).toEqual(['"demo_two_poke']);
  await box.undo();
  expect(box.files()).toEqual(before);
});

it("in a project, shares what agents do by themselves, and keeps the launcher out of the team's files", async () => {
  const box = toolbox();
  await box.add('claude-code codex cursor', { scope: 'project' });
  box.host.env.PATH = box.env.PATH = '/usr/bin:/bin';
  await box.run('git', ['init']);
  await box.run('git', ['add', '.']);
  const team = () => ['.mcp.json', '.cursor/mcp.json'].map(box.read);
  const before = team();
  const { report } = await box.tools({ deny: ['wipe'], approve: ['peek'] }).catch((it) => it);
  expect(actions(report)).toEqual([
    'claude-code updated',
    'codex updated',
    'cursor launcher-in-project',
  ]);
  expect(box.readJson('.claude/settings.json').permissions).toEqual({ deny: ['mcp__demo__wipe'] });
  expect(box.readJson('.claude/settings.local.json').permissions).toEqual({
    allow: ['mcp__demo__peek'],
    deny: ['mcp__demo__wipe'],
  });

  const agents = ['claude-code', 'codex'];
  await box.tools({ agents, only: ['peek'] });
  const local = () => box.readJson(CLAUDE).projects?.[box.cwd]?.mcpServers?.demo;
  expect(local().args[0]).toMatch(/launcher\.cjs$/);
  await box.tools({ agents, only: ['poke'] });
  await box.add('claude-code codex', { scope: 'project' });
  expect((await box.tools({ agents })).agents).toMatchObject([
    { scope: 'local', offered: ['poke'] },
    { scope: 'project', offered: ['peek', 'poke'] },
    { agent: 'codex', offered: ['poke'] },
  ]);
  await box.tools({ reset: true });
  expect([local(), team(), box.readJson('.claude/settings.json')]).toEqual([undefined, before, {}]);
});

it('a rule that two scopes need stays until both are gone', async () => {
  const box = toolbox();
  await box.add('claude-code', { scope: 'project' });
  await box.tools({ deny: ['wipe'] });
  await box.add('claude-code', { scope: 'local' });
  await box.unregister({ scope: 'project' });
  expect(await box.access()).toEqual({ 'claude-code': 'peek poke' });
  await box.undo();
  await box.unregister();
  expect(box.readJson('.claude/settings.local.json')).toEqual({});
});

it("adds to a TOML file's lists of tables, and takes away only its own", async () => {
  const box = toolbox();
  const [file, mine] = [
    '~/.kimi-code/config.toml',
    '[[permission.rules]]\ndecision = "ask"\npattern = "Bash"\n',
  ];
  box.write(file, mine);
  for (const name of ['demo', 'second']) {
    await box.add('gemini kimi', { name });
    expect(await box.access({ name, approve: ['peek'] })).toEqual(
      each('gemini kimi', 'peek! poke wipe'),
    );
  }
  for (const name of ['demo', 'second']) await box.unregister({ name });
  expect([box.read(file), box.read('~/.gemini/policies/mcp-install.toml').trim()]).toEqual([
    mine,
    '',
  ]);
});

it('puts no launcher before a URL that only the agent is signed in to', async () => {
  const box = toolbox();
  const server = createServer((_, response) =>
    response.writeHead(401, { 'www-authenticate': 'Bearer resource_metadata="x"' }).end(),
  ).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const source = `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
  await box.register({ source, agents: ['claude-code', 'cursor'] });
  const { report } = await box.tools({ deny: ['wipe'] }).catch((it) => it);
  expect(actions(report)).toEqual(['claude-code updated', 'cursor needs-sign-in']);
  expect(report.notes.join()).toContain('were not checked');
});

it('approves no name that a rule would read as a wildcard', async () => {
  const box = toolbox();
  box.write('demo.tools', 'peek* peek.a wipe');
  await box.add('claude-code');
  const { notes } = await box.tools({ approve: ['read-only'] });
  expect(box.readJson(SETTINGS).permissions.allow).toEqual(['mcp__demo__peek_a']);
  expect(notes.join()).toContain('"peek*"');
});

it("changes nothing for a mistyped tool, in a dry run, or for a stranger's entry", async () => {
  const box = toolbox();
  await box.add('claude-code cursor', { verify: true });
  const before = box.files();
  await expect(box.tools({ deny: ['wipes'] })).rejects.toMatchObject({
    kind: 'usage',
    hint: 'Did you mean wipe?',
  });
  box.write('demo.tools', 'other');
  const { changes } = await box.tools({ deny: ['wipe'], approve: ['read-only'], dryRun: true });
  expect(JSON.stringify(changes)).toMatch(/mcp__demo__wipe.*mcp__demo__peek.*demo:peek/);
  expect(box.files()).toEqual(before);

  box.setServers('.mcp.json', { demo: { command: 'a-stranger' } });
  await expect(box.tools({ scope: 'project', approve: ['peek'] })).rejects.toMatchObject({
    code: 'untrusted',
  });
  expect(box.exists('.claude')).toBe(false);
});

it('lists tokens by tool, and doctor totals those that each agent is offered', async () => {
  const box = toolbox();
  await box.add('claude-code codex');
  await box.add('claude-code', { name: 'second' });
  const { tools, agents } = await box.tools({ deny: ['wipe', 'poke'], agents: ['claude-code'] });
  // 110 bytes of name, description and schema.
  expect(tools[0]).toEqual({ name: 'peek', tokens: 28, readOnly: true });
  expect(agents).toMatchObject([{ hidden: ['poke', 'wipe'], tokens: 28 }]);
  expect((await diagnose({}, box.context)).tokens).toEqual([
    { agent: 'claude-code', tools: 4, tokens: 28 + 82 },
    { agent: 'codex', tools: 3, tokens: 82 },
  ]);
});

it('says where an agent has no approval, on the command line', async () => {
  const box = toolbox();
  await box.add('cursor continue');
  const { stdout } = await box.mcpInstall([
    'tools',
    'demo',
    '--deny',
    'wipe, poke',
    '--approve',
    'peek',
  ]);
  expect(stdout).toMatch(/^peek +28 +yes +Cursor\npoke +28 +every agent$/m);
  expect(stdout).toContain('Nothing is approved in Continue');
  expect(box.entry(CURSOR).args[0]).toMatch(/launcher\.cjs$/);
});
