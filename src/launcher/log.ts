import type { CodedError } from '../core/errors.ts';
import type { Launch, ServerSpec } from '../core/server.ts';
import { fieldsOf } from '../probe/protocol.ts';
import { createRedactor, type Redactor } from '../secrets/redactor.ts';
import type { LauncherContext } from './context.ts';
import { secretHider } from './hide-secrets.ts';
import type { Interceptor } from './interceptors.ts';
import type { LogEvent, LogFacts, RequestOutcome } from './log-event.ts';
import { appendEvents } from './log-file.ts';
import type { Message } from './message.ts';
import type { Upstream } from './upstream.ts';

/** Events are written together, so that no call waits for the disk. */
const FLUSH_MS = 100;
const MOST_BUFFERED = 100;
const MOST_OPEN_REQUESTS = 10_000;
const LONGEST_KEPT = 4000;
/** How much of a text is searched for secrets: far more than is kept, so none is cut in two. */
const LONGEST_READ = 64_000;

interface OpenRequest {
  method: string;
  target?: string;
  params?: string;
  started: number;
}

/** Records what passes between one agent and one server. It changes nothing. */
export class ServerLog implements Interceptor {
  private readonly open = new Map<string, OpenRequest>();
  private readonly redactor: Redactor;
  private hide: (text: string) => string;
  private buffered: LogEvent[] = [];
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly spec: ServerSpec,
    private readonly context: LauncherContext,
  ) {
    this.redactor = createRedactor(spec);
    this.hide = secretHider(spec, context);
    process.on('exit', () => {
      for (const id of this.open.keys()) this.close(id, 'unanswered');
      this.flush();
    });
  }

  failed({ message }: CodedError): void {
    this.add({ event: 'exit', text: message });
  }

  follow(launch: Launch, { errors, closed }: Upstream): void {
    this.flush();
    this.hide = secretHider(this.spec, this.context, launch);
    this.add({ event: 'start', text: this.redactor.summary() });
    let rest = '';
    const addLine = (text: string): void => {
      if (text.trim()) this.add({ event: 'stderr', text: text.trimEnd() });
    };
    const decoder = new TextDecoder();
    errors?.pipe(process.stderr, { end: false });
    // The pipe pauses for good if the agent closes our stderr.
    errors?.on('pause', () => process.stderr.writableNeedDrain || errors.resume());
    errors?.on('data', (chunk: Buffer) => {
      const lines = (rest + decoder.decode(chunk, { stream: true })).split('\n');
      rest = (lines.pop() as string).slice(0, LONGEST_READ);
      for (const line of lines) addLine(line);
    });
    void closed.then((ending) => {
      addLine(rest);
      this.add({ event: 'exit', text: `The server ${ending}.` });
    });
  }

  fromClient(message: Message): Message {
    const { method, id, cancelledId, params } = message;
    if (cancelledId) this.close(cancelledId, 'cancelled');
    if (method === undefined || id === undefined) return message;
    const [oldest = ''] = this.open.size < MOST_OPEN_REQUESTS ? [] : this.open.keys();
    this.close(oldest, 'unanswered');
    this.open.set(id, {
      method,
      target: typeof params.name === 'string' ? params.name : undefined,
      params: this.payload(message, 'params'),
      started: performance.now(),
    });
    return message;
  }

  fromServer(message: Message): Message {
    const { json, method, id } = message;
    if (method !== undefined) return message;
    if (id === undefined && !json.error) {
      if (message.text.trim()) this.add({ event: 'stdout', text: message.text.trimEnd() });
    } else if (json.error) {
      const code = Number(fieldsOf(json.error).code);
      this.close(id ?? '', 'error', { code, reply: this.payload(message, 'error') });
    } else {
      const outcome = fieldsOf(json.result).isError ? 'tool-error' : 'ok';
      this.close(id ?? '', outcome, { reply: this.payload(message, 'result') });
    }
    return message;
  }

  private payload(message: Message, member: string): string | undefined {
    if (this.spec.log !== 'payloads' || !(member in message.json)) return undefined;
    const { length } = message.line;
    if (length > LONGEST_READ) return `(${length} bytes)`;
    return JSON.stringify(this.redactor.entry(message.json[member]));
  }

  private close(
    id: string,
    outcome: RequestOutcome,
    more?: { code?: number; reply?: string },
  ): void {
    const request = this.open.get(id);
    if (!request) return;
    this.open.delete(id);
    const { started, ...rest } = request;
    const durationMs = Math.round((performance.now() - started) * 10) / 10;
    this.add({ event: 'request', ...rest, durationMs, outcome, ...more });
  }

  private add(facts: LogFacts): void {
    const { agent, project } = this.context;
    const time = new Date().toISOString();
    this.buffered.push({ time, agent, project, pid: process.pid, ...facts });
    if (this.buffered.length >= MOST_BUFFERED) this.flush();
    else this.timer ??= setTimeout(() => this.flush(), FLUSH_MS);
  }

  private flush(): void {
    clearTimeout(this.timer);
    const { buffered, context } = this;
    [this.buffered, this.timer] = [[], undefined];
    if (buffered.length === 0) return;
    const safe = (text: string): string => {
      const hidden = this.hide(text.slice(0, LONGEST_READ));
      return hidden.length > LONGEST_KEPT ? `${hidden.slice(0, LONGEST_KEPT)}…` : hidden;
    };
    const events = buffered.map((it): LogEvent => {
      if (it.event !== 'request') return { ...it, text: safe(it.text) };
      const [target, params, reply] = [it.target, it.params, it.reply].map(
        (one) => one && safe(one),
      );
      return { ...it, method: it.method.slice(0, 200), target, params, reply };
    });
    try {
      appendEvents(context.name, events, context.host);
    } catch {
      // A full disk must not stop the server.
    }
  }
}
