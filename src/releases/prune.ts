import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreExpected } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { namesIn, removeTree } from '../system/files.ts';
import { pruneFolders } from './activate.ts';
import { deploymentFolder, ENVIRONMENT_LINK, type Store, storeOf, storesFolder } from './layout.ts';
import { keptAt, keptReleases, liveRelease, readRecord } from './record.ts';

const MOST_KEPT = 5;
const KEPT_MS = 30 * 24 * 3_600_000;

/** Clears what a command left in a store, and releases too old to be undone. It never fails one. */
export function prune(store: Store): void {
  if (existsSync(store.swapFile)) return;
  try {
    for (const name of namesIn(store.root)) {
      if (/^(work-\w+|stage|scratch)$/.test(name)) removeTree(join(store.root, name));
    }
    const kept = keptReleases(store.live).filter((folder, newer) => {
      const isWanted = newer < MOST_KEPT && Date.now() - keptAt(folder) < KEPT_MS;
      if (!isWanted) removeTree(folder);
      return isWanted;
    });
    const environments = namesIn(store.environments).map((it) => join(store.environments, it));
    const releases =
      environments.length > 0 ? [liveRelease(store.live), ...kept.map(readRecord)] : [];
    const used = releases.map((release) => release?.files[ENVIRONMENT_LINK]?.link);
    for (const folder of environments) if (!used.includes(folder)) removeTree(folder);
    pruneFolders(store.root, ['kept', 'environments']);
  } catch (error) {
    // The outcome stands, and a later command clears up.
    ignoreExpected(error);
  }
}

/** A removed server gets no further command of its own, so those of others clear its releases. */
export function pruneAbandoned(host: Host): void {
  for (const name of namesIn(storesFolder(host)).filter((it) => !it.includes('.'))) {
    const store = storeOf(deploymentFolder(host, name));
    if (Date.now() - statSync(store.root).mtimeMs > KEPT_MS) prune(store);
  }
}
