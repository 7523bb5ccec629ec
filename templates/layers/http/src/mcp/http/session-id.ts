// A session's id carries all that the handshake said, so no server has to remember a session and
// any replica can serve it. It needs no signature: a client may claim what it likes about itself.

import { randomUUID } from 'node:crypto';
import { toClient } from '../context.ts';
import { isObject, type JsonObject } from '../schema.ts';
import type { Client } from '../tool.ts';

/** Proxies limit the size of headers. */
const LONGEST_JSON_BYTES = 1500;
const LONGEST_NAME = 100;

export function createSessionId({ clientInfo, capabilities }: JsonObject): string {
  const client = toClient(clientInfo, capabilities);
  const whole = Buffer.from(JSON.stringify(client));
  const json = whole.length > LONGEST_JSON_BYTES ? JSON.stringify(essentialsOf(client)) : whole;
  return `${randomUUID()}.${Buffer.from(json).toString('base64url')}`;
}

/** The client in an id, or nothing if the id is not one of ours. */
export function clientOf(sessionId: string): Client | undefined {
  try {
    const client = JSON.parse(Buffer.from(sessionId.split('.')[1] ?? '', 'base64url').toString());
    return toClient(client, client.capabilities);
  } catch {
    return undefined;
  }
}

/** Who the client is, and what it can be asked. */
function essentialsOf({ name, version, capabilities }: Client): Client {
  const short = (text: unknown): string | undefined =>
    typeof text === 'string' ? text.slice(0, LONGEST_NAME) : undefined;
  const flag = (value: unknown): object | undefined => (isObject(value) ? {} : undefined);
  const { elicitation, sampling, roots } = capabilities;
  const modes = isObject(elicitation)
    ? { form: flag(elicitation.form), url: flag(elicitation.url) }
    : undefined;
  return {
    name: short(name),
    version: short(version),
    capabilities: { elicitation: modes, sampling: flag(sampling), roots: flag(roots) },
  };
}
