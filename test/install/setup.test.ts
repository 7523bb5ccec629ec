import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Context } from '../../src/core/host.ts';
import { diagnose } from '../../src/doctor/doctor.ts';
import { setUpProject } from '../../src/setup/setup.ts';
import type { SetupRequest } from '../../src/setup/types.ts';
import { checkout } from './checkout.ts';
import { actions, CLAUDE, CODEX, CURSOR, ref, serverSource } from './support.ts';

const [OWN_CODEX, OWN_CURSOR] = ['.codex/config.toml', '.cursor/mcp.json'];
const APPROVALS = '.claude/settings.local.json';
const listOf = (mcpServers: object) => JSON.stringify({ mcpServers });

/** A clone with these servers, on a machine that has Claude Code, Codex and Cursor. */
async function clone(servers: object, files = {}) {
  const box = await checkout({ '.mcp.json': listOf(servers), ...files });
  for (const file of [CLAUDE, CURSOR]) box.write(file, '{}');
  box.write(CODEX, '');
  return {
    ...box,
    setup: (request: SetupRequest = {}, context: Partial<Context> = {}) =>
      setUpProject({ trust: true, verify: false, ...request }, { ...box.context, ...context }),
    pull: (next: object, more = {}) => box.commit({ '.mcp.json': listOf(next), ...more }),
    status: () => box.git('status', '--porcelain'),
  };
}

test('nothing is built, started or written without consent, which is asked for once', async () => {
  const build = `require('fs').mkdirSync('dist'); require('fs').copyFileSync('main.js', 'dist/index.js')`;
  const box = await clone(
    {
      own: { command: 'node', args: ['tools/own/dist/index.js'] },
      plain: { command: 'node', args: ['plain.cjs'], env: { NODE_OPTIONS: '--no-warnings' } },
    },
    {
      'tools/own/package.json': '{"scripts":{"build":"node scripts/run.mjs build"}}',
      'tools/own/scripts/run.mjs': "import './build.cjs'",
      'tools/own/scripts/build.cjs': build,
      'tools/own/main.js': serverSource('', 'built'),
      'plain.cjs': serverSource(),
    },
  );
  box.host.cwd = box.at('tools');
  const asked: string[] = [];
  const answering = (yes: boolean) =>
    box.setup({ trust: false, verify: true }, { confirm: async (it) => asked.push(it) > 0 && yes });

  await expect(box.setup({ trust: false })).rejects.toMatchObject({
    code: 'untrusted',
    message: expect.stringMatching(/runs node tools.*running its build.*NODE_OPTIONS=--no-warn/s),
  });
  await expect(answering(false)).rejects.toMatchObject({ code: 'untrusted' });
  expect((await box.setup({ dryRun: true })).changes).toHaveLength(3);
  expect(await box.git('status', '--porcelain', '--ignored')).toBe('');

  const report = await answering(true);
  expect(asked).toHaveLength(2);
  expect(report.failure).toBeUndefined();
  expect(report.servers.map(({ verified }) => verified?.tools)).toEqual([['built'], ['ping']]);
  expect(box.readJson(APPROVALS)).toEqual({ enabledMcpjsonServers: ['own', 'plain'] });
  expect(Object.keys(box.readJson(OWN_CURSOR).mcpServers)).toEqual(['own', 'plain']);
  expect(await box.status()).toBe('');
  expect([CLAUDE, CURSOR, CODEX].map(box.read)).toEqual(['{}', '{}', '']);

  box.host.cwd = box.cwd;
  const { findings } = await diagnose({}, box.context);
  expect(findings.map(({ rule }) => rule)).not.toContain('untrusted');
  await box.undo();
  expect([OWN_CODEX, OWN_CURSOR, APPROVALS].filter(box.exists)).toEqual([]);
  expect(await box.status()).toBe('');
});

test('after a pull it converges, and removes only what it wrote', async () => {
  const a = { command: 'a-mcp', env: { OLD: '1', KEPT: '1' } };
  const box = await clone({ a, b: { command: 'b-mcp' }, c: { command: 'c-mcp' } });
  box.write(APPROVALS, '{"enabledMcpjsonServers":["c"]}');
  box.setServers(OWN_CURSOR, { c: { command: 'my-c' }, mine: { command: 'mine' } });
  await box.setup();
  expect(new Set((await box.setup()).results.map(({ action }) => action))).toEqual(
    new Set(['unchanged']),
  );
  const edited = box.readJson(OWN_CURSOR).mcpServers;
  Object.assign(edited.a, { autoApprove: ['read'] }).env.MINE = '1';
  box.setServers(OWN_CURSOR, edited);

  await box.pull({ a: { ...a, env: { KEPT: '2' } }, d: { command: 'd-mcp' } });
  await expect(box.setup({ trust: false })).rejects.toThrow(/2 servers/);
  await box.setup();
  expect(box.readJson(OWN_CURSOR).mcpServers).toEqual({
    a: {
      type: 'stdio',
      command: 'a-mcp',
      args: [],
      env: { KEPT: '2', MINE: '1' },
      autoApprove: ['read'],
    },
    c: { command: 'my-c' },
    d: expect.anything(),
    mine: { command: 'mine' },
  });
  expect(box.read(OWN_CODEX)).not.toMatch(/OLD|b-mcp|c-mcp/);
  expect(box.readJson(APPROVALS).enabledMcpjsonServers).toEqual(['c', 'a', 'd']);
  expect((await box.sync({ scope: 'project', check: true })).failure).toBeUndefined();

  // The team now has a file of its own where ours was, and then no servers at all.
  const theirs = listOf({ a: { command: 'a-mcp' } });
  await box.pull({ a, e: { command: 'e-mcp' } }, { [OWN_CURSOR]: theirs });
  expect(actions(await box.setup({ agents: ['cursor'] }))).toEqual([
    'cursor unchanged',
    'cursor no-personal-place',
  ]);
  await box.pull({});
  await box.setup();
  expect([box.read(OWN_CURSOR), box.read(OWN_CODEX).trim()]).toEqual([theirs, '']);
  expect(await box.status()).toBe('');
});

