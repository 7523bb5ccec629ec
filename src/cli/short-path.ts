import { sep } from 'node:path';
import type { Host } from '../core/host.ts';

/** A path relative to the working folder or to `~`, whichever is nearer. */
export function shortPath(path: string, { cwd, home }: Host): string {
  const isUnder = (folder: string): boolean => path.startsWith(folder + sep);
  if (isUnder(home) && !(isUnder(cwd) && cwd.length > home.length)) {
    return `~${path.slice(home.length)}`;
  }
  return isUnder(cwd) ? path.slice(cwd.length + 1) : path;
}

/** A shell leaves `~` as it is between quotes. An apostrophe opens none. */
const QUOTED = /(?<!\w)'[^'\n]*'(?:\\''[^'\n]*')*|"[^"\n]*"/.source;
/** A shell expands `~` only at the start of a word, which a colour may precede. */
const WORD_START = /(?<=^|[\s(]|\[\d+m)/.source;

/** Writes the home folder as `~`, wherever a shell would read it back as the same path. */
export function shortenHome(text: string, { home, platform }: Host): string {
  const folder = `${home.replace(/\/+$/, '')}/`;
  // Windows' shells pass `~` to a program as it is.
  if (platform === 'win32' || folder === '/' || !text.includes(folder)) return text;
  const pattern = new RegExp(`${QUOTED}|${WORD_START}${folder.replace(/\W/g, '\\$&')}`, 'g');
  return text.replace(pattern, (found) => (found === folder ? '~/' : found));
}
