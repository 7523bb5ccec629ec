import * as fs from 'node:fs';
import { join } from 'node:path';
import { listOf } from '../core/text.ts';
import { namesIn } from '../system/files.ts';
import { activate, pruneFolders } from './activate.ts';
import { changesFor } from './changes.ts';
import { RECORD_FILE, setAsideFolder, storeOf } from './layout.ts';
import { filesUnder } from './list-files.ts';
import { newReleaseId, workFolder } from './stage.ts';
import type { Release } from './types.ts';

/** Folders that anyone would take for leftovers, and delete. */
const LIBRARY_FOLDER = /^(node_modules|site-packages)$/;

/** Names what a folder still holds once its code is gone. */
export function notesOnFilesLeft(live: string): string[] {
  const left = namesIn(live)
    .filter((name) => name !== RECORD_FILE)
    .flatMap((name) => (LIBRARY_FOLDER.test(name) ? filesUnder(live, name) : name));
  return left.length > 0 ? [`Your files stay in ${live}: ${listOf(left)}.`] : [];
}

/** Takes our files out of a deployed folder. The user's stay, with a record of whose they are. */
export function removeRelease(live: string, before: Release): void {
  const store = storeOf(live);
  const changes = changesFor(live, before, undefined);
  const gone = new Set(changes.remove);
  const left = Object.entries(before.files).filter(([path]) => !gone.has(path));
  const next = {
    ...before,
    release: newReleaseId(),
    files: Object.fromEntries(left),
    seeds: {},
    removed: true,
  };
  const aside = setAsideFolder(live);
  activate({ store, work: workFolder(store), before, next, changes, incoming: new Map(), aside });
  if (namesIn(live).some((name) => name !== RECORD_FILE && name !== '__pycache__')) return;
  fs.rmSync(join(live, RECORD_FILE));
  pruneFolders(live, []);
}
