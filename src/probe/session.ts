import { formatDuration } from '../core/duration.ts';
import type { Environment } from '../core/host.ts';
import type { Launch } from '../core/server.ts';
import { hideStored } from '../secrets/hide-stored.ts';
import type { Redactor } from '../secrets/redactor.ts';
import type { Channel, Listener } from './channels/channel.ts';
import { errorFinding, type Finding, isError, ProbeFailure } from './findings.ts';
import { type Fields, fieldsOf, METHOD_NOT_FOUND, type Message } from './protocol.ts';
import { type Answerer, ELICIT, Questions } from './questions.ts';
import { framingFinding, type Reply, replyIn, UNSOLICITED_REPLY } from './replies.ts';
import { containerHint } from './rules/start.ts';

/** Noise is stdout output that is not protocol. It explains a missing reply, so the wait is cut. */
const WAIT_AFTER_NOISE_MS = 1500;
const MOST_UNSOLICITED = 200_000;
const MOST_ANSWERED = 200;
const LONGEST_ID = 256;
const MOST_NOISE_SAMPLES = 3;

export interface SessionOptions {
  /** For each request that names no limit of its own. */
  timeoutMs: number;
  redactor: Redactor;
  signal?: AbortSignal;
  /** Where `HTTPS_PROXY` and the like are read. */
  env?: Environment;
  /** Waits for replies as long as ever, whatever else is on stdout. */
  toleratesNoise?: boolean;
  /** Told of each kind of noise the moment it is first seen. */
  onNoise?: (finding: Finding) => void;
  /** Told each line of a stdio server's stderr as it comes, with credentials hidden. */
  onStderr?: (line: string) => void;
  /** How long a stdio server has to clean up after SIGTERM. */
  stopMs?: number;
  /** With it, the server is told that it may ask for input. */
  answer?: Answerer;
}

export interface RequestOptions {
  timeoutMs?: number;
  headers?: Record<string, string>;
  onProgress?: (progress: Fields) => void;
  /** Gets its full time whatever is on stdout, as a call that changes something must. */
  keepsFullTimeout?: boolean;
}

interface Pending extends RequestOptions {
  method: string;
  timer: NodeJS.Timeout;
  noiseTimer?: NodeJS.Timeout;
  settle(outcome: Reply | Error): void;
}

/** JSON-RPC over one channel: matches replies to requests, and bounds every wait. */
export class Session implements Listener {
  readonly launch: Launch;
  readonly options: SessionOptions;
  /** Sent with every message over HTTP. */
  headers: Record<string, string> = {};
  readonly questions?: Questions;
  readonly #pending = new Map<unknown, Pending>();
  readonly #noise = new Map<string, Finding>();
  #channel!: Channel;
  #end?: Error;
  #closing = false;
  #notified = false;
  #lastId = 0;
  #unsolicited = 0;
  #answered = 0;

  private constructor(launch: Launch, options: SessionOptions) {
    this.launch = launch;
    this.options = options;
    this.questions = options.answer && new Questions(options.answer);
  }

  static async open(launch: Launch, options: SessionOptions): Promise<Session> {
    const session = new Session(launch, options);
    if (launch.transport === 'stdio') {
      const { openStdio } = await import('./channels/stdio.ts');
      options.signal?.throwIfAborted();
      session.#channel = openStdio(launch, session, options);
    } else if (launch.transport === 'http') {
      session.#channel = (await import('./channels/http.ts')).openHttp(
        launch,
        session,
        options.env,
      );
    } else
      session.#channel = (await import('./channels/sse.ts')).openSse(launch, session, options.env);
    options.signal?.addEventListener('abort', session.#abort);
    if (options.signal?.aborted) session.#abort();
    return session;
  }

