import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encodeEntry } from '../../src/agents/encode.ts';
import { locate } from '../../src/agents/locations.ts';
import { AGENTS } from '../../src/agents/registry.ts';
import type { ServerSpec } from '../../src/core/server.ts';
import { resolveSource } from '../../src/sources/resolve.ts';
import { resolveOne } from '../releases/support.ts';
import { testSandbox } from '../support/test-sandbox.ts';

const ENTRY = '{ "command": "serve-it", "args": ["-y", "a b"], "env": { "LEVEL": "2" } }';
const WHOLE = `{\n  "mcpServers": {\n    "demo": ${ENTRY}\n  }\n}`;
const SPEC = { transport: 'stdio', command: 'serve-it', args: ['-y', 'a b'], env: { LEVEL: '2' } };

const paste = (text: string | object, request = {}) =>
  resolveOne(testSandbox(), {
    source: '-',
    text: typeof text === 'string' ? text : JSON.stringify(text),
    ...request,
  });

test.each(
  Object.entries({
    whole: WHOLE,
    'with a mark and CRLF': `\ufeff${WHOLE.replaceAll('\n', '\r\n')}`,
    'a fragment': `"mcpServers": { "demo": ${ENTRY} },`,
    'one member': `// in mcp.json\n"demo": ${ENTRY}`,
    'a bare map': `{ "demo": ${ENTRY} }`,
    'comments, commas and dots': `{ "mcpServers": { ... /* yours */ "demo": ${ENTRY}, ... }, }`,
    'from a web page': WHOLE.replaceAll('  ', '\u00a0\u00a0').replace(/"([^"]*)"/g, '“$1”'),
    'a README': `# Demo\n\n\`\`\`sh\ncurl -O x\n\`\`\`\n\n1. Add:\n\n   \`\`\`json\n${WHOLE}\n   \`\`\`\n`,
    'VS Code': `{ "mcp": { "inputs": [], "servers": { "demo": ${ENTRY} } } }`,
    OpenCode:
      '{"mcp":{"demo":{"type":"local","command":["serve-it","-y","a b"],"environment":{"LEVEL":2}}}}',
    Zed: `{"context_servers":{"demo":{"command":${ENTRY.replace('command', 'path')}}}}`,
    Cline: `{"mcpServers":{"demo":{"transport":${ENTRY}}}}`,
    'one line': `{"demo":{"command":"serve-it -y 'a b'","env":{"LEVEL":"2"}}}`,
    Windows: WHOLE.replace('"serve-it", "args": [', '"cmd", "args": ["/c", "serve-it", '),
    Codex:
      '# config.toml\n[mcp_servers.demo]\ncommand = "serve-it"\nargs = ["-y", "a b"]\nenv.LEVEL = "2"',
    Goose: 'extensions:\n  demo:\n    cmd: serve-it\n    args: [-y, a b]\n    envs: {LEVEL: "2"}',
    Continue:
      'name: x\nmcpServers:\n  - name: demo\n    command: serve-it\n    args: [-y, a b]\n    env: {LEVEL: 2}',
  }),
)('reads %s', async (_, text) => {
  const { name, spec } = await paste(text);
  expect({ name, spec }).toEqual({ name: 'demo', spec: SPEC });
});

test('names the cause for a file that PowerShell saved as UTF-16', async () => {
  const sandbox = testSandbox();
  sandbox.write('snippet.json', Buffer.from(`\ufeff${WHOLE}`, 'utf16le'));
  await expect(resolveOne(sandbox, { source: 'snippet.json' })).rejects.toMatchObject({
    code: 'bad-encoding',
  });
});

test('arguments arrive exactly', async () => {
  const { host } = testSandbox();
  const word = fc.string({ unit: 'binary' }).map((it) => `-${it.replaceAll('${', '')}... “x” //`);
  const exact = fc.asyncProperty(fc.array(word), async (args) => {
    const text = JSON.stringify({ demo: { command: 'x', args } });
    const [server] = await resolveSource({ source: '-', text, scope: 'project' }, { host });
    expect(server?.spec).toMatchObject({ args });
  });
  await fc.assert(exact, { seed: 1 });
});

