import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import type { RemoteLaunch } from '../../src/core/server.ts';
import { openBridge } from '../../src/launcher/bridge/open.ts';

export const META = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};
export const HELLO = {
  protocolVersion: '2025-06-18',
  capabilities: { elicitation: {} },
  clientInfo: { name: 'agent', version: '1' },
};

export const eventually = <T>(read: () => T) =>
  expect.poll(read, { timeout: 60_000, interval: 10 });

/** The agent's end of a pair of streams. */
export function agentOn(input: Writable, output: Readable) {
  const lines: string[] = [];
  const messages: any[] = [];
  createInterface({ input: output }).on('line', (line) => {
    lines.push(line);
    messages.push(JSON.parse(line));
  });
  let lastId = 0;
  const send = (message: object) =>
    input.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  async function next(isWanted: (message: any) => unknown) {
    await eventually(() => messages.some(isWanted)).toBe(true);
    return messages.find(isWanted);
  }
  function request(method: string, params?: object) {
    const id = ++lastId;
    send({ id, method, params });
    return next((message) => message.id === id && !message.method);
  }
  async function initialize() {
    const reply = await request('initialize', HELLO);
    if (reply.result) send({ method: 'notifications/initialized' });
    return reply;
  }
  return {
    lines,
    messages,
    send,
    next,
    request,
    initialize,
    write: (line: string) => input.write(`${line}\n`),
  };
}

export function bridgeTo(url: string, more: Partial<RemoteLaunch> = {}) {
  const upstream = openBridge(
    { transport: 'http', url, headers: {}, ...more },
    {},
    { readsErrors: true },
  );
  onTestFinished(() => upstream.stop());
  return upstream;
}

export function bridgedAgent(url: string, more?: Partial<RemoteLaunch>) {
  const upstream = bridgeTo(url, more);
  return { upstream, ...agentOn(upstream.input, upstream.output) };
}

export interface Seen extends IncomingMessage {
  body: string;
  json: any;
}

/** A server on loopback that notes each request. */
export async function serve(handle: (request: Seen, response: ServerResponse) => unknown) {
  const seen: Seen[] = [];
  const server = createServer(async (incoming, response) => {
    const body = await text(incoming).catch(() => '');
    const request = Object.assign(incoming, { body, json: body ? JSON.parse(body) : {} });
    seen.push(request);
    await handle(request, response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`, seen, server };
}

export function sendJson(
  response: ServerResponse,
  body: object | string,
  status = 200,
  headers = {},
) {
  response
    .writeHead(status, { 'content-type': 'application/json', ...headers })
    .end(typeof body === 'string' ? body : JSON.stringify({ jsonrpc: '2.0', ...body }));
}

export const startEvents = (response: ServerResponse) =>
  response.writeHead(200, { 'content-type': 'text/event-stream' });

export const event = (message: object) =>
  `data: ${JSON.stringify({ jsonrpc: '2.0', ...message })}\n\n`;
