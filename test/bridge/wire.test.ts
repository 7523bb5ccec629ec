import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { freePort } from '../support/http-server.ts';
import {
  bridgedAgent,
  bridgeTo,
  event,
  eventually,
  HELLO,
  META,
  type Seen,
  sendJson,
  serve,
  startEvents,
} from './support.ts';

const BIG = '12345678901234567890123';

/** A legacy server with sessions, which leaves all but the handshake to `handle`. */
async function withSessions(handle: (request: Seen, response: ServerResponse) => unknown) {
  const sessions = new Set<unknown>();
  let opened = 0;
  const server = await serve((request, response) => {
    const { id, method } = request.json;
    if (method === 'initialize') {
      sessions.add(`s${++opened}`);
      return sendJson(response, { id, result: HELLO }, 200, { 'mcp-session-id': `s${opened}` });
    }
    if (!sessions.has(request.headers['mcp-session-id'])) return response.writeHead(404).end();
    if (request.method === 'POST' && id === undefined) return response.writeHead(202).end();
    return handle(request, response);
  });
  const posted = () => server.seen.flatMap(({ json }) => json.method ?? []);
  return { ...server, sessions, posted };
}

const answer = ({ json, method }: Seen, response: ServerResponse) =>
  method === 'POST'
    ? sendJson(response, { id: json.id, result: {} })
    : response.writeHead(405).end();

test.each(['json', 'events'])('changes no byte in either direction, as %s', async (kind) => {
  const { url, seen } = await serve(({ body }, response) => {
    const reply = body.trim().replace(/"method":"x\/y", *"params"/, '"result"');
    if (kind === 'json') sendJson(response, reply);
    else startEvents(response).end(`: comment\r\ndata: keep-alive\r\n\r\ndata: ${reply}\r\n\r\n`);
  });
  const agent = bridgedAgent(url);
  const values = [BIG, '1.0', '-0', '1e400', '"\\u00e9\\ud800"', '{"a":1,"a":2}', '"\u2028"'];
  values.push(...fc.sample(fc.json({ stringUnit: 'grapheme' }), { seed: 17, numRuns: 40 }));
  const sent = values.map(
    (value, at) => `{"jsonrpc":"2.0","id":${BIG}${at},"method":"x/y",  "params":{"v":${value}}}`,
  );
  for (const line of sent) agent.write(line);

  await eventually(() => agent.lines.length).toBe(sent.length);
  expect(seen.map(({ body }) => body.trim()).sort()).toEqual(sent.toSorted());
  const replies = sent.map((line) => line.replace('"method":"x/y",  "params"', '"result"'));
  expect(agent.lines.toSorted()).toEqual(replies.sort());
});

test('puts indented JSON on one line, and gives an error the id of its request', async () => {
  const error = `{\r\n  "code": -32000,\r\n  "data": ${BIG}\n}`;
  const { url } = await serve((_, response) =>
    sendJson(response, `{"id":null,"error":${error}}`, 400),
  );
  const agent = bridgedAgent(url);
  agent.write(`{"jsonrpc":"2.0","id":${BIG},"method":"x"}`);
  await eventually(() => agent.lines).toEqual([
    `{"jsonrpc":"2.0","id":${BIG},"error":{   "code": -32000,   "data": ${BIG} }}`,
  ]);
});

test('passes a batch on whole, and answers a line that is no JSON', async () => {
  const { url } = await serve(({ json }, response) =>
    sendJson(response, JSON.stringify(json.map(({ id }: any) => ({ id, result: {} })))),
  );
  const agent = bridgedAgent(url);
  agent.write('\nnonsense\n[{"id":1,"method":"a"},{"id":2,"method":"b"}]');
  await eventually(() => agent.messages).toMatchObject([
    { error: { code: -32700 } },
    [{ id: 1 }, { id: 2 }],
  ]);
});

test('keeps the order of a handshake sent in one go, one connection, and ends the session', async () => {
  const { url, seen, posted } = await withSessions(answer);
  const agent = bridgedAgent(url, { headers: { 'X-Team': 'blue' } });
  agent.send({ id: 'a', method: 'initialize', params: HELLO });
  agent.send({ method: 'notifications/initialized' });
  for (let call = 0; call < 10; call++)
    expect(await agent.request('ping')).toHaveProperty('result');
  agent.send({ id: 'last', method: 'ping' });
  agent.upstream.input.end();
  await agent.upstream.closed;

  expect(agent.messages.at(-1)).toMatchObject({ id: 'last', result: {} });
  expect(posted().slice(0, 3)).toEqual(['initialize', 'notifications/initialized', 'ping']);
  expect(seen.at(-1)!.method).toBe('DELETE');
  for (const { headers } of seen.slice(1))
    expect(headers).toMatchObject({
      'x-team': 'blue',
      'mcp-session-id': 's1',
      'mcp-protocol-version': '2025-06-18',
    });
  expect(new Set(seen.map(({ socket }) => socket)).size).toBeLessThan(4);
});

