import { CodedError, usageError } from '../../core/errors.ts';
import type { Context, Host } from '../../core/host.ts';
import { isObject } from '../../core/objects.ts';
import { clip } from '../../probe/findings.ts';
import { type GetOptions, httpGet, jsonOf, showUrl } from '../http-get.ts';

export const PUBLIC_REGISTRY = 'https://registry.modelcontextprotocol.io';
export const SERVER_NAME = /^[A-Za-z\d][A-Za-z\d.-]{0,199}\/[\w.-]{1,200}$/;
/** The registry takes any text. One of dots alone would be a step in the request's path. */
export const SERVER_VERSION = /^(?!\.+$)\P{C}{1,255}$/u;

const OFFICIAL = 'io.modelcontextprotocol.registry/official';
const PAGE_SIZE = '100';
const LONGEST_TEXT = 300;

/** One version of a server, as a registry has it. */
export interface Published {
  name: string;
  version: string;
  status: 'active' | 'deprecated' | 'deleted';
  statusMessage?: string;
  /** Absent where the registry does not say. */
  isLatest?: boolean;
  /** Its `server.json`, which is a stranger's and has not been checked. */
  server: Record<string, unknown>;
}

export interface Page {
  servers: Published[];
  /** How many rows were no servers. */
  unreadable: number;
  nextCursor?: string;
  /** The registry's own time. */
  date: number;
}

export type Patience = Pick<GetOptions, 'timeoutMs' | 'retries'>;

/** The base URL of the registry that was named, else of MCP_REGISTRY_URL, else of the public one. */
export function registryUrl(named: string | undefined, { env }: Host): string {
  const url = URL.parse(named ?? (env.MCP_REGISTRY_URL || PUBLIC_REGISTRY));
  const setting = named === undefined ? 'MCP_REGISTRY_URL' : '--registry';
  if (!url || !/^https?:$/.test(url.protocol)) {
    const hint = 'Give its base URL, such as https://mcp.example.com.';
    throw usageError('bad-url', `${setting} is not an http(s) URL.`, hint);
  }
  if (url.username || url.password || url.search) {
    const hint = 'Put the URL in MCP_REGISTRY_URL, and its token in MCP_REGISTRY_TOKEN.';
    throw usageError('bad-url', `${setting} cannot hold a user name, password or query.`, hint);
  }
  return showUrl(url).replace(/\/v0(\.1)?(\/servers)?$/, '');
}

/** Someone else's text, as one line of bounded length with nothing that steers a terminal. */
export function plainText(value: unknown): string | undefined {
  if (typeof value !== 'string') return undefined;
  const line = value.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' ').trim();
  return clip(line, LONGEST_TEXT) || undefined;
}

/** One version, even a deleted one, or the latest that is not deleted. Nothing if there is none. */
export async function getVersion(
  registry: string,
  name: string,
  version: string,
  context: Context,
  patience?: Patience,
): Promise<Published | undefined> {
  const path = `/${encodeURIComponent(name)}/versions/${encodeURIComponent(version)}`;
  const query: Record<string, string> = version === 'latest' ? {} : { include_deleted: 'true' };
  const reply = await ask(registry, path, query, context, patience);
  if (!reply) return undefined;
  const found = publishedOf(reply.json);
  if (found?.name === name && ['latest', found.version].includes(version)) return found;
  throw badReply(registry, found ? 'it sent another server or version' : 'it sent no server');
}

/** Every version of a server, deleted ones too. */
export async function getVersions(
  registry: string,
  name: string,
  context: Context,
): Promise<Published[]> {
  const path = `/${encodeURIComponent(name)}/versions`;
  const reply = await ask(registry, path, { include_deleted: 'true' }, context);
  return reply ? pageOf(registry, reply).servers : [];
}

export async function getPage(
  registry: string,
  query: Record<string, string>,
  context: Context,
  patience?: Patience,
): Promise<Page> {
  const reply = await ask(registry, '', { limit: PAGE_SIZE, ...query }, context, patience);
  if (!reply) throw badReply(registry, 'it has no /v0.1/servers (HTTP 404)');
  return pageOf(registry, reply);
}

