export type Json = null | boolean | number | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

/** `json` covers JSONC: comments and trailing commas are read and kept, and never added. */
export type Format = 'json' | 'toml' | 'yaml';

export interface ConfigFile {
  path: string;
  format: Format;
}

/** A key, or the item of a list whose `name` field has this value. */
export type Step = string | { name: string };
export type KeyPath = readonly Step[];

export interface ConfigView {
  /** False for a missing file, which reads as having no settings. */
  exists: boolean;
  /** The value at or under one of the paths that the file was opened for. */
  get(path: KeyPath): Json | undefined;
  /** What a stricter reader than ours would trip over. Only JSON files have the last two. */
  quirks: { byteOrderMark: boolean; comments: boolean; trailingCommas: boolean };
}

/** The whole new value at `path`; `undefined` removes it. Fields that stay equal keep their bytes. */
export interface Edit {
  path: KeyPath;
  value: Json | undefined;
  /** `EntryChange.source` of an earlier removal, to bring the entry back with its comments. */
  source?: string;
  /** The patch of that removal, which brings back the very bytes if nothing has moved since. */
  patch?: Patch;
  /** Maps that go too, if this leaves them empty. Outermost first. */
  prunes?: KeyPath[];
  /** The value is a list that others add to as well, so it is reverted item by item. */
  isShared?: boolean;
}

export interface EntryChange {
  path: KeyPath;
  before?: Json;
  after?: Json;
  /** The text of an entry that was removed. */
  source?: string;
  isShared?: boolean;
}

/** The bytes that a write replaced, which restore the file exactly if nobody has moved them. */
export interface Patch {
  fileSize: number;
  offset: number;
  removed: string;
  inserted: string;
}

/** What one write did: plain JSON, and all that `revertConfig` needs. It holds secrets. */
export interface FileChange {
  file: ConfigFile;
  entries: EntryChange[];
  /** Maps and lists that had to be made to hold the entries. */
  createdPaths: KeyPath[];
  createdFile: boolean;
  /** The outermost folder that had to be made for the file. */
  createdFolder?: string;
  patch?: Patch;
}

export interface WriteOptions {
  /** Does everything, refusals included, except lock and write. */
  dryRun?: boolean;
  /** Mode of a file that has to be created. Default 0o600. */
  newFileMode?: number;
  /** Leaves the file readable by its owner alone. */
  ownerOnly?: boolean;
  /** Ends the wait for the lock. */
  signal?: AbortSignal;
  /** Runs under the lock just before the write, so that a journal can be ahead of the file. */
  beforeWrite?: (change: FileChange) => void | Promise<void>;
}
