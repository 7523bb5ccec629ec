import { expect, test } from 'vitest';
import { call, MODERN, MULTIPLY, modern, withHeaders } from '../support/http-server.ts';
import { counts, legacy, POLL, type Setup, wait } from './support.ts';

const VERSION = 'io.modelcontextprotocol/protocolVersion';
const CAPABILITIES = 'io.modelcontextprotocol/clientCapabilities';
const base64 = (text: string | Buffer) =>
  `=?base64?${Buffer.from(text as string).toString('base64')}?=`;

function mirror(headers: Record<string, string | undefined>) {
  return withHeaders(call('fixture_mirror', { text: ' né ', count: 7, inner: { on: false } }), {
    'mcp-param-text': base64(' né '),
    'mcp-param-count': '7',
    'mcp-param-on': 'false',
    ...headers,
  });
}

const asVersion = (version: string) =>
  withHeaders(modern('tools/list', { _meta: { [VERSION]: version } }), {
    'mcp-protocol-version': version,
  });

const REFUSED = {
  'no version header': [withHeaders(MULTIPLY, { 'mcp-protocol-version': undefined }), 400, -32020],
  'another version header': [
    withHeaders(MULTIPLY, { 'mcp-protocol-version': '2025-11-25' }),
    400,
    -32020,
  ],
  'no method header': [withHeaders(MULTIPLY, { 'mcp-method': undefined }), 400, -32020],
  'a method in another case': [withHeaders(MULTIPLY, { 'mcp-method': 'TOOLS/CALL' }), 400, -32020],
  'no name header': [withHeaders(MULTIPLY, { 'mcp-name': undefined }), 400, -32020],
  'another name': [withHeaders(MULTIPLY, { 'mcp-name': 'timestamp' }), 400, -32020],
  'no parameter header': [mirror({ 'mcp-param-on': undefined }), 400, -32020],
  'another parameter': [mirror({ 'mcp-param-count': '8' }), 400, -32020],
  'a parameter in hexadecimal': [mirror({ 'mcp-param-count': '0x7' }), 400, -32020],
  'unpadded base64': [mirror({ 'mcp-param-text': '=?base64?IG7DqSA?=' }), 400, -32020],
  'base64 that is not UTF-8': [mirror({ 'mcp-param-text': base64(Buffer.of(255)) }), 400, -32020],
  'an undeclared capability': [call('fixture_ask', { about: 'a', rounds: 1 }), 400, -32021],
  'a later revision': [asVersion('2099-01-01'), 400, -32022],
  'an earlier revision in _meta': [asVersion('2025-11-25'), 400, -32022],
  'no capabilities': [modern('tools/list', { _meta: { [CAPABILITIES]: undefined } }), 400, -32602],
  'no _meta': [{ ...modern('tools/list'), body: legacy('tools/list') }, 400, -32602],
  'an unknown tool': [call('nothing'), 200, -32602],
  'a removed method': [modern('ping'), 404, -32601],
  'an unknown method, before 2026': [{ body: legacy('nothing') }, 200, -32601],
  'a method that is not text': [
    { body: { jsonrpc: '2.0', id: 1, method: 5, result: {} } },
    400,
    -32600,
  ],
} as const;

