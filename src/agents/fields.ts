import { isObject, verbatimText } from '../config/tree.ts';
import type { Json, JsonObject } from '../config/types.ts';
import { mapValues } from '../core/objects.ts';
import { type Launch, type OAuthClient, splitWords } from '../core/server.ts';
import type { Agent, Dialect } from './types.ts';

// An entry's fields as they are written, before any reference is read.

/** The object that holds the transport's fields: the entry itself, unless they are nested. */
export function bodyOf({ nestedIn }: Dialect, entry: JsonObject): JsonObject {
  const nested = nestedIn ? entry[nestedIn] : undefined;
  return isObject(nested) ? nested : entry;
}

/** The entry with an older `command: { path, args, env }` spread out, as its agent migrates it. */
export function migrated(
  { commandObject }: Pick<Dialect, 'commandObject'>,
  entry: JsonObject,
): JsonObject {
  if (!commandObject || !isObject(entry.command)) return entry;
  const { path = null, ...rest } = entry.command;
  return { ...entry, ...rest, command: path };
}

export function dropsVariable({ droppedVariables }: Dialect, name: string): boolean {
  return droppedVariables?.includes(name.toUpperCase()) ?? false;
}

/** Docs that list no `cwd` do not show that the agent passes over it. */
export function ignoresFolder({ dialect, evidence }: Agent): boolean {
  return !dialect.cwd && (evidence !== 'docs' || Boolean(dialect.ignores?.includes('cwd')));
}

export function urlFields({ http, sse, otherUrlFields = [] }: Dialect): string[] {
  const fields = [http?.field, sse?.field, ...otherUrlFields];
  return fields.filter((field, at): field is string => !!field && fields.indexOf(field) === at);
}

export function typeOf({ typeField = 'type' }: Dialect, body: JsonObject): Json | undefined {
  return body[typeField];
}

export function saysRemote(type: Json | undefined): boolean {
  return typeof type === 'string' && /http|sse|remote/i.test(type);
}

export function objectAt(body: JsonObject, path: readonly (string | undefined)[]): JsonObject {
  return path.reduce((object: JsonObject, field) => {
    const inner = field === undefined ? undefined : object[field];
    return isObject(inner) ? inner : {};
  }, body);
}

export function listAt(body: JsonObject, field: string | undefined): Json[] {
  const list = field === undefined ? undefined : body[field];
  return Array.isArray(list) ? list : [];
}

/** The program and its arguments, whether they are one list or two fields. */
export function wordsAt(body: JsonObject, field: string): (Json | undefined)[] {
  const program = body[field];
  return [...(Array.isArray(program) ? program : [program]), ...listAt(body, 'args')];
}

/** The transport as written, or nothing if the entry is not an MCP server. */
export function writtenTransport(dialect: Dialect, entry: JsonObject): Launch | undefined {
  const body = bodyOf(dialect, migrated(dialect, entry));
  const words = wordsAt(body, dialect.stdio.field);
  const [command, ...args] = dialect.shellLine ? splitWords(words.map(textOf).join(' ')) : words;
  const field = urlFields(dialect).find((name) => typeof body[name] === 'string');
  if (typeof command === 'string' && !(field && saysRemote(typeOf(dialect, body)))) {
    const env = textsOf(objectAt(body, [dialect.env]));
    const cwd = dialect.cwd && typeof body.cwd === 'string' ? { cwd: body.cwd } : {};
    const file = dialect.envFile && body.envFile ? { envFile: textOf(body.envFile) } : {};
    return { transport: 'stdio', command, args: args.map(textOf), env, ...cwd, ...file };
  }

  if (!field) return undefined;
  const url = String(body[field]);
  const transport = isSse(dialect, field, url, typeOf(dialect, body)) ? 'sse' : 'http';
  const oauth = writtenClient(dialect, body);
  return {
    transport,
    url,
    headers: textsOf(objectAt(body, dialect.headers)),
    ...(oauth && { oauth }),
  };
}

function writtenClient({ oauth }: Dialect, body: JsonObject): OAuthClient<string> | undefined {
  if (!oauth) return undefined;
  const written = objectAt(body, [oauth.in]);
  const [id, secret, scopes, port] = [
    oauth.clientId,
    oauth.clientSecret,
    oauth.scopes,
    oauth.callbackPort,
  ].map((field) => field && written[field]);
  const listed = [scopes ?? []].flat().flatMap((it) => textOf(it).match(/\S+/g) ?? []);
  const client: OAuthClient<string> = {};
  if (id) client.clientId = textOf(id);
  if (secret) client.clientSecret = textOf(secret);
  if (listed.length > 0) client.scopes = listed;
  if (port) client.callbackPort = Number(port);
  return Object.keys(client).length > 0 ? client : undefined;
}

function isSse(dialect: Dialect, field: string, url: string, type: Json | undefined): boolean {
  const { http, sse, untypedUrl } = dialect;
  if (type === 'sse') return true;
  // Where HTTP and SSE entries look the same, only the usual /sse path tells them apart.
  const looksLikeHttp = sse && sse.type === http?.type && sse.field === http?.field;
  if (looksLikeHttp) return /\/sse\/?(\?|$)/.test(url);
  return untypedUrl === 'sse' && field === sse?.field && type !== (http?.type ?? null);
}

function textsOf(map: JsonObject): Record<string, string> {
  return mapValues(map, textOf);
}

/** YAML and TOML let people leave a port or an id unquoted. */
function textOf(value: Json = ''): string {
  return verbatimText(value) ?? String(value);
}

/** Sets or removes one key of a nested map. A map that this empties goes too. */
export function setIn(
  object: JsonObject,
  path: string[],
  key: string,
  value: Json | undefined,
): void {
  const [field, ...rest] = path;
  if (field === undefined) {
    if (value === undefined) delete object[key];
    else object[key] = value;
    return;
  }
  if (value === undefined && !(key in objectAt(object, path))) return;
  const inner = objectAt(object, [field]);
  setIn(inner, rest, key, value);
  setIn(object, [], field, Object.keys(inner).length > 0 ? inner : undefined);
}

/** An item of a list of variables is a name or, in Codex, `{ name, source }`. */
export function listedName(item: Json): Json | undefined {
  return isObject(item) ? item.name : item;
}

export function setListed(body: JsonObject, field: string, name: string, isListed: boolean): void {
  const names = listAt(body, field);
  if (names.map(listedName).includes(name) === isListed) return;
  const changed = isListed ? [...names, name] : names.filter((other) => listedName(other) !== name);
  setIn(body, [], field, changed.length > 0 ? changed : undefined);
}
