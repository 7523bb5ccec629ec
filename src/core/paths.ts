import { statSync } from 'node:fs';
import { isAbsolute, relative, sep } from 'node:path';

/** `path` from `folder`, with forward slashes, if it is that folder or lies in it. */
export function pathWithin(folder: string, path: string): string | undefined {
  const rest = relative(folder, path).split(sep).join('/');
  return rest === '..' || rest.startsWith('../') || isAbsolute(rest) ? undefined : rest;
}

/** `a/b/c` gives `a` and `a/b`. */
export function parentsOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

/** Identifies a folder across a rename. Inodes are reused, so it takes the birth time too. */
export function folderId(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  const isKnown = stats?.isDirectory() && stats.birthtimeMs > 0;
  return isKnown ? `${stats?.ino}:${stats?.birthtimeMs}` : undefined;
}