test('opens one new session when the server has lost the old one', async () => {
  const { url, sessions, posted } = await withSessions(answer);
  const agent = bridgedAgent(url);
  await agent.initialize();
  await agent.request('ping');
  sessions.clear();
  const replies = await Promise.all(Array.from({ length: 8 }, () => agent.request('ping')));
  expect(replies.filter(({ result }) => result)).toHaveLength(8);
  expect(posted().filter((method) => method === 'initialize')).toHaveLength(2);
  expect(agent.messages).toHaveLength(10);
});

test('takes a broken stream up again, and never repeats the call', async () => {
  const { url, posted } = await withSessions(({ method, headers, json }, response) => {
    if (json.method === 'lost') response.destroy();
    else if (method === 'POST')
      startEvents(response).write('id: e1\nretry: 1\ndata:\n\n', () => response.destroy());
    else if (headers['last-event-id'] === 'e1')
      startEvents(response).end(event({ id: 2, result: { late: true } }));
    else response.writeHead(405).end();
  });
  const agent = bridgedAgent(url);
  await agent.initialize();
  expect((await agent.request('tools/call')).result).toEqual({ late: true });
  expect((await agent.request('lost')).error.message).toContain('broke off the connection');
  expect(posted().slice(2)).toEqual(['tools/call', 'lost']);
});

test('answers with the cause and no credential, and recovers when the server does', async () => {
  const port = await freePort();
  const down = await bridgedAgent(`http://127.0.0.1:${port}/mcp`).initialize();
  expect(down.error.message).toContain('nothing listens there');

  let isBroken = true;
  const { url } = await serve((request, response) =>
    isBroken
      ? response.writeHead(502).end(`bad ${request.headers.authorization}`)
      : answer(request, response),
  );
  const agent = bridgedAgent(url, { headers: { Authorization: 'Bearer k3y-9f8e7d6c5b4a' } });
  const { error } = await agent.request('ping');
  expect(error.message).toContain('HTTP 502');
  expect(error.message).not.toContain('9f8e7d6c5b4a');
  isBroken = false;
  expect(await agent.request('ping')).toHaveProperty('result');
});

test('sends no header or token to the origin that a redirect names', async () => {
  const other = await serve(answer);
  const { url, seen } = await serve((_, response) =>
    response.writeHead(307, { location: other.url }).end(),
  );
  const signIn = {
    key: '',
    command: () => '',
    token: async () => 't0ken',
    given: () => [],
    settled: async () => {},
  };
  await bridgedAgent(url, { headers: { 'x-key': 'k' }, signIn }).request('ping');
  expect(seen[0]!.headers).toMatchObject({ authorization: 'Bearer t0ken', 'x-key': 'k' });
  expect(JSON.stringify(other.seen[0]!.headers)).not.toMatch(/t0ken|x-key/);
});

test.each([
  [400, '{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"No session"}}', -32601],
  [405, 'Not allowed', -32601],
  [400, '{"jsonrpc":"2.0","id":1,"error":{"code":-32022,"message":"Version"}}', -32022],
  [500, 'Down', -32603],
])('turns HTTP %i %s for server/discover into %i', async (status, body, code) => {
  const { url } = await serve((_, response) => sendJson(response, body, status));
  expect((await bridgedAgent(url).request('server/discover', { _meta: META })).error.code).toBe(
    code,
  );
});

test('stops reading the server while the agent does not read, and loses nothing', async () => {
  const TOTAL = 1000;
  let written = 0;
  const { url } = await serve(async ({ json }, response) => {
    startEvents(response);
    for (; written < TOTAL; written++) {
      const message = event({ method: 'n', params: { written, padding: 'x'.repeat(50_000) } });
      if (!response.write(message)) await new Promise((resume) => response.once('drain', resume));
    }
    response.end(event({ id: json.id, result: {} }));
  });
  const { input, output } = bridgeTo(url);
  input.end('{"jsonrpc":"2.0","id":1,"method":"flood"}\n');
  for (let before = -1; written === 0 || before !== written; await sleep(200)) before = written;
  expect(written).toBeLessThan(TOTAL / 2);

  let lines = 0;
  for await (const chunk of output) lines += chunk.toString('latin1').split('\n').length - 1;
  expect(lines).toBe(TOTAL + 1);
});

test('holds the agent up while the server does not answer, but lets a cancellation by', async () => {
  let closed = 0;
  const { url, seen } = await serve((_, response) => response.on('close', () => closed++));
  const agent = bridgedAgent(url);
  const call = (id: number, padding = '') =>
    agent.send({ id, method: 'wait', params: { padding, _meta: META } });
  for (let id = 0; id < 258; id++) call(id);
  await eventually(() => seen.length).toBe(256);
  for (const requestId of [256, 0])
    agent.send({ method: 'notifications/cancelled', params: { requestId } });
  await eventually(() => [closed, seen.at(-1)!.json.id]).toEqual([1, 257]);

  for (let id = 300; id < 400; id++) call(id, 'x'.repeat(100_000));
  await sleep(100);
  expect(agent.upstream.input.writableLength).toBeGreaterThan(8_000_000);
  expect(seen).toHaveLength(257);
  expect(agent.lines).toEqual([]);
});
