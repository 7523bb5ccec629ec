import { randomUUID } from 'node:crypto';
import type { Cancellation } from '../cancellation.ts';
import type { InputRequest } from '../input.ts';
import { ErrorCode, failure, type Id, type Message, type Response, RpcError } from '../jsonrpc.ts';
import type { RequestSession } from '../legacy-input.ts';
import type { Client } from '../tool.ts';
import { isModern, isRequest, type Post } from './post.ts';
import { Refusal } from './refusal.ts';
import { endStream, isOpen, sendEvent, takesStreams } from './reply.ts';
import { clientOf, createSessionId } from './session-id.ts';

const HEADER = 'mcp-session-id';

/**
 * A handshake-era client sends its answers and cancellations as requests of their own. This leads
 * them to the calls that they are for. It keeps nothing but the requests that are open.
 */
export class Sessions {
  readonly #open = new Map<string, Set<OpenRequest>>();
  #stopping = false;

  /** Delivers what `post` holds for other requests, and gives its own calls their session. */
  join(post: Post): RequestSession | undefined {
    const { request, response, body, caller } = post;
    if (!Array.isArray(body) && isModern(body)) return undefined;
    if (isRequest(body, 'initialize')) {
      response.setHeader(HEADER, createSessionId(body.params ?? {}));
      return undefined;
    }
    const id = request.headers[HEADER];
    const client = typeof id === 'string' ? clientOf(id) : undefined;
    if (!client) return undefined;
    // With the subject, so that knowing an id gives no hold on another user's calls.
    const key = JSON.stringify([caller?.subject, id]);
    for (const message of [body as Message | Message[]].flat()) this.#deliver(key, message, post);
    return this.#add(key, new OpenRequest(post, client, () => this.#stopping));
  }

  /** A server that is stopping takes no new connection, on which an answer could come. */
  stop(): void {
    this.#stopping = true;
    for (const requests of this.#open.values()) for (const open of requests) open.stopAsking();
  }

  #add(key: string, open: OpenRequest): OpenRequest {
    const requests = this.#open.get(key) ?? new Set();
    this.#open.set(key, requests.add(open));
    open.post.response.on('close', () => {
      requests.delete(open);
      if (requests.size === 0) this.#open.delete(key);
    });
    return open;
  }

  #deliver(key: string, message: Message, { body }: Post): void {
    const requests = this.#open.get(key) ?? [];
    if ('method' in message) {
      if (message.method !== 'notifications/cancelled') return;
      for (const open of requests) open.cancel(message.params?.requestId as Id);
    } else if (![...requests].some((open) => open.answer(message)) && !Array.isArray(body)) {
      const reason =
        'No call here waits for this answer. It has ended, or runs on another replica: ' +
        'have the proxy route by Mcp-Session-Id.';
      throw new Refusal(400, 'unknown_question', reason);
    }
  }
}

/** One HTTP request of a session, until its response closes. */
class OpenRequest implements RequestSession {
  readonly post: Post;
  readonly client: Client;
  readonly #isStopping: () => boolean;
  readonly #calls: { id: Id; cancellation: Cancellation }[] = [];
  readonly #questions = new Map<Id, (response: Response) => void>();

  constructor(post: Post, client: Client, isStopping: () => boolean) {
    this.post = post;
    this.client = client;
    this.#isStopping = isStopping;
  }

  /** The question travels on the stream that will carry the call's result. */
  readonly ask = async (question: InputRequest): Promise<Response> => {
    const { request, response } = this.post;
    if (this.#isStopping()) return unanswered('the server is stopping.');
    if (!isOpen(response) || !takesStreams(request))
      return unanswered('the client takes no stream.');
    const id = randomUUID();
    sendEvent(response, JSON.stringify({ jsonrpc: '2.0', id, ...question }));
    return new Promise((resolve) => this.#questions.set(id, resolve));
  };

  track(id: Id, cancellation: Cancellation): void {
    this.#calls.push({ id, cancellation });
  }

  /** Returns whether the question was one of this request's. */
  answer(response: Response): boolean {
    this.#questions.get(response.id as Id)?.(response);
    return this.#questions.delete(response.id as Id);
  }

  cancel(id: Id): void {
    const { body, response } = this.post;
    if (isRequest(body) && body.id === id) endStream(response);
    for (const call of this.#calls) if (call.id === id) call.cancellation.cancel();
  }

  stopAsking(): void {
    for (const resolve of this.#questions.values()) resolve(unanswered('the server is stopping.'));
  }
}

function unanswered(reason: string): Response {
  return failure(undefined, new RpcError(ErrorCode.internalError, reason));
}
