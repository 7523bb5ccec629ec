import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { strToU8, zipSync } from 'fflate';
import { describe, expect, test } from 'vitest';
import { registerServer } from '../../src/install/register.ts';
import { withTrial } from '../../src/sources/trial.ts';
import { deploy, filesIn, LIVE, outputOf, resolveOne, wordsOf } from '../releases/support.ts';
import { testSandbox } from '../support/test-sandbox.ts';

describe('server.json', () => {
  const npm = {
    registryType: 'npm',
    identifier: '@acme/shop',
    version: '1.2.0',
    transport: { type: 'stdio' },
    packageArguments: [
      { type: 'positional', value: 'serve' },
      { type: 'named', name: '--region', default: 'eu' },
      { type: 'named', name: '--proxy', description: 'Optional.' },
      { type: 'positional', valueHint: 'data_dir', isRequired: true },
    ],
    environmentVariables: [
      { name: 'SHOP_PIN', isRequired: true, isSecret: true },
      { name: 'LEVEL' },
    ],
  };
  const remote = {
    type: 'streamable-http',
    url: 'https://{tenant}.acme.test/mcp',
    variables: { tenant: {} },
    headers: [
      {
        name: 'Authorization',
        value: 'Bearer {token}',
        isRequired: true,
        variables: { token: { isSecret: true } },
      },
    ],
  };
  const read = (parts: object, request = {}) => {
    const sandbox = testSandbox();
    sandbox.write('server.json', JSON.stringify({ name: 'io.github.acme/shop', ...parts }));
    return resolveOne(sandbox, { source: 'server.json', scope: 'project', ...request });
  };

  test('a package is pinned, and --env answers what it asks', async () => {
    const { name, spec, variables } = await read(
      { packages: [npm], remotes: [remote] },
      { env: { DATA_DIR: '/d' } },
    );
    expect([name, ...wordsOf(spec)].join(' ')).toBe(
      'shop npx -y --prefer-offline @acme/shop@1.2.0 serve --region eu /d',
    );
    expect(spec.env).toEqual({ SHOP_PIN: [{ variable: 'SHOP_PIN' }] });
    expect(variables).toEqual({ SHOP_PIN: { secret: true } });
  });

  test('a container is handed its variables by name', async () => {
    const image = { ...npm, registryType: 'oci', identifier: 'acme/shop', packageArguments: [] };
    expect(wordsOf((await read({ packages: [image] })).spec).join(' ')).toBe(
      'docker run -i --rm -e SHOP_PIN acme/shop:1.2.0',
    );
  });

  test('a remote has its templates filled, and refers to no variable but its own', async () => {
    expect((await read({ remotes: [remote] }, { env: { tenant: 'x' } })).spec).toEqual({
      transport: 'http',
      url: 'https://x.acme.test/mcp',
      headers: { Authorization: ['Bearer ', { variable: 'SHOP_MCP_TOKEN' }] },
    });
  });

  test.each([
    [{ packages: [npm] }, {}, 'missing-setting'],
    [{ packages: [npm] }, { DATA_DIR: '/d', SHOP_PIN: '1234' }, 'secret-in-project'],
    [{ packages: [{ ...npm, identifier: '--call=x' }] }, { DATA_DIR: '/d' }, 'bad-package'],
    [{ packages: [{ ...npm, registryType: 'nuget' }] }, {}, 'bad-server-json'],
    [{ packages: 5 }, {}, 'bad-server-json'],
  ])('refusal %#', async (parts, env, code) => {
    await expect(read(parts, { env })).rejects.toMatchObject({ code });
  });
});

