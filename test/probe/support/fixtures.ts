import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import type { RemoteTransport, StdioTransport } from '../../../src/core/server.ts';
import { responder } from './server.mjs';

const LIBRARY = new URL('./server.mjs', import.meta.url).href;

/** A module that has the helpers of server.mjs, and `fs`, in scope. */
export const serverSource = (body: string) =>
  `import fs from 'node:fs'; import { serve, tool, text, refuse, never } from '${LIBRARY}';\n${body}`;

export function stdioServer(body: string, env = {}): StdioTransport<string> {
  const args = ['--input-type=module', '-e', serverSource(body)];
  return { transport: 'stdio', command: process.execPath, args, env };
}

type Handler = (request: IncomingMessage, response: ServerResponse, message: any) => unknown;

/** Listens on loopback until the test ends, and records what it is sent. */
export async function httpServer(handle: Handler) {
  const seen: { method?: string; url?: string; headers: any; message: any }[] = [];
  const server = createServer(async (request, response) => {
    const message = await json(request).catch(() => undefined);
    seen.push({ method: request.method, url: request.url, headers: request.headers, message });
    await handle(request, response, message);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const launch = (headers = {}, transport = 'http') =>
    ({ transport, url: `${origin}/mcp`, headers }) as RemoteTransport<string>;
  return { origin, url: `${origin}/mcp`, launch, seen, server };
}

/** Streamable HTTP with JSON replies, which turns away any Origin unless it is `exposed`. */
export function mcpHandler({ exposed = false, ...options }: any = {}): Handler {
  const respond = responder(options);
  return async (request, response, message) => {
    if (request.headers.origin && !exposed) return response.writeHead(403).end();
    if (request.method !== 'POST') return response.writeHead(405).end();
    const reply = await respond(message);
    if (!reply) return response.writeHead(202).end();
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
  };
}

/** The transport of 2024-11-05. */
export function sseHandler(postUrl = '/messages'): Handler {
  const respond = responder();
  let stream: ServerResponse;
  return async (request, response, message) => {
    if (request.headers.origin) return response.writeHead(403).end();
    if (request.method === 'GET') {
      stream = response.writeHead(200, { 'content-type': 'text/event-stream' });
      return stream.write(`event: endpoint\ndata: ${postUrl}\n\n`);
    }
    if (request.url !== postUrl) return response.writeHead(405).end();
    response.writeHead(202).end();
    const reply = await respond(message);
    if (reply) stream.write(`data: ${JSON.stringify(reply)}\n\n`);
  };
}

export const rulesOf = ({ findings }: { findings: { rule: string; severity: string }[] }) =>
  findings.map(({ rule, severity }) => `${severity} ${rule}`);
