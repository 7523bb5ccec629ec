import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { MODERN, type Program, type Target } from './clients.ts';
import { PATIENTLY } from './shared-cases.ts';
import { cancel, initialize, meta, modern, openWire, request } from './wire.ts';

const MULTIPLY = {
  name: 'calculator',
  arguments: { operation: 'multiply', operand1: 7, operand2: 8 },
};
const ASK = { name: 'fixture_ask', arguments: { about: 'Word', rounds: 2 } };
const CAN_ASK = { [meta('clientCapabilities')]: { elicitation: {} } };
const WORD = { word: { action: 'accept', content: { word: 'one' } } };
const SECRET = { MCP_STATE_SECRET: 's'.repeat(32) };
const wait = (ms: number) => ({
  name: 'fixture_wait',
  arguments: { ms },
  _meta: { progressToken: 'p' },
});
const byId = (messages: any[], id: unknown) => messages.find((m) => m.id === id && !m.method);

/** Line by line. `inThePast` gives the variables that set a server's clock back by 601 s. */
export function stdioCases(target: Target, inThePast: () => object, { startsLate = false } = {}) {
  const open = (env = {}) => openWire(target(env) as Program);

  test.each([
    ['2024-11-05', '2024-11-05'],
    ['2025-03-26', '2025-03-26'],
    ['2025-06-18', '2025-06-18'],
    ['2025-11-25', '2025-11-25'],
    ['1999-01-01', '2025-11-25'],
  ])('answers a handshake for %s with %s, even after a probe', async (asked, given) => {
    const probe = modern(0, 'server/discover');
    const said = await open().finish(probe, initialize(asked), request(1, 'tools/call', MULTIPLY));
    expect(byId(said, 0).result.supportedVersions).toEqual([MODERN]);
    expect(byId(said, 'init').result.protocolVersion).toBe(given);
    expect(byId(said, 1).result.structuredContent.result).toBe(56);
    expect(byId(said, 1).result).not.toHaveProperty('resultType');
  });

  test('marks modern results, and refuses what that revision lacks', async () => {
    const said = await open().finish(
      modern(1, 'tools/list', { _meta: { [meta('protocolVersion')]: '2025-11-25' } }),
      modern(2, 'tools/list', { _meta: { [meta('clientCapabilities')]: undefined } }),
      modern(3, 'tools/list'),
      modern(4, 'ping'),
    );
    const data = { supported: [MODERN], requested: '2025-11-25' };
    expect(byId(said, 1).error).toMatchObject({ code: -32022, data });
    expect(byId(said, 2).error.code).toBe(-32602);
    expect(byId(said, 3).result).toMatchObject({
      resultType: 'complete',
      ttlMs: 0,
      cacheScope: 'private',
      _meta: { [meta('serverInfo')]: { name: 'shop', version: '0.1.0' } },
    });
    expect(byId(said, 4).error.code).toBe(-32601);
  });

  test('answers running calls after stdin closes, with only rising progress', async () => {
    const said = await open().finish(modern(1, 'tools/call', wait(100)));
    expect(said.map((m) => m.params?.progress ?? m.result.structuredContent)).toEqual([
      1,
      2,
      { waited: 100 },
    ]);
  });

  test('reads a file with a byte-order mark, CRLF, a repeated id and no last newline', async () => {
    const calls = [request(1, 'tools/call', wait(20)), request(1, 'tools/call', MULTIPLY)];
    const lines = [initialize(), ...calls].map((message) => JSON.stringify(message));
    const said = await open().finish(`\ufeff${lines.join('\r\n\r\n')}`);
    expect(said.filter(({ result }) => result)).toHaveLength(3);
    expect(said.filter(({ error }) => error)).toEqual([]);
  });

  test('keeps stdout for the protocol, and exits despite a timer', async () => {
    const wire = open();
    expect(await wire.finish(modern(1, 'tools/call', { name: 'fixture_noise' }))).toHaveLength(1);
    for (const noise of ['without a newline', 'on an imported stream', 'on a descriptor']) {
      expect(wire.stderr()).toContain(noise);
    }
  });

  test('answers what is not a message, and carries on', async () => {
    const bad = ['{oops\n', 'null\n', [], [request(1, 'ping')], request(null, 'ping')];
    const odd = { ...request(3, 'ping'), extra: true };
    const said = await open().finish(...bad, request(2, 'ping', []), odd, request(4, 'ping'));
    const nameless = said.filter((message) => !('id' in message));
    expect(nameless.map(({ error }) => error.code)).toEqual([
      -32700, -32600, -32600, -32600, -32600,
    ]);
    expect(byId(said, 2).error.code).toBe(-32600);
    expect(byId(said, 3)).toBeDefined();
    expect(byId(said, 4).result).toEqual({});
  });

  test('takes batches under 2025-03-26', async () => {
    const batch = [request(1, 'tools/call', wait(20)), request(2, 'ping'), 7];
    const dropped = [request(3, 'tools/call', wait(600_000)), cancel(3)];
    const said = await open().finish(initialize('2025-03-26'), batch, dropped);
    const replies = said.filter(Array.isArray);
    expect(replies.map((reply) => reply.map(({ id }) => id).sort())).toEqual([[1, 2, undefined]]);
  });

  test('takes 16 MB, refuses more by its id, and carries on', async () => {
    const give = (id: number, what: string) =>
      request(id, 'tools/call', { name: 'fixture_give', arguments: { what } });
    const room = 16 * 1024 * 1024 - JSON.stringify(give(1, '')).length;
    const { id, ...idLast } = give(3, 'é'.repeat(room));
    const said = await open().finish(
      give(1, 'x'.repeat(room)),
      give(2, 'x'.repeat(room + 1)),
      { ...idLast, id },
      request(4, 'ping'),
    );
    expect(byId(said, 1).result.content[0].text).toBe(`${room} characters`);
    expect(byId(said, 2).error.message).toContain('16 MB');
    expect(byId(said, 3).error.code).toBe(-32600);
    expect(byId(said, 4).result).toEqual({});
  });

  test.each([0, 'a'])('sends nothing more for cancelled request %j', async (id) => {
    const wire = open();
    wire.send(modern(id, 'tools/call', wait(600_000)));
    await wire.next(({ method }) => method === 'notifications/progress');
    wire.send(cancel('unknown'), cancel(id));
    await wire.ask(modern(9, 'tools/list'));
    const counts = await wire.ask(modern(10, 'tools/call', { name: 'fixture_counts' }));
    expect(counts.result.structuredContent.stopped).toBe(1);
    expect(byId(await wire.finish(), id)).toBeUndefined();
    expect(wire.stderr()).not.toContain('tool_failed');
  });

  test('ends a call that ignores its signal', async () => {
    const hang = { name: 'fixture_fail', arguments: { how: 'hang' } };
    const [reply] = await open({ MCP_CALL_TIMEOUT_MS: '50' }).finish(modern(1, 'tools/call', hang));
    expect(reply.result.structuredContent.error.code).toBe('TIMEOUT');
  });

  test.skipIf(process.platform === 'win32')('aborts running calls on SIGTERM', async () => {
    const wire = open();
    wire.send(modern(1, 'tools/call', wait(600_000)));
    await wire.next(({ method }) => method === 'notifications/progress');
    wire.child.kill('SIGTERM');
    expect(await wire.exited).toBe(0);
    expect(wire.stderr()).toContain('wait stopped');
  });

  test('starts no more calls while its client does not read, and then answers them all', async () => {
    const wire = open();
    const give = { name: 'fixture_give', arguments: { what: 'counted' } };
    wire.child.stdout.pause();
    wire.send(...Array.from({ length: 60 }, (_, id) => modern(id, 'tools/call', give)));
    await expect.poll(wire.stderr, PATIENTLY).toContain('gave 4.');
    await sleep(500);
    expect(wire.stderr()).not.toContain('gave 40.');
    wire.child.stdout.resume();
    expect((await wire.finish()).filter(({ result }) => result)).toHaveLength(60);
  });

  test('counts cancelled calls that run on, and refuses the one too many', async () => {
    const wire = open();
    const ids = Array.from({ length: 2048 }, (_, id) => id);
    wire.send(...ids.map((id) => modern(id, 'tools/call', { name: 'fixture_pay' })));
    await wire.ask(modern('started', 'tools/list'));
    wire.send(...ids.map(cancel));
    await wire.ask(modern('cancelled', 'tools/list'));
    const { result } = await wire.ask(modern('more', 'tools/call', MULTIPLY));
    expect(result.structuredContent.error).toMatchObject({ code: 'UNAVAILABLE', retryable: true });
  });

  test('exits when nobody reads its output', async () => {
    const wire = open();
    wire.child.stdout.destroy();
    wire.send(request(1, 'ping'));
    expect(await wire.exited).toBe(0);
  });

  test('acknowledges a subscription, and completes it when stdin closes', async () => {
    const notifications = { toolsListChanged: true };
    const said = await open().finish(modern('s', 'subscriptions/listen', { notifications }));
    const _meta = { [meta('subscriptionId')]: 's' };
    expect(said).toMatchObject([
      { method: 'notifications/subscriptions/acknowledged', params: { notifications, _meta } },
      { id: 's', result: { resultType: 'complete', _meta } },
    ]);
  });

  test('does not wait for an answer from a client that has gone', async () => {
    const handshake = initialize('2025-11-25', { elicitation: {} });
    const said = await open().finish(handshake, request('c', 'tools/call', ASK));
    expect(byId(said, 'c').result.isError).toBe(true);
  });

  test('takes back only its own state, for the same call, in time', async () => {
    const first = modern(1, 'tools/call', { ...ASK, _meta: CAN_ASK });
    const state = async (env: object) => (await open(env).finish(first))[0].result.requestState;
    const requestState: string = await state(SECRET);
    const again = (id: string, changes: object = {}) =>
      modern(id, 'tools/call', {
        ...ASK,
        requestState,
        inputResponses: WORD,
        _meta: CAN_ASK,
        ...changes,
      });
    const forged = Buffer.from('{"state":["x"],"expires":9e15}').toString('base64url');

    const said = await open(SECRET).finish(
      again('good', { arguments: { rounds: 2, about: 'Word' } }),
      again('unfit answer', { inputResponses: { word: { action: 'accept', content: {} } } }),
      again('arguments', { arguments: { about: 'Other', rounds: 2 } }),
      again('tool', { name: 'fixture_counts' }),
      again('forged', { requestState: requestState.replace(/^[^.]+/, forged) }),
      again('extended', { requestState: `${requestState}.x` }),
      again('number', { requestState: 7 }),
      again('other process', { requestState: await state({}) }),
      again('expired', { requestState: await state({ ...SECRET, ...inThePast() }) }),
    );
    expect(byId(said, 'good').result.inputRequests.word.params.message).toBe('Word 2');
    expect(byId(said, 'unfit answer').result.inputRequests.word.params.message).toBe('Word 1');
    expect(said.filter(({ error }) => error?.code === -32602)).toHaveLength(7);
  });

  test.skipIf(startsLate).each([
    [{ MCP_CALL_TIMEOUT_MS: '5m' }, 'MCP_CALL_TIMEOUT_MS must'],
    [{ MCP_RATE_LIMIT: '-1' }, 'MCP_RATE_LIMIT must'],
    [{ MCP_OAUTH_ISSUER: 'https://login.example.com' }, 'MCP_OAUTH_ISSUER'],
    [{ MCP_STATE_SECRET: 'short' }, 'MCP_STATE_SECRET must'],
    [{ ...SECRET, MCP_API_KEY: SECRET.MCP_STATE_SECRET }, 'differ from MCP_API_KEY'],
  ])('does not start with %j', async (env, message) => {
    const wire = open(env);
    expect(await wire.exited).toBe(1);
    expect(wire.stderr()).toContain(message);
    expect(wire.stderr()).not.toMatch(/^\s+at |Traceback/m);
  });
}
