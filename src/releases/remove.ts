import * as fs from 'node:fs';
import { join } from 'node:path';
import { namesIn } from '../system/files.ts';
import { activate, pruneFolders } from './activate.ts';
import { changesFor } from './changes.ts';
import { RECORD_FILE, setAsideFolder, storeOf } from './layout.ts';
import { newReleaseId, workFolder } from './stage.ts';
import type { Release } from './types.ts';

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
