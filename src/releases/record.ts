import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { CodedError, messageOf } from '../core/errors.ts';
import { folderId } from '../core/paths.ts';
import { writeAtomically } from '../system/atomic-write.ts';
import { namesIn } from '../system/files.ts';
import { existsAsFile } from '../system/programs.ts';
import { RECORD_FILE, storeOf } from './layout.ts';
import { fromFormat1 } from './record-format-1.ts';
import type { Recipe, Release } from './types.ts';

export const RECORD_FORMAT = 2;

function isInside(path: unknown): boolean {
  return typeof path === 'string' && !/^[\\/]|^\w:|(^|[\\/])\.\.([\\/]|$)/.test(path);
}

/** The record in a deployed folder or a kept release, even that of a removed server. */
export function readRecord(folder: string): Release | undefined {
  const file = join(folder, RECORD_FILE);
  if (!existsSync(file)) return undefined;
  try {
    const stored = JSON.parse(readFileSync(file, 'utf8'));
    if (!(stored.format > RECORD_FORMAT)) {
      const record: Release = stored.format === 1 ? fromFormat1(stored, folder) : stored;
      const { release, entry, formerEntries, folders, files } = record;
      // These paths get moved and deleted, so they must not lead anywhere else.
      const paths = [release, entry, ...formerEntries, ...folders, ...Object.keys(files)];
      if (paths.every(isInside)) return record;
      throw new Error('it names a file outside its folder');
    }
  } catch (cause) {
    throw new CodedError('bad-deployment', `Cannot read ${file}: ${messageOf(cause)}`, {
      hint: 'Delete that file, then register the server again with --force.',
      cause,
    });
  }
  throw new CodedError('newer-format', `A newer release of mcp-install deployed ${folder}.`, {
    hint: 'Upgrade mcp-install, then run the command again.',
  });
}

export function writeRecord(folder: string, record: Release): void {
  const text = JSON.stringify({ ...record, format: RECORD_FORMAT });
  writeAtomically(join(folder, RECORD_FILE), `${text}\n`);
}

/** The release whose code is in `folder`. */
export function liveRelease(folder: string): Release | undefined {
  const record = readRecord(folder);
  return record?.removed ? undefined : record;
}

/** Whose the files in `folder` are. Format 1 left no record behind, so its last kept one tells. */
export function ownerOf(folder: string): Release | undefined {
  const record = readRecord(folder);
  if (record) return record;
  const last = keptReleases(folder).map(readRecord).find(Boolean);
  const hasLeftFiles = namesIn(folder).length > 0 || last?.hasCodeInEnvironment;
  return last?.format === 1 && !last.foundThere && hasLeftFiles
    ? { ...last, release: `removed-${last.release}`, removed: true }
    : undefined;
}

/** The folders of the replaced releases, newest first. */
export function keptReleases(live: string): string[] {
  const { kept } = storeOf(live);
  const folders = namesIn(kept).map((name) => join(kept, name));
  return folders.sort((a, b) => keptAt(b) - keptAt(a));
}

/** A half-made one, which has no record, counts as ancient. */
export function keptAt(folder: string): number {
  return statSync(join(folder, RECORD_FILE), { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

export function isReleaseOf(release: Release, { source, sourceId }: Recipe): boolean {
  if (release.sourceId === sourceId) return true;
  return release.sourceFolderId !== undefined && release.sourceFolderId === placeOf(source);
}

/** Recognises a project or a script after its folder is renamed. Editors replace a file's inode. */
export function placeOf(source: string): string | undefined {
  if (!existsAsFile(source)) return folderId(source);
  const id = folderId(dirname(source));
  return id && `${id}/${basename(source)}`;
}
