import type { JsonObject } from '../config/types.ts';
import { mapValues } from '../core/objects.ts';
import type { ServerSpec } from '../core/server.ts';
import type { Value } from '../core/values.ts';
import { bodyOf, listAt, listedName, objectAt, writtenTransport } from './fields.ts';
import { folderVariablesIn } from './folder-variables.ts';
import { readText } from './syntax.ts';
import { mapTexts, type Transport } from './texts.ts';
import { readTimeout } from './timeouts.ts';
import { readTools } from './tool-filter.ts';
import type { Agent } from './types.ts';
import { withoutCmd } from './windows.ts';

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
  const tools = readTools(agent.dialect.tools, entry);
  if (tools) spec.tools = tools;
  if (agent.syntax?.folders && folderVariablesIn(spec).length > 0) spec.folderVariables = true;
  return spec;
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
