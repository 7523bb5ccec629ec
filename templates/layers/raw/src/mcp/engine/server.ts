import { andThen, type CallResult, type Eventually, runCall, TOOL_ENDING } from '../call.ts';
import type { Cancellation } from '../cancellation.ts';
import type { Catalog } from '../catalog.ts';
import { type Call, toClient } from '../context.ts';
import { describeError } from '../errors.ts';
import {
  ErrorCode,
  failure,
  LEGACY_VERSIONS,
  META,
  MODERN_VERSION,
  type Notification,
  type Request,
  type Response,
  RpcError,
} from '../jsonrpc.ts';
import { type Ask, callAsking } from '../legacy-input.ts';
import { log } from '../log.ts';
import { isObject, type JsonObject } from '../schema.ts';
import type { Caller, Client } from '../tool.ts';

const CAPABILITIES = { tools: { listChanged: true } };
/** Stale at once, and never shared between users. */
const CACHE_HINTS = { ttlMs: 0, cacheScope: 'private' };

/** What a transport remembers for a client of the handshake revisions. */
export interface Session {
  client?: Client;
  ask: Ask;
}

/** What a transport provides for one request. */
export interface Exchange {
  cancellation: Cancellation;
  notify(notification: Notification): void;
  session?: Session;
  caller?: Caller;
  granted?: Call['granted'];
  headers?: Call['headers'];
  /** Throws an RpcError if the headers of a modern request disagree with its body. */
  checkHeaders?(): void;
}

/** Answers one request of either era. Never throws; a cancelled request gets no response. */
export function handle(
  catalog: Catalog,
  request: Request,
  exchange: Exchange,
): Eventually<Response | undefined> {
  const { id } = request;
  try {
    const modern = request.params?._meta?.[META.protocolVersion] !== undefined;
    const result = (modern ? serveModern : serveLegacy)(catalog, request, exchange);
    if (!(result instanceof Promise)) return { jsonrpc: '2.0', id, result };
    return result
      .then(
        (result): Response => ({ jsonrpc: '2.0', id, result }),
        (error) => refuse(request, error),
      )
      .then((response) => (exchange.cancellation.cancelled ? undefined : response));
  } catch (error) {
    return refuse(request, error);
  }
}

function refuse({ id, method }: Request, error: unknown): Response {
  if (error instanceof RpcError) return failure(id, error);
  log('error', 'request_failed', { method, error: describeError(error) });
  return failure(id, new RpcError(ErrorCode.internalError, 'Internal error.'));
}

function serveLegacy(catalog: Catalog, request: Request, exchange: Exchange): Eventually<object> {
  const { method, params = {} } = request;
  const { session } = exchange;
  switch (method) {
    case 'tools/call':
      return call(catalog, request, exchange, session?.client ?? { capabilities: {} }, false);
    case 'tools/list':
      return { tools: listTools(catalog, params) };
    case 'ping':
      return {};
    case 'initialize': {
      if (typeof params.protocolVersion !== 'string') throw invalid('protocolVersion is missing.');
      if (session) session.client = toClient(params.clientInfo, params.capabilities);
      const { instructions, ...serverInfo } = catalog.identity;
      const protocolVersion =
        LEGACY_VERSIONS.find((version) => version === params.protocolVersion) ?? LEGACY_VERSIONS[0];
      return { protocolVersion, capabilities: CAPABILITIES, serverInfo, instructions };
    }
    default:
      throw unknownMethod(method);
  }
}

function serveModern(catalog: Catalog, request: Request, exchange: Exchange): Eventually<object> {
  const meta = request.params?._meta ?? {};
  const requested = meta[META.protocolVersion];
  if (typeof requested !== 'string' || !isObject(meta[META.clientCapabilities])) {
    throw invalid(`_meta needs ${META.protocolVersion} and ${META.clientCapabilities}.`);
  }
  exchange.checkHeaders?.();
  if (requested !== MODERN_VERSION) {
    const data = { supported: [MODERN_VERSION], requested };
    throw new RpcError(ErrorCode.unsupportedVersion, 'Unsupported protocol version.', data);
  }
  return andThen(modernResult(catalog, request, exchange, meta), (result) => {
    const { name, version } = catalog.identity;
    result.resultType ??= 'complete';
    // Not one literal, as a computed key beside a spread is slow enough to show in a quick call.
    const _meta: JsonObject = result._meta ? { ...result._meta } : {};
    _meta[META.serverInfo] ??= { name, version };
    result._meta = _meta;
    return result;
  });
}

function modernResult(
  catalog: Catalog,
  request: Request,
  exchange: Exchange,
  meta: JsonObject,
): Eventually<JsonObject> {
  switch (request.method) {
    case 'tools/call': {
      const client = toClient(meta[META.clientInfo], meta[META.clientCapabilities]);
      return call(catalog, request, exchange, client, true);
    }
    case 'tools/list':
      return { tools: listTools(catalog, request.params ?? {}), ...CACHE_HINTS };
    case 'server/discover':
      return {
        supportedVersions: [MODERN_VERSION],
        capabilities: CAPABILITIES,
        instructions: catalog.identity.instructions,
        ...CACHE_HINTS,
      };
    case 'subscriptions/listen':
      return listen(catalog, request, exchange);
    default:
      throw unknownMethod(request.method);
  }
}

function listTools(catalog: Catalog, { cursor }: JsonObject): object[] {
  if (cursor !== undefined) throw invalid('Unknown cursor: the list has one page.');
  return Array.from(catalog.tools.values(), (tool) => tool.listing);
}

function call(
  catalog: Catalog,
  { params = {} }: Request,
  { cancellation, notify, caller, granted, headers, session }: Exchange,
  client: Client,
  modern: boolean,
): Eventually<CallResult> {
  const { name, arguments: args = {}, inputResponses, requestState, _meta } = params;
  if (typeof name !== 'string' || !isObject(args)) {
    throw invalid('A call needs a name, and its arguments must be an object.');
  }
  const tool = catalog.tools.get(name)?.definition;
  if (!tool) throw invalid(`Tool ${name} not found. See tools/list for those on offer.`);
  const round: Call = {
    kind: 'tool',
    method: 'tools/call',
    args,
    client,
    caller,
    granted,
    modern,
    meta: _meta,
    headers,
    sdk: undefined,
    inputResponses,
    requestState,
    cancellation,
    notify,
  };
  if (modern) return runCall(catalog, tool, round, TOOL_ENDING);
  return callAsking(catalog, tool, round, TOOL_ENDING, session?.ask);
}

function listen(catalog: Catalog, request: Request, exchange: Exchange): Promise<JsonObject> {
  const wanted = request.params?.notifications;
  if (!isObject(wanted)) throw invalid('notifications must say what to listen for.');
  const _meta = { [META.subscriptionId]: request.id };
  const tools = wanted.toolsListChanged === true;
  const notify = (method: string, params?: JsonObject): void =>
    exchange.notify({ jsonrpc: '2.0', method, params: { ...params, _meta } });

  const notifications = tools ? { toolsListChanged: true } : {};
  notify('notifications/subscriptions/acknowledged', { notifications });
  const stop = catalog.onChange(() => tools && notify('notifications/tools/list_changed'));
  return new Promise((resolve) => {
    const end = (): void => {
      stop();
      resolve({ _meta });
    };
    exchange.cancellation.onCancel = end;
    exchange.cancellation.onFinish = end;
  });
}

function invalid(message: string): RpcError {
  return new RpcError(ErrorCode.invalidParams, message);
}

function unknownMethod(method: string): RpcError {
  return new RpcError(ErrorCode.methodNotFound, `Method not found: ${method}`);
}
