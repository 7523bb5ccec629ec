import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findAgent } from '../../../src/agents/registry.ts';
import { installerSettings } from '../../support/sandbox.ts';
import { packed } from '../support/packed.ts';
import { pypiTool } from '../support/tools.ts';
import { CONNECT } from './connect.ts';
import { PROGRAMS } from './programs.ts';
import { claude, type Machine, machineWith, modelSees, trustInClaude } from './support.ts';

const OFFICIAL = 'npm:@modelcontextprotocol/server';

/** Each with its arguments, and a tool that it has. */
const SERVERS: Record<string, [source: string, tool: string, ...args: string[]]> = {
  memory: [`${OFFICIAL}-memory@2025.9.25`, 'read_graph'],
  files: [`${OFFICIAL}-filesystem`, 'read_text_file', '/usr/share/doc'],
  everything: [`${OFFICIAL}-everything`, 'echo'],
  thinking: [`${OFFICIAL}-sequential-thinking`, 'sequentialthinking'],
  playwright: ['npm:@playwright/mcp', 'browser_navigate', '--headless'],
  context7: ['npm:@upstash/context7-mcp', 'resolve-library-id'],
  time: ['pypi:mcp-server-time==2025.9.25', 'get_current_time', '--local-timezone=UTC'],
  git: ['pypi:mcp-server-git', 'git_status'],
  fetch: ['pypi:mcp-server-fetch', 'fetch'],
  sqlite: ['pypi:mcp-server-sqlite', 'read_query'],
};

async function withUv() {
  const machine = await machineWith('claude-code');
  onTestFinished(() => machine.remove());
  const uv = await pypiTool('uv==0.14.0');
  const { npm_config_cache, UV_CACHE_DIR, ...settings } = installerSettings();
  const env = { ...settings, PATH: `${uv}:${machine.env.PATH}` };
  const install = async (args: string[]) =>
    JSON.parse((await machine.mcpInstall(['--json', ...args], { env, reject: true })).stdout);
  return { machine, env, install };
}

const offline = (machine: Machine, args: string[], env = {}) =>
  machine.network.run('mcp-install', args, { reject: true, env });

test('ten published servers connect offline in Claude Code and Codex, and update with their data', async () => {
  const { machine, install } = await withUv();
  for (const [name, [source, , ...args]] of Object.entries(SERVERS)) {
    await install(['register', source, '--name', name, '-a', 'claude-code,codex', '--', ...args]);
  }
  for (const cache of ['~/.npm', '~/.cache/uv']) rmSync(machine.at(cache), { recursive: true });

  trustInClaude(machine);
  const { stdout: listed } = await claude(machine, ['mcp', 'list'], {
    env: { MCP_TIMEOUT: '150000' },
  });
  const [codex] = await PROGRAMS.codex!(findAgent('codex').version!);
  const config = machine.read('~/.codex/config.toml');
  machine.write(
    '~/.codex/config.toml',
    config.replaceAll('\ntool_timeout_sec', '\nstartup_timeout_sec = 150$&'),
  );
  const { stdout } = await CONNECT.codex!(
    machine,
    { PATH: `${codex}:${machine.env.PATH}` },
    machine.cwd,
  );
  const status = stdout
    .split('\n')
    .map((line: string) => JSON.parse(line))
    .find(({ id }: any) => id === 3);
  for (const [name, [, tool]] of Object.entries(SERVERS)) {
    expect(listed).toMatch(new RegExp(`^${name}: .*Connected$`, 'm'));
    expect(Object.keys(status.result.data.find((it: any) => it.name === name).tools)).toContain(
      tool,
    );
  }
  // As a desktop agent starts them, without the shell's PATH.
  const cli = join(packed().dist!, 'mcp-install.cjs');
  const doctor = [cli, 'doctor', '--json', '--timeout', '150s', '-a', 'claude-code'];
  const bare = await machine.network.run('env', ['PATH=', process.execPath, ...doctor]);
  expect(JSON.parse(bare.stdout).servers.map(({ tools }: any) => tools)).toEqual(
    Object.values(SERVERS).map(([, tool]) => expect.arrayContaining([tool])),
  );

  for (const name of Object.keys(SERVERS).slice(1)) {
    if (name !== 'time') await offline(machine, ['remove', name]);
  }
  const entities = [{ name: 'kept', entityType: 'note', observations: [] }];
  await modelSees(machine, 'memory__create_entities', { entities });
  const versions = async () =>
    (await install(['list', '-a', 'codex'])).servers.map(({ version }: any) => version);
  const { servers } = await install(['outdated']);
  await install(['update', '--yes']);
  expect(await versions()).toEqual(servers.map(({ latest }: any) => latest));
  expect(await modelSees(machine, 'memory__read_graph', {})).toContain('kept');

  await offline(machine, ['update', 'time', '--to', '2025.9.25', '--yes']);
  await offline(machine, ['undo']);
  await offline(machine, ['undo']);
  expect(await versions()).toEqual(['2025.9.25', '2025.9.25']);
  await offline(machine, ['doctor', '--strict']);
});

