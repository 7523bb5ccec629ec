import { listOf } from '../core/text.ts';
import { packageId } from '../releases/packages/names.ts';
import { liveRelease } from '../releases/record.ts';
import type { Package } from '../releases/types.ts';
import { atVersion } from '../sources/packages.ts';
import type { Source } from '../sources/types.ts';
import { isTrusted } from '../state/trust.ts';
import { cacheFor } from './carry-to-cache.ts';
import type { RegisterRequest } from './incoming.ts';
import { entriesNamed, readInventory } from './inventory.ts';
import {
  type Choosing,
  chooseRunning,
  type Running,
  runnerEntries,
  whatRuns,
} from './runner-entries.ts';
import type { Session } from './session.ts';

/**
 * A package that takes the place of npx or uvx entries, with the data that they have and, unless
 * the user has named a version, at theirs. It is installed or, for a project's file, made exact.
 */
export async function succeedingRunner(
  source: Source,
  request: RegisterRequest,
  { from, hasVersion }: Pick<Choosing, 'from' | 'hasVersion'>,
  session: Session,
): Promise<Source> {
  const { name, deployment, package: wanted } = source;
  const { scope = 'user', agents, configFile, trust } = request;
  const { context, host, installations } = session;
  if (!wanted || !(deployment ?? (scope === 'project' && !request.link))) return source;
  const inventory = await readInventory({ agents, scope, configFile }, host, session);
  const entries = runnerEntries(entriesNamed(name, inventory)).filter(
    // A stranger's entry could name any folder as its cache.
    (it) =>
      packageId(it.line.package) === packageId(wanted) &&
      (trust || isTrusted(it, installations, host)),
  );
  if (entries.length === 0) return source;

  const running = await whatRuns(entries, context);
  const bin = wanted.bin ?? entries[0]?.line.package.bin;
  function following({ version = wanted?.version, entries: [entry] }: Running): Source {
    if (hasVersion || !entry) return atVersion(source, { bin });
    const asOf =
      entry.line.package.asOf ?? (version === wanted?.version ? wanted?.asOf : undefined);
    return atVersion(source, { version, asOf, bin });
  }
  const choose = (among: Running[], destination?: Choosing['destination']): Promise<Running> =>
    chooseRunning(among, { name, destination, hasVersion, from }, context);

  let chosen: Running;
  let next: Source;
  if (deployment) {
    const { folder, replaces } = deployment;
    chosen = await choose(
      running,
      replaces ? undefined : { folder, version: liveRelease(folder)?.version },
    );
    next = following(chosen);
  } else {
    // Each exact version has a cache of its own, which may have been used before.
    const leading = await choose(running);
    next = following(leading);
    const exact = next.package as Package;
    chosen = await choose(
      [leading],
      leading.data?.length ? await cacheFor(exact, leading, context) : undefined,
    );
  }
  const isKept = !hasVersion && chosen.entries.length > 0;
  const kept = `${name} stays at ${next.package?.version}. mcp-install update ${name} looks for a newer version.`;
  const own = isKept ? (request.source ? [kept] : []) : source.notes;
  const { folder, settings, data = [] } = chosen;
  return {
    ...next,
    carried: folder && data.length > 0 ? { folder, data, settings } : undefined,
    notes: [...own, ...dataNotes(running, chosen, request.dryRun)],
  };
}

function dataNotes(all: Running[], chosen: Running, dryRun?: boolean): string[] {
  return all.flatMap(({ entries, folder, data = [] }) => {
    if (data.length === 0) return [];
    const isChosen = entries.some((entry) => chosen.entries.includes(entry));
    if (!isChosen) return [`Not copied, and still in ${folder}: ${listOf(data)}.`];
    return dryRun ? [`Would copy ${listOf(data)} from ${folder}.`] : [];
  });
}
