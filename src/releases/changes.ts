import { readlinkSync, type Stats } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { CodedError } from '../core/errors.ts';
import { parentsOf } from '../core/paths.ts';
import { lstatOf } from '../system/files.ts';
import { isAsset, pendingLogOf } from './assets.ts';
import { digestOfFile, fileRecord, stampOf } from './digest.ts';
import { databaseFinder, isCode } from './file-kinds.ts';
import { filesUnder } from './list-files.ts';
import { isGuard } from './start-files.ts';
import type { FileRecord, Recipe, Release } from './types.ts';

/** Format 1 recorded no sizes. A data file that has outgrown this is not read to compare it. */
const LARGEST_UNSIZED = 16 * 2 ** 20;

/** What must happen in a deployed folder to get from one release to another. */
export interface Changes {
  /** Paths that get the next release's file. */
  put: string[];
  /** Our files, or folders of nothing else, that the next release lacks. */
  remove: string[];
  /** Those of `put` where the user's edited code is in the way. */
  setAside: string[];
  /** Paths of the next release where the user's version stays. */
  overridden: string[];
  /** How each file of `put` and `remove` looked when this was decided. */
  stamps: Map<string, string>;
}

/** A file that cannot be left at an older version, or the server would run mixed code. */
export function isCodeOf({ entry, files, package: installed }: Release, path: string): boolean {
  // An installed server keeps its data in its own folder of node_modules.
  const isOwn = installed && path.startsWith(`node_modules/${installed.name}/`);
  return isCode(isOwn ? basename(path) : path) || path === entry || files[path]?.link !== undefined;
}

/**
 * A file is ours only if a release brought it and it is provably as we left it. Only the files
 * that differ between the two releases are read, so the user's data costs nothing.
 */
export function changesFor(
  live: string,
  before: Release | undefined,
  next: Release | undefined,
): Changes {
  const changes: Changes = { put: [], remove: [], setAside: [], overridden: [], stamps: new Map() };
  const { obstacleTo, statsOf, isOurs } = inspect(live, before);
  const overridden = new Set(before?.overridden);
  const isSeed = (path: string): boolean =>
    [...parentsOf(path), path].some((it) => Object.hasOwn(next?.seeds ?? {}, it));
  const removed = new Set(
    Object.keys(before?.files ?? {}).filter(
      (path) => !next?.files[path] && (isCode(path) || !isSeed(path)) && isOurs(path),
    ),
  );

  if (next) {
    for (const [path, wanted] of Object.entries(next.files)) decide(path, wanted, next);
  }
  changes.remove = [...removed];
  for (const path of [...changes.put, ...removed]) changes.stamps.set(path, stampOf(statsOf(path)));
  return changes;

  function decide(path: string, wanted: FileRecord, release: Release): void {
    const stats = statsOf(path);
    const obstacle = obstacleTo(path);
    const isChanged = before?.files[path]?.digest !== wanted.digest;
    const mustChange = isChanged && isCodeOf(release, path);
    const inside = stats?.isDirectory() ? filesUnder(live, path) : undefined;

    if ((obstacle && !removed.has(obstacle)) || inside?.some((it) => !removed.has(it))) {
      if (mustChange) throw blocked(join(live, obstacle ?? path), path);
      changes.overridden.push(path);
    } else if (inside) {
      for (const file of inside) removed.delete(file);
      removed.add(path);
      changes.put.push(path);
    } else if (!stats || (path === before?.entry && isGuard(join(live, path)))) {
      changes.put.push(path);
    } else if (!isChanged) {
      if (overridden.has(path) || before?.removed) changes.overridden.push(path);
    } else if (isOurs(path)) {
      changes.put.push(path);
    } else if (mustChange && matches(join(live, path), stats, wanted)) {
      // Code with the release's very bytes holds nothing of the user's, unless they wrote it so.
      if (before) changes.overridden.push(path);
    } else if (mustChange) {
      changes.put.push(path);
      changes.setAside.push(path);
    } else {
      changes.overridden.push(path);
    }
  }
}

interface Inspector {
  /** The link or file that stands where a folder on the way to `path` should. */
  obstacleTo(path: string): string | undefined;
  /** Nothing for what lies behind a link. */
  statsOf(path: string): Stats | undefined;
  isOurs(path: string): boolean;
}

export function inspect(live: string, before?: Release): Inspector {
  const seen = new Map<string, Stats | undefined>();
  const look = (path: string): Stats | undefined =>
    seen.has(path) ? seen.get(path) : seen.set(path, lstatOf(join(live, path))).get(path);
  const obstacleTo = (path: string): string | undefined =>
    parentsOf(path).find((parent) => look(parent)?.isDirectory() === false);
  const statsOf = (path: string): Stats | undefined => (obstacleTo(path) ? undefined : look(path));
  const overridden = new Set(before?.overridden);
  const databaseOf = databaseFinder(live);

  function isOurs(path: string): boolean {
    const seed = before?.seeds[path];
    const written = before?.files[path] ?? (seed ? { digest: seed } : undefined);
    const stats = statsOf(path);
    if (!written || !stats || before?.removed || overridden.has(path)) return false;
    const file = join(live, path);
    // A database that came as an asset is there to be read, until the server is seen to write it.
    const isReadOnly =
      isAsset(path, before?.assets) && databaseOf(path) === path && !pendingLogOf(file);
    return (isReadOnly || !(stats.isFile() && databaseOf(path))) && matches(file, stats, written);
  }
  return { obstacleTo, statsOf, isOurs };
}

function matches(file: string, stats: Stats, { digest, size, link }: FileRecord): boolean {
  if (stats.isSymbolicLink())
    return link !== undefined && relative(readlinkSync(file), link) === '';
  const fits =
    size === undefined ? isCode(file) || stats.size <= LARGEST_UNSIZED : stats.size === size;
  return stats.isFile() && fits && fileRecord(file).digest === digest;
}

/** What `changesFor` would refuse, as far as the source shows it before a build. */
export function knownObstacle(
  live: string,
  before: Release,
  { files }: Recipe,
): CodedError | undefined {
  const { obstacleTo } = inspect(live);
  for (const [path, { digest }] of files ? Object.entries(before.files) : []) {
    const obstacle = isCodeOf(before, path) && obstacleTo(path);
    const next = obstacle && digestOfFile(join(files?.root ?? '', path));
    if (obstacle && next && next !== digest) return blocked(join(live, obstacle), path);
  }
  return undefined;
}

function blocked(obstacle: string, path: string): CodedError {
  const message = `${obstacle} is yours, and stands in the way of the new ${path}.`;
  return new CodedError('path-in-use', message, {
    hint: 'Nothing was changed. Move it out of the deployed folder, then run the command again.',
  });
}
