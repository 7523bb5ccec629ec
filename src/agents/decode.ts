import type { JsonObject } from '../config/types.ts';
import { mapValues } from '../core/objects.ts';
import type { RemoteTransport, ServerSpec, StdioTransport } from '../core/server.ts';
import { showValue, type Value } from '../core/values.ts';
import { bodyOf, listAt, listedName, objectAt, writtenTransport } from './fields.ts';
import { readText, specialText } from './syntax.ts';
import { readTimeout } from './timeouts.ts';
import type { Agent, Place } from './types.ts';
import { withoutCmd } from './windows.ts';

type Transport<Text> = StdioTransport<Text> | RemoteTransport<Text>;

/** Agent-specific fields that supply a server's credentials. */
const CREDENTIAL_FIELDS = ['envFile', 'headersHelper', 'bearer_token'];

/** The server that an entry describes, or nothing for a built-in or a broken entry. */
export function decodeEntry(agent: Agent, entry: JsonObject): ServerSpec | undefined {
  const transport = readTransport(agent, entry);
  if (!transport) return undefined;
  const spec: ServerSpec = transport;
  if (spec.transport === 'stdio') Object.assign(spec, withoutCmd(spec));
  const timeoutMs = readTimeout(agent.timeout, entry);
  const startupTimeoutMs = readTimeout(agent.startupTimeout, entry);
  if (timeoutMs) spec.timeoutMs = timeoutMs;
  if (startupTimeoutMs) spec.startupTimeoutMs = startupTimeoutMs;
  return spec;
}

/**
 * Text in the entry that only this agent can expand, such as `${input:token}` or `$(...)`.
 * `decodeEntry` gives it as plain text, so such an entry must not be copied to another agent.
 */
export function privateSyntax(agent: Agent, entry: JsonObject): string | undefined {
  const transport = readTransport(agent, entry);
  if (!transport) return undefined;
  let found: string | undefined;
  mapTexts(transport, (value, place) => {
    found ??= specialText(agent, place, value);
  });
  const body = bodyOf(agent.dialect, entry);
  found ??= CREDENTIAL_FIELDS.find((field) => body[field]);
  if (found) return found;
  if (transport.transport === 'stdio') return specialText(agent, 'command', transport.cwd ?? '');
  return /^wss?:/i.test(showValue(transport.url)) ? 'a WebSocket' : undefined;
}

/** The entry's transport with its references, whether they are in text or in fields of their own. */
export function readTransport(agent: Agent, entry: JsonObject): Transport<Value> | undefined {
  const written = writtenTransport(agent.dialect, entry);
  if (!written) return undefined;
  const read = mapTexts(written, (text, place) => readText(agent, place, text));
  const body = bodyOf(agent.dialect, entry);
  const { passed, bearer, headers } = agent.dialect.naming ?? {};

  if (read.transport === 'stdio') {
    const names = listAt(body, passed)
      .map(listedName)
      .filter((name) => typeof name === 'string');
    if (names.length === 0) return read;
    const references = Object.fromEntries(names.map((variable) => [variable, [{ variable }]]));
    return { ...read, env: { ...references, ...read.env } };
  }
  const token = bearer && body[bearer];
  return {
    ...read,
    headers: {
      ...read.headers,
      ...mapValues(objectAt(body, [headers]), (name) => [{ variable: String(name) }]),
      ...(typeof token === 'string' && { Authorization: ['Bearer ', { variable: token }] }),
    },
  };
}

export function mapTexts<From, To>(
  from: Transport<From>,
  convert: (text: From, place: Place) => To,
): Transport<To> {
  if (from.transport !== 'stdio') {
    const headers = mapValues(from.headers, (text) => convert(text, 'headers'));
    return { ...from, url: convert(from.url, 'url'), headers };
  }
  return {
    ...from,
    command: convert(from.command, 'command'),
    args: from.args.map((text) => convert(text, 'args')),
    env: mapValues(from.env, (text) => convert(text, 'env')),
  };
}
