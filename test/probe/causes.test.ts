import { once } from 'node:events';
import { chmodSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { networkInterfaces } from 'node:os';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { proxyFor } from '../../src/probe/channels/route.ts';
import { verifyServer } from '../../src/probe/verify.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { httpServer, mcpHandler } from './support/fixtures.ts';
import { responder } from './support/server.mjs';

const remote = (url: string) => ({ transport: 'http', url, headers: {} }) as const;
const addresses = Object.values(networkInterfaces()).flat();

test.for([
  [['run', '--rm', 'image'], true],
  [['run', '--rm', '-i', 'image'], false],
] as const)('docker %j lacks -i: %s', async ([args, lacks]) => {
  const command = testSandbox().write('docker', '#!/bin/sh\n');
  chmodSync(command, 0o755);
  const { findings } = await verifyServer({ transport: 'stdio', command, args, env: {} }, {});
  expect(findings[0]!.hint.includes('Add -i')).toBe(lacks);
});

test.runIf(addresses.some((one) => one?.address === '::1'))('a listener on ::1 only', async () => {
  const server = createServer();
  await once(server.listen(0, '::1'), 'listening');
  onTestFinished(() => void server.close());
  const { port } = server.address() as AddressInfo;
  const { findings } = await verifyServer(remote(`http://127.0.0.1:${port}/mcp`), {});
  expect(findings[0]!.message).toContain('open on [::1] only');
});

test.for([
  ['gzip', gzipSync, 'connected'],
  ['br', brotliCompressSync, 'connected'],
  ['gzip', (text: string) => text, 'failed'],
] as const)('replies marked as %s (%#)', async ([encoding, compress, status]) => {
  const respond = responder();
  const { launch } = await httpServer(async (_, response, message) => {
    const reply = message && (await respond(message));
    if (!reply) return response.writeHead(202).end();
    response.writeHead(200, { 'content-type': 'application/json', 'content-encoding': encoding });
    response.end(compress(JSON.stringify(reply)));
  });
  expect((await verifyServer(launch(), {})).status).toBe(status);
});

describe('a proxy', () => {
  const through = (env: object, url: string) => verifyServer(remote(url), { host: { env } as any });

  test('carries plain HTTP', async () => {
    const proxy = await httpServer(mcpHandler());
    const { status } = await through({ HTTP_PROXY: proxy.origin }, 'http://shop.invalid/mcp');
    expect([status, proxy.seen[0]!.url]).toEqual(['connected', 'http://shop.invalid/mcp']);
  });

  test('tunnels HTTPS, with the certificate checked against the name in the URL', async () => {
    const { run, at, mcpInstall } = testSandbox();
    const subject = ['-subj', '/CN=shop.invalid', '-addext', 'subjectAltName=DNS:shop.invalid'];
    const request = 'req -x509 -newkey rsa:2048 -nodes -keyout key -out cert'.split(' ');
    await run('openssl', [...request, ...subject], { reject: true });
    const { server: plain } = await httpServer(mcpHandler());
    const [key, cert] = [readFileSync(at('key')), readFileSync(at('cert'))];
    const secure = createSecureServer({ key, cert }, (...pair) => plain.emit('request', ...pair));
    const proxy = await httpServer(() => {});
    proxy.server.on('connect', (_, socket) => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      secure.emit('connection', socket);
    });
    const env = { HTTPS_PROXY: proxy.origin, NODE_EXTRA_CA_CERTS: at('cert') };
    const exitOf = async (...args: string[]) => (await mcpInstall(args, { env })).exitCode;
    expect(await exitOf('call', 'https://shop.invalid/mcp', 'look_up')).toBe(0);
    expect(await exitOf('register', 'https://shop.invalid/mcp', '-a', 'claude')).toBe(0);
    expect(await exitOf('doctor')).toBe(0);
    expect(await exitOf('check', 'https://other.invalid/mcp')).toBe(1);
  });

  test('that is down is named, without its password', async () => {
    const { origin, server } = await httpServer(() => {});
    server.close();
    const HTTPS_PROXY = origin.replace('//', '//me:hunter2@');
    const { findings } = await through({ HTTPS_PROXY }, 'https://shop.invalid/mcp');
    expect(findings[0]!.message).toBe(`The proxy ${new URL(origin).host} cannot be reached.`);
    expect(JSON.stringify(findings)).not.toContain('hunter2');
  });

  test.for([
    ['https://a.shop.invalid', '', true],
    ['https://a.shop.invalid', 'other.invalid, .shop.invalid', false],
    ['https://myshop.invalid', 'shop.invalid', true],
    ['https://shop.invalid', 'shop.invalid:443', false],
    ['https://shop.invalid', 'shop.invalid:8443', true],
    ['https://shop.invalid', '*', false],
    ['https://localhost', '', false],
    ['http://shop.invalid', '', false],
  ] as const)('for %s with NO_PROXY=%j: %s', ([url, NO_PROXY, isUsed]) => {
    expect(Boolean(proxyFor(new URL(url), { https_proxy: 'proxy:8080', NO_PROXY }))).toBe(isUsed);
  });
});
