import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { lstatOf } from '../../system/files.ts';
import { isCodeOf } from '../changes.ts';
import { digestOfFile } from '../digest.ts';
import { ENVIRONMENT_LINK, type Store } from '../layout.ts';
import { emptyListing } from '../list-files.ts';
import { inEnvironment } from '../python/paths.ts';
import { keptReleases, liveRelease, readRecord } from '../record.ts';
import type { Release } from '../types.ts';
import type { Installed } from './types.ts';

/**
 * A release that was live before, put together from the files that each swap since has kept and
 * those that none has changed. So going back needs no network, and gives the very same code.
 */
export function earlierRelease(
  store: Store,
  fits: (release: Release) => boolean,
): (Installed & { release: Release }) | undefined {
  const live = liveRelease(store.live);
  const kept = keptReleases(store.live);
  const release = kept.map(readRecord).find((it) => it && !it.removed && fits(it));
  if (!release) return undefined;
  const environment = release.files[ENVIRONMENT_LINK]?.link;
  if (environment && !existsSync(inEnvironment(environment, 'python'))) return undefined;

  const listing = emptyListing();
  for (const [path, { digest, link }] of Object.entries(release.files)) {
    if (link !== undefined) {
      listing.links.set(path, link);
      continue;
    }
    const inPlace = join(store.live, path);
    // What the server has made its own stays, so the release's version of it is not needed.
    const isData = live?.overridden.includes(path) && !isCodeOf(release, path);
    const file =
      (isData || live?.files[path]?.digest === digest) && lstatOf(inPlace)?.isFile()
        ? inPlace
        : kept.map((folder) => join(folder, path)).find((it) => digestOfFile(it) === digest);
    if (!file) return undefined;
    listing.contents.set(path, file);
  }
  return { ...listing, version: release.version ?? '', release };
}
