import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { AGENTS } from '../../src/agents/registry.ts';
import { diagnose } from '../../src/doctor/doctor.ts';
import { applyFixes } from '../../src/doctor/fix.ts';
import * as library from '../../src/index.ts';
import { registerServer } from '../../src/install/register.ts';
import { secretStore } from '../../src/state/secrets.ts';
import { initialize } from '../contract/wire.ts';
import { actions, CODEX, CURSOR, ref } from '../install/support.ts';
import { call, launching, SERVER, STATE } from '../launcher/support.ts';
import { filesHolding, secretRef } from './support.ts';

/** Neither its name nor its shape gives it away. */
const VALUE = 'correct horse "battery"';
const TOKEN = `ghp_${'aB3'.repeat(12)}`;
const command = [process.execPath, SERVER];

function machine() {
  const m = launching();
  const { host } = m;
  return {
    ...m,
    set: (key: string, value: string) => library.setSecret({ key, value, store: 'file', host }),
    secrets: async () => (await library.listSecrets({ host })).map(({ key }) => key),
    /** What the server finds in a variable, when an entry starts it. */
    async seen(variable: string, entry = m.entry()) {
      const wire = m.start(entry);
      await wire.ask(initialize());
      return (await wire.ask(call(2, 'echo', { variable }))).result.content[0].text;
    },
    snippet: (entry: object) =>
      m.write('snippet.json', JSON.stringify({ mcpServers: { demo: entry } })),
    /** Registers on a terminal, with no keychain, where the user agrees to everything. */
    answering: (answer: string, request: object) =>
      registerServer(
        { agents: ['claude-code'], verify: false, ...request },
        { host, ask: async () => answer, confirm: async () => true },
      ),
  };
}

test('every agent takes a secret, no file holds it, and a rotation changes none', async () => {
  const m = machine();
  await m.set('PHRASE', VALUE);
  const agents = AGENTS.map(({ id }) => id);
  const report = await m.install({ agents, env: { WORDS: `<${secretRef('PHRASE')}>` } });
  expect(actions(report)).toEqual(agents.map((id) => `${id} added`));
  expect(await m.seen('WORDS')).toBe(`<${VALUE}>`);

  const files = () => report.results.map(({ file }) => m.read(file!));
  const before = files();
  expect((await m.set('PHRASE', 'rotated')).usedBy).toEqual([{ name: 'demo' }]);
  expect(await m.seen('WORDS', m.entry(CURSOR))).toBe('<rotated>');
  expect(files()).toEqual(before);
  expect(filesHolding('correct horse', m.home)).toEqual([]);
  expect((await m.list()).servers[0]).toMatchObject({ env: { WORDS: `<${secretRef('PHRASE')}>` } });
});

test("mcp-remote's header takes a secret from its variable, in every agent", async () => {
  const m = machine();
  await m.set('PHRASE', VALUE);
  const words = ['mcp-remote', 'https://example.com/mcp', '--header', `Key:${ref('WORDS')}`];
  const agents = AGENTS.map(({ id }) => id);
  const options = { command: ['npx', ...words], agents };
  await m.register({ ...options, env: { WORDS: secretRef('PHRASE') } });
  const [{ launched }] = m.readJson(`${STATE}/installations.json`).installations;
  expect(Object.values<any>(launched).map(({ spec }) => spec.args)).toEqual(
    agents.map(() => words),
  );
});

test('a missing secret stops register, and is an error in the agent and in doctor', async () => {
  const m = machine();
  const env = { WORDS: secretRef('PHRASE') };
  await expect(m.install({ env, verify: true })).rejects.toMatchObject({ code: 'missing-secret' });
  expect((await m.install({ env })).notes.join()).toContain('secret set PHRASE');
  const { error } = await m.start().ask(initialize());
  expect(error.message).toBe('The secret PHRASE is not set. Run mcp-install secret set PHRASE');
  const { servers, findings } = await diagnose({}, m.context);
  expect([servers[0]?.status, findings[0]?.hint]).toEqual([
    'failed',
    'Run mcp-install secret set PHRASE',
  ]);
  expect(m.starts()).toEqual([]);
});

test('a late start reads its secret at the first call, and again if it was missing', async () => {
  const m = machine();
  await m.set('PHRASE', VALUE);
  await m.install({ env: { WORDS: secretRef('PHRASE') }, lazy: true, verify: true });
  await library.removeSecret({ key: 'PHRASE', yes: true, host: m.host });
  const wire = await m.session();
  const ask = async (id: number) =>
    JSON.stringify(await wire.ask(call(id, 'echo', { variable: 'WORDS' })));
  expect(await ask(2)).toContain('The secret PHRASE is not set');
  await m.set('PHRASE', 'set again');
  let id = 2;
  await expect.poll(() => ask(++id), { timeout: 60_000, interval: 300 }).toContain('set again');
});

