import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { call, MULTIPLY, readAnswer } from '../support/http-server.ts';
import { counts, HEALTH, legacy, POLL, rawPost, rawSocket, type Setup } from './support.ts';

const BUSY = { status: 503, headers: { 'retry-after': '1' } };

const batchOf = (length: number, params: object) => ({
  body: Array.from({ length }, (_, id) => legacy('tools/call', params, id)),
});

export function loadCases(setup: Setup) {
  const startWith = (limits: object) => setup.start({ TEST_LIMITS: JSON.stringify(limits) });

  test('limits calls a second, after a burst of ten seconds’ worth', async () => {
    const server = await setup.start({ MCP_RATE_LIMIT: '1' });
    const statuses: number[] = [];
    let last: any;
    while (statuses.length < 200 && last?.status !== 429) {
      last = await server.send(MULTIPLY);
      statuses.push(last.status);
    }
    expect(statuses.slice(0, 10)).toEqual(Array(10).fill(200));
    expect(last).toMatchObject({
      status: 429,
      headers: { 'retry-after': '1' },
      json: { error: 'rate_limited' },
    });
    expect((await server.send(HEALTH)).status).toBe(200);
    const body = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } };
    expect((await server.send({ body })).status).toBe(202);
    await expect.poll(async () => (await server.send(MULTIPLY)).status, POLL).toBe(200);
  });

  test('counts each call of a batch, and limits by default', async () => {
    const server = await setup.start();
    const pings = { body: Array.from({ length: 100 }, (_, id) => legacy('ping', {}, id)) };
    let served = 0;
    while (served < 100 && (await server.send(pings)).status === 200) served++;
    expect(served).toBeGreaterThanOrEqual(10);
    expect(served).toBeLessThan(100);
  });

  test('bounds running calls, however they are batched', async () => {
    const server = await startWith({ requests: 12 });
    const batch = batchOf(10, { name: 'fixture_wait', arguments: { ms: 1e6 } });
    const first = server.begin(batch).on('error', () => {});
    first.end(JSON.stringify(batch.body));
    await expect.poll(async () => (await counts(server)).started, POLL).toBe(10);
    expect(await server.send(batch)).toMatchObject(BUSY);
    first.destroy();
    await expect.poll(() => counts(server), POLL).toEqual({ started: 10, stopped: 10 });
  });

  test('bounds the bytes of unfinished bodies, and still takes small ones', async () => {
    const server = await startWith({ heldBytes: 250_000 });
    const body = legacy('ping', { padding: ' '.repeat(100_000) });
    const unfinished = [1, 2, 3].map(() => rawSocket(server, rawPost(server, body).slice(0, -1)));
    const [refusal] = await Promise.race(unfinished.map((socket) => once(socket, 'data')));
    expect(String(refusal)).toMatch(/^HTTP\/1.1 503/);
    for (const headers of [{}, { 'transfer-encoding': 'chunked' }]) {
      expect(await server.send({ body, headers })).toMatchObject(BUSY);
    }
    expect((await server.send(MULTIPLY)).status).toBe(200);
    for (const socket of unfinished) socket.destroy();
    await expect.poll(async () => (await server.send({ body })).status, POLL).toBe(200);
  });

  test('starts no call while too many answers are unread', async () => {
    const server = await startWith({ unsentBytes: 2 ** 20 });
    const unread = [];
    for (let turn = 0; turn < 5; turn++) {
      unread.push(await server.open(call('fixture_flood', { events: 0, megabytes: 20 })));
    }
    expect(await server.send(MULTIPLY)).toMatchObject(BUSY);
    expect((await server.send(HEALTH)).status).toBe(200);
    for (const response of unread) expect((await readAnswer(response)).status).toBe(200);
    expect((await server.send(MULTIPLY)).status).toBe(200);
  });

  test('closes idle sockets to make room, and never one with a call', async () => {
    const server = await startWith({ connections: 16 });
    const running = await server.open(
      call('fixture_wait', { ms: 1000 }, { _meta: { progressToken: 1 } }),
    );
    const idle = Array.from({ length: 160 }, () => rawSocket(server, '').resume());
    onTestFinished(() => void idle.map((socket) => socket.destroy()));
    await Promise.all(idle.map((socket) => once(socket, 'connect')));
    expect((await server.send(HEALTH)).status).toBe(200);
    expect((await server.send(MULTIPLY)).status).toBe(200);
    await expect
      .poll(() => idle.filter(({ closed }) => !closed).length, { timeout: 5000 })
      .toBeLessThan(16);
    expect((await readAnswer(running)).json.result.structuredContent).toEqual({ waited: 1000 });
  });

  test('lets other clients in between one connection’s queued requests', async () => {
    const server = await setup.start();
    const blocking = legacy('tools/call', { name: 'fixture_compute', arguments: { ms: 100 } });
    const socket = rawSocket(server, rawPost(server, blocking).repeat(30));
    await once(socket, 'data');
    expect((await counts(server)).started).toBeLessThan(30);
  });

  test('keeps serving when the reader of its log has gone', async () => {
    const server = await setup.start();
    server.child.stderr.destroy();
    for (let turn = 0; turn < 5; turn++) expect((await server.send(MULTIPLY)).status).toBe(200);
  });
}
