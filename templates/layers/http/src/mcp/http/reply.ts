import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { LIMITS } from './limits.ts';
import { isBehind, watchReader } from './slow-readers.ts';

const STREAM_HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache, no-transform',
  // Without this, nginx holds progress back until the result.
  'x-accel-buffering': 'no',
};

export function sendJson(response: ServerResponse, status: number, json: string): void {
  response.writeHead(status, jsonHeaders(json));
  response.end(json);
  watchReader(response);
}

/** Answers a request whose body may still be on its way. */
export function sendRefusal(
  response: ServerResponse,
  status: number,
  json: string,
  headers: OutgoingHttpHeaders,
): void {
  const { req: request } = response;
  response.writeHead(status, { ...jsonHeaders(json), ...headers });
  if (request.complete || response.shouldKeepAlive) response.end(json);
  else {
    // Ending would close this connection, and a client still sending would see only a reset.
    response.write(json);
    request.on('end', () => response.end()).resume();
  }
  watchReader(response);
}

function jsonHeaders(json: string): OutgoingHttpHeaders {
  return { 'content-type': 'application/json', 'content-length': Buffer.byteLength(json) };
}

export function takesStreams({ headers }: IncomingMessage): boolean {
  return /text\/event-stream|\*\/\*/.test(headers.accept ?? '*/*');
}

/** Turns a response into a stream of server-sent events, unless it is one. */
export function openStream(response: ServerResponse): void {
  if (response.headersSent) return;
  response.writeHead(200, STREAM_HEADERS);
  const heartbeat = setInterval(() => {
    if (isOpen(response)) write(response, ': heartbeat\n\n');
    else clearInterval(heartbeat);
  }, LIMITS.heartbeatMs);
  response.on('close', () => clearInterval(heartbeat));
}

/** With no last events, this is also how a cancelled call ends: it is owed no result. */
export function endStream(response: ServerResponse, events = ''): void {
  if (!isOpen(response)) return;
  openStream(response);
  response.end(events);
  watchReader(response);
}

export function event(json: string): string {
  return `event: message\ndata: ${json}\n\n`;
}

export function isOpen(response: ServerResponse): boolean {
  return !response.writableEnded && !response.destroyed;
}

/** Sends a message ahead of the result. The first one opens the stream. */
export function sendEvent(response: ServerResponse, json: string): void {
  openStream(response);
  write(response, event(json));
}

/** The same for a message that a slow reader can do without. */
export function sendNotification(response: ServerResponse, json: string): void {
  if (isOpen(response) && !isBehind(response)) sendEvent(response, json);
}

function write(response: ServerResponse, text: string): void {
  response.write(text);
  watchReader(response);
}
