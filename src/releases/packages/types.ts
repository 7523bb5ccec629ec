import type { Store } from '../layout.ts';
import type { Listing } from '../list-files.ts';

export interface Places {
  store: Store;
  /** For files that exist nowhere yet. */
  scratch: string;
  /** The folder whose lock file to follow. */
  lockedIn?: string;
}

export interface Installed extends Listing {
  version: string;
}

export interface Published {
  version: string;
  /** In milliseconds, where the index tells. For npm, only if an exact version was asked for. */
  publishedAt?: number;
  /** On PyPI: the files of that version, or with pip the one that it would take. */
  files?: { url?: string; sha256?: string }[];
}

/** What has become of a version since it was installed. */
export interface Standing {
  /** The version to move to, if there is one. */
  latest?: string;
  status?: 'deprecated' | 'withdrawn';
  /** The publisher's words on that. */
  message?: string;
}
