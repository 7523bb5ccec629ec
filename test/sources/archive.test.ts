import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { Header } from 'tar/header';
import { expect, onTestFinished, test } from 'vitest';
import { register, update } from '../../src/index.ts';
import { packageIn } from '../../src/sources/archive.ts';
import { LIVE } from '../releases/support.ts';
import { npmRegistry } from '../support/npm-registry.ts';
import { serverSource } from '../support/one-tool.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { startRegistry } from './registry-mock.ts';

function tarball(files: Record<string, string>, declared?: number) {
  const blocks = Object.entries(files).flatMap(([path, text]) => {
    const bytes = Buffer.from(text);
    const header = new Header({ path, type: 'File', size: declared ?? bytes.length });
    header.encode();
    return [header.block!, bytes, Buffer.alloc(-bytes.length & 511)];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]));
}

const NPM = { 'package/package.json': '\ufeff{"name":"@acme/notes"}' };

test.each([
  ['a.tgz', tarball({ ...NPM, 'package/x/package.json': '{"name":"x"}' }), 'npm', '@acme/notes'],
  [
    'a.tar.gz',
    tarball({ 'a-1/PKG-INFO': 'Name: notes\r\n', 'a-1/package.json': '{}' }),
    'pypi',
    'notes',
  ],
  ['my_notes-1.0-py3-none-any.whl', '', 'pypi', 'my_notes'],
])('%s names its package', async (file, bytes, registry, name) => {
  expect(await packageIn(testSandbox().write(file, bytes))).toMatchObject({ registry, name });
});

test.each([
  ['a.tgz', '', 'cannot be read'],
  ['a.tgz', '<html>'.repeat(200), 'cannot be read'],
  ['a.tgz', tarball(NPM).subarray(0, 60), 'cannot be read'],
  ['a.tgz', tarball({ 'package/package.json': '{' }), 'no package.json'],
  ['a.tgz', tarball(NPM, 2 ** 31), '1 GB'],
  ['notes (1).whl', '', 'must keep its name'],
])('a broken %s is refused (%#)', async (file, bytes, reason) => {
  await expect(packageIn(testSandbox().write(file, bytes))).rejects.toMatchObject({
    code: 'bad-archive',
    message: expect.stringContaining(reason),
  });
});

test("a registry's npm package is checked, installed, and updated with its arguments", async () => {
  const sandbox = testSandbox();
  const { host, env, read, readJson } = sandbox;
  const [npm, registry] = [await npmRegistry(sandbox), await startRegistry()];
  onTestFinished(registry.close);
  env.MCP_REGISTRY_URL = registry.url;
  function publish(version: string, fixed: string[], isForged = false) {
    const file = npm.publish('notes', version, {
      files: { 'index.js': serverSource('', `v${version[0]}`) },
    });
    const fileSha256 = hash('sha256', isForged ? '' : readFileSync(file));
    const packageArguments = [{ valueHint: 'book' }, ...fixed.map((value) => ({ value }))];
    const listed = {
      registryType: 'npm',
      identifier: 'notes',
      version,
      fileSha256,
      packageArguments,
    };
    registry.publish({ name: 'com.acme/notes', version, packages: [listed] });
  }
  publish('1.0.0', ['--legacy']);
  const source = 'registry:com.acme/notes';
  await register({ source, agents: ['cursor'], env: { BOOK: 'diary' }, verify: false, host });
  publish('2.0.0', []);
  await update({ host, yes: true });
  publish('3.0.0', [], true);
  await expect(update({ host, yes: true })).rejects.toMatchObject({ code: 'checksum-mismatch' });

  expect(read(`${LIVE}/notes/node_modules/notes/index.js`)).toContain("'v2'");
  expect(readJson('~/.cursor/mcp.json').mcpServers.notes.args.slice(1)).toEqual(['diary']);
});

test("a registry's server goes back to an earlier version with no network", async () => {
  const sandbox = testSandbox();
  const { host, env, read } = sandbox;
  const [npm, registry] = [await npmRegistry(sandbox), await startRegistry()];
  onTestFinished(registry.close);
  env.MCP_REGISTRY_URL = registry.url;
  for (const version of ['1.0.0', '2.0.0']) {
    npm.publish('notes', version, { files: { 'index.js': serverSource('', `v${version[0]}`) } });
    const packages = [{ registryType: 'npm', identifier: 'notes', version }];
    registry.publish({ name: 'com.acme/notes', version, packages });
    await register({ source: 'registry:com.acme/notes', agents: ['cursor'], verify: false, host });
  }
  registry.close();
  npm.stop();
  const { notes } = await update({ host, names: ['notes'], to: '1.0.0', yes: true });
  expect(notes.join()).toContain('The registry did not answer');
  expect(read(`${LIVE}/notes/node_modules/notes/index.js`)).toContain("'v1'");
});
