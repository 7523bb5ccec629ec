import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { decodeEntry } from '../../src/agents/decode.ts';
import { launchOf } from '../../src/agents/launch.ts';
import { locate } from '../../src/agents/locations.ts';
import { entryProblems, fileProblem } from '../../src/agents/problems.ts';
import { AGENTS, findAgent } from '../../src/agents/registry.ts';
import { CodedError } from '../../src/core/errors.ts';
import { expandValue } from '../../src/core/values.ts';
import { URL } from './rows.ts';
import { encode, http, LINUX, MAC, refusal, stdio, TOKEN, WINDOWS } from './support.ts';

const decode = (id: string, entry: any) => decodeEntry(findAgent(id), entry);
const launch = (id: string, entry: any, host: any = LINUX, scope: any = 'user') =>
  launchOf(locate(findAgent(id), scope, host), entry, host) as any;

describe('an update', () => {
  test('changes the command and keeps what the user added', () => {
    const kept = { type: 'stdio', env: { TOKEN: '${DEMO_TOKEN}' }, timeout: 45_000, note: 'mine' };
    const existing = { command: 'old', args: ['old.js'], ...kept };
    expect(encode('claude', stdio(), { existing }).entry).toEqual({
      ...kept,
      command: 'node',
      args: ['a.js'],
    });
    expect(existing.command).toBe('old');
  });

  test.each([
    ['gemini', { command: 'node', args: ['$HOME/a'], env: { A: '$B' } }],
    ['gemini', { type: 'http', url: URL }],
    ['vscode', { type: 'stdio', command: '${workspaceFolder}/a', env: { A: '${input:key}' } }],
    ['windsurf', { serverUrl: URL }],
    ['crush', { type: 'http', url: URL, headers: { A: '$(cat key)' } }],
    ['cline', { transport: { type: 'stdio', command: 'node', args: [] }, disabled: true }],
    ['codex', { url: URL, bearer_token_env_var: 'A', env_http_headers: { B: 'C' } }],
  ])('to the same server leaves %s its own spelling of %j', (id, existing) => {
    expect(encode(id, decode(id, existing)!, { existing }).entry).toEqual(existing);
  });

  test("patches Cline's nested transport in place", () => {
    const existing = { transport: { type: 'sse', url: URL }, timeout: 5 };
    expect(encode('cline', stdio(), { existing }).entry).toEqual({
      transport: { type: 'stdio', command: 'node', args: ['a.js'] },
      timeout: 5,
    });
  });

  test('fixes an entry whose type contradicts its fields', () => {
    const existing = { type: 'http', command: 'old' };
    expect(encode('claude', stdio(), { existing }).entry).toEqual({
      command: 'node',
      args: ['a.js'],
    });
  });

  test('gives each variable and header one home in Codex', () => {
    const literal = encode('codex', stdio({ env: { TOKEN: 'x' } })).entry;
    const passed = encode('codex', stdio({ env: { TOKEN } }), { existing: literal }).entry;
    expect(passed).toEqual({ command: 'node', args: ['a.js'], env_vars: ['TOKEN'] });
    expect(encode('codex', stdio({ env: { TOKEN: 'x' } }), { existing: passed }).entry).toEqual(
      literal,
    );

    const existing = { url: URL, http_headers: { authorization: 'Bearer x', 'x-key': 'y' } };
    const headers = { Authorization: ['Bearer ', ...TOKEN], 'X-Key': TOKEN };
    expect(encode('codex', http({ headers }), { existing }).entry).toEqual({
      url: URL,
      bearer_token_env_var: 'TOKEN',
      env_http_headers: { 'X-Key': 'TOKEN' },
    });
  });
});

test.each([
  ['claude', 500, { timeout: 1000, env: { MCP_CALL_TIMEOUT_MS: '1000' } }, /500ms, so it gets 1s/],
  ['zed', 900_000, { timeout: 600, env: { MCP_CALL_TIMEOUT_MS: '600000' } }, /15m, so it gets 10m/],
  ['goose', 1500, { timeout: 2 }, /gets 2s/],
  ['codex', 1500, { tool_timeout_sec: 1.5 }, /^$/],
  ['cursor', 1500, { env: { MCP_CALL_TIMEOUT_MS: '1500' } }, /Cursor has no call timeout/],
])('%s fits a timeout of %i ms', (id, timeoutMs, fields, note) => {
  const env = { MCP_CALL_TIMEOUT_MS: String(timeoutMs) };
  const { entry, notes } = encode(id, stdio({ timeoutMs, env }));
  expect(entry).toMatchObject(fields);
  expect(notes.join()).toMatch(note);
});