test("a project's entries start offline once they are cached", async () => {
  const { machine, env, install } = await withUv();
  for (const name of ['memory', 'sqlite']) {
    await install([
      'register',
      SERVERS[name]![0],
      '--name',
      name,
      '-s',
      'project',
      '-a',
      'claude-code',
    ]);
  }
  const { memory, sqlite } = machine.readJson('.mcp.json').mcpServers;
  expect(memory.args).toEqual([
    '-y',
    '--prefer-offline',
    '@modelcontextprotocol/server-memory@2025.9.25',
  ]);
  expect(sqlite.args.slice(-2)).toEqual([
    expect.stringContaining('--exclude-newer=2025-04-26'),
    'mcp-server-sqlite@2025.4.25',
  ]);
  const { stdout } = await offline(machine, ['doctor', '--json'], env);
  expect(JSON.parse(stdout).servers.map(({ status }: any) => status)).toEqual([
    'connected',
    'connected',
  ]);
  expect((await install(['list'])).servers.map(({ version }: any) => version)).toEqual([
    '2025.9.25',
    '2025.4.25',
  ]);
});

test('pip installs a package where there is no uv', async () => {
  const machine = await machineWith('claude-code');
  onTestFinished(() => machine.remove());
  const options = { env: installerSettings(), reject: true };
  await machine.mcpInstall(['register', 'pypi:mcp-server-sqlite', '--name', 'sqlite'], options);
  expect(await modelSees(machine, 'sqlite__list_tables', {})).toContain('[]');
});

test('pip does not fall back on an old version where the newest needs a newer Python', async () => {
  const machine = await machineWith('claude-code');
  onTestFinished(() => machine.remove());
  const wheel = (version: string, python: string) => {
    const info = `demo-${version}.dist-info`;
    const files = {
      [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: demo\nVersion: ${version}\nRequires-Python: ${python}\n`,
      [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
      [`${info}/RECORD`]: '',
    };
    for (const [path, text] of Object.entries(files)) machine.write(path, text);
    const name = `demo-${version}-py3-none-any.whl`;
    machine.write(
      'index.html',
      `${machine.read('index.html')}<a href="${name}" data-requires-python="${python}">${name}</a>`,
    );
    return machine.run('python3', ['-m', 'zipfile', '-c', name, info], { reject: true });
  };
  const env = { PIP_NO_INDEX: '1', PIP_FIND_LINKS: machine.write('index.html', '') };
  await wheel('1.0', '>=3.8');
  await wheel('2.0', '>=3.99');
  const { stdout } = await machine.mcpInstall(['register', 'pypi:demo', '--json'], { env });
  expect(JSON.parse(stdout).error.message).toContain('needs Python >=3.99');
});
