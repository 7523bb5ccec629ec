import { join } from 'node:path';
import { namesIn } from '../../system/files.ts';

/** Where a deployed folder holds a Python project's own modules. No version is in the path. */
export const OWN_CODE = 'site-packages';

/** A program of a virtual environment. */
export function inEnvironment(environment: string, program: string): string {
  return process.platform === 'win32'
    ? join(environment, 'Scripts', `${program}.exe`)
    : join(environment, 'bin', program);
}

export function sitePackagesOf(environment: string): string {
  if (process.platform === 'win32') return join(environment, 'Lib', 'site-packages');
  const python = namesIn(join(environment, 'lib')).find((name) => name.startsWith('py')) ?? '';
  return join(environment, 'lib', python, 'site-packages');
}
