import { entriesIn } from '../agents/entries.ts';
import { borrowedLocations, locate, locationsIn, locationsOf, mapId } from '../agents/locations.ts';
import type { Agent, Location } from '../agents/types.ts';
import type { JsonObject } from '../config/types.ts';
import { CodedError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import type { Scope } from '../core/server.ts';
import type { Parking } from '../state/parked.ts';
import { expected } from './apply.ts';
import type { Result } from './report.ts';

/** An agent that is to get servers. */
export interface Target {
  agent: Agent;
  /** The map that holds a server of this name, or should. */
  locationFor(name: string): Location;
  overlayFor?(name: string): Overlay | undefined;
}

/** An entry of the same name in another scope, which the agent merges field by field. */
export interface Overlay {
  location: Location;
  entry: JsonObject;
}

export interface Targets {
  targets: Target[];
  /** A skipped result for each agent that lacks the scope. */
  lacking(name: string): Result[];
}

interface Wanted {
  agents: Agent[];
  scope: Scope;
  configFile?: string;
  parking: Parking;
  /** Maps that get, or have, these servers anyway. Default: those of `agents`. */
  shared?: Location[];
}

export async function findTargets(wanted: Wanted, host: Host): Promise<Targets> {
  const { agents, scope, configFile } = wanted;
  const homes: Location[] = [];
  const refusals = new Map<Agent, CodedError>();
  for (const agent of agents) {
    try {
      homes.push(locate(agent, scope, host, configFile));
    } catch (cause) {
      refusals.set(agent, expected(cause));
    }
  }
  const shared = new Set((wanted.shared ?? homes).map(mapId));
  const targets: Target[] = [];
  for (const home of homes) {
    const { agent } = home;
    if (configFile) targets.push({ agent, locationFor: () => home });
    else {
      const target = await targetAt(home, shared, wanted.parking, host);
      targets.push(
        agent.mergesScopes ? { ...target, overlayFor: await overlays(home, host) } : target,
      );
    }
  }
  const lacking = (name: string): Result[] =>
    [...refusals].map(([{ id }, reason]) => ({
      name,
      agent: id,
      scope,
      action: 'skipped',
      reason,
    }));
  return { targets, lacking };
}

/** An entry is updated in whichever of the agent's maps has it. A new one joins a shared file. */
async function targetAt(
  home: Location,
  shared: Set<string>,
  parking: Parking,
  host: Host,
): Promise<Target> {
  const { agent, scope } = home;
  const own = locationsIn(agent, scope, host);
  const borrowed = (scope === 'project' ? borrowedLocations(agent, host) : []).find(
    (location) => location.scope === scope && shared.has(mapId(location)),
  );
  if (own.length === 1 && !borrowed) return { agent, locationFor: () => home };

  const holders = new Map<string, Location>();
  for (const [location, entries] of (await readEntries(own, host)).toReversed()) {
    for (const name of [...parking(location).keys(), ...entries.keys()])
      holders.set(name, location);
  }
  return { agent, locationFor: (name) => holders.get(name) ?? borrowed ?? home };
}

async function overlays({ agent, scope }: Location, host: Host): Promise<Target['overlayFor']> {
  const others = locationsOf(agent, host).filter((location) => location.scope !== scope);
  const maps = await readEntries(others, host);
  return (name) =>
    maps.flatMap(([location, entries]) => {
      const entry = entries.get(name);
      return entry ? [{ location, entry }] : [];
    })[0];
}

/** A file that cannot be read counts as empty here. Writing to it reports why. */
async function readEntries(
  locations: Location[],
  host: Host,
): Promise<[Location, Map<string, JsonObject>][]> {
  const { readLocations } = await import('./inventory.ts');
  const views = await readLocations(locations, host);
  return locations.map((location) => {
    const view = views.get(location.file.path);
    return [location, !view || view instanceof CodedError ? new Map() : entriesIn(location, view)];
  });
}
