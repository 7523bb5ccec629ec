import { randomUUID } from 'node:crypto';
import { renameSync, rmSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { call, type HttpServer } from '../support/http-server.ts';
import { CLIENTS, connect, type Program } from './clients.ts';
import { fixtureFiles } from './fixtures.ts';
import { PATIENTLY } from './shared-cases.ts';
import { useProject } from './targets.ts';
import { modern, openWire } from './wire.ts';

/** Two services, of which `cache` uses `db`. Files named after EVENTS record and steer them. */
const SERVICES = `
import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { defineService } from './mcp/index.ts';

export const note = (event) => appendFileSync(process.env.EVENTS, event + '\\n');
export const told = (flag) => existsSync(process.env.EVENTS + '.' + flag);

export const cache = defineService({
  name: 'cache',
  async start() { const value = await db.get(); note('start cache'); return value; },
  async stop() {
    if (told('hang')) await new Promise(() => {});
    if (told('throw')) throw new Error('cannot close');
    note('stop cache');
  },
});

const db = defineService({
  name: 'db',
  async start() {
    await sleep(20);
    if (told('down')) throw Object.assign(new Error('password hunter2'), { code: 'ECONNREFUSED' });
    note('start db');
    return { open: true, timer: setInterval(() => {}, 1000) };
  },
  async stop(db) { await sleep(50); db.open = false; clearInterval(db.timer); note('stop db'); },
});

if (process.env.OWN_CLEAN_UP) {
  const cleanUp = () => sleep(50).then(() => note('cleaned up'));
  process.on('SIGTERM', cleanUp);
  if (process.env.OWN_CLEAN_UP === 'stdin') process.stdin.on('end', cleanUp);
}
if (process.env.EAGER) await cache.get();
export const version = 0;`;

const TOOL = `
import { setTimeout as sleep } from 'node:timers/promises';
import { cache, told, version } from '../services.ts';
import { fixture } from './_fixture.ts';

const tool = fixture('use', {}, async () => {
  const db = await cache.get();
  console.error('using version ' + version);
  while (told('busy' + version)) await sleep(10);
  return { open: db.open, version };
});
export default { ...tool, title: 'version ' + version };`;

const LIFE = ['start db', 'start cache', 'stop cache', 'stop db'];
const use = (id: number) => modern(id, 'tools/call', { name: 'fixture_use' });

function useServices(template: 'sdk' | 'raw' | 'http' | 'raw-http') {
  const files = { 'src/services.ts': SERVICES, 'src/tools/use.ts': TOOL };
  const setup = useProject(template, { ...fixtureFiles(template), ...files });
  function record(more: Record<string, string> = {}) {
    const EVENTS = setup.sandbox.write(randomUUID(), '');
    return {
      env: { EVENTS, ...more },
      events: () => setup.sandbox.read(EVENTS).split('\n').slice(0, -1),
      /** Returns a function that takes the flag back. */
      tell(flag: string) {
        const file = setup.sandbox.write(`${EVENTS}.${flag}`, '');
        return () => rmSync(file);
      },
    };
  }
  return { ...setup, record };
}

describe.each(['sdk', 'raw'] as const)('services in %s', (template) => {
  const { target, record } = useServices(template);
  const open = (env: Record<string, string>) => openWire(target(env) as Program);

  test('start once, at first use, and stop in reverse at end of input', async () => {
    const { env, events } = record();
    const wire = open(env);
    await wire.ask(modern(1, 'tools/list'));
    expect(events()).toEqual([]);
    const said = await wire.finish(use(2), use(3));
    expect(said.filter(({ result }) => result.structuredContent?.open)).toHaveLength(2);
    expect(events()).toEqual(LIFE);
  });

  test.each(['SIGTERM', 'SIGINT', 'SIGHUP'] as const)('stop on %s', async (signal) => {
    const { env, events } = record();
    const wire = open(env);
    await wire.ask(use(1));
    wire.child.kill(signal);
    expect([await wire.exited, events()]).toEqual([0, LIFE]);
  });

  test('name a failed start without its secrets, and try again', async () => {
    const { env, tell } = record();
    const recover = tell('down');
    const wire = open(env);
    const { result } = await wire.ask(use(1));
    expect(result.structuredContent.error).toMatchObject({
      code: 'UNAVAILABLE',
      retryable: true,
      message: expect.stringContaining('The service db could not start (ECONNREFUSED)'),
    });
    expect(JSON.stringify(result)).not.toContain('hunter2');
    await expect.poll(wire.stderr, PATIENTLY).toContain('hunter2');
    recover();
    expect((await wire.ask(use(2))).result.structuredContent.open).toBe(true);
  });

  test.each([
    ['hang', 'service_abandoned'],
    ['throw', 'cannot close'],
  ])('stop although one of them would %s', async (flag, logged) => {
    const { env, events, tell } = record();
    tell(flag);
    const wire = open(env);
    await wire.finish(use(1));
    expect(events().at(-1)).toBe('stop db');
    expect(wire.stderr()).toContain(logged);
  });

  test('never start under verification', async () => {
    const { env, events } = record({ MCP_VERIFY: '1' });
    const [{ result }] = await open(env).finish(use(1));
    expect(result.structuredContent.error.code).toBe('UNAVAILABLE');
    const eager = open({ ...env, EAGER: '1' });
    expect(await eager.exited).toBe(1);
    expect(eager.stderr()).toContain('not at the top of a file');
    expect(events()).toEqual([]);
  });

  test.each(['signal', 'stdin'])("wait for the project's own clean-up on %s", async (cause) => {
    const { env, events } = record({ OWN_CLEAN_UP: cause });
    const wire = open(env);
    await wire.ask(modern(1, 'tools/list'));
    if (cause === 'stdin') wire.child.stdin.end();
    else wire.child.kill('SIGTERM');
    expect([await wire.exited, events()]).toEqual([0, ['cleaned up']]);
  });
});

describe.each(['http', 'raw-http'] as const)('services in %s', (template) => {
  const { target, record } = useServices(template);
  async function start(env: Record<string, string>) {
    const server = (await target(env)) as HttpServer;
    onTestFinished(async () => void (await server.stop()));
    const health = async () => (await server.send({ method: 'GET', path: '/health' })).status;
    return { ...server, health };
  }

  test('keep the server unhealthy until they run, and stop on SIGTERM', async () => {
    const { env, events, tell } = record();
    const recover = tell('down');
    const { health, send, stop } = await start(env);
    const { json } = await send(call('fixture_use'));
    expect([json.result.structuredContent.error.code, await health()]).toEqual([
      'UNAVAILABLE',
      503,
    ]);
    recover();
    await expect.poll(health, PATIENTLY).toBe(200);
    expect(events()).toEqual(LIFE.slice(0, 2));
    expect([await stop('SIGTERM'), events()]).toEqual([0, LIFE]);
  });

  test("never start under verification, and wait for the project's own clean-up", async () => {
    const { env, events } = record({ MCP_VERIFY: '1', OWN_CLEAN_UP: 'signal' });
    const { health, stop } = await start(env);
    expect(await health()).toBe(200);
    expect([await stop('SIGTERM'), events()]).toEqual([0, ['cleaned up']]);
  });
});

describe.each(['raw', 'http'] as const)('services under dev in %s', (template) => {
  const { project, devTarget, record } = useServices(template);
  const save = (version: number, more = '') =>
    renameSync(
      project.write('saving', SERVICES.replace('= 0;', `= ${version};`) + more),
      project.at('src/services.ts'),
    );

  test('outlast a call in flight, and stop before the new ones start', async () => {
    const { env, events, tell } = record();
    const session = await connect(devTarget, CLIENTS[2], { env });
    onTestFinished(session.close);
    const data = async () => (await session.call('fixture_use')).structuredContent;
    const titles = async () => (await session.client.listTools()).tools.map(({ title }) => title);

    save(0, '\nthrow new Error("half saved");');
    await expect.poll(session.stderr, PATIENTLY).toContain('half saved');
    const finish = tell('busy0');
    const inFlight = data();
    await expect.poll(session.stderr, PATIENTLY).toContain('using version 0');

    save(1);
    await expect.poll(titles, PATIENTLY).toContain('version 1');
    finish();
    expect(await inFlight).toEqual({ open: true, version: 0 });
    expect(await data()).toEqual({ open: true, version: 1 });
    expect(events()).toEqual([...LIFE, ...LIFE.slice(0, 2)]);
  });
});
