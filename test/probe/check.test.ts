import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { callServer } from '../../src/probe/call.ts';
import { checkServer } from '../../src/probe/check.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { httpServer, mcpHandler, rulesOf, sseHandler, stdioServer } from './support/fixtures.ts';
import { tool } from './support/server.mjs';

/** Longer than a test may run, so a probe that waits it out fails the test. */
const FOREVER = { timeoutMs: 3_600_000 };
const LOOK_UP = { calls: [{ tool: 'look_up', args: {} }] };
const check = (body: string, options = {}) =>
  checkServer(stdioServer(body), {}, { ...FOREVER, ...options });

describe.concurrent('eras', () => {
  test.for([
    [`serve()`, ['legacy'], []],
    [`serve({ eras: ['modern'] })`, ['modern'], ['warning modern-only']],
    [`serve({ eras: ['legacy', 'modern'] })`, ['modern', 'legacy'], []],
    [
      `serve({ methods: { 'server/discover': never } })`,
      ['legacy'],
      ['warning discover-unanswered'],
    ],
    [
      `serve({ methods: { 'server/discover': () => process.exit(1) } })`,
      ['legacy'],
      ['warning discover-unanswered'],
    ],
    [
      `serve({ eras: ['legacy', 'modern'], methods: { 'tools/list': () => ({ tools: [tool('look_up')], ttlMs: -1 }) } })`,
      ['modern', 'legacy'],
      ['error bad-result'],
    ],
  ] as const)('%s', async ([body, eras, rules]) => {
    const report = await check(body, LOOK_UP);
    expect(report.eras.map(({ era }) => era)).toEqual(eras);
    expect(rulesOf(report)).toEqual(rules);
    expect(report.calls).toMatchObject([{ tool: 'look_up', outcome: 'result' }]);
  });
});

describe.concurrent('rules that need a running server', () => {
  const spoilt = (fields: string) =>
    `serve({ frame: (json, reply = JSON.parse(json)) => JSON.stringify({ ...reply, ${fields} }) + '\\n' })`;
  const slowly = `call: () => new Promise((done) => setTimeout(done, 200, text('ok')))`;
  test.for([
    [`serve({ tools: [] })`, {}, ['error no-tools']],
    [`serve({ capabilities: {} })`, {}, ['error no-tools']],
    [
      `serve({ capabilities: { prompts: {} }, methods: { 'tools/list': undefined } })`,
      {},
      ['warning no-tools'],
    ],
    [
      `console.log('Hi'); serve({ tools: [tool('a'), tool('a')] })`,
      {},
      ['error stdout-noise', 'error tool-name'],
    ],
    [`serve().on('close', () => console.log('Bye'))`, LOOK_UP, ['warning stdout-noise']],
    [
      `serve({ call: () => (process.stdout.write('Working'), text('ok')) })`,
      LOOK_UP,
      ['error stdout-noise'],
    ],
    [`serve({ call: () => (console.log('Working'), never()) })`, LOOK_UP, ['error stdout-noise']],
    [spoilt('error: null'), {}, ['error bad-result']],
    [spoilt('id: String(reply.id)'), {}, ['warning bad-result']],
    [
      `serve().on('line', (line) => JSON.parse(line).id ?? console.log('{"jsonrpc":"2.0","id":null,"error":{}}'))`,
      {},
      ['warning bad-result'],
    ],
    [`serve({ call: () => refuse(-32603, 'No') })`, LOOK_UP, ['warning bad-result']],
    [`serve({ call: () => text('No such sku.', { isError: true }) })`, LOOK_UP, []],
    [`serve({ call: () => process.exit(1) })`, LOOK_UP, ['error early-exit']],
    [`serve({ ${slowly} })`, LOOK_UP, []],
    [`serve({ ${slowly} }).on('close', () => process.exit())`, LOOK_UP, ['warning early-exit']],
  ] as const)('%s', async ([body, options, rules]) => {
    expect(rulesOf(await check(body, options))).toEqual(rules);
  });
});

