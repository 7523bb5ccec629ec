import type { Host } from '../core/host.ts';
import {
  type Inventory,
  notRegistered,
  type Registered,
  readInventory,
} from '../install/inventory.ts';
import type { Selection } from '../install/requests.ts';
import { findOrphans } from './deleted-projects.ts';
import { findStrays, type Stray } from './wrong-files.ts';

/** All that `doctor` looks at: what agents load, and what they were meant to. */
export interface Survey extends Inventory {
  strays: Stray[];
  orphans: Registered[];
  /** The entries under any name, even if one was asked about. */
  everyEntry: Registered[];
}

export async function survey(request: Selection & { name?: string }, host: Host): Promise<Survey> {
  const inventory = await readInventory(request, host);
  const asked = <One extends { name: string }>(all: One[]): One[] =>
    all.filter(({ name }) => (request.name ?? name) === name);
  const entries = asked(inventory.entries);
  const strays = asked(await findStrays(request, host));
  const orphans = asked(await findOrphans(request, inventory.installations, host));
  const all = { ...inventory, entries, strays, orphans, everyEntry: inventory.entries };
  if (request.name === undefined) return all;
  if (entries.length + strays.length + orphans.length === 0) {
    throw await notRegistered(request.name, inventory);
  }
  const holders = new Set(entries.map(({ location }) => location));
  const maps = inventory.maps.filter(({ location }) => holders.has(location));
  return { ...all, maps, unreadable: [] };
}
