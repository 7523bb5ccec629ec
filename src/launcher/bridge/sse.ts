import { eventsOf, readErrorBody } from '../../probe/channels/body.ts';
import type { Endpoint } from '../../probe/channels/endpoint.ts';
import { EVENT_STREAM, POST_HEADERS, wrongType } from '../../probe/channels/http.ts';
import { postUrlIn } from '../../probe/channels/sse.ts';
import { Message } from '../message.ts';
import {
  type Emit,
  INITIALIZED,
  isReply,
  isRequest,
  noReply,
  received,
  type Transport,
} from './transport.ts';

/** The transport of 2024-11-05: one stream brings every reply, and names the URL to post to. */
export class Sse implements Transport {
  /** By the id of each open request. It is given nothing if the stream ends first. */
  readonly #pending = new Map<string | undefined, (reply?: Message) => void>();
  #postUrl?: Promise<URL>;
  #initialize?: Message;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly emit: Emit,
  ) {}

  async send(message: Message, signal?: AbortSignal): Promise<Message | undefined> {
    this.#postUrl ??= this.#connect(message);
    const reply = await this.#post(await this.#postUrl, message, signal);
    if (message.method === 'initialize' && reply?.json.result) this.#initialize = message;
    return reply;
  }

  async close(): Promise<void> {
    this.endpoint.close();
  }

  /** A new stream is a new session, so the agent's handshake is repeated on it. */
  async #connect(first: Message): Promise<URL> {
    const ending = new AbortController();
    const url = await new Promise<URL>((resolve, reject) => {
      this.#listen(resolve, ending.signal)
        .finally(() => {
          this.#postUrl = undefined;
          for (const settle of this.#pending.values()) settle();
        })
        .then(() => reject(noReply(first)), reject);
    });
    if (!this.#initialize || first.method === 'initialize') return url;
    try {
      await this.#post(url, this.#initialize);
      await this.#post(url, Message.of({ method: INITIALIZED }));
      return url;
    } catch (error) {
      ending.abort();
      throw error;
    }
  }

  async #listen(onPostUrl: (url: URL) => void, signal: AbortSignal): Promise<void> {
    const response = await this.endpoint.fetch({
      method: 'GET',
      headers: { accept: EVENT_STREAM },
      signal,
    });
    if (response.status >= 300 || response.type !== EVENT_STREAM) {
      const body = await readErrorBody(response);
      throw response.status >= 300
        ? await this.endpoint.refusal(response, body)
        : wrongType(response);
    }
    for await (const { event = 'message', data } of eventsOf(response)) {
      if (event === 'endpoint') onPostUrl(postUrlIn(data, response.url));
      if (event !== 'message' || !data) continue;
      const message = received(data);
      const settle = isReply(message) && this.#pending.get(message.id);
      if (settle) settle(message);
      else await this.emit(message);
    }
  }

  async #post(url: URL, message: Message, signal?: AbortSignal): Promise<Message | undefined> {
    const reply =
      isRequest(message) &&
      new Promise<Message | undefined>((settle) => {
        this.#pending.set(message.id, settle);
        signal?.addEventListener('abort', () => settle(undefined));
      });
    try {
      const response = await this.endpoint.fetch({
        method: 'POST',
        url,
        headers: POST_HEADERS,
        body: message.text,
        signal,
      });
      const body = await readErrorBody(response);
      if (response.status >= 300) throw await this.endpoint.refusal(response, body);
      return reply ? ((await reply) ?? Promise.reject(noReply(message))) : undefined;
    } finally {
      if (reply) this.#pending.delete(message.id);
    }
  }
}
