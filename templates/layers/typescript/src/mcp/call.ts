import type { Catalog } from './catalog.ts';
import { type Call, Context, type Handler } from './context.ts';
import { describeError, isToolError, ToolError, ToolErrorCode } from './errors.ts';
import { type InputRequests, type InputRequired, missingCapabilities } from './input.ts';
import { ErrorCode, RpcError } from './jsonrpc.ts';
import { log } from './log.ts';
import { runMiddleware } from './middleware.ts';
import type { Binding } from './request-state.ts';
import {
  type Content,
  dataResult,
  errorResult,
  KIND,
  type RawResult,
  type ToolResult,
} from './result.ts';
import { describeIssues, isObject } from './schema.ts';
import { missingScopes } from './scopes.ts';
import { isRepeatable, withinLimit } from './time-limit.ts';
import type { Tool } from './tool.ts';

export type InputRequiredResult = {
  resultType: 'input_required';
  inputRequests?: InputRequests;
  requestState: string;
};

export type CallResult = ToolResult | InputRequiredResult;

export type Eventually<T> = T | Promise<T>;

/** How one kind of request is answered. */
export interface Ending<Result, H = Handler> {
  /** Gets what the handler returned. */
  succeed(value: unknown, handler: H): Eventually<Result>;
  fail(error: ToolError): Result;
  /** Tells an error that the engine sends as it is. */
  passes?(error: unknown): boolean;
}

/** Like `await`, but a tool that answers at once needs no promise, timer or later turn. */
export function andThen<T, U>(
  value: Eventually<T>,
  next: (value: T) => Eventually<U>,
): Eventually<U> {
  return value instanceof Promise ? value.then(next) : next(value);
}

/** Runs one round of a request: middleware, the check of its input, and then the handler. */
export function runCall<Result, H extends Handler>(
  catalog: Catalog,
  handler: H,
  call: Call,
  ending: Ending<Result, H>,
): Eventually<Result | InputRequiredResult> {
  const { middleware, signer, running, workload } = catalog;
  const { requestState } = call;
  const state =
    requestState === undefined ? undefined : signer.open(requestState, bind(handler.name, call));
  const context = new Context(call, state);
  let work: unknown;
  try {
    if (handler.scopes) authorize(handler, call);
    workload.admit();
    if (middleware.length === 0) work = run(handler, call.args, context);
    const result = andThen(
      middleware.length === 0
        ? work
        : runMiddleware(middleware, handler, call, context, (args) => {
            work = run(handler, args, context);
            return work;
          }),
      (value): Eventually<Result | InputRequiredResult> =>
        isKind(value, 'input')
          ? ask(catalog, handler, call, value)
          : ending.succeed(value, handler),
    );
    if (result instanceof Promise) {
      running?.add(result);
      workload.enter();
      return withinLimit(result, call, catalog.settings.callTimeoutMs, isRepeatable(handler, call))
        .catch((error) => report(handler, call, ending, error))
        .finally(() => {
          context.answered = true;
          running?.delete(result);
          workload.leave(
            call.cancellation.aborted ? Promise.allSettled([result, work]) : undefined,
          );
        });
    }
    context.answered = true;
    return result;
  } catch (error) {
    context.answered = true;
    return report(handler, call, ending, error);
  }
}

/** Whatever a tool does ends as a result. */
export const TOOL_ENDING: Ending<ToolResult, Tool> = { succeed: toResult, fail: errorResult };

export function bind(
  name: string,
  { kind, args, caller }: Pick<Call, 'kind' | 'args' | 'caller'>,
): Binding {
  return { target: `${kind} ${name}`, args, subject: caller?.subject };
}

function isKind<K extends 'content' | 'input' | 'raw'>(
  value: unknown,
  kind: K,
): value is Extract<Content | InputRequired | RawResult, { [KIND]: K }> {
  return (value as Partial<Content> | undefined)?.[KIND] === kind;
}

function authorize({ name, scopes = [] }: Handler, { granted }: Call): void {
  const missing = granted ? missingScopes(scopes, granted) : [];
  if (missing.length === 0) return;
  throw new ToolError(ToolErrorCode.forbidden, `${name} needs the scopes: ${missing.join(' ')}.`);
}

function run(handler: Handler, args: unknown, context: Context): unknown {
  const { name, input } = handler;
  return andThen(input ? input['~standard'].validate(args) : { value: args }, (checked) => {
    if (!checked.issues) {
      const value = handler.run(checked.value, context);
      // Query builders and the like can be awaited without being promises.
      return isObject(value) && typeof value.then === 'function' ? Promise.resolve(value) : value;
    }
    const problems = describeIssues(checked.issues);
    const message = `Invalid arguments for ${name}: ${problems}. Correct them and call again.`;
    throw new ToolError(ToolErrorCode.invalidInput, message);
  });
}

function toResult(value: unknown, { output }: Tool): Eventually<ToolResult> {
  if (isKind(value, 'raw')) return { ...value.result } as ToolResult;
  if (typeof value === 'string' && !output) return { content: [{ type: 'text', text: value }] };
  const { blocks, data } = isKind(value, 'content') ? value : { blocks: undefined, data: value };
  if (blocks && !data && !output) return { content: blocks };
  return andThen(output ? output['~standard'].validate(data) : { value: data }, (checked) => {
    if (checked.issues) {
      throw new Error(`The result breaks the output schema: ${describeIssues(checked.issues)}`);
    }
    if (checked.value === undefined) throw new Error('The tool returned nothing.');
    return dataResult(checked.value, blocks);
  });
}

function ask(
  catalog: Catalog,
  { name }: Handler,
  call: Call,
  asked: InputRequired,
): InputRequiredResult {
  const requiredCapabilities = missingCapabilities(asked.requests, call.client.capabilities);
  const missing = Object.keys(requiredCapabilities).join(' and ');
  if (missing) {
    const message =
      `${name} needs more input, but this client cannot be asked for it: it does not offer ` +
      `${missing} on this connection. Use a client that does.`;
    throw call.modern
      ? new RpcError(ErrorCode.missingCapability, message, { requiredCapabilities })
      : new ToolError(ToolErrorCode.inputUnavailable, message);
  }
  return {
    resultType: 'input_required',
    ...(Object.keys(asked.requests).length > 0 && { inputRequests: asked.requests }),
    requestState: catalog.signer.seal(asked.state, bind(name, call)),
  };
}

function report<Result>(
  { name }: Handler,
  { kind, cancellation }: Call,
  ending: Ending<Result, never>,
  error: unknown,
): Result {
  if (error instanceof RpcError || ending.passes?.(error)) throw error;
  if (isToolError(error)) return ending.fail(error);
  // An unplanned error may hold paths, queries or credentials, so the client learns nothing of it.
  if (!cancellation.cancelled) {
    log('error', `${kind}_failed`, { [kind]: name, error: describeError(error) });
  }
  const message = `${name} failed unexpectedly. The cause is in the server's log (stderr).`;
  return ending.fail(new ToolError(ToolErrorCode.internal, message));
}
