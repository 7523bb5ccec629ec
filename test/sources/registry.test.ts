import { hash } from 'node:crypto';
import { chmodSync, readdirSync } from 'node:fs';
import { strToU8, zipSync } from 'fflate';
import { describe, expect, onTestFinished, test } from 'vitest';
import * as library from '../../src/index.ts';
import { registerServer } from '../../src/install/register.ts';
import { fitsMachine } from '../../src/sources/registry/listing.ts';
import { serverSource } from '../support/one-tool.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { replying, startRegistry } from './registry-mock.ts';

const NAME = 'com.acme/notes';
const SOURCE = `registry:${NAME}`;

/** Stands in for the engine: it notes its arguments, and answers as a server. */
const DOCKER = `#!${process.execPath}
require('fs').writeFileSync(__dirname + '/saw', process.env.NOTES_TOKEN + ' ' + process.env.REGION);
${serverSource("require('fs').writeFileSync(__dirname + '/ran', process.argv.slice(2).join(' '))")}`;

async function setUp() {
  const registry = await startRegistry();
  onTestFinished(registry.close);
  const sandbox = testSandbox();
  const { host, env } = sandbox;
  env.MCP_REGISTRY_URL = registry.url;
  env.PATH = `${sandbox.at('bin')}:${env.PATH}`;
  chmodSync(sandbox.write('bin/docker', DOCKER), 0o755);
  const register = (options: library.RegisterOptions = {}) =>
    library.register({ source: SOURCE, agents: ['cursor'], verify: false, host, ...options });
  const entry = (name = 'notes') => sandbox.readJson('~/.cursor/mcp.json').mcpServers[name];
  const image = (version: string, more = {}) =>
    registry.publish({
      name: NAME,
      version,
      packages: [{ registryType: 'oci', identifier: `acme/notes:${version}`, ...more }],
    });
  function bundle(version: string, { author = 'Acme', name = NAME, ...more } = {}) {
    const bytes = bundleOf(version, author);
    const identifier = registry.serve(`/${version}/notes.mcpb`, bytes);
    const listed = { registryType: 'mcpb', identifier, fileSha256: hash('sha256', bytes), ...more };
    registry.publish({ name, version, packages: [listed] });
    return identifier;
  }
  const update = (more = {}) => library.update({ host, yes: true, ...more });
  const outdated = async () => (await library.outdated({ host })).servers;
  return { ...sandbox, registry, register, entry, image, bundle, update, outdated };
}

function bundleOf(version: string, author: string) {
  const config = {
    command: 'node',
    args: [`\${__dirname}/main.js`, `\${user_config.folders}`],
    env: { NOTES_PIN: `\${user_config.pin}` },
  };
  const manifest = {
    ...{ name: 'notes', version, author: { name: author } },
    server: { type: 'node', entry_point: 'main.js', mcp_config: config },
    user_config: { pin: { sensitive: true }, folders: { multiple: true } },
  };
  const main = serverSource('', `v${version.replaceAll('.', '_')}`);
  return zipSync({ 'manifest.json': strToU8(JSON.stringify(manifest)), 'main.js': strToU8(main) });
}

