import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ENVIRONMENT_LINK } from './layout.ts';
import { digestOfInputs } from './list-files.ts';
import { inEnvironment } from './python/paths.ts';
import type { Release } from './types.ts';

/** The files that a release brought, and that are gone. */
export function missingFrom(folder: string, { entry, files }: Release): string[] {
  const python = ENVIRONMENT_LINK in files ? [inEnvironment(ENVIRONMENT_LINK, 'python')] : [];
  const expected = new Set([entry, ...python, ...Object.keys(files)]);
  return [...expected].filter((path) => !existsSync(join(folder, path)));
}

/** Whether the source is still there, and its content differs from what was deployed. */
export function hasSourceChanged({ source, inputs, inputsDigest }: Release): boolean {
  return existsSync(source) && digestOfInputs(inputs) !== inputsDigest;
}
