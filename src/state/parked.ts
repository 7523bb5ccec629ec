import { mapId } from '../agents/locations.ts';
import type { Location } from '../agents/types.ts';
import { toJson } from '../config/tree.ts';
import type { Edit, FileChange, JsonObject } from '../config/types.ts';
import type { Host } from '../core/host.ts';
import { editStore, readStore } from './store.ts';

/** An entry taken out of an agent that has no switch, with its text so that it returns whole. */
export interface Parked {
  entry: JsonObject;
  source?: string;
}

/** A location's parked entries by name. One that is also in the agent's file does not count. */
export type Parking = (location: Location) => Map<string, Parked>;

export async function readParking(host: Host): Promise<Parking> {
  const store = await readStore(host, 'parked');
  const maps = new Map<Location, Map<string, Parked>>();
  return (location) => {
    const map =
      maps.get(location) ??
      new Map(Object.entries(store.get(['parked', mapId(location)]) ?? {}) as [string, Parked][]);
    maps.set(location, map);
    return map;
  };
}

export function parkedEdit(location: Location, name: string, parked: Parked | undefined): Edit {
  return { path: ['parked', mapId(location), name], value: parked && toJson(parked) };
}

export async function editParked(
  host: Host,
  edits: Edit[],
  beforeWrite: (change: FileChange) => void,
): Promise<void> {
  if (edits.length === 0) return;
  await editStore(host, 'parked', edits, (change) => {
    // The version outlives the command that first wrote it.
    beforeWrite({ ...change, entries: change.entries.filter(({ path }) => path[0] === 'parked') });
  });
}
