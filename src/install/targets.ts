import { entryPath } from '../agents/entries.ts';
import { borrowedLocations, locate, locationsIn, locationsOf, mapId } from '../agents/locations.ts';
import type { Agent, Location } from '../agents/types.ts';
import { isObject } from '../config/tree.ts';
import type { ConfigView, JsonObject } from '../config/types.ts';
import { CodedError, expected } from '../core/errors.ts';
import type { Scope } from '../core/server.ts';
import { type Step, skipped, stepAt } from './plan.ts';
import type { Session } from './session.ts';
import { blockReader, readLocations, switchReader, type Views } from './views.ts';

/** Where one agent has a server's entry, or would get it. */
export interface Slot {
  /** Who it is for. The location may be another agent's, whose file this one reads too. */
  agent: Agent;
  location: Location;
  view: ConfigView;
  /** An entry of the same name in another scope, which the agent merges field by field. */
  overlay?: { location: Location; entry: JsonObject };
  /** The name is on the agent's list of servers that are off. */
  isListedOff: boolean;
  /** Another of the agent's settings keeps a server of this name off. */
  isBlocked: boolean;
}

/** An agent that is to get servers, with its files as they are now. */
export interface Target {
  agent: Agent;
  /** The maps that may already hold an entry, and last the one where a new entry goes. */
  maps: Location[];
  /** Its other scopes, if it merges them. */
  overlays: Location[];
}

export interface Targets {
  scope: Scope;
  targets: Target[];
  /** The agents that lack the scope. */
  lacking: Map<Agent, CodedError>;
  views: Views;
}

interface Wanted {
  agents: Agent[];
  scope: Scope;
  configFile?: string;
  /** Maps that get, or have, these servers anyway. Default: those of `agents`. */
  shared?: Location[];
  /** Each agent's place for this project and this user alone, in place of its file for `scope`. */
  personal?: boolean;
}

export async function readTargets(wanted: Wanted, session: Session): Promise<Targets> {
  const { host, documents } = session;
  const { agents, scope, configFile } = wanted;
  const homes: Location[] = [];
  const lacking = new Map<Agent, CodedError>();
  for (const agent of agents) {
    try {
      homes.push(
        wanted.personal
          ? await (await import('./personal-location.ts')).personalLocation(agent, session)
          : locate(agent, scope, host, configFile),
      );
    } catch (cause) {
      lacking.set(agent, expected(cause));
    }
  }
  const shared = new Set((wanted.shared ?? homes).map(mapId));
  const targets = homes.map((home): Target => {
    const { agent } = home;
    if (configFile) return { agent, maps: [home], overlays: [] };
    const others = agent.mergesScopes ? locationsOf(agent, host) : [];
    const overlays = others.filter((location) => location.scope !== home.scope);
    if (home.personal) {
      const inFile = locationsIn(agent, home.scope, host)
        .filter(({ file }) => file.path === home.file.path)
        .map((map) => ({ ...map, personal: home.personal }));
      return { agent, maps: [...inFile, home], overlays };
    }
    // A new entry joins a file that is shared anyway.
    const borrowed = (
      scope === 'project' && !agent.needsOwnEntry ? borrowedLocations(agent, host) : []
    ).find((location) => location.scope === scope && shared.has(mapId(location)));
    return { agent, maps: [...locationsIn(agent, scope, host), borrowed ?? home], overlays };
  });
  const all = targets.flatMap(({ maps, overlays }) => [...maps, ...overlays]);
  return {
    scope,
    targets,
    lacking,
    views: await readLocations(all, host, { switches: scope !== 'user', documents }),
  };
}

/** A slot for each agent whose file can be read, and a skipped step for each of the others. */
export function slotsFor(
  name: string,
  found: Targets,
  { installations, host }: Session,
): (Slot | Step)[] {
  const { scope, targets, lacking, views } = found;
  const entryAt = (location: Location): JsonObject | undefined => {
    const view = views.get(location.file.path);
    const entry = view instanceof CodedError ? undefined : view?.get(entryPath(location, name));
    return isObject(entry) ? entry : undefined;
  };
  const slots = targets.map(({ agent, maps, overlays }): Slot | Step => {
    const holder = maps.find((map) => entryAt(map) ?? installations.parkedAt(map, name));
    const location = holder ?? (maps.at(-1) as Location);
    const view = views.get(location.file.path) as ConfigView | CodedError;
    if (view instanceof CodedError)
      return skipped(stepAt({ location, name, agent }, 'skipped'), view);
    const other = overlays.find(entryAt);
    const overlay = other && { location: other, entry: entryAt(other) as JsonObject };
    const isListedOff =
      Boolean(holder) && scope !== 'user' && switchReader(location, views, host)(name);
    const isBlocked = blockReader(location, views, host)(name).length > 0;
    return { agent, location, view, overlay, isListedOff, isBlocked };
  });
  const refusals = [...lacking].map(
    ([{ id }, reason]): Step => ({
      result: { name, agent: id, scope, action: 'skipped', reason },
    }),
  );
  return [...slots, ...refusals];
}

export function isSlot(found: Slot | Step): found is Slot {
  return 'view' in found;
}

/** The step that `plan` makes for a slot or, if it throws, one that is skipped for that reason. */
export function stepOrSkip(slot: Slot, name: string, plan: () => Step): Step {
  try {
    return plan();
  } catch (cause) {
    return skipped(stepAt({ ...slot, name }, 'skipped'), expected(cause));
  }
}
