import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { CodedError } from '../core/errors.ts';
import type { Context, Host } from '../core/host.ts';
import { withLock } from '../system/lock.ts';
import { pruneFolders, removeTree } from './files.ts';
import { RECORD_FILE, readRecord } from './record.ts';
import { deploymentFolder, serversFolder } from './store.ts';

const STORES = '.store';
const PAUSE_EVERY_MS = 500;
const MOST_KEPT = 5;
const KEPT_MS = 30 * 24 * 3_600_000;

/** The folders of one name. All are on one file system, so that a rename between them is atomic. */
export interface Shelf {
  name: string;
  /** What agents run. */
  live: string;
  /** Holds the rest. */
  store: string;
  /** Where a release is put together and tried. */
  stage: string;
  scratch: string;
  /** A folder for each replaced release, which `undo` brings back. */
  kept: string;
  /** Python environments, which hold their own paths and so are made where they stay. */
  environments: string;
  /** Exists only while a swap is under way. */
  swapNote: string;
}

export function shelfOf(live: string): Shelf {
  const name = basename(live);
  const store = join(dirname(live), STORES, name);
  return {
    name,
    live,
    store,
    stage: join(store, 'stage'),
    scratch: join(store, 'scratch'),
    kept: join(store, 'kept'),
    environments: join(store, 'environments'),
    swapNote: join(store, 'swap.json'),
  };
}

/** Runs `work` as the only one at this name. Another run may be building, so it waits however long. */
export async function lockShelf<T>(
  shelf: Shelf,
  context: Context,
  work: () => Promise<T>,
): Promise<T> {
  if (existsSync(`${shelf.store}.lock`)) {
    context.onProgress?.(`Waiting for another run to finish with ${shelf.name}`);
  }
  let started = false;
  const start = (): Promise<T> => {
    started = true;
    return work();
  };
  try {
    return await withLock(shelf.store, start, context.signal);
  } catch (error) {
    if (started || !(error instanceof CodedError) || error.code !== 'locked') throw error;
    return lockShelf(shelf, context, work);
  }
}

let lastPause = performance.now();

/** A timer keeps the lock fresh and Ctrl-C is an event, and neither runs while files are being copied. */
export async function pauseIfDue(): Promise<void> {
  if (performance.now() - lastPause < PAUSE_EVERY_MS) return;
  await new Promise((resume) => setTimeout(resume, 10));
  lastPause = performance.now();
}

function foldersIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

/** What is missing, such as the record of a half-made copy, counts as ancient. */
function ageOf(path: string): number {
  return Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
}

/** Clears what a run leaves or a killed run left, and releases too old to be undone. Returns the rest, newest first. */
export function tidy(shelf: Shelf): string[] {
  removeTree(shelf.stage);
  removeTree(shelf.scratch);
  if (existsSync(shelf.swapNote)) return [];
  const found = foldersIn(shelf.kept);
  const kept = found
    .filter((folder) => ageOf(join(folder, RECORD_FILE)) < KEPT_MS)
    .sort((a, b) => ageOf(join(a, RECORD_FILE)) - ageOf(join(b, RECORD_FILE)))
    .slice(0, MOST_KEPT);
  for (const folder of found) if (!kept.includes(folder)) removeTree(folder);
  const environments = foldersIn(shelf.environments);
  const releases = environments.length > 0 ? [shelf.live, ...kept] : [];
  const used = releases.map((folder) => readRecord(folder)?.environment);
  for (const folder of environments) if (!used.includes(folder)) removeTree(folder);
  pruneFolders(shelf.store, ['kept/*', 'environments/*']);
  return kept;
}

/** A removed server gets no further run of its own, so the runs of others clear its releases. */
export async function tidyRemoved(host: Host): Promise<void> {
  const names = foldersIn(join(serversFolder(host), STORES)).map((it) => basename(it));
  for (const name of names.filter((it) => !it.includes('.'))) {
    const shelf = shelfOf(deploymentFolder(host, name));
    const busy = existsSync(join(shelf.live, RECORD_FILE)) || existsSync(`${shelf.store}.lock`);
    if (busy || ageOf(shelf.store) < KEPT_MS) continue;
    // Its trouble is not this run's.
    await withLock(shelf.store, () => tidy(shelf)).catch(() => {});
  }
}