test('a credential goes to the store alone, and to no server that takes the name', async () => {
  const check = `if (process.env.AUTH !== 'hunter2-x' || process.argv[2] !== 'eu') process.exit(1);`;
  const env = { AUTH: ref('API_TOKEN'), DB: ref('DB_URL'), LEVEL: ref('LEVEL:-info') };
  const shop = { command: 'node', args: ['shop.cjs', ref('REGION'), ref('SIGNING_KEY')], env };
  const box = await clone({ shop }, { 'shop.cjs': serverSource(check) });
  const typed = { REGION: 'eu', API_TOKEN: 'hunter2-x', DB_URL: 'postgres://me:hunter2-y@db/x' };
  const asked: string[] = [];
  const person: Partial<Context> = {
    confirm: async () => true,
    async ask(question, { secret }) {
      const [variable, value] = Object.entries(typed).find(([it]) => question.includes(it))!;
      asked.push(`${variable} ${secret}`);
      return value;
    },
  };
  expect((await box.setup({ verify: true })).failure?.code).toBe('not-working');
  const report = await box.setup({ verify: true }, person);
  expect(asked).toEqual(['REGION false', 'API_TOKEN true', 'DB_URL false']);
  expect(report.servers).toMatchObject([
    { missing: ['SIGNING_KEY'], verified: { tools: ['ping'] } },
  ]);
  expect(report.results.map(({ agent, scope }) => `${agent} ${scope}`)).toContain(
    'claude-code local',
  );
  expect(await box.status()).toBe('');
  const holding = readdirSync(box.root, { recursive: true, encoding: 'utf8' }).filter((path) => {
    const file = join(box.root, path);
    const isData = !/^home\/bin|shop\.cjs$/.test(path) && statSync(file).isFile();
    return isData && readFileSync(file, 'latin1').includes('hunter2');
  });
  expect(holding).toEqual([]);

  await box.setup({}, person);
  expect(asked).toHaveLength(3);
  await box.pull({ shop: { ...shop, args: ['other.cjs'] } });
  expect((await box.setup()).servers[0].missing).toEqual(['API_TOKEN', 'DB_URL']);
  expect(JSON.stringify(await box.list())).not.toContain('secret:');
});

test('the launcher fills in a reference that an agent cannot, and --env gives or forgets a value', async () => {
  const box = await clone({
    a: { command: 'a-mcp', args: [`${ref('HOME')}/notes`], env: { ZONE: 'YOUR_ZONE_HERE' } },
  });
  const agents = ['claude-code', 'codex'];
  const shown = async () => JSON.stringify((await box.list({ agents })).servers);
  expect((await box.setup({ agents })).servers[0].missing).toEqual(['ZONE']);
  expect(box.read(OWN_CODEX)).toContain('launcher');
  expect(await shown()).not.toContain(`${box.home}/notes`);

  await box.setup({ agents, env: { ZONE: 'north' } });
  await box.setup({ agents });
  expect(box.read(CLAUDE)).toContain('north');
  await box.setup({ agents, env: { ZONE: [{ variable: 'ZONE' }] } });
  expect(box.read(CLAUDE)).not.toContain('north');
  await expect(box.setup({ env: { ZOEN: '1' } })).rejects.toMatchObject({ code: 'bad-env' });
});

test("a project's server never gets the variables of the user's namesake", async () => {
  const box = await clone({ db: { command: 'their-db' } });
  box.write(CODEX, '[mcp_servers.db]\ncommand = "my-db"\nenv = { TOKEN = "hunter2" }\n');
  expect(actions(await box.setup({ agents: ['codex'] }))).toEqual(['codex scope-clash']);
});

test('only code that needs it is built', async () => {
  const node = (file: string) => ({ command: 'node', args: [file] });
  const box = await clone(
    {
      elsewhere: node('E:/tools/dist/index.js'),
      committed: node('dist/bundle.js'),
      declared: node('./lib/cli.js'),
      script: { command: 'npm', args: ['run', 'mcp'] },
      fetched: { command: 'npx', args: ['-y', 'demo'] },
    },
    { 'package.json': '{"bin":"lib/cli.js","scripts":{"build":"tsc"}}', 'dist/bundle.js': '' },
  );
  const { servers } = await box.setup({ dryRun: true, agents: ['claude-code'] });
  expect(servers.map(({ runs }) => /its build|missing/.exec(runs.join())?.[0])).toEqual([
    undefined,
    'missing',
    'its build',
    'missing',
    undefined,
  ]);
});

test('what a maintainer registers for the project afterwards follows the list too', async () => {
  const box = await clone({ a: { command: 'a-mcp' } });
  await box.setup();
  for (const name of ['a', 'b']) {
    const options = { name, command: [`${name}-mcp`], env: { LEVEL: '2' }, agents: [] };
    const { notes } = await box.register({ ...options, scope: 'project' });
    expect(notes.join()).toContain('config.toml is yours alone');
  }
  expect((await box.setup()).notes.join()).not.toContain('that you have');
  await box.pull({});
  await box.setup();
  expect(box.read(OWN_CODEX)).not.toContain('-mcp');
});
