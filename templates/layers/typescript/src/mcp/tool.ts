import type { SdkContext } from './engine/kinds.ts';
import type { Answer, InputRequired } from './input.ts';
import { type Content, KIND, type RawResult } from './result.ts';
import type { JsonObject, Schema } from './schema.ts';

/** What a client says about itself. Nothing here is proof of identity. */
export interface Client {
  name?: string;
  version?: string;
  capabilities: JsonObject;
}

/** Who made an authenticated request. */
export interface Caller {
  subject: string;
  clientId?: string;
  /** The token's, and those that they imply. */
  scopes: readonly string[];
}

/** The last argument of a tool's `run`, a resource's `read` and a prompt's `get`. */
export interface ToolContext {
  /** Aborts when the call is cancelled or overruns its time limit. Pass it to slow work. */
  readonly signal: AbortSignal;
  readonly client: Client;
  /** Set when the server checks OAuth tokens, or by middleware. */
  readonly caller: Caller | undefined;
  /** The request's `_meta`, such as `traceparent`. */
  readonly meta: JsonObject;
  /** The HTTP request's, by lowercase name, less `authorization`. Empty on stdio. */
  readonly headers: Readonly<Record<string, string | undefined>>;
  /** The SDK's own context for this request. */
  readonly sdk: SdkContext;
  /** The client's replies to the last `inputRequired`, by key, unchecked. */
  readonly inputResponses: JsonObject;
  /** The state given to the last `inputRequired`, verified. Undefined on a first call. */
  readonly state: unknown;
  /** The reply to `elicit`, or undefined if it is missing or does not fit: then ask (again). */
  answer<T>(key: string, schema: Schema<T>): Answer<T> | undefined;
  /**
   * Tells a client that wants to know how far the call has come. `done` must rise. After a call's
   * first 100 reports, the latest goes out every 100 ms.
   */
  progress(done: number, total?: number, message?: string): void;
}

/** Agents use these to decide when to ask the user first. */
export interface Annotations {
  /** It changes nothing. */
  readOnlyHint: boolean;
  /** It may delete or overwrite, rather than only add. */
  destructiveHint?: boolean;
  /** Repeating a call has no further effect. */
  idempotentHint?: boolean;
  /** It reaches things outside this server, such as the web. */
  openWorldHint?: boolean;
}

export interface Icon {
  /** An https or data URL. */
  src: string;
  mimeType?: string;
  /** Such as `48x48`, or `any`. */
  sizes?: string[];
  theme?: 'light' | 'dark';
}

/** What a list shows of a tool, resource or prompt. */
export interface Described {
  name: string;
  title: string;
  description: string;
  icons?: Icon[];
  /** Sent as it is, for extensions and for particular clients. */
  _meta?: JsonObject;
}

export interface Restricted {
  /** Over HTTP, a caller needs all of these: from its token, or from `MCP_API_KEY_SCOPES`. */
  scopes?: readonly string[];
}

type Outcome<Result> = Result | Content | RawResult | InputRequired;

/** `Given` is what a caller sends, and `Args` the same with its defaults filled in. */
export interface Tool<Args = unknown, Result = unknown, Given = unknown>
  extends Described,
    Restricted {
  input: Schema<Args, Given>;
  output?: Schema<unknown, Result>;
  annotations: Annotations;
  /**
   * An object is checked against `output`, and sent as `structuredContent` and as JSON text.
   * Without `output`, a string is sent as text, and a list as `{ result: [...] }`.
   */
  run(args: Args, context: ToolContext): NoInfer<Outcome<Result> | Promise<Outcome<Result>>>;
}

/** Types `run` from the two schemas. Default-export the result from a file in `src/tools`. */
export function defineTool<Args, Result = object | string, Given = unknown>(
  tool: Tool<Args, Result, Given>,
): Tool<Args, Result, Given> {
  return Object.assign(tool, { [KIND]: 'tool' });
}
