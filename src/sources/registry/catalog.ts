import { readFileSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { type CodedError, expected, ignoreExpected } from '../../core/errors.ts';
import type { Context, Host } from '../../core/host.ts';
import { isObject, itemsOf } from '../../core/objects.ts';
import { counted } from '../../core/text.ts';
import { digest } from '../../releases/digest.ts';
import { writeAtomically } from '../../system/atomic-write.ts';
import {
  badReply,
  getPage,
  getVersion,
  type Page,
  type Patience,
  type Published,
  plainText,
} from './client.ts';
import type { FoundServer } from './types.ts';

// A registry searches names alone, so we keep a copy of its list, and ask only for what changed.

const FORMAT = 1;
const HOUR_MS = 3_600_000;
/** A server that was erased, and not marked as deleted, is in no list of changes. */
const WHOLE_AGAIN_MS = 30 * 24 * HOUR_MS;
/** A change may be stamped a little before it can be read. */
const OVERLAP_MS = 60_000;
const MOST_PAGES = 5000;
/** With a copy to answer from, nobody should wait for a registry that is down. */
const BRIEFLY: Patience = { timeoutMs: 5000, retries: 0 };

interface Copy {
  format: number;
  servers: FoundServer[];
  /** When it was last brought up to date, and when last read whole, by our clock. */
  checkedAt: number;
  listedAt: number;
  /** It holds every change up to this time of the registry's. */
  since: number;
  /** Where a first reading that was cut short goes on. */
  cursor?: string;
}

export interface Catalog extends Pick<Copy, 'servers' | 'checkedAt'> {
  /** Why the copy is older than it should be. */
  problem?: CodedError;
}

/** The latest version of every server in a registry, at most an hour old if it can be reached. */
export async function readCatalog(
  registry: string,
  { refresh }: { refresh?: boolean },
  context: Context,
): Promise<Catalog> {
  const file = join(cacheFolder(context.host), `registry-${digest(registry)}.json`);
  const stored = readCopy(file);
  const keep = (copy: Copy): Copy => saveCopy(file, copy);
  if (!stored || stored.cursor) return keep(await listAll(registry, stored, keep, context));
  const age = Date.now() - stored.checkedAt;
  if (!refresh && age >= 0 && age < HOUR_MS) return stored;
  try {
    const current = keep(await withChanges(registry, stored, refresh ? {} : BRIEFLY, context));
    if (Date.now() - current.listedAt < WHOLE_AGAIN_MS) return current;
    const whole = await listAll(registry, undefined, () => {}, context).catch(ignoreExpected);
    return whole ? keep(whole) : current;
  } catch (cause) {
    return { ...stored, problem: expected(cause) };
  }
}

function cacheFolder({ home, env, platform }: Host): string {
  const [moved, ...usual] =
    platform === 'win32' ? [env.LOCALAPPDATA, 'AppData', 'Local'] : [env.XDG_CACHE_HOME, '.cache'];
  return join(moved && isAbsolute(moved) ? moved : join(home, ...usual), 'mcp-install');
}

/** A copy that is missing or damaged is simply made again. */
function readCopy(file: string): Copy | undefined {
  try {
    const copy: Copy = JSON.parse(readFileSync(file, 'utf8'));
    const isWhole = copy.servers.every(({ name, kinds }) => name && Array.isArray(kinds));
    return copy.format === FORMAT && isWhole && copy.since && copy.checkedAt ? copy : undefined;
  } catch {
    return undefined;
  }
}

function saveCopy(file: string, copy: Copy): Copy {
  try {
    writeAtomically(file, JSON.stringify(copy));
  } catch (error) {
    // A home that cannot be written makes searching slow, not wrong.
    ignoreExpected(error);
  }
  return copy;
}

async function* pagesOf(
  registry: string,
  first: Record<string, string>,
  patience: Patience,
  context: Context,
): AsyncGenerator<Page> {
  const seen = new Set<string>();
  for (let query = first; ; ) {
    const page = await getPage(registry, query, context, patience);
    const { nextCursor: cursor, servers, unreadable } = page;
    if (servers.length === 0 && unreadable > 0) throw badReply(registry, 'it lists no servers');
    if (cursor && (seen.has(cursor) || seen.size >= MOST_PAGES))
      throw badReply(registry, 'its pages never end');
    yield page;
    if (!cursor) return;
    seen.add(cursor);
    query = { ...first, cursor };
  }
}

/** `interrupted` gets what was read before a failure, so that the next run goes on from there. */
async function listAll(
  registry: string,
  begun: Copy | undefined,
  interrupted: (copy: Copy) => void,
  context: Context,
): Promise<Copy> {
  const servers = new Map(begun?.servers.map((server) => [server.name, server]));
  const startedAt = begun?.checkedAt ?? Date.now();
  let { since, cursor } = begun ?? {};
  const copy = (): Copy => ({
    ...{ format: FORMAT, checkedAt: startedAt, listedAt: startedAt, since: since ?? 0, cursor },
    servers: [...servers.values()],
  });
  const query = { version: 'latest', ...(cursor && { cursor }) };
  let pages = 0;
  context.onProgress?.(`Reading the list of servers at ${registry}, to keep a copy`);
  try {
    for await (const page of pagesOf(registry, query, {}, context)) {
      since ??= page.date;
      cursor = page.nextCursor;
      for (const row of page.servers.filter(isCurrent)) servers.set(row.name, summaryOf(row));
      if (++pages % 20 === 0) context.onProgress?.(`Read ${counted(servers.size, 'server')}`);
    }
  } catch (error) {
    // A cursor that the registry no longer takes must not be tried for ever.
    const isRefused = /^(bad-reply|registry-failed)$/.test((error as CodedError).code);
    if (cursor && isRefused && pages === 0)
      return listAll(registry, undefined, interrupted, context);
    if (cursor) interrupted(copy());
    throw error;
  }
  return copy();
}

function isCurrent({ isLatest = true, status }: Published): boolean {
  return isLatest && status !== 'deleted';
}

async function withChanges(
  registry: string,
  copy: Copy,
  patience: Patience,
  context: Context,
): Promise<Copy> {
  const checkedAt = Date.now();
  const servers = new Map(copy.servers.map((server) => [server.name, server]));
  const gone = new Set<string>();
  const query = { updated_since: new Date(copy.since - OVERLAP_MS).toISOString() };
  let since: number | undefined;
  for await (const page of pagesOf(registry, query, patience, context)) {
    since ??= page.date;
    for (const row of page.servers) {
      if (isCurrent(row)) {
        servers.set(row.name, summaryOf(row));
        gone.delete(row.name);
      } else if (servers.get(row.name)?.version === row.version) gone.add(row.name);
    }
  }
  // An earlier version may have become the latest again, with no change to its own record.
  for (const name of gone) {
    const latest = await getVersion(registry, name, 'latest', context, patience);
    if (latest && latest.status !== 'deleted') servers.set(name, summaryOf(latest));
    else servers.delete(name);
  }
  return { ...copy, servers: [...servers.values()], checkedAt, since: since ?? copy.since };
}

function summaryOf({ name, version, status, statusMessage, server }: Published): FoundServer {
  const types = itemsOf(server.packages).map((it) => isObject(it) && it.registryType);
  const kinds = [...types, itemsOf(server.remotes).length > 0 && 'remote'].filter(
    (kind): kind is string => typeof kind === 'string' && /^\w{1,16}$/.test(kind),
  );
  return {
    name,
    version,
    title: plainText(server.title),
    description: plainText(server.description) ?? '',
    kinds: [...new Set(kinds)],
    status: status === 'deprecated' ? status : 'active',
    statusMessage,
  };
}