describe('values', () => {
  test.each([
    ['gemini', 'pa$$w$d'],
    ['gemini', 'a\\$'],
    ['qwen', 'se$cret'],
    ['copilot', 'se$cret'],
    ['claude', 'a${B}'],
    ['crush', '$(touch x)'],
    ['crush', '`touch x`'],
    ['crush', 'a\\\\b'],
    ['pi', '!touch x'],
    ['opencode', '{file:~/.ssh/id}'],
    ['vscode', '${command:run}'],
    ['grok', 'a$$'],
  ])('%s refuses %s, naming the variable and not the value', (id, value) => {
    const write = () => encode(id, stdio({ env: { PASS: value } }));
    expect(write).toThrow(refusal('unsafe-value'));
    expect(write).toThrow(/part of PASS,/);
    expect(write).not.toThrow(value);
  });

  test.each([
    ['claude', 'pa$$w$d'],
    ['codex', '${A} $(b)'],
    ['gemini', '^end$'],
    ['crush', 'C:\\My "own" it\'s'],
  ])('%s takes %s as it is', (id, value) => {
    expect(encode(id, stdio({ args: [value] })).entry.args).toEqual([value]);
  });

  test.each([
    ['codex', stdio({ env: { OTHER: TOKEN } }), 'no-references'],
    ['codex', stdio({ args: [TOKEN] }), 'no-references'],
    ['qwen', stdio({ env: { A: [{ variable: 'A', fallback: 'b' }] } }), 'no-references'],
    ['fx', http({ headers: { authorization: 'Bearer x' } }), 'reference-required'],
    ['claude', stdio({ cwd: '/a' }), 'no-cwd'],
  ])('%s refuses what it cannot express: %j', (id, spec, code) => {
    expect(() => encode(id, spec)).toThrow(refusal(code));
  });

  test.each([
    ['gemini', 'se$cret'],
    ['opencode', 'a"b'],
  ])('%s refuses a reference to a variable that holds %s', (id, value) => {
    const host = { ...LINUX, env: { TOKEN: value } };
    expect(() => encode(id, stdio({ env: { TOKEN } }), { host })).toThrow(refusal('unsafe-value'));
  });

  test("Kilo's project file, which one reference would spoil, gets none", () => {
    const { entry, notes } = encode('kilo', stdio({ env: { TOKEN } }), { scope: 'project' });
    expect(entry).toEqual({ type: 'local', command: ['node', 'a.js'] });
    expect(notes).toEqual(['Kilo Code passes TOKEN on from its own environment.']);
  });

  test('any value is refused or arrives exactly, in every agent', () => {
    const pieces = ['$', '{', '}', 'env:', 'A', ':-', '\\', '"', ' ', '!', '`', '${', '{{', 'é'];
    const text = fc.array(fc.constantFrom(...pieces), { maxLength: 6 }).map((all) => all.join(''));
    const variable = fc.constant('A');
    const reference = fc.record({ variable, fallback: text }, { requiredKeys: ['variable'] });
    const value = fc.oneof(text, fc.array(fc.oneof(text, reference), { maxLength: 3 }));
    const host = { ...LINUX, env: { A: 'set' } };
    let accepted = 0;
    const arrives = fc.property(fc.constantFrom(...AGENTS), value, ({ id }, given) => {
      const spec = stdio({ args: [given], env: { B: given } });
      let entry: object;
      try {
        entry = encode(id, spec, { host }).entry;
      } catch (error) {
        return void expect(error).toBeInstanceOf(CodedError);
      }
      accepted += 1;
      const expected = expandValue(given, host.env);
      expect(launch(id, entry, host).launch).toMatchObject({
        args: [expected],
        env: { B: expected },
      });
      expect(encode(id, spec, { host, existing: entry }).entry).toEqual(entry);
    });
    fc.assert(arrives, { seed: 26, numRuns: 3000 });
    expect(accepted).toBeGreaterThan(1500);
  });
});

describe('on Windows', () => {
  const npx = stdio({ command: 'npx', args: ['-y', 'pkg'] });

  test('npx goes through cmd where the agent needs it, and reads back as npx', () => {
    const { entry } = encode('claude', npx, { host: WINDOWS });
    expect(entry).toEqual({ command: 'cmd', args: ['/c', 'npx', '-y', 'pkg'] });
    expect(decode('claude', entry)).toEqual(npx);
    expect(encode('gemini', npx, { host: WINDOWS }).entry.command).toBe('npx');
    expect(encode('claude', stdio(), { host: WINDOWS }).entry.command).toBe('node');
  });

  test('a path with a space does not lead the line, and cmd syntax is refused', () => {
    const spaced = stdio({ command: 'C:\\Program Files\\nodejs\\npx.cmd' });
    const { entry } = encode('claude', spaced, { host: WINDOWS });
    expect(entry.args).toEqual(['/c', 'call', 'C:\\Program Files\\nodejs\\npx.cmd', 'a.js']);
    expect(decode('claude', entry)).toEqual(spaced);
    const chained = stdio({ command: 'npx', args: ['a&b'] });
    expect(() => encode('claude', chained, { host: WINDOWS })).toThrow(refusal('unsafe-value'));
  });
});

