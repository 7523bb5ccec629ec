import { basename } from 'node:path';
import { groupBy } from '../core/group-by.ts';
import type { Context, Host } from '../core/host.ts';
import type { Scope } from '../core/server.ts';
import { showValue, type Value } from '../core/values.ts';
import { deploymentOf } from '../releases/layout.ts';
import { packageId } from '../releases/packages/names.ts';
import type { Standing } from '../releases/packages/types.ts';
import { liveRelease } from '../releases/record.ts';
import type { Package, Release } from '../releases/types.ts';
import { pinnedIn } from '../sources/runner-line.ts';
import { projectOfLocation } from '../state/installations.ts';
import type { Origin } from '../state/types.ts';
import { recordFor } from './identity.ts';
import type { Inventory, Registered } from './inventory.ts';

/** Where the code that an entry starts came from. */
export interface Provenance extends Omit<Origin, 'version'> {
  version?: string;
  /** Its source can be asked for other versions. */
  hasVersions?: boolean;
  /** Set where a package is the source itself, and not part of a registry's entry. */
  package?: Package;
  /** The source's own arguments, after the words that start the package. */
  args?: Value[];
  folder?: string;
}

/** A server that has one exact version of a source that may have others. */
export interface Versioned extends Provenance {
  name: string;
  scope: Scope;
  version: string;
  entries: Registered[];
}

/** Reads each deployed folder's record once. */
export function provenanceReader(
  { installations }: Inventory,
  host: Host,
): (entry: Registered) => Provenance | undefined {
  const releases = new Map<string, Release | undefined>();
  function releaseIn(folder: string): Release | undefined {
    try {
      if (!releases.has(folder)) releases.set(folder, liveRelease(folder));
    } catch {
      // `doctor` reports a damaged record.
    }
    return releases.get(folder);
  }

  return ({ name, location, spec }) => {
    if (!spec) return undefined;
    const stored = installations.entryAt(location, name);
    const record = stored && recordFor(spec, stored);
    const words = spec.transport === 'stdio' ? [spec.command, ...spec.args] : [];
    const argsAfter = (length: number): Value[] => words.slice(length, record?.start?.length ?? 0);
    const folder = deploymentOf(spec, host);
    const release = folder && releaseIn(folder);
    if (release) {
      const registered = installations.sourceOf(name, projectOfLocation(location));
      const origin = registered?.release === release.release && registered.origin;
      if (origin) return { ...origin, hasVersions: true, folder };
      const { source, version, package: installed } = release;
      if (!installed || installed.file) return { source, version, folder };
      return { source, version, hasVersions: true, package: installed, args: argsAfter(2), folder };
    }
    if (record?.origin) return { ...record.origin, hasVersions: true };
    const pinned = pinnedIn(words.map(showValue));
    if (!pinned) return undefined;
    const project = pinned.found.registry === 'npm' ? location.root : undefined;
    const found = { ...pinned.found, project };
    const args = argsAfter(pinned.length);
    return {
      source: packageId(found),
      version: found.version,
      hasVersions: true,
      package: found,
      args,
    };
  };
}

export function versionedServers(inventory: Inventory, host: Host): Versioned[] {
  const provenanceOf = provenanceReader(inventory, host);
  const found = inventory.entries.flatMap((entry) => {
    const from = provenanceOf(entry);
    // An entry of another name only borrows the folder.
    const isOwner =
      !from?.folder || basename(from.folder).replace(/-[\da-f]{8}$/, '') === entry.name;
    if (!from?.hasVersions || !from.version || !isOwner) return [];
    const { name, location } = entry;
    return [{ ...from, name, scope: location.scope, version: from.version, entry }];
  });
  // One folder holds one version, in however many scopes it is registered. The widest speaks for it.
  const widestFirst = found.toSorted(
    (a, b) => Number(b.scope === 'user') - Number(a.scope === 'user'),
  );
  return groupBy(widestFirst, ({ entry, ...it }) => it.folder ?? JSON.stringify(it)).map(
    (group) => {
      const { entry, ...server } = group[0];
      const entries = group.filter(({ scope }) => scope === server.scope).map((it) => it.entry);
      return { ...server, entries };
    },
  );
}

export async function standingOf(server: Versioned, context: Context): Promise<Standing> {
  if (server.package) {
    return (await import('../releases/packages/indexes.ts')).standingOf(server.package, context);
  }
  return (await import('../sources/origins.ts')).kindOf(server).standing(server, context);
}
