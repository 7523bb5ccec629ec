import { type Response, readBody, readErrorBody } from '../../probe/channels/body.ts';
import type { Endpoint } from '../../probe/channels/endpoint.ts';
import { EVENT_STREAM, POST_HEADERS, wrongType } from '../../probe/channels/http.ts';
import { asFailure } from '../../probe/findings.ts';
import { fieldsOf, stringOf } from '../../probe/protocol.ts';
import { within } from '../../probe/within.ts';
import { Message } from '../message.ts';
import { EventReader } from './events.ts';
import { ModernHeaders } from './modern-headers.ts';
import {
  addressed,
  type Emit,
  errorCodeOf,
  INITIALIZED,
  isReply,
  isRequest,
  modernVersionOf,
  noReply,
  received,
  type Transport,
} from './transport.ts';

const HEADER_MISMATCH = -32020;
const END_SESSION_MS = 500;
const MOST_RESUMES = 4;
const MOST_PAGES = 100;

/** What the agent's `initialize` opened. */
interface Session {
  initialize: Message;
  url: URL;
  headers: Record<string, string>;
  /** Ends its stream of notifications. */
  ending: AbortController;
}

/** Streamable HTTP, in whichever era each message is. */
export class StreamableHttp implements Transport {
  readonly #modern = new ModernHeaders();
  #session?: Session;
  /** Set while a new session is being opened in place of a lost one. */
  #renewal?: Promise<void>;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly emit: Emit,
  ) {}

  async send(message: Message, signal?: AbortSignal): Promise<Message | undefined> {
    const version = modernVersionOf(message);
    if (version) return this.#sendModern(message, version, signal);
    if (message.method === 'initialize') return this.#initialize(message, signal);
    if (isRequest(message) && this.#renewal) await this.#renewal;
    const reply = await this.#sendLegacy(message, signal, isRequest(message));
    if (message.method === INITIALIZED && this.#session) void this.#listen(this.#session);
    return reply;
  }

  async close(): Promise<void> {
    const { url, headers = {}, ending } = this.#session ?? {};
    ending?.abort();
    if (headers['mcp-session-id'])
      await within(
        END_SESSION_MS,
        this.endpoint.fetch({ method: 'DELETE', url, headers }).catch(asFailure),
      );
    this.endpoint.close();
  }

  async #sendModern(
    message: Message,
    version: string,
    signal?: AbortSignal,
  ): Promise<Message | undefined> {
    const attempt = async (): Promise<Message | undefined> => {
      const response = await this.#post(
        message,
        { headers: this.#modern.of(message, version) },
        signal,
      );
      return this.#replyIn(response, message, undefined, signal);
    };
    const reply = await attempt();
    if (reply && message.method === 'tools/list') this.#modern.learn(reply);
    if (message.method !== 'tools/call' || errorCodeOf(reply) !== HEADER_MISMATCH) return reply;

    // The agent had the tool from a cache, or its schema has changed. The call has not run.
    const { _meta } = message.params;
    let cursor: unknown;
    for (let page = 0; page === 0 || (cursor && page < MOST_PAGES); page++) {
      const params = { cursor, _meta: { ...fieldsOf(_meta), progressToken: undefined } };
      const list = await this.#sendModern(
        Message.of({ id: 0, method: 'tools/list', params }),
        version,
        signal,
      );
      cursor = fieldsOf(list?.json.result).nextCursor;
    }
    return attempt();
  }

  async #initialize(initialize: Message, signal?: AbortSignal): Promise<Message | undefined> {
    const response = await this.#post(initialize, undefined, signal);
    const id = response.stream.headers['mcp-session-id'];
    const headers: Session['headers'] = typeof id === 'string' ? { 'mcp-session-id': id } : {};
    const session = { initialize, url: response.url, headers, ending: new AbortController() };
    const reply = await this.#replyIn(response, initialize, session, signal);
    const version = stringOf(fieldsOf(reply?.json.result).protocolVersion);
    if (version) {
      headers['mcp-protocol-version'] = version;
      this.#session?.ending.abort();
      this.#session = session;
    }
    return reply;
  }

  async #sendLegacy(
    message: Message,
    signal: AbortSignal | undefined,
    mayRenew: boolean,
  ): Promise<Message | undefined> {
    const session = this.#session;
    const response = await this.#post(message, session, signal);
    const { status } = response;
    if (!mayRenew || !session?.headers['mcp-session-id'] || (status !== 404 && status !== 400))
      return this.#replyIn(response, message, session, signal);

    // A restarted server has lost the session. It should say 404, and many say 400.
    const body = await readErrorBody(response);
    if (status === 400 && !/session|not initialized/i.test(body))
      return this.#refusal(response, message, body);
    if (session === this.#session) {
      this.#renewal ??= this.#renew(session).finally(() => {
        this.#renewal = undefined;
      });
    }
    await this.#renewal;
    return this.#sendLegacy(message, signal, false);
  }

  /** An agent on stdio shakes hands once, so the bridge repeats that for it. */
  async #renew(lost: Session): Promise<void> {
    await this.#initialize(lost.initialize);
    if (lost !== this.#session) await this.send(Message.of({ method: INITIALIZED }));
  }

  #post(
    { text }: Message,
    to?: { url?: URL; headers: object },
    signal?: AbortSignal,
  ): Promise<Response> {
    const headers = { ...POST_HEADERS, ...to?.headers };
    return this.endpoint.fetch({ method: 'POST', url: to?.url, headers, body: text, signal });
  }

  async #replyIn(
    response: Response,
    message: Message,
    session?: Session,
    signal?: AbortSignal,
  ): Promise<Message | undefined> {
    if (response.status >= 300)
      return this.#refusal(response, message, await readErrorBody(response));
    const isAsked = isRequest(message);
    let reply: Message | undefined;
    if (response.type === EVENT_STREAM && message.method !== undefined && !isAsked)
      response.stream.resume();
    else if (response.type === EVENT_STREAM)
      reply = await this.#streamedReply(response, isAsked, session, signal);
    else {
      const body = await readBody(response);
      if (body && response.type === 'application/json') reply = received(body);
      else if (body && isAsked && response.status !== 202) throw wrongType(response);
    }
    // A batch is no request, and has a reply all the same.
    if (!isAsked) return reply?.batch ? reply : undefined;
    if (reply && isReply(reply)) return addressed(reply, message);
    // With 202, the reply comes on the session's own stream.
    if (response.status === 202 && session) return undefined;
    throw noReply(message);
  }

  async #streamedReply(
    first: Response,
    isAsked: boolean,
    session?: Session,
    signal?: AbortSignal,
  ): Promise<Message | undefined> {
    const reader = new EventReader(this.endpoint, this.emit);
    for (let response: Response | undefined = first; ; ) {
      const reply = await (response && reader.read(response, isAsked))?.catch((error) => {
        if (!session || !reader.lastId) throw error;
        return void asFailure(error);
      });
      if (reply || !isAsked || !session || !reader.lastId || reader.failures >= MOST_RESUMES)
        return reply;
      await reader.pause(signal);
      response = await reader.reopen(session.headers, session.url, signal);
      if (response && response.type !== EVENT_STREAM) return void response.stream.destroy();
    }
  }

  /** The server's own error, unless it is about credentials, for which we know the next step. */
  async #refusal(response: Response, message: Message, body: string): Promise<Message> {
    const reply = received(body);
    const isOwn =
      response.status !== 401 && response.status !== 403 && typeof errorCodeOf(reply) === 'number';
    if (isOwn && isRequest(message)) return addressed(reply, message);
    throw await this.endpoint.refusal(response, body);
  }

  /** Keeps open the stream on which a legacy server speaks first, if it has one. */
  async #listen({ url, headers, ending: { signal } }: Session): Promise<void> {
    const reader = new EventReader(this.endpoint, this.emit);
    while (!signal.aborted) {
      const response = await reader.reopen(headers, url, signal);
      if (response?.status === 200 && response.type === EVENT_STREAM) {
        await reader.read(response, false).catch(asFailure);
      } else if (response) {
        response.stream.destroy();
        if (response.status < 500 && ![401, 409, 429].includes(response.status)) return;
      }
      await reader.pause(signal).catch(() => {});
    }
  }
}
