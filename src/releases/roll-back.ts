import { unlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { CodedError } from '../core/errors.ts';
import { parentsOf } from '../core/paths.ts';
import { listOf } from '../core/text.ts';
import type { ReleaseChange } from '../state/types.ts';
import { lstatOf, removeTree } from '../system/files.ts';
import { activate, pruneFolders } from './activate.ts';
import { changesFor } from './changes.ts';
import { setAsideFolder, storeOf } from './layout.ts';
import { filesUnder } from './list-files.ts';
import { migrateFolder } from './migrate.ts';
import { liveRelease, readRecord } from './record.ts';
import { notesOnFilesLeft, removeRelease } from './remove.ts';
import { workFolder } from './stage.ts';
import type { Release } from './types.ts';

/** The release that `change` replaced, if it is still kept. */
export function releaseBefore({ folder, before }: ReleaseChange): Release | undefined {
  return before === undefined ? undefined : readRecord(join(storeOf(folder).kept, before));
}

/** False for a change that never took effect, or that is already undone. Throws `undo-conflict`. */
export function needsRollBack(change: ReleaseChange, current: Release | undefined): boolean {
  const { folder, before, after } = change;
  const earlier = releaseBefore(change);
  if (current?.release === before || (!current && after !== undefined && !earlier)) return false;
  const hint = 'Register the version that you want instead.';
  if (current && current.release !== after) {
    throw new CodedError('undo-conflict', `${folder} has been deployed again since.`, { hint });
  }
  if (before === undefined || earlier) return true;
  const message = `The earlier version of ${basename(folder)} is no longer kept.`;
  throw new CodedError('undo-conflict', message, { hint });
}

/** Brings back what the folder held before `change`. Returns what the user should know. */
export async function rollBack(change: ReleaseChange): Promise<string[]> {
  const store = storeOf(change.folder);
  const { live } = store;
  if (!needsRollBack(change, liveRelease(live))) return [];
  const current = await migrateFolder(store);
  const earlier = releaseBefore(change);
  const notes = earlier ? restore(change, current, earlier) : [];
  if (earlier?.hasCodeInEnvironment) await migrateFolder(store);
  if (!earlier && current) removeRelease(live, current);
  for (const id of [change.before, change.after]) if (id) removeTree(join(store.kept, id));
  if (change.aside) dropRestored(change.aside, live);
  return earlier && !earlier.removed ? notes : [...notes, ...notesOnFilesLeft(live)];
}

function restore(
  { folder }: ReleaseChange,
  current: Release | undefined,
  earlier: Release,
): string[] {
  const store = storeOf(folder);
  const kept = join(store.kept, earlier.release);
  const changes = changesFor(folder, current, earlier);
  // What was not displaced was not kept, and then whatever is there stays.
  const isKept = (path: string): boolean => lstatOf(join(kept, path)) !== undefined;
  changes.put = changes.put.filter(isKept);
  changes.setAside = changes.setAside.filter(isKept);
  const brought = new Set(changes.put);
  const stayed = earlier.overridden.filter(
    (path) => brought.has(path) || !earlier.files[path]?.digest,
  );
  const overridden = [...new Set([...changes.overridden, ...stayed])];
  const aside = setAsideFolder(folder);
  activate({
    store,
    work: workFolder(store),
    before: current?.removed ? undefined : current,
    next: earlier.foundThere ? undefined : { ...earlier, overridden },
    changes,
    incoming: new Map(changes.put.map((path) => [path, join(kept, path)])),
    aside,
  });
  if (changes.setAside.length === 0) return [];
  return [
    `You had edited ${listOf(changes.setAside)}, which the earlier version replaces. Yours is now in ${aside}.`,
  ];
}

/** Edits that were set aside and are live again need no second name. */
function dropRestored(aside: string, live: string): void {
  const back = filesUnder(aside).filter(
    (path) => lstatOf(join(aside, path))?.ino === lstatOf(join(live, path))?.ino,
  );
  for (const path of back) unlinkSync(join(aside, path));
  pruneFolders(aside, back.flatMap(parentsOf));
  pruneFolders(dirname(aside), []);
}
