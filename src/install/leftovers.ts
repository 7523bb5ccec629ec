import { mapId } from '../agents/locations.ts';
import type { Agent, Location } from '../agents/types.ts';
import { type ServerSpec, settingsOf, TIMEOUT_VARIABLE } from '../core/server.ts';
import { type Inventory, readInventory } from './inventory.ts';
import { planRemoval, type Removal } from './remove.ts';
import type { Session } from './session.ts';

// What `sync --prune` takes away: all that a copy has and its source has not.

/** The removal of each server that the agents have in the source's scope, and the source lacks. */
export async function planPruning(
  { scope }: Location,
  source: Inventory,
  agents: Agent[],
  session: Session,
): Promise<Removal> {
  // A server that is off, or that cannot be copied, is still the source's. A team sees only the file.
  const listed = source.entries.filter(
    ({ location, state }) =>
      location.scope === scope && !(scope === 'project' && state === 'parked'),
  );
  const names = new Set(listed.map(({ name }) => name));
  const own = new Set(source.maps.map(({ location }) => mapId(location)));
  const ids = agents.map(({ id }) => id);
  const inventory = await readInventory({ agents: ids, scope }, session.host, session);
  const leftovers = inventory.entries.filter(
    ({ name, location, spec, state }) =>
      spec &&
      state !== 'parked' &&
      !names.has(name) &&
      agents.includes(location.agent) &&
      !own.has(mapId(location)),
  );
  return planRemoval(leftovers, inventory, session);
}

/** The variables or headers that `old` has and `next` lacks. */
export function settingsBeyond(old: ServerSpec | undefined, next: ServerSpec): string[] {
  const fold = (name: string): string => (next.transport === 'stdio' ? name : name.toLowerCase());
  const wanted = new Set(Object.keys(settingsOf(next)).map(fold));
  return Object.keys(old ? settingsOf(old) : {}).filter(
    (name) => name !== TIMEOUT_VARIABLE && !wanted.has(fold(name)),
  );
}
