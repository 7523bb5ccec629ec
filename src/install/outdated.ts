import { expected } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { showValue } from '../core/values.ts';
import { programOf } from '../sources/program.ts';
import { inParallel } from './in-parallel.ts';
import { type Inventory, readInventory } from './inventory.ts';
import type { OutdatedReport, VersionStatus } from './report.ts';
import type { Selection } from './requests.ts';
import { standingOf, type Versioned, versionedServers } from './versions.ts';

/** Each is a package manager that mostly waits. */
const MOST_LOOKUPS = 8;

/** Asks each server's source what has become of its version. Installs and starts nothing. */
export async function findOutdated(
  selection: Selection,
  context: Context,
): Promise<OutdatedReport> {
  const inventory = await readInventory(selection, context.host);
  const servers = versionedServers(inventory, context.host);
  return { servers: await lookUp(servers, context), unpinned: unpinnedNames(inventory, servers) };
}

export function lookUp(servers: Versioned[], context: Context): Promise<VersionStatus[]> {
  const verb = 'Looking up';
  if (servers.length === 1) context.onProgress?.(`${verb} ${servers[0]?.name}`);
  return inParallel(servers, { verb, most: MOST_LOOKUPS }, context, async (server, shared) => ({
    ...statusOf(server),
    ...(await standingOf(server, shared).catch((cause) => ({ error: expected(cause) }))),
  }));
}

export function statusOf({ name, scope, source, version }: Versioned): VersionStatus {
  return { name, scope, source, version };
}

/** The entries that leave it to npx or uvx which version runs. */
function unpinnedNames({ entries }: Inventory, servers: Versioned[]): string[] {
  const versioned = new Set(servers.flatMap((server) => server.entries));
  const loose = entries.filter((entry) => {
    const { spec } = entry;
    if (spec?.transport !== 'stdio' || versioned.has(entry)) return false;
    return /^(npm|pypi)$/.test(programOf([spec.command, ...spec.args].map(showValue)).kind);
  });
  return [...new Set(loose.map(({ name }) => name))];
}
