import type { IncomingHttpHeaders } from 'node:http';
import type { Cancellation } from './cancellation.ts';
import type { SdkContext } from './engine/kinds.ts';
import { type Answer, readAnswer } from './input.ts';
import { isId, type Notification } from './jsonrpc.ts';
import { Progress } from './progress.ts';
import { isObject, type JsonObject, type Schema } from './schema.ts';
import type { Granted } from './scopes.ts';
import type { Annotations, Caller, Client, Restricted, ToolContext } from './tool.ts';

/** The project's code for one kind of request. A tool is one as it stands. */
export interface Handler<Args = unknown> extends Restricted {
  name: string;
  input?: Schema<Args>;
  annotations?: Annotations;
  run(args: Args, context: ToolContext): unknown;
}

/** One round of a request, in the terms of neither engine. */
export interface Call {
  kind: 'tool' | 'resource' | 'prompt';
  method:
    | 'tools/call'
    | 'resources/read'
    | 'resources/list'
    | 'prompts/get'
    | 'completion/complete';
  args: JsonObject;
  uri?: string;
  client: Client;
  caller: Caller | undefined;
  /** Undefined on stdio, where whoever starts the server may use all of it. */
  granted: Granted | undefined;
  /** It came under the revision that has no handshake. */
  modern: boolean;
  meta: JsonObject | undefined;
  headers: IncomingHttpHeaders | undefined;
  sdk: SdkContext;
  inputResponses: unknown;
  requestState: unknown;
  cancellation: Cancellation;
  notify(notification: Notification): void;
}

export function toClient(info: unknown, capabilities: unknown): Client {
  const { name, version } = isObject(info) ? (info as Partial<Client>) : ({} as Partial<Client>);
  return { name, version, capabilities: isObject(capabilities) ? capabilities : {} };
}

export class Context implements ToolContext {
  readonly client: Client;
  caller: Caller | undefined;
  readonly inputResponses: JsonObject;
  readonly state: unknown;
  /** Once the call is answered, a tool that runs on can no longer reach the client. */
  answered = false;
  readonly #call: Call;
  #progress: Progress | undefined;

  constructor(call: Call, state: unknown) {
    this.#call = call;
    this.client = call.client;
    this.caller = call.caller;
    this.inputResponses = isObject(call.inputResponses) ? call.inputResponses : {};
    this.state = state;
  }

  get signal(): AbortSignal {
    return this.#call.cancellation.signal;
  }

  get meta(): JsonObject {
    return this.#call.meta ?? {};
  }

  get headers(): Record<string, string> {
    // The credential has been checked, and would only find its way into a log.
    const entries = Object.entries(this.#call.headers ?? {}).filter(
      ([name]) => name !== 'authorization',
    );
    return Object.fromEntries(entries.map(([name, value]) => [name, String(value)]));
  }

  get sdk(): SdkContext {
    return this.#call.sdk;
  }

  // These two are fields so that a tool can destructure its context.

  readonly answer = <T>(key: string, form: Schema<T>): Answer<T> | undefined =>
    readAnswer(this.inputResponses[key], form);

  readonly progress = (progress: number, total?: number, message?: string): void => {
    const progressToken = this.#call.meta?.progressToken;
    if (!isId(progressToken)) return;
    this.#progress ??= new Progress((params) => {
      if (this.answered || this.#call.cancellation.cancelled) return;
      this.#call.notify({ jsonrpc: '2.0', method: 'notifications/progress', params });
    });
    this.#progress.report({ progressToken, progress, total, message });
  };
}
