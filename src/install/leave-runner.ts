import type { Context } from '../core/host.ts';
import { listOf } from '../core/text.ts';
import { packageId } from '../releases/packages/names.ts';
import { liveRelease } from '../releases/record.ts';
import type { Package } from '../releases/types.ts';
import { pinnedCommand } from '../sources/package-runners.ts';
import { atVersion } from '../sources/packages.ts';
import { runnerLineOf } from '../sources/runner-line.ts';
import { commandSpec } from '../sources/server.ts';
import type { Source } from '../sources/types.ts';
import type { RegisterRequest } from './incoming.ts';
import { entriesNamed, readInventory } from './inventory.ts';
import {
  cacheOf,
  chooseRunning,
  type RunnerEntry,
  type Running,
  runnerEntries,
  whatRuns,
} from './runner-entries.ts';
import type { Session } from './session.ts';

/** A package to be installed, at the version that npx or uvx runs under its name now, and with that data. */
export async function succeedingRunner(
  source: Source,
  request: RegisterRequest & { from?: string },
  session: Session,
): Promise<Source> {
  const { name, deployment, package: wanted } = source;
  const { scope = 'user', agents, configFile, from } = request;
  if (!deployment || !wanted) return source;
  const inventory = await readInventory({ agents, scope, configFile }, session.host, session);
  const entries = runnerEntries(entriesNamed(name, inventory)).filter(
    ({ line }) => packageId(line.package) === packageId(wanted),
  );
  if (entries.length === 0) return source;

  const { folder, replaces } = deployment;
  const installed = replaces ? undefined : liveRelease(folder)?.version;
  const hasVersion = Boolean(wanted.file) || (wanted.version ?? installed) !== installed;
  const destination = replaces ? undefined : { folder, version: installed };
  const running = await whatRuns(entries, session.context);
  const chosen = await chooseRunning(
    running,
    { name, destination, hasVersion, from },
    session.context,
  );

  const { version = wanted.version } = chosen;
  const { asOf = wanted.asOf } = chosen.entries[0]?.line.package ?? {};
  const isKept = !hasVersion && chosen.entries.length > 0;
  const kept = `${name} stays at ${version}, which it ran until now. mcp-install update ${name} looks for a newer version.`;
  const notes = request.source === undefined ? [] : [kept];
  const bin = wanted.bin ?? entries[0]?.line.package.bin;
  const next = {
    ...atVersion(source, isKept ? { version, asOf, bin } : { bin }),
    notes: isKept ? notes : source.notes,
  };
  return carrying(next, running, chosen, request.dryRun);
}

/** For a project's file, the exact version has a cache of its own, which may have been used. */
export async function chooseForProject(
  entries: [RunnerEntry, ...RunnerEntry[]],
  from: string | undefined,
  context: Context,
): Promise<{ running: Running[]; chosen: Running }> {
  const [first] = entries;
  const { name } = first;
  const running = await whatRuns(entries, context);
  const leading = await chooseRunning(running, { name, from }, context);
  const { version } = leading;
  const exact = { ...first.line.package, version };
  const destination = leading.data?.length ? await exactCache(first, exact, context) : undefined;
  const chosen = await chooseRunning([leading], { name, destination, from }, context);
  return { running, chosen };
}

/** Where the runner keeps this exact version for an entry like the given one. */
export function exactCache(
  entry: RunnerEntry,
  exact: Package,
  context: Context,
): ReturnType<typeof cacheOf> {
  return cacheOf(entry, context, runnerLineOf(commandSpec(pinnedCommand(exact))));
}

/** The source with the chosen data, and a word on all that stays in a cache. */
export function carrying(
  source: Source,
  all: Running[],
  chosen: Running,
  dryRun?: boolean,
): Source {
  const notes = all.flatMap(({ entries, folder, data = [] }) => {
    if (data.length === 0) return [];
    const isChosen = entries.some((entry) => chosen.entries.includes(entry));
    if (!isChosen) return [`Not copied, and still in ${folder}: ${listOf(data)}.`];
    return dryRun ? [`Would copy ${listOf(data)} from ${folder}.`] : [];
  });
  const { folder, data = [] } = chosen;
  const carried = folder && data.length > 0 ? { folder, data } : undefined;
  return { ...source, carried, notes: [...source.notes, ...notes] };
}