test('a call with a bad result is not shown as a success, and noise is announced once', async () => {
  const onProgress = vi.fn();
  const launch = stdioServer(`console.log('Hi'); serve({ call: () => ({ answer: 42 }) })`);
  const report = await checkServer(launch, { onProgress }, LOOK_UP);
  expect(rulesOf(report)).toEqual(['error stdout-noise', 'error bad-result']);
  expect(report.calls).toMatchObject([{ outcome: 'bad-result' }]);
  expect(onProgress.mock.calls.filter(([line]) => line.includes('noise'))).toHaveLength(1);
});

test('calls only the tools named, and repeats only one that is read-only', async () => {
  const log = testSandbox().write('calls', '');
  const body = `serve({ eras: ['legacy', 'modern'],
    tools: [tool('read'), tool('write', { annotations: { readOnlyHint: false } }), tool('other')],
    call: ({ name }) => (fs.appendFileSync(${JSON.stringify(log)}, name + ' '), text('ok')) })`;
  const calls = (...names: string[]) => ({ calls: names.map((tool) => ({ tool, args: {} })) });
  await check(body);
  await expect(check(body, calls('write', 'raed'))).rejects.toMatchObject({
    hint: 'Did you mean read?',
  });
  await check(body, calls('write', 'read'));
  expect(readFileSync(log, 'utf8')).toBe('write read read ');
});

describe('over HTTP', () => {
  test('a guarded server passes, on either transport', async () => {
    const streamable = await httpServer(mcpHandler({ eras: ['legacy', 'modern'] }));
    const older = await httpServer(sseHandler());
    expect(rulesOf(await checkServer(streamable.launch(), {}, LOOK_UP))).toEqual([]);
    expect(rulesOf(await checkServer(older.launch({}, 'sse'), {}, LOOK_UP))).toEqual([]);
  });

  test('a foreign Origin that is served is an error, or advice behind a credential', async () => {
    const serve = mcpHandler({ exposed: true });
    const open = await httpServer(serve);
    const keyed = await httpServer((request, response, message) =>
      request.headers['x-key'] ? serve(request, response, message) : response.writeHead(401).end(),
    );
    expect(rulesOf(await checkServer(open.launch(), {}))).toEqual(['error http-exposed']);
    const report = await checkServer(keyed.launch({ 'x-key': 'k' }), {});
    expect(rulesOf(report)).toEqual(['warning http-exposed']);
  });

  test.for([
    ['http-exposed', ({ origin }: any) => origin && !origin.startsWith('http://localhost')],
    ['bad-result', ({ origin }: any, message: any) => origin || message.id === undefined],
  ] as const)('a guard that refuses the wrong requests is %s', async ([rule, refuses]) => {
    const serve = mcpHandler({ exposed: true });
    const { launch } = await httpServer((request, response, message) =>
      refuses(request.headers, message)
        ? response.writeHead(403).end()
        : serve(request, response, message),
    );
    expect(rulesOf(await checkServer(launch(), {}))).toEqual([`error ${rule}`]);
  });

  test('a call repeats its name and marked arguments in headers', async () => {
    const marked = (name: string, type: string) => ({ type, 'x-mcp-header': name });
    const properties = {
      city: marked('City', 'string'),
      dry: marked('Dry', 'boolean'),
      absent: marked('Absent', 'string'),
      page: { type: 'object', properties: { size: marked('Size', 'integer') } },
    };
    const tools = [tool('find', { inputSchema: { type: 'object', properties } })];
    const { launch, seen } = await httpServer(mcpHandler({ tools, eras: ['legacy', 'modern'] }));
    const pairs = ['city=Zürich', 'dry=false', 'page={"size":5}'];
    await callServer(launch(), {}, { kind: 'tool', name: 'find', pairs });
    const sent = Object.entries(seen.at(-1)!.headers).filter(([name]) => name.startsWith('mcp-'));
    expect(Object.fromEntries(sent)).toEqual({
      'mcp-protocol-version': '2026-07-28',
      'mcp-method': 'tools/call',
      'mcp-name': 'find',
      'mcp-param-city': '=?base64?WsO8cmljaA==?=',
      'mcp-param-dry': 'false',
      'mcp-param-size': '5',
    });
  });

  test('a call that is never answered ends at its limit', async () => {
    const { launch } = await httpServer(mcpHandler({ call: () => new Promise(() => {}) }));
    await expect(
      callServer(launch(), {}, { kind: 'tool', name: 'look_up', callTimeoutMs: 50 }),
    ).rejects.toMatchObject({
      code: 'no-reply',
      message: 'The server did not answer "look_up" within 50ms.',
    });
  });

  test.for(['application/json', 'text/event-stream'])('an endless %s body ends', async (type) => {
    const { launch } = await httpServer((_, response) => {
      const more = () => response.write('x'.repeat(2 ** 20));
      response.writeHead(200, { 'content-type': type }).on('drain', more).write('data: ');
      more();
    });
    expect((await checkServer(launch(), {}, FOREVER)).findings[0]!.message).toContain('64 MB');
  });
});

