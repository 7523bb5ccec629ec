import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { cancel, initialize, meta, modern, request } from '../contract/wire.ts';
import { ref } from '../install/support.ts';
import { call, launching, STATE } from './support.ts';

const LAZY = { lazy: true, verify: true };
const CHANGED = 'notifications/tools/list_changed';
const names = ({ result }: any) => result.tools.map(({ name }: any) => name);

test('the server starts at the first call, and is told what it missed', async () => {
  const m = launching();
  await m.install(LAZY);
  const opening = initialize('2025-06-18', { roots: {} });
  const wire = m.start();
  let raw = '';
  wire.child.stdout.on('data', (chunk) => {
    raw += chunk;
  });
  expect((await wire.ask(modern(0, 'server/discover'))).error.code).toBe(-32601);
  expect((await wire.ask(opening)).result).toMatchObject({
    protocolVersion: '2025-06-18',
    capabilities: { tools: { listChanged: true } },
  });
  wire.send({ jsonrpc: '2.0', method: 'notifications/initialized' });
  await wire.ask(request(1, 'logging/setLevel', { level: 'debug' }));
  await wire.ask(request(2, 'ping'));
  expect(names(await wire.ask(request(3, 'tools/list')))).toEqual(['echo']);
  expect(raw).toContain('9223372036854775807');
  expect(m.starts()).toEqual([]);

  const said = await wire.finish(call(4, 'echo'), call(5, 'echo'));
  expect(said.map(({ id }) => id)).toEqual([0, 'init', 1, 2, 3, 4, 5]);
  const received = m.received().map((line) => JSON.parse(line));
  expect(received[0].params).toEqual(opening.params);
  expect(received.map(({ method }) => method)).toEqual([
    ...['initialize', 'notifications/initialized', 'logging/setLevel', 'tools/list'],
    ...['tools/call', 'tools/call'],
  ]);
});

test('a list that differs is announced in each era, and right the next time', async () => {
  const m = launching();
  await m.install({ ...LAZY, env: { MODE: 'modern' } });
  m.write('trace/more', '');
  const [old, recent] = [await m.session(), m.start()];
  expect(names(await old.ask(request(1, 'tools/list')))).toEqual(['echo']);
  await recent.ask(modern(0, 'server/discover'));
  recent.send(
    modern('watch', 'subscriptions/listen', { notifications: { toolsListChanged: true } }),
  );
  expect(names(await recent.ask(modern(1, 'tools/list')))).toEqual(['echo']);
  expect(m.starts()).toEqual([]);

  expect(await old.finish(call(2, 'echo'))).toContainEqual({ jsonrpc: '2.0', method: CHANGED });
  const said = await recent.finish(modern(2, 'tools/call', { name: 'echo' }));
  expect(
    said.map(({ id, method, params }) => id ?? `${method} ${params._meta[meta('subscriptionId')]}`),
  ).toEqual([
    0,
    'notifications/subscriptions/acknowledged watch',
    1,
    `${CHANGED} watch`,
    2,
    'watch',
  ]);

  expect(names(await (await m.session()).ask(request(1, 'tools/list')))).toEqual(['echo', 'more']);
  expect(m.starts()).toHaveLength(2);
});

test('a client that no record fits gets the server at once, and only the first time', async () => {
  const m = launching();
  await m.install({ ...LAZY, env: { MODE: 'picky' } });
  const tools = async (opening: any) => {
    const wire = await m.session(opening);
    return [names(await wire.ask(request(1, 'tools/list'))), m.starts().length];
  };
  const rooted = initialize(undefined, { roots: {} });
  expect(await tools(initialize())).toEqual([['echo'], 0]);
  expect(await tools(rooted)).toEqual([['echo', 'roots'], 1]);
  expect(await tools(rooted)).toEqual([['echo', 'roots'], 1]);
  expect(await tools(initialize('2024-11-05'))).toEqual([['echo'], 2]);
});

test('a crash fails the calls in flight, and later calls start the server, ever more slowly', async () => {
  const m = launching();
  await m.install({ lazy: true });
  const wire = await m.session();
  wire.send(call(1, 'hang'), call(2, 'crash'));
  for (const id of [1, 2]) {
    const { error } = await wire.next((message) => message.id === id);
    expect(error.message).toContain('exited with code 7');
  }
  await wire.ask(call(3, 'crash'));
  const crashed = performance.now();
  await wire.ask(call(4, 'crash'));
  expect(await wire.ask(call(5, 'echo'))).toHaveProperty('result');
  expect(performance.now() - crashed).toBeGreaterThan(500);
  expect(m.received().filter((line) => line.includes('"initialize"'))).toHaveLength(4);
});

test('a call that is cancelled while the server starts never reaches it', async () => {
  const m = launching();
  await m.install(LAZY);
  const said = await (await m.session()).finish(call(1, 'fail'), cancel(1), call(2, 'echo'));
  expect(said.map(({ id }) => id)).toEqual(['init', 2]);
  expect(m.received().join()).not.toContain('fail');
});

test('a list that holds a credential is not recorded', async () => {
  const m = launching();
  const env = { API_TOKEN: 'correct-horse-battery' };
  Object.assign(m.host.env, env);
  await m.install({ ...LAZY, env: { MODE: 'leaky', API_TOKEN: ref('API_TOKEN') } });
  const wire = await m.session(initialize(), env);
  const { result } = await wire.ask(request(1, 'tools/list'));
  expect(result.tools[0].description).toBe(env.API_TOKEN);
  const [file] = readdirSync(m.at(`${STATE}/answers`));
  expect(m.read(`${STATE}/answers/${file}`)).not.toContain(env.API_TOKEN);
});

test('the answers follow the release through an update and its undo', async () => {
  const m = launching();
  const tools = async () => {
    const wire = await m.session();
    const said = await wire.finish(request(1, 'tools/list'));
    return names(said.at(-1));
  };
  const prelude = `require('fs').appendFileSync(${JSON.stringify(m.at('trace/starts'))}, '1\\n');`;
  await m.register({ ...LAZY, source: m.builtProject('shop', { prelude }) });
  await m.register({ verify: true, source: m.builtProject('shop', { prelude, version: '2.0.0' }) });
  const { length } = m.starts();
  expect(await tools()).toEqual(['v2_0_0']);
  await m.undo();
  expect(await tools()).toEqual(['v1_0_0']);
  expect(m.starts()).toHaveLength(length);
});
