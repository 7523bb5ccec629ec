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