describe('servers that misbehave', () => {
  const forever = (chunk: string, fd = 1) =>
    `const chunk = ${chunk}; for (;;) try { fs.writeSync(${fd}, chunk) } catch {}`;

  test.for([
    [forever(`'spam\\n'.repeat(9999)`), /floods stdout/],
    [forever(`'\\n'.repeat(9999)`), /floods stdout/],
    [forever(`'x'.repeat(65536)`), /floods stdout/],
    [`fs.writeSync(1, '{"a":"'); ${forever(`'x'.repeat(65536)`)}`, /64 MB/],
    [forever(`'{"jsonrpc":"2.0","method":"a"}\\n'.repeat(99)`), /nobody asked/],
  ] as const)('%s is cut off', async ([body, message]) => {
    expect((await check(body)).findings[0]!.message).toMatch(message);
  });

  /** A zombie that nobody has collected yet is no longer running. */
  function isRunning(pid: number) {
    try {
      process.kill(pid, 0);
      return !existsSync('/proc') || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
    } catch {
      return false;
    }
  }

  /** Ignores SIGTERM and the end of stdin, as do its children, one in a session of its own. */
  function stubborn(then: string) {
    const file = testSandbox().write('pids', '');
    const stay = `process.on('SIGTERM', () => {}); setInterval(() => {}, 1000)`;
    const body = `import { spawn } from 'node:child_process'; ${stay};
      const start = (detached) => spawn('/bin/sh', ['-c', 'trap "" TERM; exec sleep 300'], { detached, stdio: ['ignore', 1, 2] }).pid;
      fs.writeFileSync(${JSON.stringify(file)}, JSON.stringify([process.pid, start(false), start(true)]));
      ${then}`;
    const pids = (): number[] => JSON.parse(readFileSync(file, 'utf8'));
    const gone = () => vi.waitFor(() => expect(pids().filter(isRunning)).toEqual([]), 20_000);
    return { launch: stdioServer(body), pids, gone };
  }

  test.skipIf(process.platform === 'win32')('leaves no process after an answer', async () => {
    const { launch, gone } = stubborn('serve()');
    expect(await callServer(launch, {}, { kind: 'tool', name: 'look_up' })).toHaveProperty(
      'result.content',
    );
    await gone();
  });

  test.skipIf(process.platform === 'win32')('leaves no process when cancelled', async () => {
    const { launch, pids, gone } = stubborn('');
    const cancel = new AbortController();
    const checking = checkServer(launch, { signal: cancel.signal }, FOREVER);
    await vi.waitFor(pids, 60_000);
    cancel.abort();
    await expect(checking).rejects.toMatchObject({ name: 'AbortError' });
    await gone();
  });
});
