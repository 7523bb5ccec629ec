import * as fs from 'node:fs';
import { join, posix } from 'node:path';
import { CodedError } from '../core/errors.ts';
import { pathWithin } from '../core/paths.ts';
import { digest, digestOfFile } from './digest.ts';
import { isPrivate } from './file-kinds.ts';
import type { Inputs } from './types.ts';

export const MOST_FILES = 100_000;
export const MOST_BYTES = 2 ** 30;
export const LINK_HINT = 'Add --link to run it where it is.';

const CLUTTER =
  /^(node_modules|__pycache__|\.?venv|.*\.egg-info|\.(git|hg|svn|jj|yarn|tox|idea|vscode|turbo|cache|DS_Store|\w+_cache))$/;

/** Paths are from the listed folder, with forward slashes. */
export interface Listing {
  /** Where each file is now. */
  contents: Map<string, string>;
  /** Further paths to a listed folder, each with the relative path to it. */
  links: Map<string, string>;
  /** Folders in which nothing is listed. */
  folders: string[];
  /** Private files that were left out. */
  withheld: string[];
}

export interface ListOptions {
  /** Leaves out nothing but `node_modules`: a published package's keys are no secret. */
  published?: boolean;
  /** Paths to leave out. */
  skip?: readonly string[];
}

/**
 * The files at and under `paths` in `root`. Links are followed, as their targets may not come
 * along, but no folder is listed twice: folders that link to one another would never end.
 */
export function listFiles(
  root: string,
  paths: readonly string[],
  { published, skip }: ListOptions = {},
): Listing {
  const listing = emptyListing();
  if (!fs.existsSync(root)) return listing;
  const [realRoot, skipped] = [fs.realpathSync(root), new Set(skip)];
  const listed = new Map<string, string>();
  // Links wait for the plain folders, so that a folder keeps its own path.
  const queue = [...paths];

  function visit(path: string, real: string, stats: fs.Stats): void {
    const file = join(root, path);
    const names = new Set([file, real]);
    if (!published && path !== '.' && [...names].some((it) => isPrivate(it, stats))) {
      listing.withheld.push(path);
    } else if (stats.isFile()) {
      listing.contents.set(path, file);
      checkSize(root, listing.contents.size, 0);
    } else if (!listed.has(real)) {
      const isAbove = real !== realRoot && pathWithin(real, realRoot) !== undefined;
      if (!isAbove) visitFolder(path, real);
    } else if (listed.get(real) !== path) {
      listing.links.set(path, posix.relative(posix.dirname(path), listed.get(real) ?? '') || '.');
    }
  }

  function visitFolder(path: string, real: string): void {
    const names = fs.readdirSync(real).sort();
    if (names.includes('pyvenv.cfg')) return;
    listed.set(real, path);
    const count = listing.contents.size;
    for (const name of names) {
      const child = posix.join(path, name);
      if (skipped.has(child) || (published ? name === 'node_modules' : CLUTTER.test(name)))
        continue;
      const stats = fs.lstatSync(join(real, name), { throwIfNoEntry: false });
      if (stats?.isFile() || stats?.isDirectory()) visit(child, join(real, name), stats);
      else if (stats?.isSymbolicLink()) queue.push(child);
    }
    if (listing.contents.size === count && path !== '.') listing.folders.push(path);
  }

  for (const path of queue) {
    const file = join(root, path);
    const stats = fs.existsSync(file) && !skipped.has(path) ? fs.statSync(file) : undefined;
    if (stats?.isFile() || stats?.isDirectory()) visit(path, fs.realpathSync(file), stats);
  }
  return listing;
}

export function listInputs({ root, paths, skip }: Inputs): Listing {
  return listFiles(root, paths, { skip });
}

/** By content, so a checkout that only touches files changes nothing. */
export function digestOfInputs(inputs: Inputs): string {
  const digests = [...listInputs(inputs).contents].map(([path, it]) => [path, digestOfFile(it)]);
  return digest(JSON.stringify(Object.fromEntries(digests)));
}

export function checkSize(source: string, files: number, bytes: number): void {
  if (files <= MOST_FILES && bytes <= MOST_BYTES) return;
  const message = `${source} is too large to deploy: it has over 100,000 files or 1 GB.`;
  throw new CodedError('source-too-large', message, { hint: LINK_HINT });
}

/** Every file and link under a folder of ours, without following links. */
export function filesUnder(folder: string, under = ''): string[] {
  if (!fs.existsSync(join(folder, under))) return [];
  return fs.readdirSync(join(folder, under), { withFileTypes: true }).flatMap((entry) => {
    const path = posix.join(under, entry.name);
    if (!entry.isDirectory()) return [path];
    return entry.name === '__pycache__' ? [] : filesUnder(folder, path);
  });
}

export function emptyListing(): Listing {
  return { contents: new Map(), links: new Map(), folders: [], withheld: [] };
}

/** Adds `more`, placed under the folder `at`. */
export function addListing(listing: Listing, more: Listing, at: string): void {
  for (const [path, file] of more.contents) listing.contents.set(posix.join(at, path), file);
  for (const [path, target] of more.links) listing.links.set(posix.join(at, path), target);
  listing.folders.push(...more.folders.map((path) => posix.join(at, path)));
}

/** Each file by every path that leads to it, for a copy that can hold no link. */
export function withoutLinks({ contents, links }: Listing): Map<string, string> {
  const files = new Map(contents);
  for (const [path, target] of links) {
    const folder = `${posix.join(posix.dirname(path), target)}/`;
    // A link to a folder above itself has no end.
    for (const [inner, file] of path.startsWith(folder) ? [] : contents) {
      if (inner.startsWith(folder)) files.set(posix.join(path, inner.slice(folder.length)), file);
    }
  }
  return files;
}
