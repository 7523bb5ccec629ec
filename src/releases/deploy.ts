import * as fs from 'node:fs';
import { join } from 'node:path';
import { CodedError } from '../core/errors.ts';
import { listOf } from '../core/text.ts';
import { copyFile, flushFile, lstatOf, makeLink } from '../system/files.ts';
import { yieldIfDue } from '../system/yield.ts';
import type { Activation } from './activate.ts';
import { changesFor, inspect, isCodeOf } from './changes.ts';
import { digestOfFile, fileRecord, stampOf } from './digest.ts';
import { mainFileOf } from './file-kinds.ts';
import { setAsideFolder } from './layout.ts';
import type { Move } from './moves.ts';
import { writeRecord } from './record.ts';
import { copyTogether, firstSeeds } from './seeds.ts';
import { newReleaseId, type Staged } from './stage.ts';
import type { TrialCopy } from './trial.ts';
import type { Release } from './types.ts';

/** The swap that makes a staged release live, with its files ready. */
export async function prepareActivation(
  staged: Staged,
  trial: TrialCopy | undefined,
  signal?: AbortSignal,
): Promise<Activation> {
  const { store, work, release } = staged;
  const changes = changesFor(store.live, staged.before, release);
  const incoming = new Map<string, string>();
  for (const path of changes.put) {
    await yieldIfDue(signal);
    const file = readyFile(path, staged, trial);
    if (path.endsWith('.py')) dateAfter(file, join(store.live, path));
    incoming.set(path, file);
  }
  const seeds = [...firstSeeds(staged).values()]
    .flatMap((files) => copyTogether(files, join(work, 'seeds')))
    // A log goes first, while its database is seen to be absent.
    .sort((a, b) => b.length - a.length)
    .map((path): Move => {
      const to = join(store.live, path);
      return { from: join(work, 'seeds', path), to, watch: mainFileOf(to), stamp: '' };
    });
  const next = { ...release, overridden: changes.overridden };
  const before = withDisplacedCode(staged.before, next, changes.setAside);
  return { store, work, before, next, changes, incoming, seeds, aside: setAsideFolder(store.live) };
}

/** The file from the trial if the server left it alone, else a new copy: nothing it wrote goes live. */
function readyFile(path: string, { work, release, collected }: Staged, trial?: TrialCopy): string {
  const tried = trial && join(trial.folder, path);
  const isPristine = tried && trial.pristine.get(path) === stampOf(lstatOf(tried));
  const file = isPristine ? tried : join(work, 'fresh', path);
  const { link, digest } = release.files[path] ?? {};
  const source = collected.contents.get(path) as string;
  if (link !== undefined) makeLink(link, file);
  else if (!isPristine) {
    copyFile(source, file);
    if (fileRecord(file).digest !== digest) {
      const hint = 'Nothing was changed. Run the command again.';
      throw new CodedError('source-changed', `${source} changed as it was deployed.`, { hint });
    }
  }
  if (!link && isCodeOf(release, path) && !path.includes('node_modules/')) flushFile(file);
  return file;
}

/** Python goes on running its cached bytecode for a file that has the same size and second. */
function dateAfter(file: string, replaced: string): void {
  const secondOf = (path: string): number => Math.floor((lstatOf(path)?.mtimeMs ?? 0) / 1000);
  const earliest = secondOf(replaced) + 1;
  if (secondOf(file) < earliest) fs.utimesSync(file, earliest, earliest);
}

/** Code of the user's that is in the way joins the release before, so that `undo` brings it back. */
function withDisplacedCode(
  before: Release | undefined,
  next: Release,
  paths: string[],
): Release | undefined {
  if (paths.length === 0) return before?.removed ? undefined : before;
  const none = { files: {}, folders: [], formerEntries: [], overridden: [], seeds: {} };
  const base: Release = before ?? { ...next, ...none, release: newReleaseId(), foundThere: true };
  const files = Object.fromEntries(paths.map((path) => [path, base.files[path] ?? { digest: '' }]));
  return {
    ...base,
    files: { ...base.files, ...files },
    overridden: [...base.overridden, ...paths],
  };
}

/** Whether the folder already holds that release, so that only its record needs to follow. */
export function changesNothing({ before, next, changes, seeds = [], store }: Activation): boolean {
  const essence = ({ entry, files, folders }: Release): string =>
    JSON.stringify([
      entry,
      folders,
      Object.entries(files)
        .map(([path, it]) => path + it.digest)
        .sort(),
    ]);
  if (!before || before.removed || !next || changes.put.length + seeds.length > 0) return false;
  const { statsOf, obstacleTo } = inspect(store.live);
  return (
    essence(before) === essence(next) && next.folders.every((it) => statsOf(it) ?? obstacleTo(it))
  );
}

export function refreshRecord({ store, before, next }: Activation): void {
  if (before && next) writeRecord(store.live, { ...next, release: before.release });
}

export function notesOn(
  { before, collected, store: { live } }: Staged,
  activation: Activation,
): string[] {
  const { next, changes, seeds = [], aside } = activation;
  const hasReleaseBytes = (path: string): boolean => {
    const { size, digest } = next?.files[path] ?? {};
    return lstatOf(join(live, path))?.size === size && digestOfFile(join(live, path)) === digest;
  };
  const absent = collected.withheld.filter((path) => !fs.existsSync(join(live, path)));
  const overruled = changes.overridden.filter(
    (path) => before?.files[path]?.digest !== next?.files[path]?.digest && !hasReleaseBytes(path),
  );
  const reseeded = Object.entries(next?.seeds ?? {}).filter(([path, digest]) => {
    const earlier = before?.seeds[path];
    return digest && earlier && digest !== earlier;
  });
  const seeded = [...collected.seeds]
    .map(([unit]) => unit)
    .filter((unit) => seeds.some(({ to }) => `${to}/`.startsWith(`${join(live, unit)}/`)));
  const lost = [...collected.seeds.keys()].filter(
    (unit) =>
      !seeded.includes(unit) && before?.seeds[unit] === undefined && !lstatOf(join(live, unit)),
  );
  const notes: [string[], string][] = [
    [
      reseeded.map(([path]) => path),
      `Changed in the source, and left alone in ${live} as your data: %.`,
    ],
    [
      absent,
      `Not copied, as they may hold secrets: %. Pass variables with --env; a file that the server opens can be copied to ${live}.`,
    ],
    [overruled, `Kept your % in ${live}, not the source's.`],
    [
      changes.setAside,
      `You had edited %, which this version changes too. Yours is now in ${aside}.`,
    ],
    [
      seeded,
      `Copied as a starting point, and left alone from now on: %. Databases, and files that git ignores, count as your data.`,
    ],
    [
      lost,
      `Not copied, being over 1 GB or in constant change: %. Copy what the server needs to ${live}.`,
    ],
  ];
  const filled = notes.flatMap(([paths, text]) =>
    paths.length > 0 ? text.replace('%', () => listOf(paths)) : [],
  );
  return [...filled, ...(collected.notes ?? [])];
}