describe('.mcpb', () => {
  const manifest = {
    name: 'notes',
    version: '1.0.0',
    author: { name: 'Acme' },
    server: {
      type: 'node',
      entry_point: 'server/main.js',
      mcp_config: {
        command: 'node',
        args: [
          `\${__dirname}/server/main.js`,
          `\${user_config.folders}`,
          `--tag=\${user_config.tag}`,
        ],
        env: { NOTES_PIN: `\${user_config.pin}`, LIMIT: `\${user_config.limit}` },
      },
    },
    user_config: {
      pin: { sensitive: true, required: true },
      limit: { default: 5 },
      tag: {},
      folders: { multiple: true, default: [`\${HOME}/a`, '/b'] },
    },
  };
  const main = "console.log(require('dep'), ...process.argv.slice(2))";

  function bundled(files: Record<string, string | object> = {}, alter = (zip: Buffer) => zip) {
    const sandbox = testSandbox();
    const all = {
      'manifest.json': manifest,
      'server/main.js': main,
      'node_modules/dep.js': 'module.exports=7',
      ...files,
    };
    const bytes = Object.entries(all).map(([name, it]) => [
      name,
      strToU8(typeof it === 'string' ? it : JSON.stringify(it)),
    ]);
    sandbox.write(
      'notes.mcpb',
      alter(Buffer.from(zipSync(Object.fromEntries(bytes), { level: 1 }))),
    );
    return sandbox;
  }

  /** Rewrites the unpacked size that the last file declares. */
  const declaring = (size: number) => (zip: Buffer) => {
    zip.writeUInt32LE(size, zip.lastIndexOf('PK\x01\x02') + 24);
    return zip;
  };

  test('is deployed with its settings, and a download elsewhere upgrades it', async () => {
    const sandbox = bundled();
    const { spec, output, variables } = await deploy(sandbox, {
      source: 'notes.mcpb',
      env: { pin: '1' },
    });
    fs.renameSync(sandbox.at('notes.mcpb'), sandbox.at('notes-2.mcpb'));
    expect(await output()).toBe(`7 ${sandbox.home}/a /b`);
    expect(spec.env).toEqual({ NOTES_PIN: '1', LIMIT: '5' });
    expect(variables).toEqual({ NOTES_PIN: { secret: true } });
    const again = await deploy(sandbox, 'notes-2.mcpb');
    expect(again.action).toBe('unchanged');
    expect(again.spec.env.NOTES_PIN).toEqual([{ variable: 'NOTES_PIN' }]);
  });

  test('an upgrade keeps the settings given before, and a blank one is not set', async () => {
    const blank = { ...manifest, user_config: { ...manifest.user_config, tag: { default: '' } } };
    const text = JSON.stringify(blank).replace('"LIMIT"', `"TAG":"\${user_config.tag}","LIMIT"`);
    const sandbox = bundled({ 'manifest.json': text, 'mcp-server.json': {} });
    const registered = async (env: Record<string, string>) => {
      const request = { source: 'notes.mcpb', agents: ['cursor'], verify: false, env };
      await registerServer({ ...request, timeoutMs: 600_000 }, { host: sandbox.host });
      return sandbox.readJson('~/.cursor/mcp.json').mcpServers.notes.env;
    };
    const given = { NOTES_PIN: '1234', LIMIT: '9', MCP_CALL_TIMEOUT_MS: '600000' };
    expect(await registered({ pin: '1234', limit: '9' })).toEqual(given);
    expect(await registered({})).toEqual(given);
    expect(await registered({ limit: '5' })).toEqual({ ...given, LIMIT: '5' });
  });

  test('a binary can be started', async () => {
    const server = { type: 'binary', entry_point: 'bin/go', mcp_config: { command: 'bin/go' } };
    const sandbox = bundled({
      'manifest.json': { name: 'go', server },
      'bin/go': '#!/bin/sh\necho ran',
    });
    expect(await (await deploy(sandbox, 'notes.mcpb')).output()).toBe('ran');
  });

  test('a trial leaves nothing behind', async () => {
    const sandbox = bundled();
    const source = await resolveOne(sandbox, { source: 'notes.mcpb', trial: true });
    const said = await withTrial(source, { host: sandbox.host }, ({ adapt }) =>
      outputOf(sandbox, adapt(source.spec)),
    );
    expect(fs.existsSync(dirname(source.deployment!.folder))).toBe(false);
    expect(said).toMatch(/^7 /);
    expect(fs.readdirSync(sandbox.home)).toEqual([]);
  });

  test.each(['../out', 'a/../../out', '/out', '..\\out', 'C:/out', 'a/.. /out'])(
    'a file called %s is refused',
    async (name) => {
      const sandbox = bundled({ [name]: '' });
      await expect(deploy(sandbox, 'notes.mcpb')).rejects.toThrow('outside its folder');
      expect(fs.readdirSync(sandbox.home)).toEqual([]);
    },
  );

  test('it expands no further than it declares, and may declare only so much', async () => {
    const big = { 'big.txt': '0'.repeat(1_000_000) };
    const noise = { 'big.txt': randomBytes(2_000_000).toString('hex') };
    await expect(deploy(bundled(noise, declaring(2 ** 30)), 'notes.mcpb')).rejects.toThrow('1 GB');
    const sandbox = bundled(big, declaring(10));
    await expect(deploy(sandbox, 'notes.mcpb')).rejects.toThrow('big.txt is damaged');
    expect(filesIn(sandbox, LIVE).join()).not.toContain('big.txt');
  });

  test.each([
    [{ 'manifest.json': '{' }, undefined],
    [{ 'manifest.json': { name: 'x' } }, undefined],
    [
      { 'manifest.json': { ...manifest, server: { type: 'node', entry_point: 'absent.js' } } },
      undefined,
    ],
    [
      { 'manifest.json': { ...manifest, server: { type: 'node', entry_point: '../x.js' } } },
      undefined,
    ],
    [{}, (zip: Buffer) => zip.subarray(0, 100)],
    [
      {},
      (zip: Buffer) =>
        zip.fill(0, zip.lastIndexOf('PK\x01\x02') + 16, zip.lastIndexOf('PK\x01\x02') + 20),
    ],
    [{ a: '', 'a/b': '' }, undefined],
    [{ ['x'.repeat(300)]: '' }, undefined],
  ])('broken bundle %# is refused', async (files, alter) => {
    await expect(deploy(bundled(files, alter), 'notes.mcpb')).rejects.toMatchObject({
      code: 'bad-bundle',
    });
  });
});
