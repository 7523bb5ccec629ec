import { existsSync } from 'node:fs';
import { entriesIn } from '../agents/entries.ts';
import { CodedError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { everyLocalScope, usersOf } from '../install/code-users.ts';
import type { Registered } from '../install/inventory.ts';
import { entryKey, type Plan } from '../install/plan.ts';
import { removalStep } from '../install/remove.ts';
import type { Selection } from '../install/requests.ts';
import { namedAgents } from '../install/selection.ts';
import type { Session } from '../install/session.ts';
import { readLocations } from '../install/views.ts';
import { type Finding, warningFinding } from '../probe/findings.ts';
import { deploymentOf } from '../releases/layout.ts';
import { liveRelease } from '../releases/record.ts';
import type { Installations } from '../state/installations.ts';
import { readEntry } from '../state/launched.ts';

/** The entries that an agent's user file keeps for projects whose folder is gone. */
export async function findOrphans(
  selection: Selection,
  installations: Installations,
  host: Host,
): Promise<Registered[]> {
  if (selection.configFile || (selection.scope ?? 'local') !== 'local') return [];
  const named = namedAgents(selection);
  const locations = (await everyLocalScope(host)).filter(
    ({ agent, root = '' }) => (named?.includes(agent) ?? true) && !existsSync(root),
  );
  const views = await readLocations(locations, host, { switches: false });
  return locations.flatMap((location) => {
    const view = views.get(location.file.path);
    if (!view || view instanceof CodedError) return [];
    return [...entriesIn(location, view)].map(([name, entry]): Registered => {
      const server = readEntry(location.agent, entry, installations);
      return { name, location, view, entry, ...server, state: 'on' };
    });
  });
}

export function orphanFinding({ location }: Registered): Finding {
  return warningFinding(
    'dead-path',
    `It is registered for the project ${location.root}, which no longer exists.`,
    'Unless that folder is only moved or unmounted, remove it: doctor --fix asks first, and --yes agrees.',
  );
}

/** Takes the entries away, and the deployed code that nothing else runs. */
export async function planPruning(
  orphans: Registered[],
  session: Session,
): Promise<Pick<Plan, 'steps' | 'removals'>> {
  const leaving = new Set(orphans.map(entryKey));
  const folders = orphans.flatMap(({ spec }) => (spec && deploymentOf(spec, session.host)) ?? []);
  const removals = [];
  for (const folder of new Set(folders.filter((one) => liveRelease(one)))) {
    const { entries, unreadable } = await usersOf(folder, session);
    const after = entries.map(entryKey);
    if (unreadable.length === 0 && after.every((key) => leaving.has(key))) {
      removals.push({ folder, after });
    }
  }
  return { steps: orphans.map(removalStep), removals };
}
