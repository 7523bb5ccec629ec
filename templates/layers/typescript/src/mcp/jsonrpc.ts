import { isObject, type JsonObject } from './schema.ts';

/** No handshake: every request says who sends it. */
export const MODERN_VERSION = '2026-07-28';
/** Opened by `initialize`. Newest first. */
export const LEGACY_VERSIONS = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05'];
/** The only revision in which a client may send an array of messages. */
export const BATCH_VERSION = '2025-03-26';
export const MAX_BATCH_LENGTH = 100;

export const META = {
  protocolVersion: 'io.modelcontextprotocol/protocolVersion',
  clientCapabilities: 'io.modelcontextprotocol/clientCapabilities',
  clientInfo: 'io.modelcontextprotocol/clientInfo',
  serverInfo: 'io.modelcontextprotocol/serverInfo',
  subscriptionId: 'io.modelcontextprotocol/subscriptionId',
} as const;

export const ErrorCode = {
  parseError: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internalError: -32603,
  headerMismatch: -32020,
  missingCapability: -32021,
  unsupportedVersion: -32022,
} as const;

export type Id = string | number;

export interface Notification {
  jsonrpc: '2.0';
  method: string;
  params?: JsonObject & { _meta?: JsonObject };
}

export interface Request extends Notification {
  id: Id;
}

export interface Response {
  jsonrpc: '2.0';
  id?: Id;
  result?: object;
  error?: { code: number; message: string; data?: unknown };
}

export type Message = Request | Notification | Response;

/** A fault in the request itself, as opposed to a tool's failure. */
export class RpcError extends Error {
  readonly code: number;
  readonly data: unknown;

  constructor(code: number, message: string, data?: unknown) {
    super(message);
    this.code = code;
    this.data = data;
  }
}

export function isId(value: unknown): value is Id {
  return typeof value === 'string' || Number.isSafeInteger(value);
}

/** An id that cannot be read is left out, as the protocol has no null ids. */
export function failure(id: unknown, { code, message, data }: RpcError): Response {
  return { jsonrpc: '2.0', id: isId(id) ? id : undefined, error: { code, message, data } };
}

/** A result that JSON cannot hold fails its own request, and not the server. */
export function serialize(response: Response): string {
  try {
    return JSON.stringify(response);
  } catch {
    const error = new RpcError(ErrorCode.internalError, 'The result cannot be written as JSON.');
    return JSON.stringify(failure(response.id, error));
  }
}

export function classify(value: unknown): 'request' | 'notification' | 'response' | 'invalid' {
  if (!isObject(value) || value.jsonrpc !== '2.0') return 'invalid';
  if (typeof value.method !== 'string') {
    return 'result' in value || 'error' in value ? 'response' : 'invalid';
  }
  const { id, params = {} } = value;
  if (!isObject(params) || (params._meta !== undefined && !isObject(params._meta)))
    return 'invalid';
  if (id === undefined) return 'notification';
  return isId(id) ? 'request' : 'invalid';
}
