import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Eventually } from '../call.ts';
import {
  BATCH_VERSION,
  classify,
  ErrorCode,
  MAX_BATCH_LENGTH,
  META,
  type Message,
  type Request,
  RpcError,
} from '../jsonrpc.ts';
import type { RequestSession } from '../legacy-input.ts';
import { isObject } from '../schema.ts';
import type { Access } from './auth.ts';

/** A request that has passed every guard. */
export interface Post extends Access {
  request: IncomingMessage;
  response: ServerResponse;
  body: Message | Message[];
  session: RequestSession | undefined;
}

/** What speaks the protocol behind the guards. */
export interface Engine {
  answer(post: Post): Eventually<void>;
  /** Ends every `subscriptions/listen` with its result, and leaves calls running. */
  endSubscriptions(): void;
}

export function isRequest(body: Message | Message[], method?: string): body is Request {
  return 'method' in body && 'id' in body && (method === undefined || body.method === method);
}

export function isModern(message: Message): boolean {
  return 'method' in message && message.params?._meta?.[META.protocolVersion] !== undefined;
}

/** The name in a `tools/call`. */
export function calledTool(body: Message | Message[]): string | undefined {
  const name = isRequest(body, 'tools/call') ? body.params?.name : undefined;
  return typeof name === 'string' ? name : undefined;
}

/** Why a parsed body is not a message or an allowed batch of them, if it is not. */
export function faultInBody(body: unknown, { headers }: IncomingMessage): RpcError | undefined {
  if (body === undefined) return new RpcError(ErrorCode.parseError, 'The body is not UTF-8 JSON.');
  if (!Array.isArray(body)) {
    return isMessage(body) ? undefined : invalid('The body is not a JSON-RPC 2.0 message.');
  }
  if ((headers['mcp-protocol-version'] ?? BATCH_VERSION) !== BATCH_VERSION) {
    return invalid(`Only revision ${BATCH_VERSION} has batches. Send one message at a time.`);
  }
  if (body.length === 0 || body.length > MAX_BATCH_LENGTH || !body.every(fitsInBatch)) {
    return invalid(`A batch is 1 to ${MAX_BATCH_LENGTH} JSON-RPC messages, without initialize.`);
  }
  return undefined;
}

function isMessage(value: unknown): value is Message {
  // `classify` lets a response's other fields be anything, and the code behind reads `method`.
  const kind = classify(value);
  return kind !== 'invalid' && !(kind === 'response' && isObject(value) && 'method' in value);
}

function fitsInBatch(value: unknown): boolean {
  return isMessage(value) && !isModern(value) && !isRequest(value, 'initialize');
}

function invalid(message: string): RpcError {
  return new RpcError(ErrorCode.invalidRequest, message);
}
