import { andThen, type Eventually, runCall, TOOL_ENDING, withinLimit } from '../call.ts';
import type { Catalog } from '../catalog.ts';
import type { Call } from '../context.ts';
import { ToolError, ToolErrorCode } from '../errors.ts';
import type { InputRequest, InputRequests } from '../input.ts';
import type { Response } from '../jsonrpc.ts';
import { errorResult, type ToolResult } from '../result.ts';
import type { JsonObject } from '../schema.ts';
import type { Tool } from '../tool.ts';

const MAX_ROUNDS = 8;

/** Sends a request to the client. */
export type Ask = (request: InputRequest) => Promise<Response>;

/**
 * The handshake revisions have no `input_required`. There the server puts the tool's questions to
 * the client as requests of its own, and then runs the next round itself.
 */
export function callAsking(
  catalog: Catalog,
  tool: Tool,
  call: Call,
  ask: Ask | undefined,
  round = 1,
): Eventually<ToolResult> {
  return andThen(runCall(catalog, tool, call, TOOL_ENDING), (result) => {
    if (!('requestState' in result)) return result;
    if (round > MAX_ROUNDS) return unavailable(`it was still missing after ${MAX_ROUNDS} rounds.`);
    const { inputRequests = {}, requestState } = result;
    return withinLimit(gather(inputRequests, ask), call, catalog.settings.callTimeoutMs).then(
      (inputResponses) =>
        callAsking(catalog, tool, { ...call, inputResponses, requestState }, ask, round + 1),
      (error: Error) => unavailable(error.message),
    );
  });
}

async function gather(requests: InputRequests, ask: Ask | undefined): Promise<JsonObject> {
  const answers = Object.entries(requests).map(async ([key, request]) => {
    const response = await ask?.(request);
    if (!response?.result) throw new Error(response?.error?.message ?? 'there was no answer.');
    return [key, response.result];
  });
  return Object.fromEntries(await Promise.all(answers));
}

function unavailable(reason: string): ToolResult {
  const message = `The tool could not get the input that it needs: ${reason}`;
  return errorResult(new ToolError(ToolErrorCode.inputUnavailable, message));
}
