import { readdirSync, statSync, utimesSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { logs } from '../../src/index.ts';
import { LogReader } from '../../src/install/logs.ts';
import { appendEvents } from '../../src/launcher/log-file.ts';
import { PATIENTLY } from '../contract/shared-cases.ts';
import { cancel, initialize, request } from '../contract/wire.ts';
import { CURSOR, ref } from '../install/support.ts';
import { call, launching, STATE } from './support.ts';

const FILE = `${STATE}/logs/demo.jsonl`;

test('the log has starts, stderr, requests and exits from every agent, and no payload', async () => {
  const m = launching();
  await m.install({ log: true, agents: ['claude-code', 'cursor'] });
  await m
    .start()
    .finish(
      ...[call(1, 'echo', { private: 'diary' }), call(2, 'fail'), request(3, 'nope')],
      ...[call(4, 'hang'), cancel(4), call(5, 'hang')],
    );
  await m.start(m.entry(CURSOR)).finish(call(1, 'echo', { stderr: '\x1b[2Jwarning' }));

  const events = await logs({ name: 'demo', host: m.host, agents: ['claude-code'] });
  expect(events.map((it: any) => it.outcome ?? it.event)).toEqual([
    ...['start', 'cancelled', 'ok', 'tool-error', 'error', 'exit', 'unanswered'],
  ]);
  expect(events[2]).toMatchObject({
    method: 'tools/call',
    target: 'echo',
    durationMs: expect.any(Number),
  });
  expect(m.read(FILE)).not.toContain('diary');
  expect([m.mode(FILE), m.mode(`${STATE}/logs`)]).toEqual([0o600, 0o700]);

  const { stdout } = await m.mcpInstall(['logs', 'demo', '-n', '4']);
  expect(stdout.split('\n')).toHaveLength(4);
  expect(stdout).toMatch(/cursor +stderr +\\u001b\[2Jwarning/);
  expect(stdout).toMatch(/cursor +request +tools\/call echo +[\d.]+ ms +ok/);
});

test('stderr is logged and followed, even if the agent closes its end', async () => {
  const m = launching();
  await m.install({ log: true });
  const following = m.mcpInstall(['logs', 'demo', '--follow', '--json']);
  onTestFinished(() => void following.kill('SIGKILL'));
  let shown = '';
  following.stdout.on('data', (chunk) => {
    shown += chunk;
  });
  const wire = m.start();
  wire.child.stderr.destroy();
  for (const id of [1, 2]) await wire.ask(call(id, 'echo', { stderr: 'x'.repeat(300_000) }));
  await wire.finish(call(3, 'echo', { stderr: 'last words' }));
  await expect.poll(() => shown, PATIENTLY).toContain('"text":"last words');
  following.kill('SIGINT');
  expect((await following).exitCode).toBe(130);
});

test('payloads are kept on request, and credentials never', async () => {
  const m = launching();
  const [passed, stored] = ['opaque "passed" value', 'opaque-stored-value'];
  await m.install({ log: 'payloads', env: { ONE: ref('GIVEN'), TWO: stored } });
  const wire = m.start(undefined, { GIVEN: passed });
  await wire.finish(
    call(1, 'echo', { variable: 'ONE', stderr: 'said', password: 'hunter2hunter2' }),
    call(2, 'echo', { variable: 'TWO', stderr: 'x'.repeat(3990) }),
  );
  expect(wire.stderr()).toContain(passed);
  expect(m.read(FILE)).toContain('\\"variable\\":\\"ONE\\"');
  expect(m.read(FILE)).toContain('said ***');
  expect(m.read(FILE)).not.toMatch(/opaque|hunter2/);
});

test('the log is bounded, and a reader misses nothing when it rotates', async () => {
  const m = launching();
  const reader = new LogReader({ name: 'demo' }, m.host);
  const seen: number[] = [];
  for (let pid = 0; pid < 40; pid++) {
    const event = { time: new Date(pid).toISOString(), agent: 'codex', pid };
    appendEvents('demo', [{ ...event, event: 'stderr', text: 'x'.repeat(100_000) }], m.host);
    if (pid % 3 === 0) seen.push(...reader.next().map((it) => it.pid));
  }
  expect(seen).toEqual([...Array(40).keys()]);
  const folder = m.at(`${STATE}/logs`);
  const sizes = readdirSync(folder).map((file) => statSync(`${folder}/${file}`).size);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(2.4e6);
});

test('with no log, it says how to get one', async () => {
  const m = launching();
  const read = () => logs({ name: 'demo', host: m.host });
  await expect(read()).rejects.toMatchObject({ code: 'not-registered' });
  await m.install();
  await expect(read()).rejects.toMatchObject({ code: 'no-log' });
  await m.install({ log: true });
  expect(await read()).toEqual([]);
  // A log that cannot be written does not stop the server.
  m.write(`${STATE}/logs`, '');
  expect(await m.start().finish(initialize())).toMatchObject([{ id: 'init' }]);
});

test("a stored server's credentials leave the journal after a week", async () => {
  const m = launching();
  const [kept, former] = ['kept-0123456789abcdef', 'former-0123456789abcdef'];
  await m.register({ log: true, env: { API_KEY: kept, API_TOKEN: former } });
  await m.register({ env: { API_TOKEN: 'newer-0123456789abcdef' } });
  const folder = `${STATE}/journal`;
  const files = () => readdirSync(m.at(folder)).map((file) => `${folder}/${file}`);
  for (const file of files()) utimesSync(m.at(file), 1e9, 1e9);
  await m.register();
  expect(files().map(m.read).join()).not.toContain('0123456789');

  expect((await m.undo()).notes.join()).toContain('refers to API_TOKEN');
  const [{ launched }] = m.readJson(`${STATE}/installations.json`).installations;
  expect(Object.values(launched)).toMatchObject([
    { spec: { env: { API_KEY: kept, API_TOKEN: [{ variable: 'API_TOKEN' }] } } },
  ]);
});
