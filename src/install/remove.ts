import { detectAgents } from '../agents/detect.ts';
import { entryPath } from '../agents/entries.ts';
import { locationsIn, mapId } from '../agents/locations.ts';
import type { Context, Host } from '../core/host.ts';
import { removeDeployment } from '../releases/manage.ts';
import { deploymentOf } from '../releases/store.ts';
import { type Parking, readParking } from '../state/parked.ts';
import {
  type Applied,
  apply,
  finishRun,
  type Operation,
  type Run,
  record,
  startRun,
} from './apply.ts';
import { usersOf } from './deployed.ts';
import { entriesNamed, notSelected, readInventory, reportUnreadable } from './inventory.ts';
import type { Report } from './report.ts';
import { type NameRequest, namedAgents } from './selection.ts';
import { unlisting } from './toggle.ts';

/** Takes a server out of agents, and its deployed code off the disk once nothing runs it. */
export async function removeServer(request: NameRequest, context: Context): Promise<Report> {
  const { name } = request;
  const { host } = context;
  const inventory = await readInventory(request, host);
  const entries = entriesNamed(name, inventory);
  const run = startRun(`remove ${name}`, context, request.dryRun);
  const parking = await readParking(host);
  const applied = await apply(
    run,
    entries.flatMap((entry) => [
      removal(entry, parking),
      // A name left on the agent's list would switch off the next server to bear it.
      ...(entry.state === 'off' ? unlisting(entry, host) : []),
    ]),
  );
  record(run, applied);
  reportUnreadable(run, name, inventory);
  run.report.notes.push(...sharingNotes(applied, host));

  const deployments = entries.flatMap(({ spec }) => (spec && deploymentOf(spec, host)) ?? []);
  for (const deployment of new Set([name, ...deployments])) {
    const stays = await removeIfUnused(run, deployment, applied);
    if (deployments.includes(deployment)) run.report.notes.push(...stays);
  }
  if (entries.length === 0 && run.report.deployments.length === 0) {
    throw await notSelected(name, inventory, host);
  }
  return finishRun(run, Boolean(namedAgents(request)) || applied.some(({ error }) => error));
}

/** Agents that read one file have one entry, which goes for all of them. */
function sharingNotes(applied: Applied[], host: Host): string[] {
  const removed = applied.filter(({ decision }) => decision?.action === 'removed');
  const locations = removed.map(({ operation }) => operation.location);
  const others = locations.some(({ scope }) => scope === 'project') ? detectAgents(host) : [];
  return others
    .filter((agent) => !locations.some((location) => location.agent === agent))
    .flatMap((agent) => locationsIn(agent, 'project', host))
    .filter((own) => locations.some((location) => mapId(location) === mapId(own)))
    .map(
      ({ agent, file }) => `${agent.name} reads ${file.path} too, so it loses the entry as well.`,
    );
}

type Subject = Pick<Operation, 'name' | 'location'>;

function removal({ name, location }: Subject, parking: Parking): Operation {
  const parked = parking(location).has(name) ? 'none' : undefined;
  const edits = [{ path: entryPath(location, name), value: undefined }];
  return { name, location, decide: () => ({ action: 'removed', edits, parked }) };
}

function except(subjects: Subject[], others: Subject[]): Subject[] {
  const keyOf = ({ location, name }: Subject): string => `${mapId(location)} ${name}`;
  const left = new Set(others.map(keyOf));
  return subjects.filter((subject) => !left.has(keyOf(subject)));
}

/** Returns why the deployed copy stays, if there is one and it does. */
async function removeIfUnused(run: Run, name: string, applied: Applied[]): Promise<string[]> {
  const { context, journal, report } = run;
  const planned = await removeDeployment(name, context, { dryRun: true });
  if (!planned) return [];
  const { entries, unreadable } = await usersOf(name, context.host);
  // A dry run has left them in their files.
  const removed = applied.filter(({ decision }) => decision?.action === 'removed');
  const [user] = except(
    entries,
    removed.map(({ operation }) => operation),
  );
  const file = user?.location.file.path ?? unreadable[0];
  if (file) return [`The copy in ${planned.folder} stays, for the entry in ${file}.`];
  if (journal) {
    await removeDeployment(name, context, {
      beforeSwap: (deployment) => journal.add({ deployment }),
    });
  }
  report.deployments.push({ name, folder: planned.folder, action: 'removed' });
  return [];
}

/** Entries of a project whose copy was replaced would hand their credentials to the new one. */
export async function removeDisplaced(run: Run, name: string, fresh: Subject[]): Promise<void> {
  const { host } = run.context;
  const [{ entries }, parking] = await Promise.all([usersOf(name, host), readParking(host)]);
  const displaced = except(entries, fresh).map((entry) => removal(entry, parking));
  if (displaced.length === 0) return;
  record(run, await apply(run, displaced));
  run.report.notes.push(
    `The project that was deployed as ${name} is gone, and its entries with it.`,
  );
}
