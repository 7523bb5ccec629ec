import { setMaxListeners } from 'node:events';
import * as http from 'node:http';
import { expected } from '../../core/errors.ts';
import type { Environment } from '../../core/host.ts';
import { hasAuthorization, type RemoteLaunch, type SignIn } from '../../core/server.ts';
import { errorFinding, ProbeFailure, warningFinding } from '../findings.ts';
import { statusFinding } from '../rules/start.ts';
import { type Response, readErrorBody } from './body.ts';
import { proxyAgent, proxyFor, unreachable } from './route.ts';

const MOST_REDIRECTS = 5;
/** Under the five seconds after which common servers close an idle connection. */
const IDLE_MS = 4000;

export interface Request {
  method: 'GET' | 'POST' | 'DELETE';
  headers: Record<string, string>;
  body?: string;
  /** Default: the server's own URL. */
  url?: URL;
  signal?: AbortSignal;
}

/** The connections to one remote server. Its configured headers and its token go to its own origin alone. */
export class Endpoint {
  readonly url: URL;
  readonly #configured: Record<string, string>;
  readonly #signIn?: SignIn;
  /** By origin. */
  readonly #agents = new Map<string, Promise<http.Agent>>();
  readonly #keepAlive: boolean;
  readonly #open = new Set<http.ClientRequest>();
  readonly #env: Environment;
  readonly #closing = new AbortController();

  constructor(
    { url, headers, signIn }: RemoteLaunch,
    env: Environment = {},
    { keepAlive = false } = {},
  ) {
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
      const hint = 'Write it in full, such as http://127.0.0.1:3202/mcp.';
      throw new ProbeFailure(
        errorFinding('start-failed', 'The URL is not an http(s) URL.', hint, [url]),
      );
    }
    this.url = new URL(url);
    this.#configured = headers;
    this.#env = env;
    this.#signIn = hasAuthorization(headers) ? undefined : signIn;
    this.#keepAlive = keepAlive;
    setMaxListeners(0, this.#closing.signal);
  }

  /** Follows redirects, and tries once more with a new token if the server refuses the first. */
  async fetch(request: Request): Promise<Response> {
    const token = await this.#token();
    const response = await this.#follow(request, token);
    if (response.status !== 401 || !token || response.url.origin !== this.url.origin)
      return response;
    response.stream.destroy();
    return this.#follow(request, await this.#token(token));
  }

  #token(refused?: string): Promise<string | undefined> | undefined {
    return this.#signIn?.token(refused).catch((cause) => {
      const { message, hint } = expected(cause);
      throw new ProbeFailure(errorFinding('start-failed', message, hint));
    });
  }

  async #follow(request: Request, token?: string): Promise<Response> {
    let url = request.url ?? this.url;
    for (let redirects = 0; ; redirects++) {
      const response = await this.fetchOnce(url, request, token);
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

  /** One request, whose response may be a redirect. */
  fetchOnce(url: URL, request: Request, token?: string): Promise<Response> {
    return this.#send(url, request, token).catch(async (error) => {
      throw new ProbeFailure(await unreachable(url, error, proxyFor(url, this.#env)));
    });
  }

  async #newAgent(url: URL): Promise<http.Agent> {
    const options = this.#keepAlive ? { keepAlive: true, timeout: IDLE_MS } : {};
    const proxy = proxyFor(url, this.#env);
    if (proxy) return proxyAgent(url, proxy, { ...options, signal: this.#closing.signal });
    return new (moduleFor(url).Agent)(options);
  }

  async #send(
    url: URL,
    { method, headers, body, signal }: Request,
    token?: string,
  ): Promise<Response> {
    const { origin } = url;
    if (!this.#agents.has(origin)) this.#agents.set(origin, this.#newAgent(url));
    const agent = await this.#agents.get(origin);
    const { request } = moduleFor(url);
    if (this.#closing.signal.aborted) throw new Error('The connection is closed.');
    const own = token
      ? { ...this.#configured, authorization: `Bearer ${token}` }
      : this.#configured;
    const all = { 'user-agent': 'mcp-install', ...(origin === this.url.origin && own), ...headers };
    return new Promise((resolve, reject) => {
      const outgoing = request(url, { method, headers: all, agent, signal }, (stream) => {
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
    const challenge = stream.headers['www-authenticate'] ?? '';
    const scopes = /\bscope="([^"]+)"/.exec(challenge)?.[1]?.split(' ');
    if (status === 403 && this.#signIn && scopes && challenge.includes('insufficient_scope')) {
      const hint = `The sign-in lacks a scope: run ${this.#signIn.command(scopes)}`;
      return new ProbeFailure({ ...finding, hint });
    }
    if (status !== 401) return new ProbeFailure(finding, status < 500 ? 'refused' : 'broken');
    const names = Object.keys(this.#configured);
    if (url.origin !== this.url.origin && (names.length > 0 || this.#signIn?.given().length)) {
      const hint = `It redirects to ${url.origin}, and credentials do not follow. If you trust that address, use it as the URL.`;
      return new ProbeFailure({ ...finding, hint });
    }
    // With a credential configured, agents send it and never offer to sign in.
    if (hasAuthorization(this.#configured)) {
      const hint = 'The credential was refused: check its value, and that it has not expired.';
      return new ProbeFailure({ ...finding, hint });
    }
    if (!(await this.#offersSignIn(response))) return new ProbeFailure(finding);
    const hint = `Run ${this.#signIn?.command() ?? 'mcp-install login NAME'}`;
    const message = this.#signIn?.given().length
      ? 'The sign-in has expired, or the server no longer accepts it.'
      : 'The server asks for OAuth sign-in.';
    return new ProbeFailure(warningFinding('needs-sign-in', message, hint), 'sign-in');
  }

  /** By its challenge, or else by metadata at the well-known paths of its own origin. */
  async #offersSignIn({ stream, url }: Response): Promise<boolean> {
    if (/\bresource_metadata=/i.test(stream.headers['www-authenticate'] ?? '')) return true;
    const resource = '/.well-known/oauth-protected-resource';
    const paths = [resource + url.pathname, resource, '/.well-known/oauth-authorization-server'];
    const offers = paths.map(async (path) => {
      const request: Request = { method: 'GET', headers: { accept: 'application/json' } };
      const response = await this.fetchOnce(new URL(path, url.origin), request);
      const body = await readErrorBody(response);
      return response.status === 200 && /"authorization_(servers|endpoint)"/.test(body);
    });
    return (await Promise.all(offers.map((offer) => offer.catch(() => false)))).includes(true);
  }

  close(): void {
    this.#closing.abort();
    for (const request of this.#open) request.destroy();
    for (const agent of this.#agents.values()) void agent.then((it) => it.destroy());
  }
}

function moduleFor({ protocol }: URL): Pick<typeof http, 'Agent' | 'request'> {
  return protocol === 'https:' ? process.getBuiltinModule('node:https') : http;
}