  /** One finding for each kind of noise seen so far. */
  get noise(): Finding[] {
    return [...this.#noise.values()];
  }

  request(method: string, params: Fields, options: RequestOptions = {}): Promise<Reply> {
    if (this.#end) return Promise.reject(this.#end);
    const id = ++this.#lastId;
    const { timeoutMs = this.options.timeoutMs, headers, onProgress } = options;
    const _meta = { ...fieldsOf(params._meta), progressToken: id };
    return new Promise((resolve, reject) => {
      const settle = (outcome: Reply | Error): void => {
        clearTimeout(timer);
        clearTimeout(pending.noiseTimer);
        this.#pending.delete(id);
        if (outcome instanceof Error) reject(outcome);
        else resolve(outcome);
      };
      const timer: NodeJS.Timeout = setTimeout(() => {
        // The time that a person takes is not the server's.
        if (this.questions?.isWaiting) return void timer.refresh();
        if (method === 'tools/call') void this.notify('notifications/cancelled', { requestId: id });
        settle(this.#timeoutFailure(method, timeoutMs));
      }, timeoutMs);
      const pending: Pending = { ...options, method, timer, settle };
      this.#pending.set(id, pending);
      this.#send({ id, method, params: onProgress ? { ...params, _meta } : params }, headers).catch(
        settle,
      );
      const earlier = this.noise.find(isError);
      if (earlier && method !== 'tools/call') this.#shortenWait(pending, earlier);
    });
  }

  /** A failure to deliver shows in the next request, where it can be explained. */
  notify(method: string, params?: Fields): Promise<void> {
    this.#notified = true;
    return this.#send({ method, params }).catch(() => {});
  }

  endInput(): void {
    this.#closing = true;
    this.#channel.endInput?.();
  }

  stderrTail(): string[] {
    return this.#channel.stderrTail?.() ?? [];
  }

  close(): Promise<void> {
    this.onEnd(
      new ProbeFailure(errorFinding('no-reply', 'The connection is closed.', 'Try again.')),
    );
    this.options.signal?.removeEventListener('abort', this.#abort);
    this.#closing = true;
    return this.#channel.close();
  }

  onMessage(message: Message, bytes: number): void {
    if (this.#end) return;
    // Here, so that they reach neither output nor a stored list of tools.
    if (this.launch.secrets) hideStored(message, this.launch.secrets);
    const { id, method, params } = message;
    const asked = method === undefined ? this.#requestFor(message) : undefined;
    if (asked) {
      asked.settle(replyIn(message, asked.method, bytes));
      const flaw = framingFinding(message);
      if (flaw) this.onNoise(flaw);
    } else if (++this.#unsolicited > MOST_UNSOLICITED) {
      const problem = 'The server floods the connection with messages that nobody asked for.';
      const hint = 'Send notifications only when there is news, and at most a few each second.';
      this.onEnd(
        new ProbeFailure(errorFinding('stdout-noise', problem, hint, [method ?? 'replies'])),
      );
    } else if (method === 'notifications/progress') {
      this.#pending.get(fieldsOf(params).progressToken)?.onProgress?.(fieldsOf(params));
    } else if (method !== undefined && (typeof id === 'string' || typeof id === 'number')) {
      this.#answer(id, method, fieldsOf(params));
    } else if (method === undefined && (id ?? null) === null) this.onNoise(UNSOLICITED_REPLY);
  }

  onNoise(finding: Finding): void {
    // Output during shutdown reaches no agent, so it is only a warning.
    const seen = this.#closing ? { ...finding, severity: 'warning' as const } : finding;
    const known = this.#noise.get(finding.message);
    const [sample] = finding.evidence ?? [];
    if (!known) this.#noise.set(finding.message, seen);
    else if (sample && known.evidence && known.evidence.length < MOST_NOISE_SAMPLES) {
      // A line that stays open is seen again each time that it has grown.
      if (!known.evidence.some((earlier) => sample.startsWith(earlier)))
        known.evidence.push(sample);
    }
    if (!isError(seen)) return;
    if (!known) this.options.onNoise?.(seen);
    for (const pending of this.#pending.values()) this.#shortenWait(pending, known ?? seen);
  }

  onEnd(failure: Error): void {
    this.#end ??= failure;
    this.questions?.withdraw(this.#end);
    for (const { settle } of this.#pending.values()) settle(this.#end);
  }

  readonly #abort = (): void => this.onEnd(this.options.signal?.reason);

  #send(message: Omit<Message, 'jsonrpc'>, headers?: Record<string, string>): Promise<void> {
    return this.#channel.send({ jsonrpc: '2.0', ...message }, { ...this.headers, ...headers });
  }

  /** An error without an id is about the one open request, unless it may answer a notification. */
  #requestFor({ id, error }: Message): Pending | undefined {
    if ((id ?? null) !== null) return this.#pending.get(typeof id === 'string' ? Number(id) : id);
    const isClear = this.launch.transport === 'http' || !this.#notified;
    const lone = error && isClear && this.#pending.size === 1;
    return lone ? this.#pending.values().next().value : undefined;
  }

  /** Only a ping and a question have an answer. Unread answers would pile up. */
  #answer(id: string | number, method: string, params: Fields): void {
    if (++this.#answered > MOST_ANSWERED || String(id).length > LONGEST_ID) return;
    if (method === ELICIT && this.questions) {
      const reply = (result: Fields): Promise<void> => {
        for (const { timer } of this.#pending.values()) timer.refresh();
        return this.#send({ id, result });
      };
      return void this.questions
        .put(params)
        .then(reply)
        .catch((error) => this.onEnd(error));
    }
    const error = { code: METHOD_NOT_FOUND, message: 'Method not found' };
    this.#send(method === 'ping' ? { id, result: {} } : { id, error }).catch(() => {});
  }

  #shortenWait(pending: Pending, cause: Finding): void {
    if (pending.keepsFullTimeout || this.options.toleratesNoise) return;
    const giveUp = (): void => pending.settle(new ProbeFailure(cause, 'silent'));
    pending.noiseTimer ??= setTimeout(giveUp, WAIT_AFTER_NOISE_MS);
  }

  #timeoutFailure(method: string, timeoutMs: number): ProbeFailure {
    const message = `The server did not answer ${method} within ${formatDuration(timeoutMs)}.`;
    const slow = 'If it is only slow, raise --timeout (for register, --startup-timeout).';
    const hint =
      this.launch.transport === 'stdio' && this.#lastId === 1
        ? `Check that it serves MCP over stdio, waits for no other input, and flushes each reply under the id of its request. ${slow}`
        : `Answer every request, with an error if need be. ${slow}`;
    const cause = containerHint(this.launch) ?? hint;
    return new ProbeFailure(errorFinding('no-reply', message, cause, this.stderrTail()), 'silent');
  }
}
