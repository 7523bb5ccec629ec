// The MCP registry's own server, with the entries that it is seeded with and their real packages.
import { hash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { startRegistry } from '../sources/registry-mock.ts';
import { installerSettings, type Sandbox } from '../support/sandbox.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { claude, machineWith, trustInClaude } from './agents/support.ts';
import { packed } from './support/packed.ts';
import { ANONYMOUS, startRealRegistry } from './support/registry.ts';
import { inTerminal } from './support/terminal.ts';
import { condaTool, pypiTool } from './support/tools.ts';

const AIRTABLE = 'io.github.domdomegg/airtable-mcp-server';
const MEMORY = { identifier: '@modelcontextprotocol/server-memory', version: '2025.9.25' };
const TIME = { identifier: 'mcp-server-time', version: '2026.10.19' };
const websiteUrl = 'https://example.com';
const STDIO = { transport: { type: 'stdio' } };

function commandsIn(sandbox: Sandbox, registry: string) {
  const env = { ...installerSettings(), MCP_REGISTRY_URL: registry };
  return async (...args: string[]) =>
    JSON.parse((await sandbox.mcpInstall([...args, '--json'], { env })).stdout);
}

async function fetchFile(sandbox: Sandbox, type: string, it: typeof TIME) {
  const pip = [`${await pypiTool('pip')}/pip`, 'download', '--no-deps'];
  const [program, ...args] =
    type === 'npm'
      ? ['npm', 'pack', `${it.identifier}@${it.version}`]
      : [...pip, `${it.identifier}==${it.version}`];
  await sandbox.run(program!, args, { reject: true });
  const [file = ''] = readdirSync(sandbox.cwd);
  const bytes = readFileSync(sandbox.at(file));
  return { file, bytes };
}

test('search reads every page, follows changes, and outlasts the registry', async () => {
  const registry = await startRealRegistry();
  const sandbox = testSandbox(packed());
  const run = commandsIn(sandbox, registry.url);
  const publish = (name: string, version: string, description = 'Keeps notes') =>
    registry.publish({ name: `${ANONYMOUS}/${name}`, version, description, websiteUrl });
  for (let count = 0; count < 210; count++) await publish(`filler-${count}`, '1.0.0', 'Padding');
  for (const name of ['falls', 'fades', 'goes', 'grows']) await publish(name, '1.2.0');
  await publish('falls', '1.10.0');
  const found = async (...args: string[]) =>
    (await run('search', ...args)).servers.map(
      (it) => `${it.name.split('/')[1]} ${it.version} ${it.status}`,
    );
  expect((await run('search', 'padding')).total).toBe(210);
  expect(await found('database', 'schemas')).toEqual(['airtable-mcp-server 1.7.3 active']);
  expect(await found('falls')).toEqual(['falls 1.10.0 active']);

  await publish('grows', '1.3.0');
  await registry.mark(`${ANONYMOUS}/falls`, '1.10.0', 'deleted', 'Malware');
  await registry.mark(`${ANONYMOUS}/goes`, '1.2.0', 'deleted');
  await registry.mark(`${ANONYMOUS}/fades`, '1.2.0', 'deprecated', 'Use grows');
  const now = ['falls 1.2.0 active', 'grows 1.3.0 active', 'fades 1.2.0 deprecated'];
  expect(await found('notes', '--refresh')).toEqual(now);

  const refusal = async (name: string) => (await run('register', `registry:${name}`)).error;
  expect((await refusal(`${ANONYMOUS}/falls@1.10.0`)).message).toContain('"Malware"');
  expect((await refusal(`${ANONYMOUS}/goes`)).code).toBe('deleted-server');
  expect((await refusal(`${ANONYMOUS}/grows@9.0.0`)).code).toBe('no-such-version');
  expect((await refusal(`${ANONYMOUS}/absent`)).code).toBe('no-such-server');
  expect((await refusal('io.github.domdomegg/time-mcp-nuget')).code).toBe('bad-server-json');

  await registry.close();
  expect(await run('search', 'notes', '--refresh')).toMatchObject({ total: 3, stale: {} });
});

test('its seeded servers are installed and updated, and Claude Code connects offline', async () => {
  const registry = await startRealRegistry();
  const machine = await machineWith('claude-code');
  onTestFinished(machine.remove);
  machine.env.PATH = `${await condaTool('uv')}:${machine.env.PATH}`;
  const run = commandsIn(machine, registry.url);
  const key = 'patDummy0123456789.abcdef';
  const airtable = await run('register', `registry:${AIRTABLE}@1.7.2`, `-eAIRTABLE_API_KEY=${key}`);
  expect(airtable.servers?.[0].verified?.tools, airtable.error?.message).toContain('list_bases');
  expect(
    (await run('register', 'registry:io.github.domdomegg/time-mcp-pypi')).error,
  ).toBeUndefined();

  expect((await run('outdated')).servers).toMatchObject([
    { source: `registry:${AIRTABLE}`, version: '1.7.2', latest: '1.7.3' },
    { name: 'time-mcp-pypi', version: '1.0.6' },
  ]);
  expect((await run('update', '--yes')).updates[0]).toMatchObject({ to: '1.7.3', updated: true });
  const { env } = machine.readJson('~/.claude.json').mcpServers['airtable-mcp-server'];
  expect(env.AIRTABLE_API_KEY).toBe(key);
  trustInClaude(machine);
  const { stdout } = await claude(machine, ['mcp', 'list']);
  expect(stdout.match(/Connected/g), stdout).toHaveLength(2);
});

test('a result is picked on a terminal, and its setting is asked for', async () => {
  const registry = await startRealRegistry();
  const sandbox = testSandbox(packed({ installs: true }));
  const environmentVariables = [{ name: 'MEMORY_FILE_PATH', isRequired: true }];
  const packages = [{ registryType: 'npm', ...MEMORY, ...STDIO, environmentVariables }];
  const name = `${ANONYMOUS}/memory`;
  await registry.publish({ name, version: '1.0.0', description: 'A knowledge graph', packages });
  await registry.mark(name, '1.0.0', 'deprecated', 'Moved');

  const command = `mcp-install search graph --registry ${registry.url} -a cursor`;
  const screen = await inTerminal(sandbox, command, [
    ['Register one?', 'Down', 'Enter'],
    ['needs MEMORY_FILE_PATH', sandbox.at('graph.json'), 'Enter'],
  ]);
  expect(screen).toMatch(/Registered memory.*is deprecated: "Moved".*exit 0/s);
  expect(sandbox.readJson('~/.cursor/mcp.json').mcpServers.memory.env).toEqual({
    MEMORY_FILE_PATH: sandbox.at('graph.json'),
  });
});

test.each([
  ['npm', MEMORY, 'read_graph'],
  ['pypi', TIME, 'get_current_time'],
])(
  'a package of %s is installed from its file, its URL or its checksum',
  async (type, it, tool) => {
    const registry = await startRealRegistry();
    const files = await startRegistry();
    onTestFinished(files.close);
    const sandbox = testSandbox(packed({ installs: true, path: [await condaTool('uv')] }));
    const run = commandsIn(sandbox, registry.url);
    const { file, bytes } = await fetchFile(sandbox, type, it);
    const name = `${ANONYMOUS}/checked`;
    for (const [version, fileSha256] of [
      ['1.0.0', hash('sha256', bytes)],
      ['2.0.0', '0'.repeat(64)],
    ]) {
      const packages = [{ registryType: type, ...it, ...STDIO, fileSha256 }];
      await registry.publish({ name, version, description: 'Checked', packages });
    }

    expect((await run('register', `registry:${name}`)).error.code).toBe('checksum-mismatch');
    const sources = [`registry:${name}@1.0.0`, file, files.serve(`/${file}`, bytes)];
    for (const [at, source] of sources.entries()) {
      const { servers, error } = await run('register', source, '--name', `copy-${at}`);
      expect(servers?.[0].verified?.tools, `${source}: ${error?.message}`).toContain(tool);
    }
    expect(JSON.stringify(await run('list'))).toContain(`"source":"${files.url}/${file}"`);
  },
);

test('a checked package that fails on the newest dependencies gets those of its day', async () => {
  const registry = await startRealRegistry();
  const sandbox = testSandbox(packed({ installs: true, path: [await condaTool('uv')] }));
  const old = { ...TIME, version: '2025.9.25' };
  const fileSha256 = hash('sha256', (await fetchFile(sandbox, 'pypi', old)).bytes);
  const name = `${ANONYMOUS}/time`;
  const packages = [{ registryType: 'pypi', ...old, ...STDIO, fileSha256 }];
  await registry.publish({ name, version: '1.0.0', description: 'Time', packages });
  const { notes, error } = await commandsIn(sandbox, registry.url)('register', `registry:${name}`);
  expect([error, notes?.join()]).toEqual([undefined, expect.stringContaining('2025-09-25')]);
});
