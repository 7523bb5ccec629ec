import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { callServer } from '../../src/probe/call.ts';
import { formFields, problemWith, typedValue } from '../../src/probe/form.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { httpServer, mcpHandler, serverSource, stdioServer } from './support/fixtures.ts';

function callerOf(body: string) {
  const sandbox = testSandbox();
  sandbox.write('server.mjs', serverSource(body));
  return Object.assign((...args: string[]) => sandbox.mcpInstall(['call', ...args]), sandbox);
}

describe('resources and prompts', () => {
  const LIBRARY = `serve({ capabilities: { tools: {}, resources: {}, prompts: {} }, methods: {
    'resources/list': ({ cursor }) => cursor
      ? { resources: [{ name: 'b', uri: 'notes://b' }] }
      : { resources: [{ name: 'a', uri: 'notes://a' }], nextCursor: 'more' },
    'resources/templates/list': () => refuse(-32603, 'Down'),
    'resources/read': ({ uri }) => uri.includes('none')
      ? refuse(-32002, 'No such note')
      : uri.includes('shut') ? refuse(-32602, 'Not yours', { code: 'BLOCKED' })
      : { contents: [{ uri, text: uri }, { uri, mimeType: 'image/png', blob: 'AAAA' }] },
    'prompts/list': () => ({ prompts: [{ name: 'review', arguments: [{ name: 'id', required: true }] }] }),
    'prompts/get': ({ arguments: args }) =>
      ({ messages: [{ role: 'user', content: { type: 'text', text: JSON.stringify(args) } }] }),
  } })`;

  test.for([
    ['server.mjs', 0, /look_up.*notes:\/\/a.*notes:\/\/b.*review.*templates\/list failed/s],
    ['server.mjs --resource n://a?x=1', 0, /^n:\/\/a\?x=1\n\[n:.*image\/png, 3 bytes\]/],
    ['server.mjs --resource n://none', 1, /No such note.*Check the URI/s],
    ['server.mjs --resource n://shut', 1, /Not yours.*the code "BLOCKED"/s],
    ['server.mjs --resource n://a x=1', 2, /takes no arguments/],
    ['server.mjs --resource n://a --prompt review', 2, /cannot be used with/],
    ['server.mjs notes://a', 2, /--resource URI/],
    ['server.mjs --prompt review id=007', 0, /^user: \{"id":"007"\}/],
    ['--prompt review id=7 -- node server.mjs', 0, /^user: \{"id":"7"\}/],
    ['server.mjs --prompt review', 2, /id +string +required.*needs "id"/s],
    ['server.mjs --prompt review --describe', 0, /id +string +required/],
    ['server.mjs --prompt reviw', 2, /no prompt "reviw".*Did you mean review/s],
  ] as const)('call %s exits %i', async ([words, code, output]) => {
    const { exitCode, stdout, stderr } = await callerOf(LIBRARY)(...words.split(' '));
    expect([exitCode, `${stdout}${stdout && '\n'}${stderr}`]).toEqual([
      code,
      expect.stringMatching(output),
    ]);
  });

  test('a list that never ends is cut, and says so', async () => {
    const call = callerOf(`serve({ capabilities: { tools: {}, resources: {} }, methods: {
      'resources/list': () => ({ resources: Array(300).fill({ name: 'a', uri: 'a://b' }), nextCursor: 'x' }) } })`);
    const { resources, unlisted } = JSON.parse((await call('server.mjs', '--json')).stdout);
    expect([resources.length, unlisted]).toEqual([1000, ['resources/list']]);
  });

  test('a modern read over HTTP names its URI in a header', async () => {
    const methods = { 'resources/read': () => ({ contents: [] }) };
    const { launch, seen } = await httpServer(mcpHandler({ eras: ['modern'], methods }));
    await callServer(launch(), {}, { kind: 'resource', name: 'notes://é' });
    expect(seen.at(-1)!.headers['mcp-name']).toBe(
      `=?base64?${Buffer.from('notes://é').toString('base64')}?=`,
    );
  });
});

