import { errorFinding, ProbeFailure } from '../../probe/findings.ts';
import { fieldsOf, META } from '../../probe/protocol.ts';
import { Message, replyTo } from '../message.ts';

export const INITIALIZED = 'notifications/initialized';

/** Hands the agent a message. It resolves when the agent can take another. */
export type Emit = (message: Message) => Promise<void> | undefined;

/** One way of reaching a server. Whatever is not the reply to a request goes to its `Emit`. */
export interface Transport {
  /** Resolves with the reply, where there is one. Rejects with a `ProbeFailure`. */
  send(message: Message, signal?: AbortSignal): Promise<Message | undefined>;
  close(): Promise<void>;
}

export function isRequest({ method, id }: Message): boolean {
  return method !== undefined && id !== undefined;
}

export function isReply({ json, method }: Message): boolean {
  return method === undefined && ('result' in json || 'error' in json);
}

/** The revision that a message of the modern era states. */
export function modernVersionOf({ params }: Message): string | undefined {
  const version = fieldsOf(params._meta)[`${META}protocolVersion`];
  return typeof version === 'string' ? version : undefined;
}

export function errorCodeOf(reply: Message | undefined): unknown {
  return fieldsOf(reply?.json.error).code;
}

/** A server's text on one line. JSON has line breaks only between its tokens. */
export function received(text: string): Message {
  return new Message(`${text.trim().replace(/[\r\n]+/g, ' ')}\n`);
}

/** HTTP shows which request a reply is for. On stdio only its id does, which errors often lack. */
export function addressed(reply: Message, request: Message): Message {
  if (reply.id === request.id) return reply;
  const field = 'error' in reply.json ? 'error' : 'result';
  return replyTo(request, `"${field}":${reply.textAt([field])}`);
}

export function noReply({ method }: Message): ProbeFailure {
  const message = `The connection ended before the server answered ${method}.`;
  const hint = 'The server may have acted on it, so check before you repeat it.';
  return new ProbeFailure(errorFinding('no-reply', message, hint));
}
