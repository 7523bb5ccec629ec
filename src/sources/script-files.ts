import { statSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { CodedError } from '../core/errors.ts';
import { pathWithin } from '../core/paths.ts';
import { LINK_HINT, listFiles } from '../releases/list-files.ts';

/** The files that a script reaches, in the layout that they have now. */
export interface ScriptFiles {
  root: string;
  entry: string;
  /** With empty folders, and the private files that are named and will be left out. */
  paths: string[];
}

/** Follows `mentions` from the script outward. A mention of a folder brings all that is in it. */
export function reachedFrom(
  script: string,
  mentions: (file: string) => Iterable<string>,
): ScriptFiles {
  const files = new Set([script]);
  const seen = new Set([script]);
  const others: string[] = [];
  for (const file of files) {
    for (const path of mentions(file)) {
      // The script's own folder may be a home or a downloads folder.
      if (seen.has(path) || pathWithin(path, script) !== undefined || !exists(path)) continue;
      seen.add(path);
      const listing = listFiles(dirname(path), [relative(dirname(path), path)]);
      for (const found of listing.contents.values()) files.add(found);
      const rest = [...listing.withheld, ...listing.folders, ...listing.links.keys()];
      others.push(...rest.map((it) => join(dirname(path), it)));
    }
  }
  let root = dirname(script);
  for (const file of files) {
    while (pathWithin(root, file) === undefined) root = above(root, file);
  }
  const place = (file: string): string => relative(root, file).split(sep).join('/');
  const inRoot = others.filter((it) => pathWithin(root, it));
  return { root, entry: place(script), paths: [...files, ...inRoot].map(place) };
}

function exists(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    // Any text in a script is tried, and not all of it can be a path.
    return false;
  }
}

function above(folder: string, file: string): string {
  if (dirname(folder) !== folder) return dirname(folder);
  throw new CodedError('not-copyable', `The script uses ${file}, on another drive.`, {
    hint: LINK_HINT,
  });
}
