import { toJson } from '../config/tree.ts';
import type { JsonObject } from '../config/types.ts';
import type { ServerSpec } from '../core/server.ts';
import {
  bodyOf,
  listAt,
  listedName,
  migrated,
  objectAt,
  saysRemote,
  setIn,
  setListed,
  typeOf,
  urlFields,
  writtenTransport,
} from './fields.ts';
import type { Dialect, TransportFields } from './types.ts';

/** Clears what belongs to another transport, and returns the field for the command or URL. */
export function setTransport(
  dialect: Dialect,
  entry: JsonObject,
  transport: ServerSpec['transport'],
  fields: TransportFields,
): string {
  const body = bodyOf(dialect, entry);
  const isRemote = transport !== 'stdio';
  const isKept = writtenTransport(dialect, entry)?.transport === transport;
  const urls = urlFields(dialect).filter((name) => name in body);
  // Where the agent accepts several URL fields, keep the one in use.
  const field = (isKept && isRemote && urls[0]) || fields.field;

  const wasOtherKind = isRemote ? dialect.stdio.field in body : urls.length > 0;
  const stale = wasOtherKind ? (isRemote ? stdioFields : remoteFields)(dialect) : [];
  for (const name of [...stale, ...urls]) if (name && name !== field) delete body[name];

  const stated = typeOf(dialect, body);
  if (isKept && stated && saysRemote(stated) === isRemote) return field;
  const { typeField = 'type' } = dialect;
  // A nested transport always states its type.
  const type = fields.type ?? (body === entry ? undefined : transport);
  if (type) body[typeField] = type;
  else delete body[typeField];
  return field;
}

/** A copy of the entry with nothing that says what to start or contact, but for these variables. */
export function withoutServer(dialect: Dialect, existing: JsonObject, kept: string[]): JsonObject {
  const entry = migrated(dialect, toJson(existing) as JsonObject);
  const body = bodyOf(dialect, entry);
  const { env, naming = {}, oauth } = dialect;
  const variables = Object.entries(objectAt(body, [env]));
  const passed = listAt(body, naming.passed).map(listedName);
  const fields = [
    ...stdioFields(dialect),
    ...remoteFields(dialect),
    ...urlFields(dialect),
    oauth?.in,
  ];
  for (const field of fields) if (field) delete body[field];
  for (const [name, value] of variables) if (kept.includes(name)) setIn(body, [env], name, value);
  for (const name of kept)
    if (naming.passed && passed.includes(name)) setListed(body, naming.passed, name, true);
  return entry;
}

function stdioFields({ stdio, env, naming }: Dialect): (string | undefined)[] {
  return [stdio.field, 'args', env, naming?.passed, 'cwd', 'envFile'];
}

function remoteFields({ headers, naming, remoteOnly = [] }: Dialect): (string | undefined)[] {
  // Goose lists there the variables that its headers refer to.
  const referenced = naming?.passedGatesReferences ? naming.passed : undefined;
  return [headers[0], naming?.bearer, naming?.headers, referenced, 'oauth', ...remoteOnly];
}
