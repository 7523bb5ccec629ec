import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findAgent } from '../../../src/agents/registry.ts';
import { releasedDist } from '../../support/released.ts';
import { installerSettings } from '../../support/sandbox.ts';
import { pypiTool } from '../support/tools.ts';
import { CONNECT } from './connect.ts';
import { PROGRAMS } from './programs.ts';
import { claude, machineWith, modelSees } from './support.ts';

const MEMORY = '@modelcontextprotocol/server-memory';
const PATIENT = { MCP_TIMEOUT: '150000', MCP_CONNECT_TIMEOUT_MS: '150000' };

/** Claude Code, Codex and uv, in a home with empty package caches. */
async function teammate() {
  const machine = await machineWith('claude-code');
  onTestFinished(() => machine.remove());
  const [codex] = await PROGRAMS.codex!(findAgent('codex').version!);
  machine.env.PATH = [codex, await pypiTool('uv==0.14.0'), machine.env.PATH].join(':');
  machine.write('~/.gitconfig', '[user]\nname = test\nemail = test@example.com\n');
  const { npm_config_cache, UV_CACHE_DIR, ...env } = installerSettings();
  const run = async (cwd: string, file: string, ...args: string[]) =>
    (await machine.run(file, args, { cwd: machine.at(cwd), env, reject: true })).stdout;
  return { ...machine, sh: run };
}

test('a fresh clone is set up for Claude Code and Codex, which then connect offline', async () => {
  const [author, machine] = [await teammate(), await teammate()];
  const origin = author.cwd;
  await author.sh('.', 'git', 'init');
  await author.sh('.', 'create-mcp-server', 'servers/shop', '--yes');
  await author.sh('.', 'create-mcp-server', 'servers/stock', '--template', 'python', '--yes');
  const sources = ['./servers/shop', './servers/stock', `npm:${MEMORY}`, 'pypi:mcp-server-time'];
  for (const source of sources) {
    await author.sh('.', 'mcp-install', 'register', source, '-s', 'project', '-a', 'claude-code');
  }
  const everything = ['npm:@modelcontextprotocol/server-everything', '--name', 'env'];
  const flags = ['-e', 'SHOP_TOKEN', '-s', 'project', '-a', 'claude-code'];
  await author.sh('.', 'mcp-install', 'register', ...everything, ...flags);
  await author.sh('.', 'git', 'add', '--all');
  await author.sh('.', 'git', 'commit', '-m', 'Start');
  const names = Object.keys(author.readJson('.mcp.json').mcpServers);

  await machine.sh('.', 'git', 'clone', origin, 'a clone');
  const clone = machine.at('a clone');
  const own = {
    '~/.claude.json': JSON.stringify({ projects: { [clone]: { hasTrustDialogAccepted: true } } }),
    '~/.codex/config.toml': `[projects."${clone}"]\ntrust_level = "trusted"\n`,
  };
  for (const [file, text] of Object.entries(own)) machine.write(file, text);
  await machine.mcpInstall(['secret', 'set', 'shop', '--store', 'file'], { input: 'tok-4711' });
  const setUp = (...more: string[]) =>
    machine.sh('a clone/servers', 'mcp-install', 'setup', ...more);
  await setUp('--trust', '-e', `SHOP_TOKEN=\${secret:shop}`);
  expect(await machine.sh(clone, 'git', 'status', '--porcelain')).toBe('');
  expect(machine.read('~/.codex/config.toml')).toBe(own['~/.codex/config.toml']);
  expect(machine.readJson('~/.claude.json').mcpServers).toBeUndefined();

  // A busy machine must not pass for a server that fails.
  const file = join(clone, '.codex/config.toml');
  const patient = '\nstartup_timeout_sec = 150$&';
  machine.write(file, machine.read(file).replaceAll('\ntool_timeout_sec', patient));

  async function connected(cwd: string) {
    const { stdout: listed } = await claude(machine, ['mcp', 'list'], { cwd, env: PATIENT });
    const { stdout } = await CONNECT.codex!(machine, {}, cwd);
    const replies = stdout.split('\n').map((line: string) => JSON.parse(line));
    const servers = replies.find(({ id }: any) => id === 3).result.data;
    return [
      [...listed.matchAll(/^([\w-]+): .*✔ Connected$/gm)].map(([, name]) => name),
      servers.flatMap(({ name, tools }: any) => (Object.keys(tools).length > 0 ? [name] : [])),
    ].map((found) => found.sort());
  }
  expect(await connected(join(clone, 'servers'))).toEqual([names.toSorted(), names.toSorted()]);
  const options = { cwd: clone, env: PATIENT };
  expect(await modelSees(machine, 'env__get-env', {}, options)).toContain('tok-4711');
  expect(await connected(machine.cwd)).toEqual([[], []]);

  await author.sh('.', 'mcp-install', 'remove', ...names.slice(1));
  await author.sh('.', 'git', 'commit', '-am', 'Keep one server');
  await machine.sh(clone, 'git', 'pull');
  await setUp();
  expect(await connected(clone)).toEqual([['shop'], ['shop']]);
  expect(await machine.sh(clone, 'git', 'status', '--porcelain')).toBe('');
});

