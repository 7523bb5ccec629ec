import { AGENTS } from '../agents/registry.ts';
import { isObject } from '../config/tree.ts';
import type { Json } from '../config/types.ts';
import { usageError } from '../core/errors.ts';
import { groupBy } from '../core/group-by.ts';
import type { Context, Host } from '../core/host.ts';
import { deriveName, nameOfPackage, nameOfUrl } from '../core/names.ts';
import { listOf } from '../core/text.ts';
import { showValue } from '../core/values.ts';
import { holdsPlaceholder } from '../secrets/shapes.ts';
import { findProgram } from '../system/programs.ts';
import { nameOfProgram, programOf } from './program.ts';
import { serverAsItIs } from './server.ts';
import {
  flatten,
  isEntry,
  type PastedEntry,
  type PastedServer,
  readEntry,
} from './snippet-entry.ts';
import { badSnippet, codeBlocksOf, parseBlock } from './snippet-text.ts';
import type { Source, SourceRequest } from './types.ts';

/** Where agents keep their servers. `mcp` may hold `servers` in turn. */
const MAP_KEYS = [...new Set(AGENTS.map(({ key }) => key))];
const CALL_FIELDS = ['arguments', 'params', 'parameters', 'input'];
const LOCAL_URL = /^https?:\/\/(?:localhost|127\.0\.0\.1|0\.0\.0\.0)\b/;
const MOST_NAMES_OFFERED = 30;

/** The servers of a pasted snippet, of the first such snippet in a README, or of a `server.json`. */
export async function fromSnippet(
  text: string,
  origin: string,
  request: SourceRequest,
  context: Context,
): Promise<Source[]> {
  const { host } = context;
  if (!text.trim()) throw badSnippet(`${origin} is empty.`);
  let problem: unknown;
  const choices: PastedEntry[][] = [];
  for (const block of codeBlocksOf(text)) {
    const value = await parseBlock(block, origin).catch((error) => {
      problem ??= error;
      return null;
    });
    // The registry's API wraps it.
    const listing = isObject(value) && isObject(value.server) ? value.server : value;
    if (isObject(listing) && (listing.packages || listing.remotes)) {
      const { fromRegistryEntry } = await import('./registry-entry.ts');
      if (choices.length > 0) continue;
      return [await fromRegistryEntry(listing, origin, request, context)];
    }
    const entries = entriesOf(value);
    if (entries.length > 0) choices.push(entries);
    if (entries.length > 0 && doubtAbout(entries, choices.length - 1, host) === 0) break;
  }
  if (choices.length > 0) return chosenServers(choices, request, host);
  throw (
    problem ?? badSnippet(`${origin} describes no server: nothing in it has a command or a url.`)
  );
}

function programsOf(entries: PastedEntry[]): string[] {
  const commands = entries
    .map(({ entry }) => flatten(entry))
    .flatMap(({ command, cmd }) => [command ?? cmd].flat().slice(0, 1));
  return commands.filter((it) => typeof it === 'string').map((line) => line.split(' ')[0] ?? '');
}

/** Zero for a way to run the server that surely works here, and more the less likely that is. */
function doubtAbout(entries: PastedEntry[], position: number, host: Host): number {
  const programs = [...new Set(programsOf(entries))];
  if (programs.some((it) => !findProgram(it, host))) return 2;
  // After the first way, such a URL is for those who host the server themselves.
  const isOwn = (url: Json): boolean =>
    typeof url === 'string' &&
    (LOCAL_URL.test(url) || (/^http/.test(url) && holdsPlaceholder(url)));
  if (position > 0 && entries.some(({ entry }) => Object.values(entry).some(isOwn))) return 2;
  // A container's client may be installed with no engine running behind it.
  return programs.some((it) => /^(docker|podman)$/.test(it)) ? 1 : 0;
}

/** A README may show several ways to run its server. The first of the likeliest is taken. */
function chosenServers(choices: PastedEntry[][], request: SourceRequest, host: Host): Source[] {
  const doubts = choices.map((entries, position) => doubtAbout(entries, position, host));
  const [first = []] = choices;
  const chosen = choices[doubts.indexOf(Math.min(...doubts))] ?? first;
  const servers = serversOf(chosen, request, host);
  if (chosen === first) return servers;
  const [passed, taken] = [first, chosen].map((entries) => programsOf(entries)[0] ?? 'a URL');
  const note = `The text shows ${passed} first. Its way with ${taken} was taken: to have the other, paste that block alone.`;
  return servers.map((server) => ({ ...server, notes: [...server.notes, note] }));
}

