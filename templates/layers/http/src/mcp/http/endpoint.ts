import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Catalog } from '../catalog.ts';
import { failure, type Id, type Message } from '../jsonrpc.ts';
import { readRateLimit } from '../rate-limit.ts';
import { missingScopes } from '../scopes.ts';
import { type Auth, bearerToken } from './auth.ts';
import { parseBody, readBody } from './body.ts';
import { createEngine, LISTS } from './engine.ts';
import { Load } from './load.ts';
import { calledTool, type Engine, faultInBody, isRequest, type Post } from './post.ts';
import { Refusal } from './refusal.ts';
import { openStream, sendJson, sendNotification } from './reply.ts';
import type { RequestFacts } from './request-log.ts';
import { targetOf } from './scopes.ts';
import { Sessions } from './sessions.ts';

const DEFAULT_CALLS_PER_SECOND = 100;

/** `/mcp`: admits a client, reads its message, and hands that to the engine. */
export class Endpoint {
  readonly load = new Load();
  readonly #catalog: Catalog;
  readonly #auth: Auth;
  readonly #engine: Engine;
  readonly #limiter = readRateLimit(DEFAULT_CALLS_PER_SECOND);
  readonly #sessions = new Sessions();
  readonly #changeStreams = new Set<ServerResponse>();

  constructor(catalog: Catalog, auth: Auth) {
    this.#catalog = catalog;
    this.#auth = auth;
    this.#engine = createEngine(catalog);
    catalog.onChange(() => this.#announceChange());
  }

  async serve(
    request: IncomingMessage,
    response: ServerResponse,
    facts: RequestFacts,
  ): Promise<void> {
    const access = this.#auth.authenticate(bearerToken(request));
    const { caller, granted } = access instanceof Promise ? await access : access;
    facts.subject = caller?.subject;
    this.load.enter(response);
    if (request.method === 'GET' && this.#catalog.live) return this.#openChangeStream(response);
    if (request.method !== 'POST') {
      throw new Refusal(405, 'method_not_allowed', 'Send a POST.', { allow: 'POST' });
    }

    const reserve = (bytes: number): void => this.load.charge(response, 'heldBytes', bytes);
    const parsed = parseBody(await readBody(request, reserve));
    const fault = faultInBody(parsed, request);
    if (fault) {
      const id = (parsed as { id?: Id } | undefined)?.id;
      return sendJson(response, 400, JSON.stringify(failure(id, fault)));
    }
    const body = parsed as Message | Message[];
    facts.method = Array.isArray(body) ? 'batch' : 'method' in body ? body.method : undefined;
    facts.tool = calledTool(body);

    const post: Post = { request, response, body, caller, granted, session: undefined };
    this.#admit(post, caller?.subject ?? facts.address ?? '');
    post.session = this.#sessions.join(post);
    return this.#engine.answer(post);
  }

  /** Ends the streams that would never end, and returns the answers still on their way. */
  stop(): ServerResponse[] {
    this.load.stopping = true;
    this.#engine.endSubscriptions();
    this.#sessions.stop();
    for (const stream of this.#changeStreams) stream.end();
    return [...this.load.open.keys()];
  }

  /** Answers and cancellations pass whatever the load, since they are what ends a call. */
  #admit({ response, body, granted }: Post, callerName: string): void {
    const requests = (Array.isArray(body) ? body : [body]).filter((one) => isRequest(one));
    if (requests.length === 0) return;
    this.#checkRate(callerName, requests.length);

    const needed: string[] = [];
    for (const request of requests) {
      const scopes = targetOf(this.#catalog, request)?.scopes;
      if (scopes) needed.push(...scopes);
    }
    const missing = missingScopes(needed, granted);
    if (missing.length > 0) throw this.#auth.forbid([...new Set(missing)], needed);

    this.load.charge(response, 'requests', requests.length);
    if (isRequest(body, 'subscriptions/listen')) this.load.charge(response, 'subscriptions');
  }

  #checkRate(callerName: string, calls: number): void {
    const limiter = this.#limiter;
    const waitS = limiter?.take(callerName, calls);
    if (!limiter || !waitS) return;
    const message =
      calls > limiter.burst
        ? `MCP_RATE_LIMIT allows ${limiter.burst} calls at once. Send a smaller batch.`
        : limiter.explain(waitS);
    throw new Refusal(429, 'rate_limited', message, { 'retry-after': String(waitS) });
  }

  /** Clients of the handshake revisions hear of changes on a GET stream. */
  #openChangeStream(response: ServerResponse): void {
    this.load.charge(response, 'requests');
    this.load.charge(response, 'subscriptions');
    this.#changeStreams.add(response);
    response.on('close', () => this.#changeStreams.delete(response));
    openStream(response);
    response.flushHeaders();
  }

  #announceChange(): void {
    for (const list of LISTS) {
      const json = JSON.stringify({ jsonrpc: '2.0', method: `notifications/${list}/list_changed` });
      for (const stream of this.#changeStreams) sendNotification(stream, json);
    }
  }
}
