import * as http from 'node:http';
import { pipeline, type Readable } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import type { Environment } from '../../core/host.ts';
import type { RemoteTransport } from '../../core/server.ts';
import { errorFinding, ProbeFailure, warningFinding } from '../findings.ts';
import { networkFinding, statusFinding } from '../rules/start.ts';
import { LARGEST_MESSAGE, tooLarge } from './channel.ts';
import { proxyAgent, proxyFor, unreachable } from './route.ts';

const MOST_REDIRECTS = 5;
const LARGEST_ERROR_BODY = 65_536;

export interface Request {
  method: 'GET' | 'POST' | 'DELETE';
  headers: Record<string, string>;
  body?: string;
  /** Default: the server's own URL. */
  url?: URL;
}

/** A response, and where it came from after any redirects. */
export interface Response {
  status: number;
  type: string;
  url: URL;
  stream: http.IncomingMessage;
}

/** The connections to one remote server. Its configured headers go to its own origin alone. */
export class Endpoint {
  readonly url: URL;
  readonly #configured: Record<string, string>;
  readonly #open = new Set<http.ClientRequest>();
  readonly #env: Environment;
  readonly #closing = new AbortController();

  constructor({ url, headers }: RemoteTransport<string>, env: Environment = {}) {
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
      const hint = 'Write it in full, such as http://127.0.0.1:3202/mcp.';
      throw new ProbeFailure(
        errorFinding('start-failed', 'The URL is not an http(s) URL.', hint, [url]),
      );
    }
    this.url = new URL(url);
    this.#configured = headers;
    this.#env = env;
  }

  async fetch(request: Request): Promise<Response> {
    let url = request.url ?? this.url;
    for (let redirects = 0; ; redirects++) {
      const response = await this.#once(url, request).catch(async (error) => {
        throw new ProbeFailure(await unreachable(url, error, proxyFor(url, this.#env)));
      });
      const { location } = response.stream.headers;
      if (response.status < 300 || response.status > 399 || !location) return response;
      response.stream.destroy();
      const next = URL.canParse(location, url.href) ? new URL(location, url) : undefined;
      const keepsMethod = request.method === 'GET' || response.status >= 307;
      if (
        !next ||
        !/^https?:$/.test(next.protocol) ||
        !keepsMethod ||
        redirects === MOST_REDIRECTS
      ) {
        const message = `The server redirects with HTTP ${response.status}, which leads agents nowhere.`;
        const hint = 'Use the URL of the MCP endpoint itself.';
        throw new ProbeFailure(
          errorFinding('start-failed', message, hint, [`Location: ${location}`]),
        );
      }
      url = next;
    }
  }

  async #once(url: URL, { method, headers, body }: Request): Promise<Response> {
    const { request } = url.protocol === 'https:' ? await import('node:https') : http;
    const { signal } = this.#closing;
    const proxy = proxyFor(url, this.#env);
    const agent = proxy ? await proxyAgent(url, proxy, signal) : false;
    if (signal.aborted) throw new Error('The connection is closed.');
    const configured = url.origin === this.url.origin ? this.#configured : {};
    const all = { 'user-agent': 'mcp-install', ...configured, ...headers };
    return new Promise((resolve, reject) => {
      const outgoing = request(url, { method, headers: all, agent }, (stream) => {
        const type = stream.headers['content-type']?.split(';')[0]?.trim().toLowerCase() ?? '';
        resolve({ status: stream.statusCode ?? 0, type, url, stream });
      });
      this.#open.add(outgoing);
      outgoing.on('error', reject).once('close', () => this.#open.delete(outgoing));
      outgoing.end(body);
    });
  }

  /** Says why a response with an error status was given. */
  async refusal(response: Response, body: string): Promise<ProbeFailure> {
    const { status, stream, url } = response;
    const finding = statusFinding(status, stream.statusMessage ?? '', body);
    if (status !== 401) return new ProbeFailure(finding, status < 500 ? 'refused' : 'broken');
    const names = Object.keys(this.#configured);
    if (url.origin !== this.url.origin && names.length > 0) {
      const hint = `It redirects to ${url.origin}, and credentials do not follow. If you trust that address, use it as the URL.`;
      return new ProbeFailure({ ...finding, hint });
    }
    // With a credential configured, agents send it and never offer to sign in.
    if (names.some((name) => /^authorization$/i.test(name))) {
      const hint = 'The credential was refused: check its value, and that it has not expired.';
      return new ProbeFailure({ ...finding, hint });
    }
    if (!(await this.#offersSignIn(response))) return new ProbeFailure(finding);
    const hint = 'Sign in from the agent (in Claude Code, run /mcp), or pass a token with -H.';
    const message = 'The server asks for OAuth sign-in, so its tools cannot be listed from here.';
    return new ProbeFailure(warningFinding('needs-sign-in', message, hint), 'sign-in');
  }

  /** By its challenge, or else by metadata at the well-known paths of its own origin. */
  async #offersSignIn({ stream, url }: Response): Promise<boolean> {
    if (/\bresource_metadata=/i.test(stream.headers['www-authenticate'] ?? '')) return true;
    const resource = '/.well-known/oauth-protected-resource';
    const paths = [resource + url.pathname, resource, '/.well-known/oauth-authorization-server'];
    const offers = paths.map(async (path) => {
      const request: Request = { method: 'GET', headers: { accept: 'application/json' } };
      const response = await this.#once(new URL(path, url.origin), request);
      const body = await readErrorBody(response);
      return response.status === 200 && /"authorization_(servers|endpoint)"/.test(body);
    });
    return (await Promise.all(offers.map((offer) => offer.catch(() => false)))).includes(true);
  }

  close(): void {
    this.#closing.abort();
    for (const request of this.#open) request.destroy();
  }
}

/** Some servers compress though we never ask, and agents' HTTP clients accept that. */
function decompressed(stream: http.IncomingMessage): Readable {
  const encoding = stream.headers['content-encoding']?.toLowerCase() ?? '';
  if (!/^(gzip|x-gzip|deflate|br)$/.test(encoding)) return stream;
  // An error on either side reaches whoever reads the result.
  return pipeline(stream, encoding === 'br' ? createBrotliDecompress() : createUnzip(), () => {});
}

async function* chunksOf({ stream, url }: Response): AsyncGenerator<string> {
  try {
    yield* decompressed(stream).setEncoding('utf8');
  } catch (error) {
    throw new ProbeFailure(networkFinding(url, error));
  }
}

/** Stops reading once past `limit`. */
async function readUpTo(response: Response, limit: number): Promise<string> {
  let body = '';
  for await (const chunk of chunksOf(response)) {
    body += chunk;
    if (body.length > limit) break;
  }
  return body;
}

export function readErrorBody(response: Response): Promise<string> {
  return readUpTo(response, LARGEST_ERROR_BODY).catch(() => '');
}

export async function readBody(response: Response): Promise<string> {
  const body = await readUpTo(response, LARGEST_MESSAGE);
  if (body.length > LARGEST_MESSAGE) throw tooLarge();
  return body;
}

export async function* eventsOf(response: Response): AsyncGenerator<EventSourceMessage> {
  const events: EventSourceMessage[] = [];
  const parser = createParser({
    maxBufferSize: LARGEST_MESSAGE,
    onEvent: (event) => events.push(event),
    onError({ type }): void {
      if (type === 'max-buffer-size-exceeded') throw tooLarge();
    },
  });
  for await (const chunk of chunksOf(response)) {
    parser.feed(chunk);
    yield* events.splice(0);
  }
}
