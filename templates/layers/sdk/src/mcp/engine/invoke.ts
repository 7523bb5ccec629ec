import { type McpServer, ProtocolError, type ServerContext } from '@modelcontextprotocol/server';
import { type Ending, runCall } from '../call.ts';
import { Cancellation } from '../cancellation.ts';
import type { Catalog } from '../catalog.ts';
import { type Call, type Handler, toClient } from '../context.ts';
import { type ToolError, ToolErrorCode } from '../errors.ts';
import { ErrorCode, META, RpcError } from '../jsonrpc.ts';
import { callAsking, type RequestSession } from '../legacy-input.ts';
import type { JsonObject } from '../schema.ts';

/** Who is on the other end of one SDK server. */
export interface Peer extends Partial<Pick<Call, 'caller' | 'granted' | 'headers'>> {
  era: 'legacy' | 'modern';
  /** Over HTTP, an SDK server lives for one request and has not seen the handshake. */
  session?: RequestSession;
}

export type Asked = Pick<Call, 'kind' | 'method' | 'args' | 'uri'>;

/** Runs the project's code for a request that the SDK has routed. */
export type Invoke = <Result, H extends Handler>(
  handler: H,
  asked: Asked,
  sdk: ServerContext,
  ending: Ending<Result, H>,
) => Promise<Result>;

const SERVER_FAULTS: string[] = [
  ToolErrorCode.internal,
  ToolErrorCode.rateLimited,
  ToolErrorCode.timeout,
  ToolErrorCode.unavailable,
];

export function createInvoke(server: McpServer, catalog: Catalog, peer: Peer): Invoke {
  return async (handler, asked, sdk, ending) => {
    const call = toCall(server, asked, sdk, peer);
    const { signal } = sdk.mcpReq;
    const cancel = (): void => call.cancellation.cancel();
    signal.throwIfAborted();
    try {
      const result = peer.session
        ? callAsking(catalog, handler, call, ending, peer.session.ask)
        : runCall(catalog, handler, call, ending);
      if (result instanceof Promise) {
        signal.addEventListener('abort', cancel);
        peer.session?.track(sdk.mcpReq.id, call.cancellation);
      }
      // The SDK takes a request for input in place of any of these results.
      return (result instanceof Promise ? await result : result) as ReturnType<typeof ending.fail>;
    } catch (error) {
      if (!(error instanceof RpcError)) throw error;
      throw ProtocolError.fromError(error.code, error.message, error.data);
    } finally {
      // Over HTTP, the SDK's signal also fires after a call that went well.
      signal.removeEventListener('abort', cancel);
    }
  };
}

/** Only a tool has a result for failures. Everything else fails with a protocol error. */
export function endingIn<Result>(succeed: (value: never) => Result): Ending<Result> {
  return { succeed: (value) => succeed(value as never), fail, passes: isProtocolError };
}

export function isProtocolError(error: unknown): error is ProtocolError {
  return error instanceof ProtocolError;
}

function fail({ code, retryable, message, details }: ToolError): never {
  const number = SERVER_FAULTS.includes(code) ? ErrorCode.internalError : ErrorCode.invalidParams;
  throw new ProtocolError(number, message, { code, retryable, details });
}

function toCall(
  { server }: McpServer,
  { kind, method, args, uri }: Asked,
  sdk: ServerContext,
  { era, caller, granted, headers, session }: Peer,
): Call {
  const { mcpReq } = sdk;
  const envelope = mcpReq.envelope as JsonObject | undefined;
  const modern = era === 'modern';
  return {
    kind,
    method,
    args,
    uri,
    caller,
    granted,
    headers,
    modern,
    sdk,
    client: modern
      ? toClient(envelope?.[META.clientInfo], envelope?.[META.clientCapabilities])
      : (session?.client ?? toClient(server.getClientVersion(), server.getClientCapabilities())),
    meta: mcpReq._meta,
    inputResponses: mcpReq.inputResponses,
    requestState: mcpReq.requestState(),
    cancellation: new Cancellation(),
    // A client that has gone needs no progress.
    notify: ({ method, params }) => void mcpReq.notify({ method, params }).catch(() => {}),
  };
}
