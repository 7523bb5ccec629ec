import * as fs from 'node:fs';
import { expect, test } from 'vitest';
import { editConfig, readConfig, revertConfig } from '../../src/config/file.ts';
import type { WriteOptions } from '../../src/config/types.ts';
import { testSandbox } from '../support/test-sandbox.ts';

const add = (path: string, name = 'demo', options?: WriteOptions) =>
  editConfig(
    { path, format: 'json' },
    [['servers']],
    () => [{ path: ['servers', name], value: { x: 1 } }],
    options,
  );
const modeOf = (path: string) => fs.statSync(path).mode & 0o777;

test('a new file is private, and undo takes it and its folders away', async () => {
  const { at, home } = testSandbox();
  const change = await add(at('~/.agent/settings/mcp.json'));
  expect(modeOf(at('~/.agent/settings/mcp.json'))).toBe(0o600);
  await revertConfig(change!);
  expect(fs.readdirSync(home)).toEqual([]);
});

test('a dry run, or an edit that changes nothing, leaves nothing behind', async () => {
  const { at, home } = testSandbox();
  const path = at('~/.agent/mcp.json');
  expect(await add(path, 'demo', { dryRun: true })).toMatchObject({ createdFile: true });
  expect(await editConfig({ path, format: 'json' }, [['servers']], () => [])).toBeUndefined();
  expect(fs.readdirSync(home)).toEqual([]);
});

test('a link and a mode are kept, unless the file must become private', async () => {
  const { at, write, readJson } = testSandbox();
  fs.chmodSync(write('real.json', '{}'), 0o664);
  fs.symlinkSync('real.json', at('link.json'));
  await add(at('link.json'));
  expect(fs.readlinkSync(at('link.json'))).toBe('real.json');
  expect(modeOf(at('real.json'))).toBe(0o664);
  await add(at('link.json'), 'secret', { ownerOnly: true });
  expect(modeOf(at('real.json'))).toBe(0o600);
  expect(Object.keys(readJson('real.json').servers)).toEqual(['demo', 'secret']);
});

test('a dangling link is written through', async () => {
  const { at, readJson } = testSandbox();
  fs.symlinkSync('dotfiles/real.json', at('link.json'));
  await add(at('link.json'));
  expect(readJson('dotfiles/real.json').servers.demo).toEqual({ x: 1 });
});

test.each([
  ['read-only', (path: string) => fs.chmodSync(path, 0o444)],
  ['config-too-large', (path: string) => fs.truncateSync(path, 201e6)],
  ['bad-encoding', (path: string) => fs.writeFileSync(path, '\ufeff{}', 'utf16le')],
])('%s is refused by name, and the file is untouched', async (code, spoil) => {
  const path = testSandbox().write('mcp.json', '{}');
  spoil(path);
  const { ino, size } = fs.statSync(path);
  await expect(add(path)).rejects.toMatchObject({ code, message: expect.stringContaining(path) });
  expect(fs.statSync(path)).toMatchObject({ ino, size });
});

test('writers at once all survive', async () => {
  const { at, readJson } = testSandbox();
  await Promise.all(Array.from({ length: 20 }, (_, index) => add(at('new/mcp.json'), `s${index}`)));
  expect(Object.keys(readJson('new/mcp.json').servers)).toHaveLength(20);
});

test('a write by an agent that takes no lock is kept', async () => {
  const { write, readJson } = testSandbox();
  const path = write('mcp.json', '{}');
  const writes = ['{"theme":"dark"}'];
  const beforeWrite = () => {
    for (const text of writes.splice(0)) write('mcp.json', text);
  };
  await add(path, 'demo', { beforeWrite });
  expect(readJson('mcp.json')).toEqual({ theme: 'dark', servers: { demo: { x: 1 } } });
});

test("a dead run's lock and temporary file are cleared, and backups are not", async () => {
  const { at, cwd, write } = testSandbox();
  write('.mcp.json.99999999.mcp-install-tmp', '{');
  write('mcp.json.20261231', '{}');
  fs.mkdirSync(at('mcp.json.lock'));
  fs.utimesSync(at('mcp.json.lock'), 0, 0);
  await add(at('mcp.json'));
  expect(fs.readdirSync(cwd).sort()).toEqual(['mcp.json', 'mcp.json.20261231']);
});

test('reading reports what a strict agent would reject', async () => {
  const path = testSandbox().write(
    'mcp.json',
    '\ufeff{"other": [1, /* two */], "servers": {"a": {}}}',
  );
  const view = await readConfig({ path, format: 'json' }, [['servers']]);
  expect(view.get(['servers'])).toEqual({ a: {} });
  expect(view.quirks).toEqual({ byteOrderMark: true, comments: true, trailingCommas: true });
});

test.each(['toml', 'yaml'] as const)('a %s file over 4 MB is refused unparsed', async (format) => {
  const path = testSandbox().write(`mcp.${format}`, '['.repeat(4_000_001));
  await expect(readConfig({ path, format }, [])).rejects.toMatchObject({
    code: 'config-too-large',
  });
});
