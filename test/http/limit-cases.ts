import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { call, type HttpServer, MULTIPLY, modern, readAnswer } from '../support/http-server.ts';
import { counts, legacy, POLL, rawPost, rawSocket, type Setup, wait } from './support.ts';

const LISTEN = modern('subscriptions/listen', { notifications: { toolsListChanged: true } });
const MEGABYTE = 2 ** 20;
const QUIET_MS = 2500;

const logged = (server: HttpServer, part: string) =>
  server.log.filter((line) => line.includes(part));

/** A busy machine can pause one try past a short limit. A wrongly applied limit fails every try. */
function expectAnswered(server: HttpServer, sent: object) {
  return expect
    .poll(async () => (await server.send(sent)).json, POLL)
    .toMatchObject({ result: { structuredContent: { waited: QUIET_MS } } });
}

export function limitCases(setup: Setup) {
  test('takes a body of exactly 4 MB and refuses one more byte, however it is sent', async () => {
    const { server } = setup;
    const body = JSON.stringify(MULTIPLY.body).padEnd(4 * MEGABYTE);
    expect((await server.send({ ...MULTIPLY, body })).status).toBe(200);
    for (const length of [{}, { 'transfer-encoding': 'chunked' }]) {
      const headers = { ...MULTIPLY.headers, ...length, connection: 'keep-alive' };
      expect((await server.send({ headers, body: `${body} ` })).status).toBe(413);
    }
  });

  test('a client that reads only after sending it all, and then closes, gets its refusal', async () => {
    const message = legacy('ping', { padding: ' '.repeat(16 * MEGABYTE) });
    const socket = rawSocket(setup.server, '').pause();
    const post = rawPost(setup.server, message, 'Connection: close\r\n');
    expect(await new Promise((resolve) => socket.write(post, resolve))).toBeFalsy();
    expect(await text(socket)).toMatch(/^HTTP\/1.1 413 .*body_too_large/s);
  });

  test('reads a body sent a byte at a time, even inside a character', async () => {
    const request = setup.server.begin({});
    const body = legacy('ping', {}, 'é€😀');
    for (const byte of Buffer.from(JSON.stringify(body))) request.write(Buffer.of(byte));
    const [response] = await once(request.end(), 'response');
    expect((await readAnswer(response)).json).toEqual({ jsonrpc: '2.0', id: 'é€😀', result: {} });
  });

  test('cuts off slow senders, but not a quiet call', async () => {
    const server = await setup.start({ TEST_LIMITS: '{"headersMs":1000,"requestMs":1000}' });
    const senders = [
      '',
      'POST /mcp HTTP/1.1\r\n',
      rawPost(server, legacy('ping')).slice(0, -1),
    ].map((data) => new Promise((closed) => rawSocket(server, data).resume().on('close', closed)));
    await expectAnswered(server, call('fixture_wait', { ms: QUIET_MS }));
    await Promise.all(senders);
  });

  // Senders keep their usual limits here, so that no request is cut off before it is read.
  test('cuts off slow readers, but not quiet calls or streams', async () => {
    const server = await setup.start({ TEST_LIMITS: '{"stalledMs":1000,"heartbeatMs":100}' });
    const readers = await Promise.all(
      [undefined, 1].map((progressToken) =>
        server.open(
          call('fixture_flood', { events: 1, megabytes: 20 }, { _meta: { progressToken } }),
        ),
      ),
    );
    await expect.poll(() => logged(server, '"tool":"fixture_flood"').length, POLL).toBe(2);
    for (const reader of readers) await expect(text(reader)).rejects.toThrow('aborted');
    const quiet = [wait(QUIET_MS), call('fixture_wait', { ms: QUIET_MS })];
    await Promise.all(quiet.map((sent) => expectAnswered(server, sent)));
  });

  test('does not blame a reader for a pause of its own', async () => {
    const server = await setup.start({ TEST_LIMITS: '{"stalledMs":1000,"heartbeatMs":100}' });
    const streaming = { _meta: { progressToken: 1 } };
    const sent = [wait(QUIET_MS), call('fixture_block', { ms: QUIET_MS }, streaming)];
    for (const { json } of await Promise.all(sent.map(server.send))) {
      expect(json.result.structuredContent).toEqual({ waited: QUIET_MS });
    }
  });

  test('skips progress for a reader that is behind, and keeps the result', async () => {
    const { server } = setup;
    const sent = call(
      'fixture_flood',
      { events: 100, megabytes: 0 },
      { _meta: { progressToken: 1 } },
    );
    const response = await server.open(sent);
    await expect.poll(() => logged(server, 'flooded').length, POLL).toBe(1);
    const { messages, json } = await readAnswer(response);
    expect(messages.length).toBeLessThan(100);
    expect(json.result.resultType).toBe('complete');
  });

  test('bounds subscriptions and requests, and frees a place when a client leaves', async () => {
    const server = await setup.start({ TEST_LIMITS: '{"requests":12,"subscriptions":2}' });
    const open = (sent: object, length: number) =>
      Promise.all(Array.from({ length }, () => server.open(sent)));
    const streams = await open(LISTEN, 2);
    expect(await server.send(LISTEN)).toMatchObject({
      status: 503,
      headers: { 'retry-after': '1' },
    });
    streams.push(...(await open(wait(1e6), 10)));
    expect((await server.send(MULTIPLY)).status).toBe(503);
    expect((await server.send({ method: 'GET', path: '/health' })).status).toBe(200);
    for (const stream of streams) stream.destroy();
    await expect.poll(() => logged(server, '"status":499').length, POLL).toBe(12);
    expect((await server.open(LISTEN)).destroy().statusCode).toBe(200);
  });

  test('answers pipelined requests in turn, and starts none for a client that has left', async () => {
    const { server } = setup;
    const pings = [
      rawPost(server, legacy('ping')),
      rawPost(server, legacy('ping', {}, 2), 'Connection: close\r\n'),
    ];
    expect((await text(rawSocket(server, pings.join('')))).match(/"id":\d/g)).toEqual([
      '"id":1',
      '"id":2',
    ]);

    const before = await counts(server);
    const slow = legacy('tools/call', { name: 'fixture_wait', arguments: { ms: 1e6 } });
    const socket = rawSocket(server, rawPost(server, slow).repeat(20));
    await expect.poll(async () => (await counts(server)).started, POLL).toBe(before.started + 1);
    socket.destroy();
    const after = { started: before.started + 1, stopped: before.stopped + 1 };
    await expect.poll(() => counts(server), POLL).toEqual(after);
  });
}

