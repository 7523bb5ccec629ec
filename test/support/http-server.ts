import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  type IncomingHttpHeaders,
  type IncomingMessage,
  type OutgoingHttpHeaders,
  request,
} from 'node:http';
import { type AddressInfo, createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { parseEnv } from 'node:util';
import type { TestProject } from './projects.ts';
import type { Sandbox } from './sandbox.ts';

export const HTTP_TEMPLATES = ['http', 'raw-http'] as const;
export const MODERN = '2026-07-28';

export interface Sent {
  method?: string;
  path?: string;
  /** `undefined` takes a default header away. */
  headers?: OutgoingHttpHeaders;
  body?: unknown;
}

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
  /** Every message of a stream, or the one in a JSON body. */
  messages: any[];
  json: any;
}

/** A 2026-07-28 request, with the headers that mirror its body. */
export function modern(method: string, params: Record<string, any> = {}): Sent & { body: any } {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': MODERN,
    'io.modelcontextprotocol/clientCapabilities': {},
    ...params._meta,
  };
  return {
    headers: {
      'mcp-protocol-version': MODERN,
      'mcp-method': method,
      ...(params.name && { 'mcp-name': params.name }),
    },
    body: { jsonrpc: '2.0', id: 1, method, params: { ...params, _meta } },
  };
}

export function call(name: string, args: object = {}, params: object = {}) {
  return modern('tools/call', { name, arguments: args, ...params });
}

export function withHeaders(sent: Sent, headers: OutgoingHttpHeaders): Sent {
  return { ...sent, headers: { ...sent.headers, ...headers } };
}

export const MULTIPLY = call('calculator', { operation: 'multiply', operand1: 7, operand2: 8 });

/** Talks plain HTTP, as `fetch` cannot set Host and hides too much. */
export function httpClient(url: string, key?: string) {
  /** Sends the headers and leaves the body to the caller. */
  function begin({ method = 'POST', path = '/mcp', headers }: Sent) {
    const all = Object.entries({
      authorization: key && `Bearer ${key}`,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      ...headers,
    });
    const present = Object.fromEntries(all.filter(([, value]) => value !== undefined));
    return request(new URL(path, url), { method, headers: present, agent: false });
  }

  /** Resolves once the response begins. */
  async function open(sent: Sent) {
    const { body } = sent;
    const outgoing = begin(sent).on('error', () => {});
    outgoing.end(typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body));
    const [response] = await once(outgoing, 'response');
    return response as IncomingMessage;
  }

  return { begin, open, send: async (sent: Sent) => readAnswer(await open(sent)) };
}

export async function readAnswer(response: IncomingMessage): Promise<Answer> {
  const body = await text(response);
  const parts = response.headers['content-type']?.startsWith('text/event-stream')
    ? [...body.matchAll(/^data: (.+)$/gm)].map((match) => match[1]!)
    : [body].filter(Boolean);
  const messages = parts.map((part) => JSON.parse(part));
  const { statusCode, headers } = response;
  return { status: statusCode!, headers, text: body, messages, json: messages.at(-1) };
}

export type HttpServer = Awaited<ReturnType<typeof startHttpServer>>;

/** Starts a built HTTP project on a free loopback port, with the key from its `.env`. */
export async function startHttpServer(
  sandbox: Sandbox,
  project: TestProject,
  env: Record<string, string> = {},
  args = [project.entry],
  program = process.execPath,
) {
  const child = spawn(program, args, {
    cwd: sandbox.home,
    env: { ...sandbox.env, PORT: '0', ...env },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const exited = once(child, 'close').then(([code]) => code as number | null);
  const log: string[] = [];
  const url = await new Promise<string>((resolve, reject) => {
    createInterface({ input: child.stderr }).on('line', (line) => {
      log.push(line);
      if (line.includes('"listening"')) resolve(JSON.parse(line).url);
    });
    exited.then(() => reject(new Error(`The server exited:\n${log.join('\n')}`)));
  });
  const key = env.MCP_API_KEY ?? (parseEnv(project.read('.env')) as any).MCP_API_KEY;
  const stop = (signal: NodeJS.Signals = 'SIGKILL') => {
    child.kill(signal);
    return exited;
  };
  return { url, key: key as string, log, child, exited, stop, ...httpClient(url, key) };
}

/** For programs that must be told their port before they start. */
export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
