// Ten times each limit, at the real limits, with the heap capped. Memory is read from /proc.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { Program } from '../contract/clients.ts';
import { fixtureFiles } from '../contract/fixtures.ts';
import { useProject } from '../contract/targets.ts';
import { modern as line, openWire } from '../contract/wire.ts';
import { counts, HEALTH, legacy, rawPost, rawSocket } from '../http/support.ts';
import { HTTP_TEMPLATES, type HttpServer, MULTIPLY } from '../support/http-server.ts';

const MEGABYTE = 2 ** 20;
const POLL = { timeout: 300_000, interval: 1000 };
const CAPPED = { NODE_OPTIONS: '--max-old-space-size=256' };
const GIVE = { name: 'fixture_give', arguments: { what: 'counted' } };
const FOREVER = { name: 'fixture_wait', arguments: { ms: 1e6 } };

function expectPeakUnder(megabytes: number, pid: number | undefined) {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const peak = Math.round(Number(/VmHWM:\s*(\d+)/.exec(status)![1]) / 1024);
  console.log(`${expect.getState().currentTestName}: ${peak} MB`);
  expect(peak).toBeLessThan(megabytes);
}

describe.runIf(process.platform === 'linux').each(HTTP_TEMPLATES)('%s', (template) => {
  const { target } = useProject(template, fixtureFiles(template));

  async function start(env: object = { MCP_RATE_LIMIT: '0' }) {
    const server = (await target({ ...CAPPED, ...env })) as HttpServer;
    const sockets: Socket[] = [];
    onTestFinished(async () => {
      // A reset leaves no port waiting, of which there would not be enough.
      for (const socket of sockets) if (!socket.destroyed) socket.resetAndDestroy();
      await server.stop();
    });
    const open = (data = '') => sockets[sockets.push(rawSocket(server, data)) - 1]!;
    async function expectHealthyUnder(megabytes: number) {
      expect((await server.send(HEALTH)).status).toBe(200);
      expectPeakUnder(megabytes, server.child.pid);
    }
    return { server, open, expectHealthyUnder };
  }

  test('20,500 calls in batches', async () => {
    const { server, open, expectHealthyUnder } = await start();
    const batch = Array.from({ length: 100 }, (_, id) => legacy('tools/call', FOREVER, id));
    for (let turn = 0; turn < 205; turn++) open(rawPost(server, batch));
    const refused = () => server.log.filter((entry) => entry.includes('overloaded')).length;
    await expect.poll(refused, POLL).toBe(185);
    await expect.poll(async () => (await counts(server)).started, POLL).toBe(2000);
    await expectHealthyUnder(250);
  });

  test('160 unfinished bodies of 4 MB', async () => {
    const { server, open, expectHealthyUnder } = await start();
    const post = rawPost(server, legacy('ping', { padding: ' '.repeat(4 * MEGABYTE - 100) }));
    const bytes = Buffer.from(post.slice(0, -1));
    await Promise.all(
      Array.from({ length: 160 }, () => new Promise((sent) => open().write(bytes, sent))),
    );
    expect((await server.send(MULTIPLY)).status).toBe(200);
    await expectHealthyUnder(250);
  });

  test('640 MB of answers that nobody reads', async () => {
    const { server, open, expectHealthyUnder } = await start();
    const batch = Array.from({ length: 10 }, (_, id) => legacy('tools/call', GIVE, id));
    for (let turn = 0; turn < 64; turn++) await once(open(rawPost(server, batch)), 'readable');
    await expectHealthyUnder(400);
  });

  test('40,960 idle connections', async () => {
    const { server, open, expectHealthyUnder } = await start();
    for (let turn = 0; turn < 160; turn++) {
      const wave = Array.from({ length: 256 }, () => open().resume());
      await Promise.all(wave.map((socket) => once(socket, 'connect')));
      // This also lets the server keep up, so that the test never holds many more than it does.
      expect((await server.send(HEALTH)).status).toBe(200);
    }
    await expectHealthyUnder(200);
  });

  test('ten times the burst from one caller', async () => {
    const { server, open, expectHealthyUnder } = await start({ MCP_RATE_LIMIT: '10' });
    const began = performance.now();
    const post = rawPost(server, legacy('tools/call', { name: 'fixture_counts' }));
    const answered = (status: number) =>
      server.log.filter((entry) => entry.includes(`"status":${status}`)).length;
    for (let turn = 0; turn < 40; turn++) open(post.repeat(25)).resume();
    await expect.poll(() => answered(200) + answered(429), POLL).toBe(1000);
    expect(answered(200)).toBeLessThanOrEqual(100 + (performance.now() - began) / 100);
    await expectHealthyUnder(300);
  });
});

describe.runIf(process.platform === 'linux').each(['sdk', 'raw'] as const)('%s', (template) => {
  const { target } = useProject(template, fixtureFiles(template));
  const calls = (length: number, params: object) =>
    Array.from({ length }, (_, id) => line(id, 'tools/call', params));

  test('20,480 calls at once', async () => {
    const wire = openWire(target(CAPPED) as Program);
    wire.send(...calls(20_480, FOREVER));
    await expect.poll(() => wire.messages().length, POLL).toBe(20_480 - 2048);
    expectPeakUnder(250, wire.child.pid);
  });

  test('a million progress reports and 400 MB of results that nobody reads', async () => {
    const wire = openWire(target(CAPPED) as Program);
    wire.child.stdout.pause();
    const chatter = {
      name: 'fixture_chatter',
      arguments: { steps: 1e6 },
      _meta: { progressToken: 1 },
    };
    wire.send(line('chatter', 'tools/call', chatter), ...calls(400, GIVE));
    await expect.poll(wire.stderr, POLL).toContain('gave 4.');
    await sleep(3000);
    expectPeakUnder(200, wire.child.pid);
  });
});
