import type { Message } from '../message.ts';
import {
  type Emit,
  INITIALIZED,
  isReply,
  isRequest,
  modernVersionOf,
  type Transport,
} from './transport.ts';

/** Each takes a connection. Further messages wait their turn. */
const MOST_OPEN = 256;
const MOST_OPEN_BYTES = 32 * 2 ** 20;
/** Past this, the agent is not read. Below it, its answers and cancellations get past the queue. */
const MOST_WAITING_BYTES = 2 ** 20;

interface Exchange {
  message: Message;
  cancel: AbortController;
  done: Promise<void>;
}

/** Sends the agent's messages side by side, as HTTP needs, within bounds and after the handshake. */
export class Dispatcher {
  readonly #waiting = new Set<Message>();
  readonly #open = new Set<Exchange>();
  #waitingBytes = 0;
  #openBytes = 0;
  #isShakingHands = false;
  #onRoom?: () => void;

  constructor(
    private readonly transport: Transport,
    private readonly emit: Emit,
    /** Tells the agent of a message that could not be delivered. */
    private readonly fail: (message: Message, error: unknown) => Promise<void>,
  ) {}

  add(message: Message): void {
    if (isReply(message)) this.#start(message);
    else if (message.cancelledId) this.#cancel(message);
    else {
      this.#waiting.add(message);
      this.#waitingBytes += message.text.length;
      this.#advance();
    }
  }

  /** Calls back once there is room for more. */
  whenReady(callback: () => void): void {
    this.#onRoom = callback;
    this.#advance();
  }

  /** Resolves when all is answered, but for streams of notifications, which never are. */
  async drain(): Promise<void> {
    while (this.#open.size > 0) {
      const open = [...this.#open];
      for (const { message, cancel } of open)
        if (message.method === 'subscriptions/listen') cancel.abort();
      await Promise.all(open.map(({ done }) => done));
    }
  }

  cancelAll(): void {
    this.#waiting.clear();
    for (const { cancel } of this.#open) cancel.abort();
  }

  #advance(): void {
    for (const message of this.#waiting) {
      if (this.#isShakingHands || this.#open.size >= MOST_OPEN || this.#openBytes > MOST_OPEN_BYTES)
        break;
      this.#dequeue(message);
      this.#start(message);
    }
    if (this.#waitingBytes > MOST_WAITING_BYTES || this.#open.size > MOST_OPEN * 2) return;
    const callback = this.#onRoom;
    this.#onRoom = undefined;
    callback?.();
  }

  #dequeue(message: Message): void {
    this.#waiting.delete(message);
    this.#waitingBytes -= message.text.length;
  }

  #start(message: Message): Promise<void> {
    const isHandshake = message.method === 'initialize' || message.method === INITIALIZED;
    this.#isShakingHands ||= isHandshake;
    this.#openBytes += message.text.length;
    const cancel = new AbortController();
    const done = this.#exchange(message, cancel.signal).then(() => {
      this.#open.delete(exchange);
      this.#openBytes -= message.text.length;
      if (isHandshake) this.#isShakingHands = false;
      this.#advance();
    });
    const exchange = { message, cancel, done };
    this.#open.add(exchange);
    return done;
  }

  async #exchange(message: Message, signal: AbortSignal): Promise<void> {
    try {
      const reply = await this.transport.send(message, signal);
      if (reply && !signal.aborted) await this.emit(reply);
    } catch (error) {
      if (!signal.aborted) await this.fail(message, error);
    }
  }

  /** A modern server learns of it from the closed connection, and a legacy one from the message. */
  #cancel(notice: Message): void {
    const id = notice.cancelledId;
    const isMeant = (message: Message): boolean => isRequest(message) && message.id === id;
    const unsent = [...this.#waiting].find(isMeant);
    const sent = [...this.#open].find(({ message }) => isMeant(message));
    if (unsent) this.#dequeue(unsent);
    else if (sent && modernVersionOf(sent.message)) sent.cancel.abort();
    else void this.#start(notice).then(() => sent?.cancel.abort());
  }
}
