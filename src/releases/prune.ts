import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreExpected } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { namesIn, removeTree } from '../system/files.ts';
import { pruneFolders } from './activate.ts';
import { deploymentFolder, ENVIRONMENT_LINK, type Store, storeOf, storesFolder } from './layout.ts';
import { keptAt, keptReleases, liveRelease, readRecord } from './record.ts';
import type { Release } from './types.ts';

const ALWAYS_KEPT = 5;
/** Older releases stay while they are small, for as far back as the journal goes. */
const MOST_KEPT = 50;
const MOST_KEPT_BYTES = 100 * 2 ** 20;
const KEPT_MS = 30 * 24 * 3_600_000;

/** Clears what a command left in a store, and releases too old to be undone. It never fails one. */
export function prune(store: Store): void {
  if (existsSync(store.swapFile)) return;
  try {
    for (const name of namesIn(store.root)) {
      if (/^(work-\w+|stage|scratch)$/.test(name)) removeTree(join(store.root, name));
    }
    const used = new Set([undefined, environmentOf(liveRelease(store.live))]);
    let bytes = 0;
    for (const [newer, folder] of keptReleases(store.live).entries()) {
      const release = Date.now() - keptAt(folder) < KEPT_MS ? readRecord(folder) : undefined;
      bytes += release?.keptBytes ?? MOST_KEPT_BYTES;
      const isSmall =
        newer < MOST_KEPT && bytes < MOST_KEPT_BYTES && used.has(environmentOf(release));
      if (release && (newer < ALWAYS_KEPT || isSmall)) used.add(environmentOf(release));
      else removeTree(folder);
    }
    const environments = namesIn(store.environments).map((it) => join(store.environments, it));
    for (const folder of environments) if (!used.has(folder)) removeTree(folder);
    pruneFolders(store.root, ['kept', 'environments']);
  } catch (error) {
    // The outcome stands, and a later command clears up.
    ignoreExpected(error);
  }
}

function environmentOf(release: Release | undefined): string | undefined {
  return release?.files[ENVIRONMENT_LINK]?.link;
}

/** A removed server gets no further command of its own, so those of others clear its releases. */
export function pruneAbandoned(host: Host): void {
  for (const name of namesIn(storesFolder(host)).filter((it) => !it.includes('.'))) {
    const store = storeOf(deploymentFolder(host, name));
    if (Date.now() - statSync(store.root).mtimeMs > KEPT_MS) prune(store);
  }
}