describe("the server's stderr", () => {
  const LOGGING = `console.error('starting');
    process.on('SIGTERM', () => setTimeout(() => (fs.writeFileSync('stopped', ''), process.exit()), 700));
    setInterval(() => {}, 1000);
    serve({ call({ arguments: { sku } }) {
      console.error('cause: ' + process.env.API_KEY + '\\x1b[2J\\x07');
      return sku === 'refused' ? refuse(-32603, 'Internal') : text('see the log', { isError: sku === 'bad' });
    } })`;
  const SECRET = ['-e', 'API_KEY=first-half-of-it\nsecond-half-of-it'];

  test.for([
    [['sku=good'], false],
    [['sku=bad'], true],
    [['sku=refused'], true],
    [['sku=good', '--verbose'], true],
    [['sku=bad', '--verbose'], true],
  ] as const)('with %j is shown: %s', async ([words, shown]) => {
    const call = callerOf(LOGGING);
    const { stdout, stderr } = await call('server.mjs', 'look_up', ...words, ...SECRET);
    expect(stderr.match(/│ (starting|cause)/g) ?? []).toEqual(
      shown ? ['│ starting', '│ cause'] : [],
    );
    expect(stdout + stderr).not.toMatch(/half-of-it|[^\P{Cc}\n]/u);
    expect(call.exists('stopped')).toBe(true);
  });

  test('is in the JSON of a failure', async () => {
    const { stdout } = await callerOf(LOGGING)('server.mjs', 'look_up', 'sku=refused', '--json');
    expect(JSON.parse(stdout)).toMatchObject({
      error: { code: 'tool-error' },
      stderr: ['starting', expect.stringContaining('cause')],
    });
  });
});

describe('questions', () => {
  const request = { kind: 'tool', name: 'look_up' } as const;
  const ASK = `{ method: 'elicitation/create', params: { message: 'Sure?' } }`;
  const modern = (inputRequests: string, rounds = 2) =>
    stdioServer(`serve({ eras: ['modern'], call: ({ requestState = '', inputResponses }) =>
      requestState.length === ${rounds}
        ? text(JSON.stringify(inputResponses ?? 'none'))
        : { resultType: 'input_required', inputRequests: ${inputRequests}, requestState: requestState + 'x' } })`);
  const legacy = (after = '') =>
    stdioServer(`let answered;
      serve({ call: (_, notify) => new Promise((resolve) => {
        answered = resolve;
        console.log(JSON.stringify({ jsonrpc: '2.0', id: 'q', ...${ASK} }));
        ${after}
      }) }).on('line', (line) => line.includes('"q"') && answered(text(line)))`);
  const decline = async () => ({ action: 'decline' });

  test('a modern call is repeated with its answers and state', async () => {
    const { result } = await callServer(
      modern(`{ sure: ${ASK} }`),
      {},
      { ...request, answer: decline },
    );
    expect(result?.content).toMatchObject([{ text: '{"sure":{"action":"decline"}}' }]);
    expect((await callServer(modern('{}'), {}, request)).result?.content).toMatchObject([
      { text: '"none"' },
    ]);
  });

  test.for([
    [`{ sure: ${ASK} }`, 2, undefined, /on a terminal/],
    [`{ roots: { method: 'roots/list' } }`, 2, decline, /only an agent/],
    [`{ sure: ${ASK} }`, 1000, decline, /must give its result/],
  ] as const)('%s for %i rounds cannot be answered', async ([asked, rounds, answer, hint]) => {
    const { refusal } = await callServer(modern(asked, rounds), {}, { ...request, answer });
    expect(refusal).toMatchObject({ code: 'needs-input', hint: expect.stringMatching(hint) });
  });

  test("a legacy question stops the call's clock", async () => {
    const answer = () => sleep(4500).then(decline);
    const { result } = await callServer(legacy(), {}, { ...request, answer, callTimeoutMs: 3000 });
    expect(result?.content).toMatchObject([{ text: expect.stringContaining('"decline"') }]);
  });

  test('a question is withdrawn when its server exits', async () => {
    let withdrawal: AbortSignal | undefined;
    const answer = (_: object, signal: AbortSignal) => {
      withdrawal = signal;
      return sleep(600_000, {}, { signal });
    };
    const launch = legacy('setTimeout(process.exit, 100, 3)');
    await expect(callServer(launch, {}, { ...request, answer })).rejects.toMatchObject({
      code: 'early-exit',
    });
    expect(withdrawal?.aborted).toBe(true);
  });

  test.for([
    [{ type: 'integer', minimum: 1 }, '0', 'Give at least 1.'],
    [{ type: 'integer' }, '1.5', 'Give a whole number, below 2^53.'],
    [{ type: 'number' }, 'many', 'Give a number.'],
    [{ type: 'number', maximum: 2 }, ' 1.5', undefined],
    [{ type: 'string', maxLength: 1 }, '🛒', undefined],
    [{ type: 'string', format: 'date' }, '31/1/2030', 'Write it like 2030-01-31.'],
    [{ type: 'string', format: 'constructor' }, 'a', undefined],
    [{ type: 'string' }, '', 'This one needs an answer.'],
  ] as const)('a field of %j takes %j with the problem %s', ([schema, text, problem]) => {
    const field = formFields({ properties: { a: schema }, required: ['a'] })[0]!;
    expect(problemWith(field, typedValue(field, text))).toBe(problem);
  });
});
