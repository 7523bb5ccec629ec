import { join } from 'node:path';
import { findUpward } from './project.ts';

/** A file that ships in our package, whether this code runs from `src` or from `dist`. */
export function packageFile(...segments: string[]): string {
  return join(findUpward(import.meta.dirname, 'package.json') ?? '', ...segments);
}