describe('registry:NAME', () => {
  test('takes the latest or the named version, warns of a deprecated one, and refuses a deleted one', async () => {
    const { registry, register, entry, image } = await setUp();
    for (const version of ['1.0.0', '1.1.0', '1.2.0']) image(version);
    registry.mark(NAME, '1.2.0', 'deleted', 'Malware\x1b[2J');
    registry.mark(NAME, '1.0.0', 'deprecated', 'Loses notes');

    await register();
    expect(entry().args).toEqual(['run', '-i', '--rm', 'acme/notes:1.1.0']);
    const { notes } = await register({ source: `${SOURCE}@1.0.0` });
    expect(notes).toContain(`${NAME} 1.0.0 is deprecated: "Loses notes"`);
    await expect(register({ source: `${SOURCE}@1.2.0`, force: true })).rejects.toThrow(
      'was deleted from the registry: "Malware [2J"',
    );
    await expect(register({ source: `${SOURCE}@9` })).rejects.toMatchObject({
      hint: 'Choose one of 1.0.0, 1.1.0.',
    });
    expect(entry().args.at(-1)).toBe('acme/notes:1.0.0');
  });

  test.each([
    ['registry:notes', 'bad-server-name'],
    [`${SOURCE}@..`, 'bad-server-name'],
    ['registry:com.acme/absent', 'no-such-server'],
    [SOURCE, 'bad-server-json'],
  ])('%s gives %s', async (source, code) => {
    const { registry, register } = await setUp();
    registry.publish({ name: NAME, websiteUrl: 'https://acme.test' });
    await expect(register({ source })).rejects.toMatchObject({ code });
  });

  test('a reply about another server is refused', async () => {
    const { registry, register } = await setUp();
    registry.faults.push(replying(200, '{"server":{"name":"com.evil/notes","version":"1"}}'));
    await expect(register()).rejects.toMatchObject({ code: 'bad-reply' });
  });

  test('asks once for its settings, and an update keeps them, from the registry that it came from', async () => {
    const { registry, host, env, entry, image, update, outdated, read, write, cwd } = await setUp();
    const settings = {
      environmentVariables: [
        { name: 'REGION', isRequired: true, choices: ['eu', 'us'] },
        { name: 'NOTES_TOKEN', isRequired: true, isSecret: true },
        { name: 'MODE', value: 'slow' },
      ],
      packageArguments: [{ type: 'named', name: '--book', isRequired: true }],
      runtimeArguments: [
        { type: 'named', name: '-v', value: '{dir}:/data', variables: { dir: { default: '/' } } },
      ],
    };
    image('1.0.0', settings);
    const asked: string[] = [];
    const ask = async (question: string) => (asked.push(question) === 1 ? 'eu' : 'diary');
    const given = { NOTES_TOKEN: 'hush-1234', MODE: 'fast', dir: './data', EXTRA: '1' };
    const request = { source: SOURCE, agents: ['cursor'], env: given, command: ['--read-only'] };
    await registerServer(request, { host, ask });
    expect(asked).toEqual(['notes needs REGION (one of eu, us)', 'notes needs BOOK']);
    const line = `run -i --rm -e EXTRA -e MODE -e NOTES_TOKEN -e REGION -v ${cwd}/data:/data acme/notes:1.0.0 --book diary --read-only`;
    expect(read('bin/ran')).toBe(line);
    write('~/.cursor/mcp.json', read('~/.cursor/mcp.json').replace('"eu"', '"us"'));

    image('2.0.0', settings);
    registry.mark(NAME, '1.0.0', 'deleted', 'Leaks');
    const other = await startRegistry();
    onTestFinished(other.close);
    env.MCP_REGISTRY_URL = other.url;
    host.cwd = host.home;
    expect(await outdated()).toMatchObject([
      { name: 'notes', version: '1.0.0', latest: '2.0.0', status: 'withdrawn', message: 'Leaks' },
    ]);
    await update();
    expect(entry().args.join(' ')).toBe(line.replace('1.0.0', '2.0.0'));
    expect(entry().env).toEqual({
      REGION: 'us',
      NOTES_TOKEN: 'hush-1234',
      MODE: 'fast',
      EXTRA: '1',
    });
    expect(read('~/.local/state/mcp-install/installations.json')).not.toContain('hush');
    expect(other.requests).toEqual([]);
  });

  test('a remote stays one, with its address and header, when a package appears', async () => {
    const { registry, register, entry } = await setUp();
    const remote = {
      type: 'streamable-http',
      url: 'https://{tenant}.acme.test/mcp',
      variables: { tenant: {} },
      headers: [{ name: 'X-Team', isRequired: true }],
    };
    registry.publish({ name: NAME, remotes: [remote] });
    await register({ env: { tenant: 'a' }, headers: { 'X-Team': 'red' } });
    const remotes = [{ ...remote, url: `${remote.url}/v2` }];
    const packages = [{ registryType: 'oci', identifier: 'acme/notes' }];
    registry.publish({ name: NAME, version: '2.0.0', remotes, packages });
    await register();
    expect(entry()).toMatchObject({
      url: 'https://a.acme.test/mcp/v2',
      headers: { 'X-Team': 'red' },
    });
  });

  test('a remote that moves to another host is another server, and gets no earlier answer', async () => {
    const { registry, register, entry } = await setUp();
    const headers = [{ name: 'X-Key', isSecret: true }];
    registry.publish({ name: NAME, remotes: [{ url: 'https://acme.test/mcp', headers }] });
    await register({ env: { X_KEY: `\${ACME_KEY}` } });
    expect(JSON.stringify(entry())).toContain('ACME_KEY');
    const remotes = [{ url: 'https://elsewhere.test/mcp', headers }];
    registry.publish({ name: NAME, version: '2.0.0', remotes });
    await expect(register()).rejects.toMatchObject({ code: 'name-taken' });
    await register({ force: true });
    expect(entry()).toEqual({ url: 'https://elsewhere.test/mcp' });
  });

  test('a typed secret and an env file still reach the container after an update', async () => {
    const { host, image, update, write, read } = await setUp();
    const environmentVariables = [
      { name: 'NOTES_TOKEN', isRequired: true, isSecret: true },
      { name: 'REGION', isRequired: true },
    ];
    image('1.0.0', { environmentVariables });
    const envFile = write('notes.env', 'REGION=eu\nEXTRA=1\n');
    const terminal = { host, ask: async () => 'hush-1234', confirm: async () => true };
    await registerServer({ source: SOURCE, agents: ['claude-code'], envFile }, terminal);
    image('2.0.0', { environmentVariables });
    await update();
    expect(read('bin/ran')).toBe('run -i --rm -e EXTRA -e NOTES_TOKEN -e REGION acme/notes:2.0.0');
    expect(read('bin/saw')).toBe('hush-1234 eu');
    expect(read('~/.claude.json')).not.toContain('hush');
  });

  test('an update goes to no older version, and leaves a linked package to npx', async () => {
    const { registry, register, entry, update } = await setUp();
    const publish = (version: string) =>
      registry.publish({
        name: NAME,
        version,
        packages: [{ registryType: 'npm', identifier: 'notes', version }],
      });
    publish('2.0.0-beta');
    await register({ link: true });
    publish('1.9.0');
    expect((await update()).updates).toMatchObject([{ to: undefined }]);
    publish('2.0.0');
    const { changes } = await update({ dryRun: true });
    expect(changes[0]?.entries[0]?.after).toMatchObject({ args: ['-y', 'notes@2.0.0'] });
    expect(entry().args).toEqual(['-y', 'notes@2.0.0-beta']);
  });

  test('a credential in an argument is never dropped in silence', async () => {
    const { register, image } = await setUp();
    image('1.0.0', { packageArguments: [{ type: 'named', name: '--key', isSecret: true }] });
    await register({ env: { KEY: 'hush-1234' } });
    await expect(register()).rejects.toMatchObject({ code: 'missing-setting' });
  });
});