export function protocolCases(setup: Setup) {
  test('answers a call with plain JSON and no session', async () => {
    const { status, headers, json } = await setup.server.send(MULTIPLY);
    expect([status, headers['content-type']]).toEqual([200, 'application/json']);
    expect(headers).not.toHaveProperty('mcp-session-id');
    expect(json.result).toMatchObject({
      resultType: 'complete',
      structuredContent: { result: 56 },
    });
  });

  test('describes itself, with private cache hints', async () => {
    const { result } = (await setup.server.send(modern('server/discover'))).json;
    expect(result).toMatchObject({ supportedVersions: [MODERN], ttlMs: 0, cacheScope: 'private' });
    expect(setup.project.read('skill/SKILL.md')).toContain(result.instructions);
  });

  test('takes mirrored values plain, in base64, and integers by value', async () => {
    const sent = mirror({ 'mcp-name': base64('fixture_mirror'), 'mcp-param-count': '7.0' });
    expect((await setup.server.send(sent)).json.result.structuredContent.text).toBe(' né ');
  });

  test.each(Object.entries(REFUSED))('refuses %s', async (_, [sent, status, code]) => {
    const answer = await setup.server.send(sent);
    expect([answer.status, answer.json.error?.code, answer.json.id]).toEqual([status, code, 1]);
  });

  test.each([
    ['', -32700],
    ['{"jsonrpc":', -32700],
    [Buffer.from('"\xff"', 'latin1'), -32700],
    ['null', -32600],
    ['[]', -32600],
    ['{"jsonrpc":"2.0","id":null,"method":"ping"}', -32600],
    [JSON.stringify([MULTIPLY.body]), -32600],
  ])('refuses the body %s without an id', async (body, code) => {
    const { status, json } = await setup.server.send({ body });
    expect([status, json.error.code, 'id' in json]).toEqual([400, code, false]);
  });

  test('reads a body that begins with a byte-order mark', async () => {
    const body = `\uFEFF${JSON.stringify(MULTIPLY.body)}\r\n`;
    expect((await setup.server.send({ ...MULTIPLY, body })).status).toBe(200);
  });

  test('refuses other media types, methods, paths and version headers', async () => {
    const answers = await Promise.all(
      [
        withHeaders(MULTIPLY, { 'content-type': 'text/plain' }),
        { method: 'GET' },
        { method: 'DELETE' },
        { ...MULTIPLY, path: '/' },
        { body: legacy('ping'), headers: { 'mcp-protocol-version': '1999-01-01' } },
      ].map(setup.server.send),
    );
    expect(answers.map(({ status }) => status)).toEqual([415, 405, 405, 404, 400]);
    expect(answers[1]!.headers.allow).toBe('POST');
  });

  test('serves its path with a slash at the end too', async () => {
    expect((await setup.server.send({ ...MULTIPLY, path: '/mcp/?a=b' })).status).toBe(200);
  });

  test('accepts a notification with an empty 202', async () => {
    const body = { jsonrpc: '2.0', method: 'notifications/initialized' };
    expect(await setup.server.send({ body })).toMatchObject({ status: 202, text: '' });
  });

  test('takes a batch only under 2025-03-26, and only a short one', async () => {
    const pings = (length: number) => Array.from({ length }, (_, id) => legacy('ping', {}, id));
    const { messages } = await setup.server.send({ body: pings(2) });
    expect(messages.flat().map(({ id }) => id)).toEqual([0, 1]);
    const headers = { 'mcp-protocol-version': '2025-06-18' };
    expect((await setup.server.send({ body: pings(2), headers })).status).toBe(400);
    expect((await setup.server.send({ body: pings(101) })).status).toBe(400);
  });

  test('streams progress ahead of the result', async () => {
    const { headers, messages } = await setup.server.send(wait(1));
    expect(headers).toMatchObject({
      'content-type': 'text/event-stream',
      'x-accel-buffering': 'no',
    });
    expect(messages.map(({ params }) => params?.progress)).toEqual([1, 2, undefined]);
  });

  const forever = { name: 'fixture_wait', arguments: { ms: 1e6 } };
  test.each([
    ['a stream', wait(1e6)],
    ['a silent call', call('fixture_wait', { ms: 1e6 })],
    ['a handshake-era call', { body: legacy('tools/call', forever) }],
  ])('aborts the tool when the client drops %s', async (_, sent) => {
    const { server } = setup;
    const before = await counts(server);
    const request = server.begin(sent).on('error', () => {});
    request.end(JSON.stringify(sent.body));
    await expect.poll(async () => (await counts(server)).started, POLL).toBe(before.started + 1);
    request.destroy();
    await expect.poll(async () => (await counts(server)).stopped, POLL).toBe(before.stopped + 1);
  });
}