/** Under an agent's `key`, a broken server is reported and not passed over. */
function entriesOf(value: Json | undefined, key?: string): PastedEntry[] {
  if (isEntry(value) || Array.isArray(value)) {
    return [value]
      .flat()
      .filter(isEntry)
      .map((entry) => {
        const { name } = entry;
        return { name: typeof name === 'object' ? '' : String(name ?? ''), entry, key };
      });
  }
  if (!isObject(value)) return [];
  const members: Record<string, Json> = value;
  const isMap = (it?: Json): boolean => Array.isArray(it) || (isObject(it) && !isEntry(it));
  const mapKey = MAP_KEYS.find((it) => isMap(members[it]));
  if (mapKey) {
    const inputs = Array.isArray(members.inputs) ? members.inputs : undefined;
    return entriesOf(members[mapKey], mapKey).map((it) => ({ ...it, inputs: it.inputs ?? inputs }));
  }
  // An example of a tool call, whose arguments may well hold a `url` or a `command`.
  if (!key && CALL_FIELDS.some((field) => isObject(members[field]))) return [];
  return Object.entries(members).flatMap(([name, entry]) =>
    isObject(entry) && (key ? Object.keys(entry).length > 0 : isEntry(entry))
      ? [{ name, entry, key }]
      : [],
  );
}

function serversOf(entries: PastedEntry[], request: SourceRequest, host: Host): Source[] {
  const chosen = entries.length > 1 && request.name ? [pick(entries, request.name)] : entries;
  const servers = chosen.map((entry) => {
    const server = readEntry(entry, request);
    return { ...server, name: nameOf(entry.name, server) };
  });
  const [, twice] = groupBy(servers, ({ name }) => name).find((it) => it.length > 1) ?? [];
  if (twice) throw badSnippet(`Two servers in the snippet would both be called ${twice.name}.`);
  if (servers.length > 1) refuseUnaddressed(servers, request);
  return servers.map((server) => {
    const { name, spec, notes, answers } = server;
    const own = servers.length > 1 ? addressedTo(server, answers.rest()) : answers.rest();
    return { ...serverAsItIs(name, spec, own, host, notes), ...answers.outcome() };
  });
}

function pick(entries: PastedEntry[], wanted: string): PastedEntry {
  const found = entries.find(({ name }) => name === wanted || deriveName(name) === wanted);
  if (found) return found;
  const names = entries.map(({ name }) => name);
  const hint = `Choose one of ${listOf(names, MOST_NAMES_OFFERED)}, or leave --name out to take them all.`;
  throw usageError('usage', `The snippet has several servers, and none is called ${wanted}.`, hint);
}

function nameOf(given: string, { spec }: PastedServer): string {
  if (/[a-z\d]/i.test(given)) return nameOfPackage(given);
  if (spec.transport !== 'stdio') return nameOfUrl(showValue(spec.url));
  return nameOfProgram(programOf([spec.command, ...spec.args].map(showValue)));
}

/** Among several servers, a variable or header goes only to those that name it: it may be a credential. */
function addressedTo({ spec }: PastedServer, request: SourceRequest): SourceRequest {
  const local = spec.transport === 'stdio';
  const known = Object.keys(local ? spec.env : spec.headers).map((key) => key.toLowerCase());
  const given = Object.entries((local ? request.env : request.headers) ?? {});
  const own = Object.fromEntries(given.filter(([key]) => known.includes(key.toLowerCase())));
  return { ...request, env: local ? own : {}, headers: local ? {} : own };
}

function refuseUnaddressed(pasted: PastedServer[], request: SourceRequest): void {
  const keysOf = ({ env, headers }: SourceRequest): string[] => Object.keys({ ...env, ...headers });
  const taken = pasted.flatMap((it) => [...keysOf(addressedTo(it, request)), ...it.answers.used]);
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
