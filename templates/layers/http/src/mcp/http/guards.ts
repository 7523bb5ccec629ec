import type { IncomingMessage, ServerResponse } from 'node:http';
import { isIPv4 } from 'node:net';
import { Refusal } from './refusal.ts';

const LOOPBACK_NAMES = new Set(['localhost', '127.0.0.1', '[::1]']);
const HOST_AND_PORT = /^([\w.-]+|\[[\da-f:.]+\])(?::\d+)?$/;

/** The lowercase name in `name` or `name:port`, or nothing if the text is anything else. */
export function hostnameOf(host: string): string | undefined {
  return HOST_AND_PORT.exec(host.toLowerCase())?.[1];
}

export function isLoopback(hostname: string): boolean {
  return LOOPBACK_NAMES.has(hostname);
}

/** Stops DNS rebinding, where a web page points its own name at this machine. */
export function checkHost({ headers }: IncomingMessage, allowed: Set<string>): void {
  const name = hostnameOf(headers.host ?? '') ?? '';
  if (isLoopback(name) || allowed.has(name)) return;
  throw new Refusal(403, 'forbidden_host', 'This Host is not listed in MCP_ALLOWED_HOSTS.');
}

/** Load balancers probe by address, which no web page can rebind. */
export function isAddressedByIp({ headers }: IncomingMessage): boolean {
  const name = hostnameOf(headers.host ?? '') ?? '';
  return isIPv4(name) || name.startsWith('[');
}

/** Stops web pages on other sites, and lets the listed ones read the answers (CORS). */
export function checkOrigin(
  request: IncomingMessage,
  response: ServerResponse,
  allowed: Set<string>,
): void {
  const { origin } = request.headers;
  if (allowed.size > 0) response.setHeader('vary', 'Origin');
  if (origin === undefined) return;
  if (allowed.has(origin)) {
    allowCors(request, response, origin);
  } else if (!isLoopback(hostnameOf(/^https?:\/\/(.*)/.exec(origin)?.[1] ?? '') ?? '')) {
    throw new Refusal(403, 'forbidden_origin', 'This Origin is not listed in MCP_ALLOWED_ORIGINS.');
  }
}

function allowCors(request: IncomingMessage, response: ServerResponse, origin: string): void {
  response.setHeader('access-control-allow-origin', origin);
  response.setHeader(
    'access-control-expose-headers',
    'WWW-Authenticate, Retry-After, Mcp-Session-Id',
  );
  if (request.method !== 'OPTIONS') return;
  // Tools name their own Mcp-Param-* headers, so no fixed list would do.
  const wanted = request.headers['access-control-request-headers'];
  if (wanted) response.setHeader('access-control-allow-headers', wanted);
  response.setHeader('access-control-allow-methods', 'GET, POST');
  response.setHeader('access-control-max-age', '600');
  response.setHeader('vary', 'Origin, Access-Control-Request-Headers');
}
