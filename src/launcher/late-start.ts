import { PassThrough, type Writable } from 'node:stream';
import { asCodedError } from '../core/errors.ts';
import { fieldsOf } from '../probe/protocol.ts';
import { errorFor, INTERNAL_ERROR, Message } from './message.ts';
import { isRecordable, LISTEN, type StandIn, SUBSCRIPTION } from './stand-in.ts';
import { closing, messageSink, type Send } from './streams.ts';
import type { Upstream } from './upstream.ts';

const FIRST_BACK_OFF_MS = 250;
const LONGEST_BACK_OFF_MS = 10_000;
/** A server that has run for this long starts again with no wait. */
const STEADY_MS = 30_000;

/** One life of the server, from the message that called for it. */
interface Run {
  /** The client's messages, which wait here until the server has caught up with the session. */
  queue: PassThrough;
  server?: Upstream;
  isReady: boolean;
  /** No request so far could have changed its lists. */
  isFresh: boolean;
  /** The client's requests that it has not answered, by id. A call's own text is not kept. */
  pending: Map<string, { request?: Message; isLasting: boolean }>;
  /** The ids of those that were cancelled before it was ready. */
  withdrawn: Set<string | undefined>;
  /** Ours, by id. */
  own: Map<string, (reply: Message, send: Send) => void>;
  /** The ids of its requests that the client has not answered. */
  asking: Set<string>;
}

/** Behaves as a server that is always there, and runs the real one from the first call that needs it. */
export class LateServer implements Upstream {
  readonly input = messageSink((message, send) => this.fromClient(message, send));
  readonly output = new PassThrough();
  readonly closed: Promise<string>;
  private run?: Run;
  private isEnding = false;
  private crashes = 0;
  private notBefore = 0;
  private ownIds = 0;

  constructor(
    private readonly standIn: StandIn,
    private readonly open: () => Promise<Upstream>,
  ) {
    this.closed = new Promise((resolve) => this.output.once('end', () => resolve('ended')));
    this.input.once('finish', () => {
      this.isEnding = true;
      if (this.run) this.run.queue.end();
      else this.close();
    });
  }

  stop(): void {
    this.isEnding = true;
    if (this.run?.server) this.run.server.stop();
    else this.close();
  }

  private close(): void {
    if (!this.output.writable) return;
    for (const { line } of this.standIn.farewell()) this.output.write(line);
    this.output.end();
  }

  private fromClient(line: Message, send: Send): void {
    const replies = this.run ? undefined : this.standIn.answer(line);
    for (const reply of replies ?? []) send(this.output, reply);
    const run = replies ? undefined : (this.run ?? this.start());
    for (const message of line.batch ?? [line]) {
      this.standIn.note(message);
      if (run) track(run, message);
    }
    if (!run) return;
    // A server may ask something before it answers the handshake.
    const isAwaited = !run.isReady && line.method === undefined && line.id !== undefined;
    send((isAwaited && run.server?.input) || run.queue, line);
  }

  private start(): Run {
    const run: Run = {
      ...{ queue: new PassThrough(), isReady: false, isFresh: true },
      ...{ pending: new Map(), withdrawn: new Set(), own: new Map(), asking: new Set() },
    };
    this.run = run;
    void this.live(run)
      .catch((cause) => {
        const { message, hint } = asCodedError(cause);
        process.stderr.write(`${message} ${hint}\n`);
        return `${message} ${hint}`;
      })
      .then((reason) => this.end(run, reason));
    return run;
  }

  /** Resolves, once the server has ended, to what its unanswered calls are told. */
  private async live(run: Run): Promise<string> {
    const { standIn } = this;
    // What the client sends from here on is in the queue.
    const [initialize, rest] = [standIn.initialize, standIn.catchUp()];
    const listens = [...standIn.listening.values()];
    const wait = this.notBefore - performance.now();
    if (wait > 0) await new Promise((resolve) => setTimeout(resolve, wait));
    const server = await this.open();
    const started = performance.now();
    run.server = server;
    const sink = messageSink((message, send) => this.fromServer(run, message, send));
    const passedOn = closing(sink);
    server.output.pipe(sink, { end: false });

    let refusal: string | undefined;
    const catchUp = (): void => {
      for (const message of rest) this.repeat(run, message);
      for (const { line } of listens) server.input.write(line);
      run.isReady = true;
      run.queue.pipe(run.withdrawn.size > 0 ? without(run.withdrawn, server.input) : server.input);
    };
    if (!initialize) catchUp();
    else {
      this.repeat(run, initialize, ({ json: { error } }) => {
        if (!error) return catchUp();
        refusal = `refused initialize (${fieldsOf(error).message})`;
        server.stop();
      });
    }

    const ending = await server.closed;
    sink.end();
    await passedOn;
    if (performance.now() - started > STEADY_MS) this.crashes = 0;
    return `The server ${refusal ?? ending}. The next call starts it again.`;
  }