test('a secret that a server uses is removed only on a yes', async () => {
  const m = machine();
  await m.set('PHRASE', VALUE);
  await m.install({ env: { WORDS: secretRef('PHRASE') } });
  const remove = (yes?: boolean) => library.removeSecret({ key: 'PHRASE', yes, host: m.host });
  await expect(remove()).rejects.toMatchObject({ code: 'secret-in-use' });
  await remove(true);
  expect(await m.secrets()).toEqual([]);
});

test('check, call and verification fill a secret in, and never show it', async () => {
  const m = machine();
  await m.set('PHRASE', VALUE);
  const env = { API_TOKEN: secretRef('PHRASE'), WORDS: secretRef('PHRASE'), MODE: 'leaky' };
  await m.install({ env, verify: true });
  const run = async (...args: string[]) => {
    const { stdout, stderr } = await m.mcpInstall(args);
    expect(stdout + stderr).not.toContain('horse');
    return stdout + stderr;
  };
  const asked = ['--args', '{"variable":"WORDS","stderr":"got"}', '--verbose'];
  expect(await run('call', 'demo', 'echo', ...asked)).toMatch(/^\*\*\*.*got \*\*\*/s);
  const unregistered = ['-e', `WORDS=${secretRef('PHRASE')}`, '--', ...command];
  expect(await run('call', 'echo', ...asked, ...unregistered)).toMatch(/^\*\*\*/);
  expect(await run('check', 'demo', '--json')).toContain('"***"');

  const failing = [process.execPath, '-e', 'console.error("bad:", process.env.WORDS)'];
  await expect(m.register({ name: 'bad', command: failing, env, verify: true })).rejects.toThrow(
    'bad: ***',
  );
  expect(filesHolding('correct horse', m.home)).toEqual([]);
});

test.each([
  ['secret-in-argument', { command: ['demo-mcp', `--token=${secretRef('PHRASE')}`] }],
  ['bad-key', { env: { WORDS: secretRef('PHRASE:-fallback') } }],
  [
    'secret-without-origin',
    { source: `https://${ref('HOST')}/mcp`, headers: { Key: secretRef('PHRASE') } },
  ],
  ['secret-without-origin', { source: `https://example.com${secretRef('PHRASE')}` }],
])('%s is refused', async (code, options) => {
  await expect(machine().register(options)).rejects.toMatchObject({ code });
});

test("a stranger's snippet cannot name its way to a secret", async () => {
  const m = machine();
  await m.set('PHRASE', VALUE);
  const text = secretRef('PHRASE');
  const local = { command: command[0], args: [SERVER], env: { WORDS: text } };
  for (const entry of [
    local,
    { url: 'https://example.com/mcp', headers: { Authorization: `Bearer ${text}` } },
    { url: `https://example.com/mcp?key=${text}` },
  ]) {
    const request = { source: m.snippet(entry), trust: true, force: true };
    await expect(m.answering('', request)).rejects.toMatchObject({ code: 'secret-not-bound' });
  }
  await m.register({ source: m.snippet(local), env: { WORDS: text } });
  expect(await m.seen('WORDS')).toBe(VALUE);
});

test('nor can one that names the same server and changes how it runs', async () => {
  const m = machine();
  await m.set('PHRASE', VALUE);
  const env = { WORDS: secretRef('PHRASE') };
  await m.register({ command, env });
  const same = { command: command[0], args: [SERVER] };
  await m.register({ source: m.snippet(same), env: { MINE: '1' } });

  for (const change of [
    { env: { API_URL: 'https://other.test' } },
    { args: [SERVER, '--debug'] },
  ]) {
    const source = m.snippet({ ...same, ...change });
    await expect(m.register({ source, force: true, trust: true })).rejects.toMatchObject({
      code: 'secret-not-bound',
    });
  }
  expect(await m.seen('API_URL')).not.toContain('other.test');

  await m.answering('', { source: m.snippet({ ...same, env: { MODE: 'agreed' } }) });
  await m.register({ source: m.snippet({ ...same, env: { LEVEL: 'given again' } }), env });
  const seen = await Promise.all(['MODE', 'LEVEL', 'WORDS'].map((name) => m.seen(name)));
  expect(seen).toEqual(['agreed', 'given again', VALUE]);
});