interface Answer {
  json: Record<string, unknown>;
  date: number;
}

function pageOf(registry: string, { json, date }: Answer): Page {
  // A registry written in Go sends an empty list as null.
  const rows = json.servers === null ? [] : json.servers;
  if (!Array.isArray(rows)) throw badReply(registry, 'it sent no list of servers');
  const servers = rows.flatMap((row) => publishedOf(row) ?? []);
  const cursor = isObject(json.metadata) && json.metadata.nextCursor;
  const nextCursor = cursor && typeof cursor === 'string' ? cursor : undefined;
  return { servers, unreadable: rows.length - servers.length, nextCursor, date };
}

function publishedOf(row: unknown): Published | undefined {
  if (!isObject(row) || !isObject(row.server)) return undefined;
  const { name, version } = row.server;
  if (typeof name !== 'string' || !SERVER_NAME.test(name)) return undefined;
  if (typeof version !== 'string' || !SERVER_VERSION.test(version)) return undefined;
  const meta = isObject(row._meta) && isObject(row._meta[OFFICIAL]) ? row._meta[OFFICIAL] : {};
  const { status, statusMessage, isLatest } = meta;
  return {
    name,
    version,
    status: status === 'deprecated' || status === 'deleted' ? status : 'active',
    statusMessage: plainText(statusMessage),
    isLatest: typeof isLatest === 'boolean' ? isLatest : undefined,
    server: row.server,
  };
}

/** Nothing for a 404. */
function ask(
  registry: string,
  path: string,
  query: Record<string, string>,
  context: Context,
  patience?: Patience,
): Promise<Answer | undefined> {
  const url = new URL(`${registry}/v0.1/servers${path}`);
  url.search = new URLSearchParams(query).toString();
  const token = tokenFor(url, context.host);
  const headers = {
    accept: 'application/json',
    'accept-encoding': 'gzip',
    ...(token && { authorization: `Bearer ${token}` }),
  };
  return httpGet(url, { headers, mostMegabytes: 32, ...patience }, context, async (reply) => {
    const json = await jsonOf(reply);
    if (reply.status === 404) return undefined;
    if (reply.status !== 200) throw refusal(registry, reply.status, json, token);
    if (!isObject(json)) throw badReply(registry, 'its reply is not JSON');
    return { json, date: Date.parse(reply.headers.date ?? '') || Date.now() };
  });
}

/** The token is for the registry that is named beside it, and no other. */
function tokenFor({ origin }: URL, { env }: Host): string | undefined {
  const isOwn = URL.parse(env.MCP_REGISTRY_URL ?? '')?.origin === origin;
  return (isOwn && env.MCP_REGISTRY_TOKEN?.trim()) || undefined;
}

function refusal(registry: string, status: number, json: unknown, token?: string): CodedError {
  if (status === 401 || status === 403) {
    const message = `The registry at ${registry} ${token ? 'refused the token' : 'asks for a token'} (HTTP ${status}).`;
    return new CodedError('registry-refused', message, {
      hint: 'Set MCP_REGISTRY_URL to that address, and MCP_REGISTRY_TOKEN to a valid token for it.',
    });
  }
  const said = isObject(json) && typeof json.detail === 'string' ? json.detail : '';
  const detail = plainText(token ? said.replaceAll(token, '***') : said);
  const message = `The registry at ${registry} answered HTTP ${status}${detail ? `: ${detail}` : '.'}`;
  return new CodedError('registry-failed', message, { hint: 'Try again in a few minutes.' });
}

export function badReply(registry: string, reason: string): CodedError {
  return new CodedError('bad-reply', `${registry} does not answer as a registry does: ${reason}.`, {
    hint: 'Check --registry or MCP_REGISTRY_URL, and that your network does not want a sign-in.',
  });
}