  /** Sends the server a message that the client sent earlier. The client does not see the reply. */
  private repeat(run: Run, message: Message, then?: (reply: Message) => void): void {
    const id = `"launcher-${++this.ownIds}"`;
    run.own.set(id, (reply, send) => {
      const changes = this.standIn.compare(message, reply, { isLasting: true });
      for (const change of changes) send(this.output, change);
      then?.(reply);
    });
    run.server?.input.write(message.with(['id'], id).line);
  }

  private fromServer(run: Run, line: Message, send: Send): void {
    // What a crash cut short would spoil the next line.
    if (!line.text.endsWith('\n') && Object.keys(line.json).length === 0) return;
    const passes = (line.batch ?? [line]).map((message) => this.isForClient(run, message, send));
    if (passes.includes(false)) return;
    send(this.output, line.text.endsWith('\n') ? line : new Message(`${line.text}\n`));
  }

  private isForClient(run: Run, message: Message, send: Send): boolean {
    const { method, id = '', cancelledId } = message;
    const { listening } = this.standIn;
    if (method === 'notifications/subscriptions/acknowledged') {
      const listen = message.textAt(['params', '_meta', SUBSCRIPTION]) ?? '';
      if (listening.has(listen)) return false;
      // From here on, it outlasts a crash.
      const { request } = run.pending.get(listen) ?? {};
      if (request && run.pending.delete(listen)) listening.set(listen, request);
    }
    if (cancelledId) run.asking.delete(cancelledId);
    if (method !== undefined && id) run.asking.add(id);
    if (method !== undefined) return true;

    const [own, pending] = [run.own.get(id), run.pending.get(id)];
    own?.(message, send);
    if (pending?.request) this.standIn.compare(pending.request, message, pending);
    run.pending.delete(id);
    // A subscription that we took on stands even if the server has none.
    if (listening.has(id)) return !message.json.error && listening.delete(id);
    return !run.own.delete(id);
  }

  private end(run: Run, reason: string): void {
    this.run = undefined;
    run.queue.destroy();
    const wait = this.crashes === 0 ? 0 : FIRST_BACK_OFF_MS * 2 ** (this.crashes - 1);
    this.notBefore = performance.now() + Math.min(wait, LONGEST_BACK_OFF_MS);
    this.crashes++;
    if (!this.output.writable) return;
    for (const id of run.pending.keys()) {
      this.output.write(errorFor({ id }, INTERNAL_ERROR, reason).line);
    }
    const cancel = Message.of({ method: 'notifications/cancelled', params: { requestId: 0 } });
    for (const id of run.asking) this.output.write(cancel.with(['params', 'requestId'], id).line);
    if (this.isEnding) this.close();
  }
}

/** A call that the user gave up on while the server started must not be carried out. */
function without(withdrawn: Set<string | undefined>, input: Writable): Writable {
  return messageSink((message, send) => {
    const isWithdrawn = withdrawn.size > 0 && message.method && withdrawn.delete(message.id);
    if (!isWithdrawn) send(input, message);
  }).once('finish', () => input.end());
}

function track(run: Run, message: Message): void {
  const { method, id, cancelledId } = message;
  if (cancelledId && run.pending.delete(cancelledId) && !run.isReady)
    run.withdrawn.add(cancelledId);
  if (id === undefined) return;
  if (method === undefined) return void run.asking.delete(id);
  const isKept = isRecordable(message) || method === LISTEN;
  if (method === 'tools/call') run.isFresh = false;
  run.pending.set(id, { request: isKept ? message : undefined, isLasting: run.isFresh });
}
