import { createInterface } from 'node:readline';
import { expect, test } from 'vitest';
import { type HttpServer, MULTIPLY, readAnswer } from '../support/http-server.ts';
import { counts, legacy, POLL, type Setup } from './support.ts';

type Client = Pick<HttpServer, 'send' | 'open'>;

export async function shakeHands({ send }: Client, capabilities: object = { elicitation: {} }) {
  const clientInfo = { name: 'né', version: '1' };
  const body = legacy('initialize', { protocolVersion: '2025-06-18', capabilities, clientInfo });
  return { 'mcp-session-id': (await send({ body })).headers['mcp-session-id'] as string };
}

/** Makes a call that asks, and gives the answer to send and the messages that follow. */
export async function beAsked({ open }: Client, headers: Record<string, string>) {
  const body = legacy('tools/call', { name: 'fixture_ask', arguments: { about: 'a', rounds: 1 } });
  const lines = createInterface(await open({ body, headers }))[Symbol.asyncIterator]();
  async function next(): Promise<any> {
    const { value } = await lines.next();
    return value.startsWith('data: ') ? JSON.parse(value.slice(6)) : next();
  }
  const { id, method } = await next();
  expect(method).toBe('elicitation/create');
  const result = { action: 'accept', content: { word: 'yes' } };
  return { answer: { jsonrpc: '2.0', id, result }, next };
}

const cancel = (requestId: number) => ({
  jsonrpc: '2.0',
  method: 'notifications/cancelled',
  params: { requestId },
});
const waiting = (id: number, ms = 1e6) =>
  legacy(
    'tools/call',
    { name: 'fixture_wait', arguments: { ms }, _meta: { progressToken: id } },
    id,
  );

export function sessionCases(setup: Setup) {
  test('serves a session that another replica began, and knows its client', async () => {
    const experimental = { padding: { text: 'x'.repeat(20_000) } };
    const headers = await shakeHands(await setup.start(), { elicitation: {}, experimental });
    const body = legacy('tools/call', { name: 'fixture_client' });
    expect((await setup.server.send({ body, headers })).json.result.structuredContent).toEqual({
      name: 'né',
      version: '1',
      capabilities: { elicitation: expect.any(Object) },
    });
  });

  test.each(['unknown', 'a.bnVsbA', 'a.e30'])(
    'serves calls under the session id %s',
    async (id) => {
      for (const sent of [MULTIPLY, { body: legacy('ping'), headers: {} }]) {
        const headers = { ...sent.headers, 'mcp-session-id': id };
        expect((await setup.server.send({ ...sent, headers })).json).toHaveProperty('result');
      }
    },
  );

  test('takes an answer once, and only from the session that was asked', async () => {
    const { server } = setup;
    const [headers, other] = [await shakeHands(server), await shakeHands(server)];
    const { answer: body, next } = await beAsked(server, headers);
    const refused = { status: 400, json: { error: 'unknown_question' } };
    expect(await server.send({ body, headers: other })).toMatchObject(refused);
    expect((await server.send({ body, headers })).status).toBe(202);
    expect((await next()).result.structuredContent).toEqual({ words: ['yes'] });
    expect(await server.send({ body, headers })).toMatchObject(refused);
  });

  test('cancels only the call that is named, of the session that names it', async () => {
    const server = await setup.start({ TEST_LIMITS: '{"requests":3}' });
    const [headers, other] = [await shakeHands(server), await shakeHands(server)];
    const [mine] = await Promise.all([
      server.open({ body: waiting(1), headers }),
      server.open({ body: waiting(2), headers }),
      server.open({ body: waiting(1), headers: other }),
    ]).then((all) => all.map((response) => response.on('error', () => {})));
    expect((await server.send(MULTIPLY)).status).toBe(503);
    expect((await server.send({ body: cancel(1), headers })).status).toBe(202);
    expect((await readAnswer(mine!)).messages.filter(({ id }) => id)).toEqual([]);
    await expect.poll(() => counts(server), POLL).toEqual({ started: 3, stopped: 1 });
  });

  test('cancels one call of a batch, and answers the other', async () => {
    const { server } = setup;
    const headers = await shakeHands(server);
    const before = await counts(server);
    const batch = await server.open({ body: [waiting(1), waiting(2, 300)], headers });
    await server.send({ body: cancel(1), headers });
    const { messages } = await readAnswer(batch);
    expect(messages.find(({ id }) => id === 2).result.structuredContent).toEqual({ waited: 300 });
    expect((await counts(server)).stopped).toBe(before.stopped + 1);
  });

  test.skipIf(process.platform === 'win32')(
    'does not wait for an answer to shut down',
    async () => {
      const server = await setup.start();
      const { next } = await beAsked(server, await shakeHands(server));
      const exited = server.stop('SIGTERM');
      expect((await next()).result.structuredContent.error.code).toBe('INPUT_UNAVAILABLE');
      expect(await exited).toBe(0);
    },
  );
}
