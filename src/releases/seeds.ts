import { statSync } from 'node:fs';
import { join } from 'node:path';
import { systemCode } from '../core/errors.ts';
import { sum } from '../core/objects.ts';
import { copyFile, lstatOf, removeTree } from '../system/files.ts';
import { inspect } from './changes.ts';
import { stampOf } from './digest.ts';
import { mainFileOf, sideFilesOf } from './file-kinds.ts';
import { MOST_BYTES } from './list-files.ts';
import type { Staged } from './stage.ts';

const COPY_ATTEMPTS = 5;

/** Files that belong together, such as a database and its log: each path, and where it is now. */
export type FileSet = Map<string, string>;

export function sizeOf(files: FileSet): number {
  const sizes = [...files.values()].map((it) => statSync(it, { throwIfNoEntry: false })?.size ?? 0);
  return sum(sizes);
}

/** The seeds that this folder has never been offered, and has nothing in the place of. */
export function firstSeeds({ store, before, collected, isFresh }: Staged): Map<string, FileSet> {
  const { obstacleTo } = inspect(store.live);
  const isFree = (unit: string): boolean =>
    !obstacleTo(unit) && ![unit, ...sideFilesOf(unit)].some((it) => lstatOf(join(store.live, it)));
  const isNew = (unit: string): boolean =>
    isFresh || (before?.seeds[unit] === undefined && isFree(unit));
  return new Map(
    [...collected.seeds].filter(([unit, files]) => isNew(unit) && sizeOf(files) <= MOST_BYTES),
  );
}

/**
 * Copies files that a server may be writing. A database's log checks itself, so a copy is sound
 * if no main file changed meanwhile. Returns the paths copied: none if it never held still.
 */
export function copyTogether(files: FileSet, folder: string): string[] {
  const isMain = (path: string): boolean => mainFileOf(path) === path;
  const stamps = (): string =>
    [...files]
      .map(([path, it]) => isMain(path) && stampOf(statSync(it, { throwIfNoEntry: false })))
      .join();
  // SQLite rebuilds its shared memory.
  const wanted = [...files].filter(([path]) => !path.endsWith('-shm'));
  for (let attempt = 0; attempt < COPY_ATTEMPTS; attempt++) {
    const before = stamps();
    const copied = wanted.filter(([path, file]) => copyIfThere(file, join(folder, path)));
    if (stamps() === before) return copied.map(([path]) => path);
    for (const [path] of copied) removeTree(join(folder, path));
  }
  return [];
}

function copyIfThere(from: string, to: string): boolean {
  try {
    copyFile(from, to);
    return true;
  } catch (error) {
    if (/^(ENOENT|EACCES|EBUSY)$/.test(systemCode(error) ?? '')) return false;
    throw error;
  }
}