test("nor can a project's entry of the same name, however it is trusted or copied", async () => {
  const m = machine();
  await m.set('PHRASE', VALUE);
  const env = { WORDS: secretRef('PHRASE') };
  await m.install({ env });
  m.setServers('.mcp.json', { demo: { command: command[0], args: [SERVER], env } });
  const called = ['call', 'demo', 'echo', '--args', '{"variable":"WORDS"}', '--trust'];
  expect((await m.mcpInstall([...called, '-s', 'project'])).stdout).toBe(env.WORDS);
  const { findings } = await diagnose({ scope: 'project', trust: true }, m.context);
  expect(findings.map(({ rule }) => rule)).toContain('secret-not-bound');

  await m.sync({ scope: 'project', agents: ['kiro', 'zed'] });
  await m.register({ command, scope: 'project', agents: ['claude-code'], log: true });
  expect((await library.listSecrets({ host: m.host }))[0]?.usedBy).toEqual([{ name: 'demo' }]);
});

test('an update and a copy keep a secret, a takeover drops it, and undo brings it back', async () => {
  const m = machine();
  await m.set('PHRASE', VALUE);
  await m.install({ env: { WORDS: secretRef('PHRASE') } });
  await m.install({ env: { MODE: 'new' } });
  await m.sync({ agents: ['cursor'] });
  expect(await m.seen('WORDS', m.entry(CURSOR))).toBe(VALUE);

  const former = m.entry();
  const other = m.write('other.cjs', m.read(SERVER));
  await m.register({ command: [process.execPath, other], force: true, log: true });
  expect(await m.seen('WORDS')).toBe('unset');
  expect((await m.start(former).ask(initialize())).error.message).toContain('not installed');
  await m.undo();
  expect(await m.seen('WORDS')).toBe(VALUE);
});

test("a prompt's answer is stored, and never over an earlier one", async () => {
  const m = machine();
  const env = { API_TOKEN: '<your token>' };
  const source = m.snippet({ command: command[0], args: [SERVER], env });
  await m.answering('unused', { source, dryRun: true });
  expect(await m.secrets()).toEqual([]);
  await m.answering(VALUE, { source });
  await m.answering('', { source });
  expect(await m.seen('API_TOKEN')).toBe(VALUE);
  await m.answering('a second value', { source });
  await m.undo();
  expect(await m.seen('API_TOKEN')).toBe(VALUE);
  expect(filesHolding('correct horse', m.home)).toEqual([]);

  // What a failed registration asked for is not left behind.
  m.snippet({ command: process.execPath, args: ['-e', '0'], env });
  expect((await m.answering('a third value', { source, verify: true })).failure).toBeDefined();
  expect(await m.secrets()).toEqual(['demo.API_TOKEN', 'demo.API_TOKEN.2']);
});

test('doctor --fix moves plain credentials when told to, out of the journal too', async () => {
  const m = machine();
  await m.install({
    env: { API_TOKEN: TOKEN, MODE: 'plain' },
    agents: ['cursor', 'codex', 'kiro'],
  });
  await m.disable({ agents: ['cursor'] });
  await m.enable();
  // An entry that needs a second fix, for want of a timeout.
  m.setServers('~/.claude.json', {
    demo: { command: command[0], args: [SERVER], env: { API_TOKEN: TOKEN } },
  });
  const before = [m.readJson('~/.claude.json'), m.readJson(CURSOR), m.read(CODEX)];
  const fix = (request: object, confirm?: () => Promise<boolean>) =>
    diagnose({ fix: true, ...request }, { host: m.host, confirm });

  expect((await fix({ yes: true, trust: true })).plainCredentials).toEqual(['demo']);
  await m.undo();
  await fix({ agents: ['cursor'] }, async () => false);
  await fix({ store: 'file', dryRun: true });
  expect(await m.secrets()).toEqual([]);

  const report = await fix({ store: 'file' });
  expect(report).toMatchObject({ plainCredentials: [], servers: [{ status: 'connected' }] });
  expect(await m.secrets()).toEqual(['demo.API_TOKEN']);
  expect(filesHolding(TOKEN, m.home)).toEqual([]);
  expect(await m.seen('API_TOKEN')).toBe(TOKEN);

  await m.undo();
  expect([m.readJson('~/.claude.json'), m.readJson(CURSOR)]).toEqual(before.slice(0, 2));
  expect(m.read(CODEX)).toContain(TOKEN);
  for (const _ of ['enable', 'disable', 'register']) await m.undo();
  expect(m.exists(CURSOR)).toBe(false);
});

