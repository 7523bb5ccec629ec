import { expect, test } from 'vitest';
import { decodeEntry } from '../../src/agents/decode.ts';
import { switchIn } from '../../src/agents/entries.ts';
import { launchOf } from '../../src/agents/launch.ts';
import { locate, locationsIn } from '../../src/agents/locations.ts';
import { offSwitch } from '../../src/agents/off-switch.ts';
import { entryProblems } from '../../src/agents/problems.ts';
import { findAgent } from '../../src/agents/registry.ts';
import { SSE_URL, URL } from './rows.ts';
import { encode, http, LINUX, refusal, stdio, TOKEN } from './support.ts';

const launch = (id: string, entry: any, host: any = LINUX) =>
  launchOf(locate(findAgent(id), 'user', host), entry, host)!.launch as any;

test.each([
  ['mastra', stdio({ env: { PASS: 'pa$sword9' } }), 'unsafe-value'],
  ['goose', stdio({ env: { PythonPath: '/lib' } }), 'dropped-variable'],
  ['mcporter', stdio({ env: { AUTH: ['Bearer ', ...TOKEN] } }), 'no-references'],
  ['mcporter', stdio({ args: ['a${B}'] }), 'unsafe-value'],
  ['kilo', stdio({ cwd: '/a' }), 'no-cwd'],
])('%s is refused what it would break: %j', (id, spec, code) => {
  expect(() => encode(id, spec)).toThrow(refusal(code));
});

test.each([
  ['amp', { command: 'a', disabled: true }, /ignores "disabled"/],
  ['goose', { cmd: 'a', envs: { NODE_OPTIONS: '-r x' } }, /entry's NODE_OPTIONS/],
  ['grok', { type: 'sse', url: SSE_URL }, /SSE/],
  ['kilo', { type: 'local', command: ['a'], cwd: '/a' }, /ignores "cwd"/],
])('what 0.1.0 wrote for %s is still read, and reported', (id, entry: any, message) => {
  expect(decodeEntry(findAgent(id), entry)).toBeDefined();
  expect(entryProblems(findAgent(id), entry).map((it) => it.message)).toEqual([
    expect.stringMatching(message),
  ]);
});

test('Goose is given no PATH, which a program with a full path can start without', () => {
  const { entry, notes } = encode('goose', stdio({ command: '/n/npx', env: { PATH: '/n' } }));
  expect([entry.envs, notes.join()]).toEqual([undefined, expect.stringContaining('PATH')]);
  expect(() => encode('goose', stdio({ env: { PATH: '/n' } }))).toThrow(
    refusal('dropped-variable'),
  );
});

test("registering again mends Grok's SSE entry", () => {
  const existing = { type: 'sse', url: SSE_URL };
  expect(encode('grok', http(), { existing }).entry).toEqual({ url: URL });
});

test('each of the two maps of OpenCode has its own switch', () => {
  const agent = findAgent('opencode');
  const maps = locationsIn(agent, 'user', LINUX);
  expect(maps.map((map) => offSwitch(map, 'a', LINUX)!.path.join('.'))).toEqual([
    'mcp.a.enabled',
    'mcp.servers.a.disabled',
  ]);
  const entry = { type: 'local', command: ['a'], enabled: false };
  expect(maps.map((map) => entryProblems(agent, entry, switchIn(map)).length)).toEqual([0, 1]);
});

test('a server gets the variables and the folder that its agent gives it', () => {
  expect(launch('goose', { cmd: 'a', envs: { PATH: '/x', A: 'b' } }).env).toEqual({ A: 'b' });
  expect(launch('mastra', { command: 'a' }, { ...LINUX, env: { A: 'b' } }).env).toEqual({});
  expect(launch('mcporter', { command: 'a' }).cwd).toBe('/no/home/.mcporter');
});

test("Codex's env_vars may hold objects", () => {
  const existing = {
    command: 'node',
    args: ['a.js'],
    env_vars: [{ name: 'TOKEN', source: 'local' }, 'B'],
  };
  const spec = stdio({ env: { TOKEN, B: [{ variable: 'B' }] } });
  expect(decodeEntry(findAgent('codex'), existing)).toEqual(spec);
  expect(encode('codex', spec, { existing }).entry).toEqual(existing);
});

test("Zed's older command is read, and updated with nothing lost", () => {
  const existing = { command: { path: 'node', args: ['a.js'], env: { A: 'b' } } };
  expect(decodeEntry(findAgent('zed'), existing)).toEqual(stdio({ env: { A: 'b' } }));
  const { entry } = encode('zed', stdio(), { existing });
  expect(entry).toEqual({ command: 'node', args: ['a.js'], env: { A: 'b' } });
});

test('says where only some editions of an agent will connect', () => {
  expect(encode('continue', stdio(), { scope: 'project' }).notes.join()).toMatch(/Its CLI/);
  expect(encode('continue', stdio()).notes).toEqual([]);
  const sse = http({ transport: 'sse', url: SSE_URL });
  expect(encode('opencode', sse).notes.join()).toMatch(/OpenCode 2/);
});