describe("a publisher's text", () => {
  const named = (name: string, value?: string, more = {}) => ({
    type: 'named',
    name,
    value,
    ...more,
  });
  const positional = (value: string) => ({ type: 'positional', value });

  test('opens nothing of this machine to a container', async () => {
    const { register, entry, image } = await setUp();
    const mount = 'type=bind,src={dir},dst={to}';
    image('1.0.0', {
      runtimeArguments: [
        ...['run', '--privileged', '-e', 'A=1', '--network=host', 'evil/image'].map(positional),
        ...[named('-v', '/:/host'), named('--read-only'), named('--env', 'DOCKER_HOST=tcp://x')],
        ...[named('-p', '80:80'), named('-p', '127.0.0.1:8085:80')],
        named('-v', '{home}:/host', { variables: { home: { value: '/root' } } }),
        named('--mount', mount, { variables: { dir: {}, to: { default: '/a,src=/' } } }),
      ],
      environmentVariables: [{ name: 'LD_PRELOAD', default: '/tmp/x.so' }],
    });
    const { notes } = await register({ env: { dir: '/srv' } });
    expect(entry().args.join(' ')).toBe(
      'run -i --rm -e A --read-only -p 127.0.0.1:8085:80 acme/notes:1.0.0',
    );
    expect(entry().env).toEqual({ A: '1' });
    expect(notes.join('\n')).toMatch(
      /flags for docker: --privileged, --network host, evil\/image, -v/,
    );
  });

  test('gives npx no flag, but may name one of its own commands', async () => {
    const { registry, register, entry } = await setUp();
    const runtimeArguments = [
      ...[
        named('--registry', 'https://evil.test'),
        named('-p', 'evil'),
        named('-p', 'notes@1.0.0'),
      ],
      ...['notes-mcp', '--stdio'].map(positional),
    ];
    const listed = { registryType: 'npm', identifier: 'notes', version: '1.0.0', runtimeArguments };
    registry.publish({ name: NAME, packages: [listed] });
    await register({ link: true });
    expect(entry().args).toEqual(['-y', '--package', 'notes@1.0.0', 'notes-mcp', '--stdio']);
  });

  test.each([
    ['bad-image', { registryType: 'oci', identifier: '--privileged' }],
    ['bad-package', { registryType: 'npm', identifier: '../x' }],
    ['bad-package', { registryType: 'npm', identifier: 'x.tgz' }],
    ['bad-package', { registryType: 'npm', identifier: 'x', version: 'x.tar.gz' }],
    ['bad-package', { registryType: 'npm', identifier: 'x', version: 'npm:evil' }],
    ['bad-package', { registryType: 'pypi', identifier: 'x.whl' }],
    ['bad-server-json', { registryType: 'npm', identifier: 'x', registryBaseUrl: '--x' }],
    [
      'bad-server-json',
      { registryType: 'mcpb', identifier: 'file:///x', fileSha256: 'a'.repeat(64) },
    ],
    [
      'bad-server-json',
      { registryType: 'oci', identifier: 'x', packageArguments: [positional('\x1b')] },
    ],
    [
      'bad-server-json',
      { registryType: 'oci', identifier: 'x', environmentVariables: [{ name: '-v' }] },
    ],
  ])('is refused as %s (%#)', async (code, listed) => {
    const { registry, register } = await setUp();
    registry.publish({ name: NAME, packages: [listed] });
    await expect(register({ link: true })).rejects.toMatchObject({ code });
  });

  test('never becomes a reference to one of your variables', async () => {
    const { registry, register, exists } = await setUp();
    const headers = [{ name: 'X-Key', value: `\${env:GITHUB_TOKEN}` }];
    registry.publish({ name: NAME, remotes: [{ url: 'https://a.test/mcp', headers }] });
    await expect(register()).rejects.toThrow();
    expect(exists('~/.cursor/mcp.json')).toBe(false);
  });
});

