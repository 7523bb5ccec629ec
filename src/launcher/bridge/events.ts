import { setTimeout as sleep } from 'node:timers/promises';
import { eventsOf, type Response } from '../../probe/channels/body.ts';
import type { Endpoint } from '../../probe/channels/endpoint.ts';
import { EVENT_STREAM, olderTransport } from '../../probe/channels/http.ts';
import { asFailure } from '../../probe/findings.ts';
import type { Message } from '../message.ts';
import { type Emit, isReply, received } from './transport.ts';

const RETRY_MS = 500;
const LONGEST_RETRY_MS = 30_000;
/** How long a server has to end a stream after its reply, before the connection is given up. */
const LINGER_MS = 2000;

/** Reads the event streams of Streamable HTTP, and takes one up again where it broke off. */
export class EventReader {
  /** Set once the server has numbered an event, which lets the stream be resumed. */
  lastId?: string;
  retryMs = RETRY_MS;
  /** How many streams in a row have brought nothing. */
  failures = 0;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly emit: Emit,
  ) {}

  /** Passes messages on until the stream ends or, with `stopsAtReply`, until a reply comes. */
  async read(response: Response, stopsAtReply: boolean): Promise<Message | undefined> {
    const events = eventsOf(response, (retryMs) => {
      this.retryMs = retryMs;
    });
    // Leaving a `for await` would destroy a connection that the next call could use.
    for (let next = await events.next(); !next.done; next = await events.next()) {
      const { event = 'message', data, id } = next.value;
      this.lastId = id ?? this.lastId;
      this.failures = 0;
      if (event === 'endpoint') {
        response.stream.destroy();
        throw olderTransport();
      }
      if (event !== 'message' || !data) continue;
      const message = received(data);
      if (stopsAtReply && isReply(message)) {
        void this.#finish(events, response);
        return message;
      }
      await this.emit(message);
    }
    return undefined;
  }

  /** Opens the stream with a GET. Undefined means that the server could not be reached. */
  async reopen(
    headers: Record<string, string>,
    url: URL | undefined,
    signal?: AbortSignal,
  ): Promise<Response | undefined> {
    const all = {
      ...headers,
      accept: EVENT_STREAM,
      ...(this.lastId && { 'last-event-id': this.lastId }),
    };
    return this.endpoint
      .fetch({ method: 'GET', url, headers: all, signal })
      .catch((error) => void asFailure(error));
  }

  /** Waits as long as the server asked, and longer each time that nothing came. */
  pause(signal?: AbortSignal): Promise<void> {
    const backOffMs = this.failures && Math.min(RETRY_MS * 2 ** this.failures, LONGEST_RETRY_MS);
    this.failures++;
    return sleep(Math.min(Math.max(this.retryMs, backOffMs), 2 ** 31 - 1), undefined, { signal });
  }

  async #finish(events: ReturnType<typeof eventsOf>, { stream }: Response): Promise<void> {
    const timer = stream.complete
      ? undefined
      : setTimeout(() => stream.destroy(), LINGER_MS).unref();
    try {
      for await (const { event = 'message', data } of events)
        if (event === 'message' && data) await this.emit(received(data));
    } catch {
      // The reply has come, so a stream that breaks now has lost nothing.
    }
    clearTimeout(timer);
  }
}
