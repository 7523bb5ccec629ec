// Ten times each limit, at the limits' own values. Linux only, as it reads /proc.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { modern } from '../../contract/wire.ts';
import { HEALTH, legacy, POLL, rawPost, rawSocket } from '../../http/support.ts';
import type { HttpServer } from '../../support/http-server.ts';
import { usePythonProject } from './support.ts';

const MEGABYTE = 2 ** 20;
/** The idle server, the limits on bytes, and 16 large results in the making. */
const CAP_MB = 350;
const { setup, onStdio } = usePythonProject();

const tool = (name: string, args: object = {}, id = 1) =>
  legacy('tools/call', { name, arguments: args }, id);
const times = <T>(length: number, make: (index: number) => T) =>
  Array.from({ length }, (_, index) => make(index));

/** Ends a server that passes the cap, so that a fault cannot take the machine with it. */
function watchMemory(pid: number) {
  const status = (key: string) =>
    Number(RegExp(`${key}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]);
  const guard = setInterval(() => status('VmRSS') / 1024 > 2 * CAP_MB && process.kill(pid, 9), 100);
  onTestFinished(() => clearInterval(guard));
  return (title: string) => {
    clearInterval(guard);
    const peak = Math.round(status('VmHWM') / 1024);
    console.log(`${title}: peak ${peak} MB, ${status('Threads')} threads`);
    expect(peak).toBeLessThan(CAP_MB);
  };
}

/** Sends each on a connection of its own, and reads nothing. */
async function flood(server: HttpServer, count: number, data: string, kept = count) {
  const sockets: Socket[] = [];
  onTestFinished(() => void sockets.map((socket) => socket.destroy()));
  for (let turn = 0; turn < count; turn++) {
    const socket = rawSocket(server, '').pause();
    await new Promise((written) => socket.write(data, written));
    // This process has only so many files, and the server has long closed the oldest.
    if (sockets.push(socket) > kept) sockets.shift()!.resetAndDestroy();
    if (turn % 100 === 99) expect((await server.send(HEALTH)).status).toBe(200);
  }
}

const batch = (name: string, args: object) => times(100, (id) => tool(name, args, id));
const OVER_HTTP: Record<string, (server: HttpServer) => Promise<unknown>> = {
  '20,500 running calls': (server) =>
    flood(server, 205, rawPost(server, batch('fixture_wait', { ms: 1e6 }))),
  '700 stuck plain functions': (server) =>
    flood(server, 7, rawPost(server, batch('fixture_stuck', {}))),
  '160 unfinished bodies of 4 MB': (server) => {
    const post = rawPost(server, legacy('ping', { padding: ' '.repeat(4 * MEGABYTE - 100) }));
    return flood(server, 160, post.slice(0, -1));
  },
  '80 unread answers of 8 MB': async (server) => {
    const post = rawPost(server, tool('fixture_flood', { events: 0, megabytes: 8 }));
    for (let turn = 0; turn < 80; turn++) await flood(server, 1, post).then(() => sleep(50));
  },
  '320 unread answers of 2 MB at once': (server) =>
    flood(server, 320, rawPost(server, tool('fixture_flood', { events: 0, megabytes: 2 }))),
  '40,960 idle sockets': (server) => flood(server, 40_960, 'P', 5000),
};

test.each(Object.entries(OVER_HTTP))('over HTTP, outlasts %s', async (title, load) => {
  const server = await setup.start({ MCP_RATE_LIMIT: '0' });
  const checkMemory = watchMemory(server.child.pid!);
  await load(server);
  await sleep(2000);
  expect((await server.send(HEALTH)).status).toBe(200);
  checkMemory(title);
});

const call = (id: number, name: string, args: object) =>
  modern(id, 'tools/call', { name, arguments: args, _meta: { progressToken: id } });
const ON_STDIO: Record<string, () => object[]> = {
  '640 unread results of 1 MB': () =>
    times(640, (id) => call(id, 'fixture_give', { what: 'counted' })),
  '640 MB of unread progress': () =>
    times(64, (id) => call(id, 'fixture_flood', { events: 100, megabytes: 0 })),
  '20,480 running calls': () => times(20_480, (id) => call(id, 'fixture_wait', { ms: 1e6 })),
  'a line of 160 MB': () => [call(1, 'fixture_give', { what: 'x'.repeat(160 * MEGABYTE) })],
};

test.each(Object.entries(ON_STDIO))('on stdio, outlasts %s', async (title, messages) => {
  const { command, args, env } = onStdio();
  const child = spawn(command, args, { env, stdio: ['pipe', 'pipe', 'ignore'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  const checkMemory = watchMemory(child.pid!);
  child.stdin.on('error', () => {});
  for (const message of messages()) child.stdin.write(`${JSON.stringify(message)}\n`);
  await once(child.stdout, 'readable');
  // Until it has done all that it will.
  const cpu = () => readFileSync(`/proc/${child.pid}/stat`, 'utf8').split(' ').slice(13, 15).join();
  const isResting = async () => cpu() === (await sleep(1000).then(cpu));
  await expect.poll(isResting, { ...POLL, timeout: 120_000 }).toBe(true);
  checkMemory(title);
});