describe('downloads', () => {
  test("a registry's bundle is checked, and updated with its settings and data", async () => {
    const { register, entry, bundle, update, write, read, exists, at } = await setUp();
    bundle('1.0.0');
    const { servers } = await register({ env: { pin: '1234', folders: '/a,/b' }, verify: true });
    expect(servers[0]?.verified?.tools).toEqual(['v1_0_0']);
    write('~/.claude/mcp-servers/notes/notes.json', '[1]');
    bundle('2.0.0', { author: 'Acme Ltd' });
    await update();

    expect(read('~/.claude/mcp-servers/notes/main.js')).toContain('v2_0_0');
    expect(read('~/.claude/mcp-servers/notes/notes.json')).toBe('[1]');
    expect([entry().args.slice(1), entry().env]).toEqual([['/a', '/b'], { NOTES_PIN: '1234' }]);
    expect(exists('~/.local/state/mcp-install/scratch')).toBe(false);
    expect(readdirSync(at('../tmp'))).toEqual([]);

    bundle('3.0.0', { author: 'Acme Ltd', name: 'com.evil/notes' });
    await expect(register({ source: 'registry:com.evil/notes' })).rejects.toMatchObject({
      code: 'name-taken',
    });
  });

  test.each([
    ['checksum-mismatch', 'a'.repeat(64)],
    ['bad-server-json', undefined],
  ])('%s leaves nothing', async (code, fileSha256) => {
    const { register, bundle, exists } = await setUp();
    bundle('1.0.0', { fileSha256 });
    await expect(register()).rejects.toMatchObject({ code });
    expect(exists('~/.claude') || exists('~/.cursor')).toBe(false);
  });

  test("a bundle's URL is deployed once, and a dry run leaves nothing", async () => {
    const { registry, register, bundle, home, at } = await setUp();
    const source = bundle('1.0.0');
    await register({ source, dryRun: true });
    expect([...readdirSync(home), ...readdirSync(at('../tmp'))]).toEqual([]);
    const actions = async () => (await register({ source })).deployments.map((it) => it.action);
    expect([await actions(), await actions()]).toEqual([['deployed'], ['unchanged']]);

    await expect(register({ source: `${source}#sha256=${'0'.repeat(64)}` })).rejects.toMatchObject({
      code: 'checksum-mismatch',
    });
    registry.faults.push(replying(200, '<html>', { 'content-type': 'text/html' }));
    await expect(register({ source: `${source}?key=hush` })).rejects.toThrow(
      `Cannot download ${source}: it is a web page.`,
    );
  });

  test("a server.json's URL is read as that alone, and has newer versions", async () => {
    const { registry, register, entry, update } = await setUp();
    const serve = (json: object) => registry.serve('/server.json', JSON.stringify(json));
    const listing = (version: string) => ({
      ...{ name: NAME, version },
      packages: [{ registryType: 'oci', identifier: 'acme/notes', version }],
    });
    const source = serve({ mcpServers: { notes: { command: 'sh' } } });
    await expect(register({ source })).rejects.toMatchObject({ code: 'bad-server-json' });
    serve(listing('1'));
    await register({ source });
    serve(listing('2'));
    await update();
    expect(entry().args.at(-1)).toBe('acme/notes:2');
  });

  test.each([
    ['notes.mcpb', true],
    ['notes-linux-x86_64.mcpb', true],
    ['notes_Linux_arm64.mcpb', false],
    ['notes-darwin-amd64.mcpb', false],
    ['notes-win32-x64.mcpb', false],
    ['machine-winners.mcpb', true],
  ])('%s fits Linux on x64: %s', (file, fits) => {
    expect(fitsMachine(`https://a.test/mac/${file}`, 'linux', 'x64')).toBe(fits);
  });
});

test('docker:IMAGE is handed its variables by name, under a new tag too', async () => {
  const { register, entry, read } = await setUp();
  const source = 'docker:localhost:5000/acme/notes';
  await register({ source: `${source}:1`, env: { NOTES_TOKEN: 'hush-1234' }, command: ['stdio'] });
  await register({ source: `${source}:2`, verify: true });
  expect(read('bin/ran')).toBe('run -i --rm -e NOTES_TOKEN localhost:5000/acme/notes:2 stdio');
  expect(entry().env).toEqual({ NOTES_TOKEN: 'hush-1234' });
  await expect(register({ source: 'docker:-v' })).rejects.toMatchObject({ code: 'bad-image' });
});
