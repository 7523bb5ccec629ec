import { detectAgents } from '../agents/detect.ts';
import { entryPath } from '../agents/entries.ts';
import { locationsIn, mapId } from '../agents/locations.ts';
import { projectKey } from '../agents/project-root.ts';
import type { Location } from '../agents/types.ts';
import type { JsonObject } from '../config/types.ts';
import type { Context, Host } from '../core/host.ts';
import { listOf } from '../core/text.ts';
import { deploymentFolder, deploymentOf } from '../releases/layout.ts';
import { liveRelease } from '../releases/record.ts';
import { projectFolder } from '../sources/deployment.ts';
import { stateEdit } from '../state/installations.ts';
import { usersOf } from './code-users.ts';
import { execute } from './commit.ts';
import { retentionNotes } from './credentials.ts';
import {
  entriesNamed,
  type Inventory,
  notSelected,
  type Registered,
  readInventory,
  unreadableSteps,
} from './inventory.ts';
import { entryKey, type Plan, type RemovalPlan, type Step, stepAt } from './plan.ts';
import type { Report } from './report.ts';
import type { NameRequest } from './requests.ts';
import { namedAgents } from './selection.ts';
import { type Session, settleSwap, withSession } from './session.ts';
import { unlisting } from './toggle.ts';

export interface RemoveRequest extends Omit<NameRequest, 'name'> {
  names: readonly string[];
}

export type Removal = Required<Pick<Plan, 'steps' | 'removals' | 'notes'>>;

/** Takes servers out of agents, and their deployed code off the disk once nothing runs it. */
export function removeServers(request: RemoveRequest, context: Context): Promise<Report> {
  const names = [...new Set(request.names)];
  const command = `remove ${listOf(names)}`;
  return withSession(command, request, context, async (session) => {
    const { host } = session;
    const inventory = await readInventory(request, host, session);
    const entries = names.flatMap((name) => entriesNamed(name, inventory));
    const own = names.flatMap((name) => foldersNamed(name, host));
    const { steps, removals, notes } = await planRemoval(entries, inventory, session, own);
    // One slip stops them all, so that the command can be corrected and run again.
    const unknown = names.find(
      (name) =>
        entriesNamed(name, inventory).length === 0 &&
        !removals.some(({ folder }) => foldersNamed(name, host).includes(folder)),
    );
    if (unknown !== undefined) throw await notSelected(unknown, inventory, host);
    const unread = names.flatMap((name) => unreadableSteps(name, inventory));
    const isStrict = Boolean(namedAgents(request)) || 'entries';
    return execute({ command, steps: [...steps, ...unread], removals, notes, isStrict }, session);
  });
}

/** Code that no entry runs any more is found by its name, where that could be a folder's. */
function foldersNamed(name: string, host: Host): string[] {
  if (!/^[\w-]+$/.test(name)) return [];
  return [deploymentFolder(host, name), projectFolder(name, projectKey(host), host) ?? []].flat();
}

/** Takes these entries away, and with them the code that they run, or that is in `folders`, if no other does. */
export async function planRemoval(
  entries: Registered[],
  inventory: Inventory,
  session: Session,
  folders: string[] = [],
): Promise<Removal> {
  const { host } = session;
  const steps = entries.flatMap((registered) => [
    {
      ...removalStep({
        ...registered,
        entry: registered.state === 'parked' ? undefined : registered.entry,
      }),
      notes: [
        ...sharingNotes(registered.location, entries, host),
        ...retentionNotes(registered.spec),
      ],
    },
    // A name left on the agent's list would switch off the next server to bear it.
    ...(registered.state === 'off' ? unlisting(registered, inventory, host) : []),
  ]);

  const run = new Set(entries.flatMap(({ spec }) => (spec && deploymentOf(spec, host)) ?? []));
  const leaving = new Set(entries.map(entryKey));
  const [removals, notes]: [RemovalPlan[], string[]] = [[], []];
  for (const folder of new Set([...folders, ...run])) {
    await settleSwap(folder, session);
    if (!liveRelease(folder)) continue;
    const { entries: users, unreadable } = await usersOf(folder, session);
    const file =
      users.find((user) => !leaving.has(entryKey(user)))?.location.file.path ?? unreadable[0]?.file;
    if (!file) removals.push({ folder, after: users.map(entryKey) });
    else if (run.has(folder)) notes.push(`The copy in ${folder} stays, for the entry in ${file}.`);
  }
  return { steps, removals, notes };
}

/** `entry` is as it is in its file, and absent if it is parked. */
export function removalStep({
  location,
  name,
  entry,
}: {
  location: Location;
  name: string;
  entry?: JsonObject;
}): Step {
  const path = entryPath(location, name);
  return stepAt({ location, name }, 'removed', {
    edits: entry ? [{ path, value: undefined }] : [],
    expects: [{ path, value: entry }],
    state: (['parked', 'entries', 'launched'] as const).map((part) =>
      stateEdit(location, name, part),
    ),
  });
}

/** Agents that read one file have one entry, which goes for all of them. */
function sharingNotes(location: Location, removed: Registered[], host: Host): string[] {
  return (location.scope === 'project' ? detectAgents(host) : [])
    .filter((agent) => !removed.some((entry) => entry.location.agent === agent))
    .flatMap((agent) => locationsIn(agent, 'project', host))
    .filter((own) => mapId(own) === mapId(location))
    .map(
      ({ agent, file }) => `${agent.name} reads ${file.path} too, so it loses the entry as well.`,
    );
}
