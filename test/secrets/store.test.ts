import { readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { busAddress } from '../../src/secrets/keychain.ts';
import { secretStore } from '../../src/state/secrets.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { filesHolding } from './support.ts';

const FILE = '~/.local/state/mcp-install/secrets/secrets.json';
const inFile = { store: 'file' } as const;
const onLinux = test.runIf(process.platform === 'linux');

test('any text comes back as it was, and is in no file', async () => {
  const { host, home } = testSandbox();
  const texts = fc.string({ unit: 'grapheme', minLength: 12, maxLength: 6000, size: 'max' });
  const keys = fc.constantFrom('A', 'a', '__proto__', 'constructor');
  const property = fc.asyncProperty(keys, texts, async (key, value) => {
    await secretStore(host).set(key, value, inFile);
    expect(await secretStore(host).get(key)).toBe(value);
    expect(filesHolding(value, home)).toEqual([]);
  });
  await fc.assert(property, { seed: 17, numRuns: 20 });
});

test('the files are their owner’s alone, and a sign-in is not listed', async () => {
  const store = secretStore(testSandbox().host);
  await store.set('TOKEN', 'one', inFile);
  await store.set('oauth:demo', 'two', inFile);
  expect(store.list().map(({ name }) => name)).toEqual(['TOKEN']);
  const paths = [store.folder, ...readdirSync(store.folder).map((it) => join(store.folder, it))];
  expect(paths.map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600, 0o600]);
});

test('commands that write at once lose nothing', async () => {
  const box = testSandbox();
  const keys = ['A', 'B', 'C', 'D', 'E', 'F', 'G', 'H'];
  await Promise.all(
    keys.map((key, at) =>
      at < 3
        ? box.mcpInstall(['secret', 'set', key, '--store', 'file'], { input: key, reject: true })
        : secretStore(box.host).set(key, key, inFile),
    ),
  );
  expect(await Promise.all(keys.map((key) => secretStore(box.host).get(key)))).toEqual(keys);
});

onLinux('with no keychain nothing is stored, unless the user agrees to a file', async () => {
  const store = secretStore(testSandbox().host);
  const refusal = { code: 'no-keychain', hint: expect.stringContaining('--store file') };
  await expect(store.set('A', 'one')).rejects.toMatchObject(refusal);
  await expect(store.set('A', 'one', { confirm: async () => false })).rejects.toMatchObject(
    refusal,
  );
  expect(store.list()).toEqual([]);
  expect(await store.set('A', 'one', { confirm: async () => true })).toBe('file');
  // A rotation stays where the secret is. The answer does not cover another secret.
  expect(await store.set('A', 'two')).toBe('file');
  await expect(store.set('B', 'one')).rejects.toMatchObject(refusal);
});

test('a lost key or a swapped value is an error, and setting it again mends it', async () => {
  const box = testSandbox();
  const store = () => secretStore(box.host);
  await store().set('A', 'one', inFile);
  await store().set('B', 'two', inFile);
  const stored = box.readJson(FILE);
  stored.items[0].data = stored.items[1].data;
  box.write(FILE, JSON.stringify(stored));
  await expect(store().get('A')).rejects.toThrow(/A cannot be read: .* is damaged/);

  rmSync(join(store().folder, `${stored.keyIds.file}.key`));
  await store().set('A', 'three');
  expect(await store().get('A')).toBe('three');
  await expect(store().get('B')).rejects.toMatchObject({
    code: 'secret-unreadable',
    hint: 'Set it again: mcp-install secret set B',
  });
});

test.each([
  ['{"version":1,"items":[', 'bad-state'],
  ['{"version":1,"keyIds":{},"items":[null]}', 'bad-state'],
  ['{"version":2}', 'newer-format'],
])('the file %s is never overwritten', async (text, code) => {
  const box = testSandbox();
  box.write(FILE, text);
  await expect(secretStore(box.host).set('A', 'one', inFile)).rejects.toMatchObject({ code });
  expect(box.read(FILE)).toBe(text);
});

onLinux("the bus is the agent's, else the last one that answered, else the session's", () => {
  const box = testSandbox();
  const [last, usual] = ['last', 'bus'].map((name) => `unix:path=${box.write(name, '')}`);
  const find = (env: object, bus?: string) =>
    busAddress({ platform: 'linux', folder: '', bus, env: { XDG_RUNTIME_DIR: box.cwd, ...env } });
  expect(find({ DBUS_SESSION_BUS_ADDRESS: 'unix:path=given' }, last)).toBe('unix:path=given');
  expect(find({}, `${last},guid=1`)).toBe(`${last},guid=1`);
  expect(find({}, `${last}-gone`)).toBe(usual);
  expect(find({ XDG_RUNTIME_DIR: box.home })).toBeUndefined();
});

test('secret set, list and remove', async () => {
  const box = testSandbox();
  const secret = (args: string[], input?: string | Buffer) =>
    box.mcpInstall(['secret', ...args], { input });
  const pem = '-----BEGIN KEY-----\nabc\n-----END KEY-----\n';
  for (const [input, value] of [
    ['\ufeff two words \r\n', ' two words '],
    [Buffer.from('\ufeffnaïve\r\n', 'utf16le'), 'naïve'],
    [pem, pem],
  ] as const) {
    expect((await secret(['set', 'KEY', '--store', 'file'], input)).stdout).toContain('Stored KEY');
    expect(await secretStore(box.host).get('KEY')).toBe(value);
  }
  await secret(['remove', 'KEY', '--dry-run']);
  expect(JSON.parse((await secret(['list', '--json'])).stdout).secrets).toEqual([
    { key: 'KEY', store: 'file', updated: expect.any(String), usedBy: [] },
  ]);
  expect((await secret(['remove', 'key'])).stderr).toContain('Did you mean KEY?');
  await secret(['remove', 'KEY']);
  expect(secretStore(box.host).list()).toEqual([]);
});

const TOKEN = `ghp_${'aB3'.repeat(12)}`;

test.each([
  ['a value after the key', ['KEY', TOKEN], ''],
  ['KEY=VALUE', [`KEY=${TOKEN}`], ''],
  ['a value for a key', [TOKEN], 'x'],
  ['no value', ['KEY'], '\n'],
  ['a value that is too long', ['KEY'], TOKEN.repeat(2000)],
  ['a NUL byte', ['KEY'], `${TOKEN}\0`],
])('secret set refuses %s, and does not repeat it', async (_, args, input) => {
  const box = testSandbox();
  const result = await box.mcpInstall(['secret', 'set', ...args, '--store', 'file'], { input });
  expect(result.exitCode).toBe(2);
  expect(result.stdout + result.stderr).not.toContain(TOKEN);
  expect(box.exists(FILE)).toBe(false);
});
