import {
  andThen,
  type Ending,
  type Eventually,
  type InputRequiredResult,
  runCall,
} from './call.ts';
import type { Cancellation } from './cancellation.ts';
import type { Catalog } from './catalog.ts';
import type { Call, Handler } from './context.ts';
import { isToolError, ToolError, ToolErrorCode } from './errors.ts';
import type { InputRequest, InputRequests } from './input.ts';
import type { Id, Response } from './jsonrpc.ts';
import type { JsonObject } from './schema.ts';
import { withinLimit } from './time-limit.ts';
import type { Client } from './tool.ts';

const MAX_ROUNDS = 8;

/** Sends a request to the client. */
export type Ask = (request: InputRequest) => Promise<Response>;

/** One HTTP request's way back to a client that has shaken hands. */
export interface RequestSession {
  client: Client;
  ask: Ask;
  /** Lets the client cancel a call that is running. */
  track(id: Id, cancellation: Cancellation): void;
}

/**
 * The handshake revisions have no `input_required`. There the server puts a call's questions to
 * the client as requests of its own, and then runs the next round itself.
 */
export function callAsking<Result, H extends Handler>(
  catalog: Catalog,
  handler: H,
  call: Call,
  ending: Ending<Result, H>,
  ask: Ask | undefined,
  round = 1,
): Eventually<Result> {
  return andThen(runCall(catalog, handler, call, ending), (result) => {
    if (!asksForInput(result)) return result;
    if (round > MAX_ROUNDS) {
      return ending.fail(unavailable(`it was still missing after ${MAX_ROUNDS} rounds.`));
    }
    const { inputRequests = {}, requestState } = result;
    return withinLimit(gather(inputRequests, ask), call, catalog.settings.callTimeoutMs).then(
      (inputResponses) => {
        const next = { ...call, inputResponses, requestState };
        return callAsking(catalog, handler, next, ending, ask, round + 1);
      },
      (error: Error) =>
        ending.fail(unavailable(isToolError(error) ? 'no answer came in time.' : error.message)),
    );
  });
}

function asksForInput(result: unknown): result is InputRequiredResult {
  return (result as Partial<InputRequiredResult>).requestState !== undefined;
}

async function gather(requests: InputRequests, ask: Ask | undefined): Promise<JsonObject> {
  const answers = Object.entries(requests).map(async ([key, request]) => {
    const response = await ask?.(withElicitationId(request));
    if (!response?.result) throw new Error(response?.error?.message ?? 'there was no answer.');
    return [key, response.result];
  });
  return Object.fromEntries(await Promise.all(answers));
}

/** Revision 2025-11-25 requires one of a request to open a URL. */
function withElicitationId({ method, params }: InputRequest): InputRequest {
  if (params?.mode !== 'url') return { method, params };
  return { method, params: { elicitationId: crypto.randomUUID(), ...params } };
}

function unavailable(reason: string): ToolError {
  const message = `The call could not get the input that it needs: ${reason}`;
  return new ToolError(ToolErrorCode.inputUnavailable, message);
}
