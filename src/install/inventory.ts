import { detectAgents } from '../agents/detect.ts';
import { entriesIn } from '../agents/entries.ts';
import { locate, locationsOf, mapId } from '../agents/locations.ts';
import { AGENTS } from '../agents/registry.ts';
import type { Location } from '../agents/types.ts';
import type { ConfigFile, ConfigView, JsonObject } from '../config/types.ts';
import { CodedError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import type { ServerSpec } from '../core/server.ts';
import { Installations } from '../state/installations.ts';
import { readEntry } from '../state/launched.ts';
import type { Launched } from '../state/types.ts';
import type { Step } from './plan.ts';
import type { Placement } from './report.ts';
import type { Selection } from './requests.ts';
import { namedAgents } from './selection.ts';
import type { Session } from './session.ts';
import { type Block, blockReader, readLocations, switchReader, type Views } from './views.ts';

export interface Registered {
  name: string;
  location: Location;
  /** As written, credentials and all. */
  entry: JsonObject;
  /** Absent for an entry that is no MCP server: a built-in, or a broken one. */
  spec?: ServerSpec;
  /** What is stored of `spec`, if the entry runs the launcher. */
  launched?: Launched;
  /** The file that it was read from. */
  view: ConfigView;
  /** `off` is by the agent's own switch; a `parked` entry is in our keeping, not in the file. */
  state: 'on' | 'off' | 'parked';
  /** The agent's settings that keep it off, other than the switch that `disable` uses. */
  blocks?: Block[];
  /** Where the same agent has another entry of this name, which wins. */
  shadowedBy?: Location;
}

export interface Inventory {
  /** By agent, then the winning scope first. Agents that share a file each have its entries. */
  entries: Registered[];
  /** Every map whose file exists and could be read. */
  maps: { location: Location; view: ConfigView }[];
  unreadable: { location: Location; error: CodedError }[];
  views: Views;
  installations: Installations;
}

/** Everything registered, reading each file once. Without `agents`, that is in all of them. */
export async function readInventory(
  selection: Selection,
  host: Host,
  session?: Session,
): Promise<Inventory> {
  const locations = locationsFor(selection, host);
  const views = await readLocations(locations, host, { documents: session?.documents });
  const installations = session?.installations ?? (await Installations.read(host));
  const inventory: Inventory = { entries: [], maps: [], unreadable: [], views, installations };
  const winners = new Map<string, Location>();

  for (const location of locations) {
    const { agent, scope, file } = location;
    // Other scopes are read all the same, as they may shadow this one.
    const isWanted = (selection.scope ?? scope) === scope;
    const view = views.get(file.path) as ConfigView | CodedError;
    if (view instanceof CodedError) {
      if (isWanted) inventory.unreadable.push({ location, error: view });
      continue;
    }
    if (selection.configFile && !view.exists) {
      inventory.unreadable.push({ location, error: noSuchFile(file) });
    }
    if (isWanted && view.exists) inventory.maps.push({ location, view });
    const add = (name: string, entry: JsonObject, rest: Partial<Registered>): void => {
      if (!isWanted) return;
      const server = readEntry(agent, entry, installations);
      inventory.entries.push({ name, location, view, entry, ...server, state: 'on', ...rest });
    };

    const present = entriesIn(location, view);
    const isOff = switchReader(location, views, host);
    const blocksOf = blockReader(location, views, host);
    for (const [name, entry] of present) {
      const shadowedBy = winners.get(`${agent.id} ${name}`);
      if (!shadowedBy) winners.set(`${agent.id} ${name}`, location);
      const blocks = blocksOf(name);
      const state = isOff(name) || blocks.length > 0 ? 'off' : 'on';
      add(name, entry, { state, blocks, shadowedBy });
    }
    for (const [name, { entry }] of installations.parkedIn(location)) {
      if (!present.has(name)) add(name, entry, { state: 'parked', blocks: blocksOf(name) });
    }
  }
  return inventory;
}

function noSuchFile({ path }: ConfigFile): CodedError {
  return new CodedError('no-config', `${path} does not exist.`, {
    hint: 'Check the path given to --config-file.',
  });
}

function locationsFor(selection: Selection, host: Host): Location[] {
  const named = namedAgents(selection);
  const { configFile, scope = 'user' } = selection;
  if (named && configFile) return named.map((agent) => locate(agent, scope, host, configFile));
  const locations = (named ?? AGENTS).flatMap((agent) => locationsOf(agent, host));
  if (named) return locations;
  // A shared file does not show that every agent that could read it is installed.
  const detected = detectAgents(host);
  const seen = new Set<string>();
  return locations.filter((location) => {
    const isFirst = !seen.has(mapId(location));
    seen.add(mapId(location));
    return isFirst || detected.includes(location.agent);
  });
}

export function entriesNamed(name: string, { entries }: Inventory): Registered[] {
  return entries.filter((entry) => entry.name === name);
}

/** Why a name was not found: a file that could not be read, or else a likely slip. */
export async function notRegistered(name: string, inventory: Inventory): Promise<CodedError> {
  const [unreadable] = inventory.unreadable;
  if (unreadable) return unreadable.error;
  const { closest } = await import('../core/suggest.ts');
  const likely = closest(name, new Set(inventory.entries.map((entry) => entry.name)));
  return new CodedError('not-registered', `No server named "${name}" is registered.`, {
    hint: likely ? `Did you mean ${likely}?` : 'Run mcp-install list to see what is, and where.',
  });
}

/** As `notRegistered`, but says where the name is if `--agent` or `--scope` left that place out. */
export async function notSelected(name: string, found: Inventory, host: Host): Promise<CodedError> {
  const [elsewhere] = entriesNamed(name, await readInventory({}, host));
  if (!elsewhere || found.unreadable.length > 0) return notRegistered(name, found);
  const { agent, scope, file } = elsewhere.location;
  return new CodedError('not-registered', `No server named "${name}" is registered there.`, {
    hint: `It is in ${file.path}: pass --agent ${agent.id} --scope ${scope}, or neither flag.`,
  });
}

export function placementOf({ agent, scope, file }: Location): Placement {
  return { agent: agent.id, scope, file: file.path };
}

/** Each file that could not be read, once, under the first agent that reads it. */
export function unreadableFiles({ unreadable }: Inventory): (Placement & { error: CodedError })[] {
  const byFile = new Map(unreadable.toReversed().map((one) => [one.location.file.path, one]));
  return [...byFile.values()].map(({ location, error }) => ({ ...placementOf(location), error }));
}

/** A skipped step for each file that could not be searched for the name. */
export function unreadableSteps(name: string, inventory: Inventory): Step[] {
  return unreadableFiles(inventory).map(({ error, ...placement }) => ({
    result: { name, ...placement, action: 'skipped', reason: error },
  }));
}