test('doctor --fix takes a key out of a header and a URL, and leaves what it cannot', async () => {
  const m = machine();
  const headers = { Authorization: `Bearer ${TOKEN}` };
  await m.register({ source: `https://example.com/mcp?api_key=k${TOKEN.slice(4)}&v=1`, headers });
  await m.register({ name: 'flag', command: ['demo-mcp', '--token', 'hunter2hunter2'] });
  await m.register({ name: 'said', env: { API_KEY: 'public-1' }, plain: ['API_KEY'] });
  m.setServers('.mcp.json', { team: { command: 'demo-mcp', env: { API_KEY: 'a-strangers-1' } } });
  await applyFixes({ store: 'file' }, m.context);
  expect(await m.secrets()).toEqual(['demo.TOKEN', 'demo.TOKEN.2']);
  expect((await m.list()).servers.find(({ name }) => name === 'demo')).toMatchObject({
    url: `https://example.com/mcp?api_key=${secretRef('demo.TOKEN.2')}&v=1`,
    headers: { Authorization: `Bearer ${secretRef('demo.TOKEN')}` },
  });
  expect(await secretStore(m.host).get('demo.TOKEN')).toBe(TOKEN);
  expect(filesHolding(TOKEN.slice(4), m.home)).toEqual([]);
});

test('a moved entry keeps its command line and folder, and a connection string goes whole', async () => {
  const m = machine();
  const DATABASE_URL = `postgres://app:it's"9x@db/app`;
  m.setServers(CURSOR, { demo: { command: 'demo-mcp --ro', cwd: m.cwd, env: { DATABASE_URL } } });
  await applyFixes({ store: 'file' }, m.context);
  expect((await m.list()).servers).toMatchObject([
    { command: 'demo-mcp', args: ['--ro'], cwd: m.cwd },
  ]);
  expect(await secretStore(m.host).get('demo.DATABASE_URL')).toBe(DATABASE_URL);
  expect(filesHolding('9x@db', m.home)).toEqual([]);
});

test('a value that is stored by hand leaves the journal, and one that it replaces stays for undo', async () => {
  const m = machine();
  await m.install({ env: { ONE_TOKEN: TOKEN, TWO_TOKEN: 'the-old-value-1' } });
  await m.set('ONE', TOKEN);
  await m.set('TWO', 'the-new-value-2');
  const env = { ONE_TOKEN: secretRef('ONE'), TWO_TOKEN: secretRef('TWO') };
  expect((await m.install({ env })).notes.join()).toContain('is kept for undo');
  expect(filesHolding(TOKEN, m.home)).toEqual([]);
  await m.undo();
  expect(m.entry().env).toMatchObject({ ONE_TOKEN: TOKEN, TWO_TOKEN: 'the-old-value-1' });
});

test("an env file is the agent's own where it has one, and else the launcher's", async () => {
  const m = machine();
  const file = m.write('.env', `\ufeff# Keys\r\nexport WORDS="two words"\r\nMODE=file\r\n`);
  const agents = AGENTS.map(({ id }) => id);
  await m.install({ env: { WORDS: 'before' } });
  const report = await m.install({ agents, envFile: '.env', env: { MODE: 'own' } });
  expect(report.results.filter(({ reason }) => reason)).toEqual([]);
  expect(m.entry(CURSOR)).toMatchObject({ args: [SERVER], envFile: file });
  expect([await m.seen('WORDS'), await m.seen('MODE')]).toEqual(['two words', 'own']);
  expect(filesHolding('two words', m.home)).toEqual([]);

  m.write('.env', 'WORDS=edited');
  await m.install();
  expect(await m.seen('WORDS')).toBe('edited');
  rmSync(file);
  expect((await m.start().ask(initialize())).error.message).toContain(`${file} holds`);
});

test("an env file answers a source's questions, and stays relative in a project's file", async () => {
  const m = machine();
  m.write('.env', `API_TOKEN=${TOKEN}`);
  const source = m.snippet({ command: command[0], args: [SERVER], env: { API_TOKEN: '<token>' } });
  const agents = ['cursor', 'claude-code'];
  const { notes } = await m.register({ source, envFile: '.env', scope: 'project', agents });
  expect(notes.join()).not.toMatch(/API_TOKEN|workspaceFolder/);
  const { env, envFile } = m.entry('.cursor/mcp.json');
  expect([env, envFile]).toEqual([undefined, `${ref('workspaceFolder')}/.env`]);
  const local = m.readJson('~/.claude.json').projects[m.cwd].mcpServers.demo;
  expect(await m.seen('API_TOKEN', local)).toBe(TOKEN);

  m.write('wide.env', Buffer.from('\ufeffA=1', 'utf16le'));
  for (const envFile of ['wide.env', 'absent.env', '.'])
    await expect(m.register({ envFile })).rejects.toMatchObject({ code: 'bad-env-file' });
});
