import type { JsonObject } from '../config/types.ts';
import type { ServerSpec } from '../core/server.ts';
import { bodyOf, saysRemote, typeOf, urlFields, writtenTransport } from './fields.ts';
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

function stdioFields({ stdio, env, naming }: Dialect): (string | undefined)[] {
  return [stdio.field, 'args', env, naming?.passed, 'cwd', 'envFile'];
}

function remoteFields({ headers, naming, remoteOnly = [] }: Dialect): (string | undefined)[] {
  // Goose lists there the variables that its headers refer to.
  const referenced = naming?.passedGatesReferences ? naming.passed : undefined;
  return [headers[0], naming?.bearer, naming?.headers, referenced, 'oauth', ...remoteOnly];
}