describe('a launch', () => {
  const env = { PATH: '/shell', HOME: '/h', MY_API_KEY: 'k', EDITOR: 'vi' };

  test.each([
    ['claude', env],
    ['codex', { PATH: '/shell', HOME: '/h' }],
    ['gemini', { PATH: '/shell', HOME: '/h', EDITOR: 'vi' }],
    ['claude-desktop', { PATH: '/usr/bin:/bin:/usr/sbin:/sbin', HOME: '/h' }],
  ])('by %s inherits what that agent passes on', (id, inherited) => {
    expect(launch(id, { command: 'a' }, { ...MAC, env }).launch.env).toEqual(inherited);
  });

  test('treats an unset variable as the agent does', () => {
    const entry = { command: 'a', args: ['${A}', '${B:-b}'], env: { C: '${A}' } };
    expect(launch('claude', entry)).toMatchObject({
      launch: { args: ['${A}', 'b'], env: { C: '${A}' } },
      unset: ['A'],
    });
    expect(launch('gemini', entry).launch.env).toEqual({ C: '' });
    expect(launch('codex', { ...entry, env_vars: ['D'] })).toEqual({
      launch: { ...entry, transport: 'stdio', cwd: '/no/work' },
      unset: ['D'],
      unresolved: [],
    });
  });

  test('fills in the workspace, and reports what only the agent can', () => {
    const entry = { command: '${workspaceFolder}/a', args: ['${input:key}'], cwd: 'sub' };
    expect(launch('vscode', entry, LINUX, 'project')).toMatchObject({
      launch: { command: '/no/work/a', cwd: '/no/work/sub' },
      unresolved: ['${input:key}'],
    });
    expect(launch('claude', { command: 'a', cwd: 'sub' }).launch.cwd).toBe('/no/work');
    expect(launch('crush', { command: '$(id)' }).unresolved).toEqual(['$']);
  });
});

describe('problems', () => {
  test.each([
    ['claude', { url: URL }, 'rejected', { type: 'http', url: URL }],
    ['claude', { command: 'a', timeout: 60 }, 'ignored-timeout', { command: 'a', timeout: 60_000 }],
    ['claude', { command: 'a', disabled: true }, 'ignored-field', undefined],
    ['claude', { command: 'a', cwd: '/a' }, 'ignored-field', undefined],
    [
      'claude',
      { command: 'a', env: { PORT: 80 } },
      'rejected',
      { command: 'a', env: { PORT: '80' } },
    ],
    ['gemini', { command: 'a', disabled: true }, 'ignored-field', undefined],
    ['codex', { command: 'a', timeout: 60 }, 'ignored-timeout', undefined],
    ['codex', { command: 'a', url: URL }, 'rejected', undefined],
    ['opencode', { type: 'local', command: 'a' }, 'rejected', { type: 'local', command: ['a'] }],
    ['claude-desktop', { url: URL }, 'rejected', undefined],
    ['antigravity', { url: URL }, 'rejected', undefined],
  ])('%s has one with %j', (id, entry, kind, fixed) => {
    const problems = entryProblems(findAgent(id), entry as any);
    expect(problems.map((problem) => [problem.kind, problem.fixed])).toEqual([[kind, fixed]]);
  });

  test('a built-in is neither a server nor a problem', () => {
    const builtin = { type: 'builtin', name: 'developer', enabled: true, timeout: 300 };
    expect(decode('goose', builtin)).toBeUndefined();
    expect(entryProblems(findAgent('goose'), builtin)).toEqual([]);
  });

  test('a file is judged by the parser of the agent that reads it', () => {
    const view: any = { quirks: { comments: true, trailingCommas: false, byteOrderMark: true } };
    const problems = ['claude', 'qwen', 'opencode'].map((id) => fileProblem(findAgent(id), view));
    expect(problems).toEqual([
      'Claude Code cannot read a file with comments.',
      'Qwen Code cannot read a file with a byte-order mark.',
      undefined,
    ]);
  });
});
