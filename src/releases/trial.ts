import * as fs from 'node:fs';
import { join, posix } from 'node:path';
import { ignoreExpected } from '../core/errors.ts';
import { parentsOf } from '../core/paths.ts';
import { copyFile, lstatOf, makeLink } from '../system/files.ts';
import { yieldIfDue } from '../system/yield.ts';
import { changesFor } from './changes.ts';
import { stampOf } from './digest.ts';
import { databaseFinder } from './file-kinds.ts';
import { RECORD_FILE } from './layout.ts';
import { writeRecord } from './record.ts';
import { copyTogether, type FileSet, firstSeeds, sizeOf } from './seeds.ts';
import type { Staged } from './stage.ts';

const MOST_USER_BYTES = 64 * 2 ** 20;
const MOST_USER_FILES = 2000;

/** The deployed folder as it will be, made of copies alone, for a server to be tried in. */
export interface TrialCopy {
  folder: string;
  /** The release's files there, as they were before the server ran. */
  pristine: Map<string, string>;
  /** The user's files that were too large or too many to copy. */
  omitted: string[];
}

export async function makeTrialCopy(staged: Staged, signal?: AbortSignal): Promise<TrialCopy> {
  const { store, work, release, before, collected, isFresh } = staged;
  const folder = join(work, 'trial');
  writeRecord(folder, release);
  const changes = isFresh ? undefined : changesFor(store.live, before, release);
  const outgoing = new Set([...(changes?.put ?? []), ...(changes?.remove ?? [])]);
  const found = isFresh || !fs.existsSync(store.live) ? undefined : survey(staged, outgoing);

  const sets = new Map([...firstSeeds(staged), ...(found?.theirs ?? [])]);
  const sized = [...sets].map(([unit, files]) => ({ unit, files, size: sizeOf(files) }));
  const omitted = found?.omitted ?? [];
  let bytes = 0;
  for (const { unit, files, size } of sized.sort((a, b) => a.size - b.size)) {
    await yieldIfDue(signal);
    bytes += size;
    if (bytes > MOST_USER_BYTES || copyTogether(files, folder).length === 0) omitted.push(unit);
  }
  for (const path of [...(found?.folders ?? []), ...release.folders]) {
    if (!lstatOf(join(folder, path))) fs.mkdirSync(join(folder, path), { recursive: true });
  }

  const pristine = new Map<string, string>();
  for (const [path, { link }] of Object.entries(release.files)) {
    await yieldIfDue(signal);
    const copy = join(folder, path);
    const source = collected.contents.get(path);
    if (lstatOf(copy)) continue;
    if (link !== undefined) makeLink(link, copy);
    // It may hold an edit that leaves its size as it was.
    else if (found?.unchanged.has(path)) copyFile(join(store.live, path), copy);
    else if (source) {
      copyFile(source, copy);
      pristine.set(path, stampOf(lstatOf(copy)));
    }
  }
  return { folder, pristine, omitted };
}

interface Survey {
  /** The user's files, by the database or file that they make up. */
  theirs: Map<string, FileSet>;
  /** The release's files that stay, and have the size that it gave them. */
  unchanged: Set<string>;
  folders: string[];
  omitted: string[];
}

/** Walks the live folder, shallow files first. It reads through links, so that nothing writes through them. */
function survey({ store: { live }, release }: Staged, outgoing: Set<string>): Survey {
  const found: Survey = { theirs: new Map(), unchanged: new Set(), folders: [], omitted: [] };
  const ourFolders = new Set(Object.keys(release.files).flatMap(parentsOf));
  // The swap removes these once they are empty, and an empty one would hide a module of its name.
  const vacated = new Set([...outgoing].flatMap(parentsOf));
  const databaseOf = databaseFinder(live);
  const toVisit = ['.'];
  const visited = new Set<string>();
  let count = 0;

  function visit(path: string): void {
    const own = release.files[path];
    const file = join(live, path);
    if (outgoing.has(path) || own?.link || path === RECORD_FILE) return;
    const stats = fs.statSync(file);
    if (stats.isFile() && stats.size === own?.size) return void found.unchanged.add(path);
    if (!ourFolders.has(path) && !vacated.has(path)) count += 1;
    if (stats.isDirectory()) toVisit.push(path);
    if (stats.isDirectory() && !vacated.has(path)) found.folders.push(path);
    if (!stats.isFile()) return;
    const unit = databaseOf(path) ?? path;
    found.theirs.set(unit, (found.theirs.get(unit) ?? new Map()).set(path, file));
  }

  function visitFolder(parent: string): void {
    const real = fs.realpathSync(join(live, parent));
    if (visited.has(real)) return;
    visited.add(real);
    const entries = fs.opendirSync(real);
    for (let entry = entries.readSync(); entry; entry = entries.readSync()) {
      const path = posix.join(parent, entry.name);
      if (count >= MOST_USER_FILES && !release.files[path] && !ourFolders.has(path)) {
        found.omitted.push(parent);
        break;
      }
      if (entry.name !== '__pycache__') attempt(visit, path);
    }
    entries.closeSync();
  }

  for (const parent of toVisit) attempt(visitFolder, parent);
  // Part of a database is worse than none.
  for (const path of found.omitted)
    for (const it of [...parentsOf(path), path]) found.theirs.delete(it);
  return found;
}

/** A running server deletes files as we look, and a link may lead nowhere. */
function attempt(step: (path: string) => void, path: string): void {
  try {
    step(path);
  } catch (error) {
    ignoreExpected(error);
  }
}
