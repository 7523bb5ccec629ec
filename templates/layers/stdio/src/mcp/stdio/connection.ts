import {
  BATCH_VERSION,
  classify,
  ErrorCode,
  failure,
  type Id,
  MAX_BATCH_LENGTH,
  META,
  type Message,
  type Notification,
  type Request,
  type Response,
  RpcError,
  serialize,
} from '../jsonrpc.ts';
import { MAX_MESSAGE_MB } from './lines.ts';
import { isBehind } from './output.ts';

export type Send = (message: Message) => void;

/** The protocol's side of a connection. It is given only well-formed messages. */
export interface Engine {
  receive(message: Message): void;
  /** Ends subscriptions and aborts the calls that are still running. */
  close(): void | Promise<void>;
}

/** Replies that leave together, once none of them is still awaited. */
interface Batch {
  replies: string[];
  awaited: number;
}

/** Carries messages between a client and an engine, and knows which replies are still owed. */
export class Connection {
  readonly #write: (line: string, urgent: boolean) => void;
  readonly #engine: Engine;
  /** For each request, its batch if it has one. A hand-written file may use an id twice. */
  readonly #owed = new Map<Id, (Batch | undefined)[]>();
  /** The request that the engine is being given. One answered at once never costs a map entry. */
  #newest: { id: Id; batch: Batch | undefined } | undefined;
  /** Our own requests, which the client has yet to answer. */
  readonly #asked = new Set<Id>();
  #takesBatches = false;
  #onDrained: (() => void) | undefined;

  constructor(write: (line: string, urgent: boolean) => void, attach: (send: Send) => Engine) {
    this.#write = write;
    this.#engine = attach((message) => this.#send(message));
  }

  /** How many requests await their reply. */
  get owed(): number {
    return this.#owed.size;
  }

  receive(line: string): void {
    // This also drops the byte-order mark and carriage returns of a file saved on Windows.
    const text = line.trim();
    if (!text) return;
    let value: unknown;
    try {
      value = JSON.parse(text);
    } catch {
      const error = new RpcError(ErrorCode.parseError, 'Send one JSON message per line, in UTF-8.');
      this.#reply(failure(undefined, error));
      return;
    }
    if (this.#takesBatches && Array.isArray(value) && value.length > 0) {
      if (value.length > MAX_BATCH_LENGTH) {
        const message = `A batch holds at most ${MAX_BATCH_LENGTH} messages.`;
        this.#reply(failure(undefined, new RpcError(ErrorCode.invalidRequest, message)));
        return;
      }
      // The batch awaits itself, so that quick replies cannot complete it early.
      const batch: Batch = { replies: [], awaited: 1 };
      for (const message of value) this.#accept(message, batch);
      this.#countOff(batch);
    } else this.#accept(value);
  }

  /** Answers a line that was too long, by its id if that is at either end, so no client hangs. */
  refuse(start: string, end: string): void {
    const message = `The message is too large: the limit is ${MAX_MESSAGE_MB} MB. Send less at once.`;
    this.#reply(failure(idAtEdge(start, end), new RpcError(ErrorCode.invalidRequest, message)));
  }

  /** The client will send no more. Calls `done` when every request has had its reply. */
  drain(done: () => void): void {
    this.#onDrained = done;
    for (const id of this.#asked) this.#giveUpAsking(id);
    if (this.#owed.size === 0) done();
  }

  close(): void | Promise<void> {
    return this.#engine.close();
  }

  #accept(value: unknown, batch?: Batch): void {
    const kind = classify(value);
    const { id, method, params } = (value ?? {}) as Request;
    if (kind === 'invalid') {
      const error = new RpcError(ErrorCode.invalidRequest, 'Not a JSON-RPC 2.0 message.');
      this.#reply(failure(id, error), batch);
      return;
    }
    if (kind === 'response') this.#asked.delete(id);
    if (kind === 'request') {
      if (method === 'initialize') this.#takesBatches = params?.protocolVersion === BATCH_VERSION;
      if (batch) batch.awaited++;
      this.#newest = { id, batch };
    }
    this.#engine.receive(value as Message);
    if (this.#newest) {
      if (this.#owed.has(id)) this.#owed.get(id)?.push(batch);
      else this.#owed.set(id, [batch]);
      this.#newest = undefined;
    }
    if (method === 'notifications/cancelled') this.#settle(params?.requestId as Id);
  }

  #send(message: Message): void {
    if ('method' in message) this.#push(message);
    else this.#settle(message.id as Id, message);
  }

  /** Sent at once: progress is no use after the work that it reports on. */
  #push(message: Request | Notification): void {
    if (message.method === 'notifications/progress' && isBehind()) return;
    this.#write(JSON.stringify(message), true);
    if ('id' in message) {
      if (this.#onDrained) this.#giveUpAsking(message.id);
      else this.#asked.add(message.id);
    } else if (message.method === 'notifications/subscriptions/acknowledged') {
      // A subscription stays open for good, so it must not hold up the exit.
      this.#settle(message.params?._meta?.[META.subscriptionId] as Id);
    }
  }

  #giveUpAsking(id: Id): void {
    const error = new RpcError(ErrorCode.internalError, 'The client closed the connection.');
    queueMicrotask(() => this.#engine.receive(failure(id, error)));
  }

  #reply(response: Response, batch?: Batch): void {
    if (batch) batch.replies.push(serialize(response));
    else this.#write(serialize(response), false);
  }

  /** The request is owed nothing more, after `response` if there is one. */
  #settle(id: Id, response?: Response): void {
    const batch = this.#take(id);
    if (response) this.#reply(response, batch);
    if (batch) this.#countOff(batch);
    if (this.#owed.size === 0) this.#onDrained?.();
  }

  /** Forgets the latest request with this id, and returns its batch. */
  #take(id: Id): Batch | undefined {
    const newest = this.#newest;
    if (newest?.id === id) {
      this.#newest = undefined;
      return newest?.batch;
    }
    const requests = this.#owed.get(id);
    if (requests?.length === 1) this.#owed.delete(id);
    return requests?.pop();
  }

  #countOff(batch: Batch): void {
    if (--batch.awaited > 0 || batch.replies.length === 0) return;
    this.#write(`[${batch.replies.join(',')}]`, false);
  }
}

function idAtEdge(start: string, end: string): Id {
  const id = String.raw`"id"\s*:\s*(?:(-?\d+)|"([^"\\]*)")`;
  const atStart = new RegExp(String.raw`^[^{[]*\{[^{[]*?${id}`);
  const atEnd = new RegExp(String.raw`${id}[^{}\]]*\}\s*$`);
  const [, number, text] = atStart.exec(start) ?? atEnd.exec(end) ?? [];
  return text ?? Number(number);
}