export function shutdownCases(setup: Setup) {
  // Windows has no SIGTERM: it ends the process outright.
  const withSignals = test.skipIf(process.platform === 'win32');

  withSignals('finishes calls, ends subscriptions and takes nothing new on SIGTERM', async () => {
    const server = await setup.start();
    rawSocket(server, 'POST /mcp HTTP/1.1\r\n');
    const subscription = await server.open(LISTEN);
    const running = await server.open(wait(700));
    const unread = await server.open(call('fixture_flood', { events: 0, megabytes: 20 }));
    server.child.kill('SIGTERM');
    const { messages } = await readAnswer(subscription);
    server.child.kill('SIGTERM');
    expect(messages).toMatchObject([
      { method: 'notifications/subscriptions/acknowledged' },
      ...messages.slice(1, -1).map(() => ({ method: 'notifications/cancelled' })),
      { id: 1, result: { resultType: 'complete' } },
    ]);
    await expect(server.send(MULTIPLY)).rejects.toThrow('ECONNREFUSED');
    expect((await readAnswer(running)).json.result.structuredContent).toEqual({ waited: 700 });
    expect((await readAnswer(unread)).json.result.content[0].text).toHaveLength(20 * MEGABYTE);
    expect(await server.exited).toBe(0);
  });

  withSignals('does not outlive npm start', async ({ skip }) => {
    skip(!setup.project.exists('package.json'));
    const npm = setup.project.script('start', { env: { PORT: '0' }, reject: false });
    await once(npm.stderr!, 'data');
    npm.kill('SIGTERM');
    // This waits for stderr to close, which the server holds open.
    expect((await npm).stderr).toContain('"stopped"');
  });

  withSignals('aborts the calls that outlast the shutdown timeout', async () => {
    const server = await setup.start({ MCP_SHUTDOWN_TIMEOUT_MS: '50' });
    (await server.open(wait(1e6))).on('error', () => {});
    expect(await server.stop('SIGTERM')).toBe(1);
    expect(server.log.join()).toMatch(/calls_abandoned.*wait stopped/);
  });
}