const released = await releasedDist();

test.skipIf(!released)('what 0.1.0 left to npx and uvx keeps its version and data', async () => {
  const machine = await teammate();
  const old = (agents: string, ...args: string[]) =>
    machine.sh('.', 'node', join(released!, 'mcp-install.cjs'), 'register', ...args, '-a', agents);
  await old('claude-code,codex', `npm:${MEMORY}`, '--name', 'memory');
  await old('claude-code,codex', `npm:${MEMORY}@2025.9.25`, '--name', 'older');
  // Codex withholds the proxy and certificate settings that uvx may need.
  await old('claude-code', 'pypi:mcp-server-time', '--name', 'time', '-e', 'TZ=UTC');
  expect(machine.readJson('~/.claude.json').mcpServers.memory.args).toEqual(['-y', MEMORY]);
  for (const name of ['memory', 'older']) {
    const entities = JSON.stringify([{ name: `in ${name}`, entityType: 'a', observations: [] }]);
    await machine.sh('.', 'mcp-install', 'call', name, 'create_entities', `entities=${entities}`);
  }
  const cache = machine.at('~/.cache/uv/archive-v0');
  const start = readdirSync(cache, { recursive: true, encoding: 'utf8' }).find((path) =>
    path.endsWith('site-packages/mcp_server_time/__init__.py'),
  );
  machine.write(join(cache, start!, '../zones.json'), '["saved"]');

  await machine.sh('.', 'mcp-install', 'register', `npm:${MEMORY}`, '--name', 'older');
  await machine.sh('.', 'mcp-install', 'pin');
  for (const folder of ['~/.npm', '~/.cache/uv']) rmSync(machine.at(folder), { recursive: true });

  const { servers } = JSON.parse(await machine.sh('.', 'mcp-install', 'list', '--json'));
  const versions = servers.flatMap(({ name, version }: any) => (name === 'older' ? [version] : []));
  expect(versions).toEqual(['2025.9.25', '2025.9.25']);
  for (const name of ['memory', 'older']) {
    expect(await modelSees(machine, `${name}__read_graph`, {}, { env: PATIENT })).toContain(
      `in ${name}`,
    );
  }
  const zones = '~/.claude/mcp-servers/time/site-packages/mcp_server_time/zones.json';
  expect(machine.read(zones)).toBe('["saved"]');
  expect(machine.readJson('~/.claude.json').mcpServers.time.env).toMatchObject({ TZ: 'UTC' });
  await machine.network.run('mcp-install', ['doctor', '--strict'], { reject: true });
});

test.skipIf(!released)("a project's data follows its entry to each exact version", async () => {
  const machine = await teammate();
  const command = (...args: string[]) => machine.sh('.', 'mcp-install', ...args);
  const register = [
    'register',
    `npm:${MEMORY}`,
    '--name',
    'memory',
    '-s',
    'project',
    '-a',
    'claude',
  ];
  await machine.sh('.', 'node', join(released!, 'mcp-install.cjs'), ...register);
  const entities = JSON.stringify([{ name: 'kept', entityType: 'a', observations: [] }]);
  await command('call', 'memory', 'create_entities', `entities=${entities}`);

  await command(...register);
  expect(machine.read('.mcp.json')).toMatch(/server-memory@\d/);
  expect(await command('call', 'memory', 'read_graph')).toContain('kept');
  await command('update', 'memory', '--to', '2025.11.25', '--yes');
  expect(await command('call', 'memory', 'read_graph')).toContain('kept');
});
