import { existsSync, realpathSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readEnvFile } from '../core/env-file.ts';
import { CodedError } from '../core/errors.ts';
import { parentsOf, pathWithin } from '../core/paths.ts';
import { MANIFEST_FILE } from '../core/project.ts';
import { isPrivate, mainFileOf, sideFilesOf } from './file-kinds.ts';
import { emptyListing, type Listing, listFiles, withoutLinks } from './list-files.ts';

/** Where a generated project keeps its data under `dev`. */
const LOCAL_DATA = '.data';

export function isAsset(path: string, assets: readonly string[] = []): boolean {
  return assets.some((asset) => `${path}/`.startsWith(`${asset}/`));
}

/** The log beside a database, if it holds changes that the database's own file lacks. */
export function pendingLogOf(file: string): string | undefined {
  return sideFilesOf(file).find(
    (log) => !log.endsWith('-shm') && statSync(log, { throwIfNoEntry: false })?.size,
  );
}

/** The files that a generated project's `assets` stand for. Private files and local data stay. */
export function listAssets(root: string, assets: string[]): Listing {
  if (assets.length === 0) return emptyListing();
  const data = dataFoldersOf(root);
  const isData = (file: string): boolean =>
    data.some((folder) => pathWithin(folder, realpathSync(file)) !== undefined);
  for (const asset of assets) check(root, asset, isData);

  const listing = listFiles(root, assets);
  const contents = withoutLinks(listing);
  for (const [path, file] of contents) {
    const isLog = mainFileOf(file) !== file && existsSync(mainFileOf(file));
    if (isLog || isData(file)) contents.delete(path);
    else if (pendingLogOf(file)) {
      const problem = `has changes that are still in ${pendingLogOf(file)}`;
      throw badAsset(path, problem, 'Close whatever has it open, or open and close it once.');
    }
  }
  return { ...listing, contents, links: new Map() };
}

function check(root: string, asset: string, isData: (file: string) => boolean): void {
  const file = join(root, asset);
  if (!existsSync(file)) {
    throw badAsset(asset, `is missing from ${root}`, 'Restore it, or take it off that list.');
  }
  if (isData(file)) {
    const hint = 'Move the files that the server only reads to another folder, and list that.';
    throw badAsset(asset, 'is in the data folder, which is never shipped', hint);
  }
  const steps = [...parentsOf(asset), asset].map((path) => join(root, path));
  if ([...steps, realpathSync(file)].some((it) => isPrivate(it, statSync(it)))) {
    const hint = 'Pass a secret in a variable. If the file holds none, give it another name.';
    throw badAsset(asset, 'may hold secrets, so it is never shipped', hint);
  }
}

function dataFoldersOf(root: string): string[] {
  const named = readEnvFile(join(root, '.env')).MCP_DATA_DIR?.trim() || LOCAL_DATA;
  const folders = [LOCAL_DATA, named].map((it) => resolve(root, it));
  // A data folder that holds the whole project says nothing of any one file.
  return folders
    .filter((it) => existsSync(it) && pathWithin(it, root) === undefined)
    .map((it) => realpathSync(it));
}

function badAsset(asset: string, problem: string, hint: string): CodedError {
  return new CodedError('bad-asset', `The asset ${asset} in ${MANIFEST_FILE} ${problem}.`, {
    hint,
  });
}