test("placeholders and other agents' references become references", async () => {
  const env = {
    A_TOKEN: '<YOUR_TOKEN>',
    B: `\${env:X}`,
    C: `\${input:api-key}`,
    D: '{env:Y}',
    E: 'pa$s',
    F: 'your-key',
  };
  const { spec, notes } = await paste(
    { command: 'x', env, autoApprove: ['all'] },
    { env: { F: 'real' } },
  );
  const to = (variable: string) => [{ variable }];
  expect(spec).toMatchObject({
    env: { A_TOKEN: to('A_TOKEN'), B: to('X'), C: to('C'), D: to('Y'), E: 'pa$s', F: 'real' },
  });
  expect(notes.join('\n')).toMatch(/A_TOKEN.*<YOUR_TOKEN>.*autoApprove/s);

  const remote = await paste({
    docs: {
      type: 'sse',
      serverUrl: 'https://a.test/',
      headers: { Authorization: 'Bearer <token>' },
    },
  });
  expect(remote.spec).toEqual({
    transport: 'sse',
    url: 'https://a.test/',
    headers: { Authorization: ['Bearer ', ...to('DOCS_TOKEN')] },
  });
});

test.each([
  [
    "Goose's timeout in seconds",
    'extensions:\n  a:\n    cmd: x\n    timeout: 1800',
    { timeoutMs: 1_800_000 },
  ],
  ['a bare Goose entry', '---\ncmd: x\ntimeout: 300', { timeoutMs: 300_000 }],
  [
    "Zed's timeout in seconds",
    { context_servers: { a: { command: 'x', timeout: 90 } } },
    { timeoutMs: 90_000 },
  ],
  [
    "Cline's timeout in seconds",
    { a: { type: 'streamableHttp', url: 'https://a.test', timeout: 60 } },
    { timeoutMs: 60_000 },
  ],
  [
    'the usual timeout in milliseconds',
    { a: { type: 'stdio', command: 'x', timeout: 30000 } },
    { timeoutMs: 30_000 },
  ],
  [
    "Crush's start-up timeout",
    { mcp: { a: { type: 'http', url: 'https://a.test', timeout: 120 } } },
    { startupTimeoutMs: 120_000 },
  ],
  [
    "Continue's headers",
    'mcpServers:\n  - name: a\n    url: https://a.test\n    requestOptions:\n      headers:\n        X-Key: ${{ secrets.KEY }}',
    { headers: { 'X-Key': [{ variable: 'KEY' }] } },
  ],
  [
    "Codex's fields that name variables",
    '[mcp_servers.a]\nurl = "https://a.test"\nbearer_token_env_var = "T"\nenv_http_headers = { X-Org = "ORG" }\nstartup_timeout_sec = 2.5',
    {
      headers: { Authorization: ['Bearer ', { variable: 'T' }], 'X-Org': [{ variable: 'ORG' }] },
      startupTimeoutMs: 2500,
    },
  ],
  [
    "Gemini's bare reference",
    { mcpServers: { a: { httpUrl: 'https://a.test', headers: { Authorization: 'Bearer $PAT' } } } },
    { headers: { Authorization: ['Bearer ', { variable: 'PAT' }] } },
  ],
  [
    'a long unquoted id',
    'command: x\nargs: [1234567890123456789]',
    { args: ['1234567890123456789'] },
  ],
  [
    'a mix of dialects',
    {
      a: {
        transportType: 'sse',
        serverUrl: 'https://a.test',
        http_headers: { A: 'b' },
        toolTimeoutMs: 900,
      },
    },
    { transport: 'sse', headers: { A: 'b' }, timeoutMs: 900 },
  ],
])("reads %s by the agents' definitions", async (_, snippet, wanted) => {
  const { spec, notes } = await paste(snippet);
  expect(spec).toMatchObject(wanted);
  expect(['timeoutMs' in spec, notes]).toEqual(['timeoutMs' in wanted, []]);
});

