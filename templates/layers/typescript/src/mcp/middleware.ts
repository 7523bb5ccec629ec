import type { Call, Context, Handler } from './context.ts';
import { ConfigError } from './errors.ts';
import { KIND } from './result.ts';
import type { JsonObject } from './schema.ts';
import type { Annotations, Caller, ToolContext } from './tool.ts';

/** A request for a tool, resource or prompt, as middleware sees it. */
export interface MiddlewareCall
  extends Pick<ToolContext, 'caller' | 'client' | 'meta' | 'headers' | 'signal'> {
  kind: Call['kind'];
  /** Besides reading, a template's `list` and a `complete` pass through here. */
  method: Call['method'];
  /** The `name` in its definition. */
  name: string;
  /**
   * As the client sent them, so not yet checked and without defaults. For a resource, its
   * template's variables.
   */
  args: JsonObject;
  /** The resource that is read. */
  uri: string | undefined;
  /** A tool's. */
  annotations: Annotations | undefined;
}

/**
 * Runs the remaining middleware, the check of the input, and then `run`, `read` or `get`. Gives
 * what that returned, and rejects with what it threw, `INVALID_INPUT` or `TIMEOUT`. New `args` are
 * checked like any others. A new `caller` may come from a header that your gateway sets: scopes and
 * `requestState` keep to the token's own.
 */
export type Next = (changes?: { args?: JsonObject; caller?: Caller }) => Promise<unknown>;

/**
 * Returns the result: that of `next`, or another, which is checked against `output`. One made by
 * `content`, `inputRequired` or `rawResult` passes through as that object. Throws a ToolError to
 * refuse; a refused `list` is left out, and the rest of `resources/list` is served. It runs once
 * for each round of a call that asks for input, within the call's time limit.
 */
export type Middleware = (call: MiddlewareCall, next: Next) => unknown;

/**
 * Default-export the result from `src/middleware.ts`: anything else there stops the server, and
 * without that file the feature costs nothing. In a list, the first is outermost.
 */
export function defineMiddleware<M extends Middleware | Middleware[]>(middleware: M): M {
  for (const one of [middleware].flat()) Object.assign(one, { [KIND]: 'middleware' });
  return middleware;
}

/** What `src/middleware.ts` exports, as a list. A mistake there must not go unnoticed. */
export function toMiddlewareList(exported: unknown): Middleware[] {
  const list = [exported].flat(2);
  if (list.every((one): one is Middleware => typeof one === 'function' && KIND in one)) return list;
  throw new ConfigError(
    'src/middleware.ts: default-export defineMiddleware((call, next) => ...), or a list of them.',
  );
}

export async function runMiddleware(
  list: readonly Middleware[],
  { name, annotations }: Handler,
  { kind, method, uri, args }: Call,
  context: Context,
  run: (args: unknown) => unknown,
): Promise<unknown> {
  const { caller, client, meta, headers, signal } = context;
  let produced: unknown = true;

  async function step(index: number, call: MiddlewareCall): Promise<unknown> {
    const middleware = list[index];
    if (middleware) return middleware(call, (changes) => step(index + 1, { ...call, ...changes }));
    // Middleware may have waited for so long that nobody wants the work done any more.
    signal.throwIfAborted();
    context.caller = call.caller;
    // So that a log or a span also ends for a tool that ignores its signal.
    produced = await new Promise((resolve, reject) => {
      signal.addEventListener('abort', () => reject(signal.reason));
      Promise.resolve(run(call.args)).then(resolve, reject);
    });
    return produced;
  }

  // A copy of the arguments, since a request's state is signed for those that the client sent.
  const request = { kind, method, name, uri, annotations, args: { ...args } };
  const result = await step(0, { ...request, caller, client, meta, headers, signal });
  // For a resource, nothing means that there is no such thing.
  if (result === undefined && produced !== undefined && method !== 'resources/read') {
    throw new Error('Middleware returned nothing. Return the result of next().');
  }
  return result;
}
