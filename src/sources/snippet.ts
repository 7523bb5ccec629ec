import { isObject } from '../config/tree.ts';
import type { Json, JsonObject } from '../config/types.ts';
import { usageError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { showValue } from '../core/values.ts';
import { deriveName, nameOfPackage, nameOfUrl } from './names.ts';
import { nameOfProgram, programOf } from './program.ts';
import { serverAsItIs } from './server.ts';
import { isEntry, type Pasted, readEntry } from './snippet-entry.ts';
import { badSnippet, blocksOf, parseBlock } from './snippet-text.ts';
import type { SourcedServer, SourceRequest } from './types.ts';

/** Where agents keep their servers. `mcp` may hold `servers` in turn. */
const MAP_KEYS = [
  'mcpServers',
  'servers',
  'mcp',
  'context_servers',
  'mcp_servers',
  'amp.mcpServers',
  'extensions',
];

type Named = [name: string, entry: JsonObject];

/** The servers of a pasted snippet, of the first such snippet in a README, or of a `server.json`. */
export async function fromSnippet(
  text: string,
  origin: string,
  request: SourceRequest,
  host: Host,
): Promise<SourcedServer[]> {
  if (!text.trim()) throw badSnippet(`${origin} is empty.`);
  let problem: unknown;
  for (const block of blocksOf(text)) {
    const value = await parseBlock(block, origin).catch((error) => {
      problem ??= error;
      return null;
    });
    // The registry's API wraps it.
    const listing = isObject(value) && isObject(value.server) ? value.server : value;
    if (isObject(listing) && (listing.packages || listing.remotes)) {
      const { fromRegistryEntry } = await import('./registry-entry.ts');
      return [fromRegistryEntry(listing, origin, request, host)];
    }
    const entries = entriesOf(value);
    if (entries.length > 0) return serversOf(entries, request, host);
  }
  throw (
    problem ?? badSnippet(`${origin} describes no server: nothing in it has a command or a url.`)
  );
}

/** In a map that is known to hold servers, a broken one is reported and not passed over. */
function entriesOf(value: Json | undefined, known = false): Named[] {
  if (Array.isArray(value)) return value.filter(isEntry).map((it) => [String(it.name ?? ''), it]);
  if (!isObject(value)) return [];
  if (isEntry(value)) return [[typeof value.name === 'string' ? value.name : '', value]];
  const map = MAP_KEYS.map((key) => value[key]).find(
    (it) => it && typeof it === 'object' && !isEntry(it),
  );
  if (map) return entriesOf(map, true);
  const counts = (it: Json): boolean =>
    isEntry(it) || (known && isObject(it) && Object.keys(it).length > 0);
  return Object.entries<Json>(value).filter((pair): pair is Named => counts(pair[1]));
}

function serversOf(entries: Named[], request: SourceRequest, host: Host): SourcedServer[] {
  const chosen = entries.length > 1 && request.name ? [pick(entries, request.name)] : entries;
  const pasted = chosen.map(([name, entry]) => readEntry(name, entry, request, host));
  const names = pasted.map((it, index) => nameOf(chosen[index]?.[0], it));
  const twice = names.find((name, index) => names.indexOf(name) !== index);
  if (twice) throw badSnippet(`Two servers in the snippet would both be called ${twice}.`);
  if (pasted.length > 1) refuseUnaddressed(pasted, request);
  return pasted.map((it, index) => {
    const own = pasted.length > 1 ? addressedTo(it, request) : request;
    return serverAsItIs(names[index] ?? '', it.spec, own, host, it.notes);
  });
}

function pick(entries: Named[], wanted: string): Named {
  const found = entries.find(([name]) => name === wanted || deriveName(name) === wanted);
  if (found) return found;
  const hint = `Choose one of ${entries.map(([name]) => name).join(', ')}, or leave --name out to take them all.`;
  throw usageError('usage', `The snippet has several servers, and none is called ${wanted}.`, hint);
}

function nameOf(given: string | undefined, { spec }: Pasted): string {
  if (given && /[a-z\d]/i.test(given)) return nameOfPackage(given);
  if (spec.transport !== 'stdio') return nameOfUrl(showValue(spec.url));
  return nameOfProgram(programOf([spec.command, ...spec.args].map(showValue)));
}

/** Among several servers, a variable or header goes only to those that name it: it may be a credential. */
function addressedTo({ spec }: Pasted, request: SourceRequest): SourceRequest {
  const local = spec.transport === 'stdio';
  const known = Object.keys(local ? spec.env : spec.headers).map((key) => key.toLowerCase());
  const given = Object.entries((local ? request.env : request.headers) ?? {});
  const own = Object.fromEntries(given.filter(([key]) => known.includes(key.toLowerCase())));
  return { ...request, env: local ? own : {}, headers: local ? {} : own };
}

function refuseUnaddressed(pasted: Pasted[], request: SourceRequest): void {
  const keysOf = ({ env, headers }: SourceRequest): string[] => Object.keys({ ...env, ...headers });
  const taken = pasted.flatMap((it) => keysOf(addressedTo(it, request)));
  const stray =
    keysOf(request).find((key) => !taken.includes(key)) ??
    (request.command?.length && 'the arguments');
  if (!stray) return;
  throw usageError(
    'usage',
    `The snippet has several servers, and none asks for ${stray}.`,
    'Choose one with --name.',
  );
}