test('what each agent is given reads back as the same server', async () => {
  const { host } = testSandbox();
  const env = { LEVEL: '2' };
  const specs = [
    { transport: 'stdio', command: 'serve-it', args: ['a b'], env },
    { transport: 'http', url: 'https://a.test/mcp', headers: env },
  ] as ServerSpec[];
  // Nothing in a snippet shows that its quotes were meant for a shell.
  for (const agent of AGENTS.filter(({ dialect }) => !dialect.shellLine)) {
    for (const spec of specs.filter(({ transport }) => agent.dialect[transport])) {
      const { entry } = encodeEntry(locate(agent, 'user', host), 'demo', spec, host);
      const read = await paste({ [agent.key]: agent.list ? [entry] : { demo: entry } });
      expect([agent.id, read.name, read.spec]).toEqual([agent.id, 'demo', spec]);
    }
  }
});

test('a timeout that could be in either unit is left out, and listed with the other such fields', async () => {
  const requestOptions = { headers: {}, verifySsl: false };
  const entry = { url: 'https://a.test', timeout: 1800, requestOptions };
  const { spec, notes } = await paste({ mcpServers: { a: entry } });
  expect(spec).toEqual({ transport: 'http', url: 'https://a.test', headers: {} });
  expect(notes).toEqual([expect.stringContaining(': timeout, requestOptions.verifySsl.')]);
});

test('reads 5,000 servers', async () => {
  const servers = Array.from({ length: 5000 }, (_, index) => `  s${index}:\n    command: x`);
  const text = `mcpServers:\n${servers.join('\n')}`;
  const read = await resolveSource({ source: '-', text, scope: 'user' }, testSandbox());
  expect([read.length, read.at(-1)?.name]).toEqual([5000, 's4999']);
});

test('among several servers, --name picks one and a variable goes only where it is named', async () => {
  const text = JSON.stringify({
    servers: { 'My One': { command: 'a', env: { TOKEN: '' } }, two: { command: 'b' } },
  });
  const all = (env) =>
    resolveSource({ source: '-', text, scope: 'user', env }, { host: testSandbox().host });
  expect((await all({ TOKEN: 's' })).map(({ name, spec }) => [name, spec.env])).toEqual([
    ['My-One', { TOKEN: 's' }],
    ['two', {}],
  ]);
  await expect(all({ OTHER: 's' })).rejects.toMatchObject({ kind: 'usage' });
  expect((await paste(text, { name: 'two' })).spec).toMatchObject({ command: 'b' });
  await expect(paste(text, { name: 'three' })).rejects.toMatchObject({ kind: 'usage' });
});

test.each([
  ['', 'stdin is empty'],
  ['{"theme": "dark"}', 'describes no server'],
  [`text\n\`\`\`\n{\n  "command" "x"\n}\n\`\`\``, 'stdin:4:13 is not valid JSON: colon expected'],
  ['text\n```\ncommand: x\ncommand: y\n```', 'stdin:4:1 is not valid YAML'],
  ['[mcp_servers.a]\ncommand = x', 'stdin:2:11 is not valid TOML'],
  ['{"a": {"command": "x", "args": "y"}}', '"args" of a must be a list'],
  ['{"a": {"command": "x", "env": {"A": {}}}}', '"env" of a must hold only text'],
  ['{"servers": {"a": {"command": "x"}, "b": {"comand": "y"}}}', 'b has neither'],
  ['{"a": {"url": "file:///x"}}', 'must begin with http'],
  ['{"a.b": {"command": "x"}, "a b": {"command": "y"}}', 'both be called a-b'],
  ['{"a":'.repeat(50_000), 'nested too deeply'],
])('refuses bad input, case %#', async (text, message) => {
  await expect(paste(text)).rejects.toMatchObject({
    code: 'bad-snippet',
    message: expect.stringContaining(message),
  });
});
