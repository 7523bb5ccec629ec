import type { Context } from '../../core/host.ts';
import type { Package } from '../types.ts';
import type { Published, Standing } from './types.ts';

/** The version that installing it now would give. */
export async function findPackage(wanted: Package, context: Context): Promise<Published> {
  return wanted.registry === 'npm'
    ? (await import('./npm-index.ts')).findOnNpm(wanted, context)
    : (await import('./pypi-index.ts')).findOnPypi(wanted, context);
}

export async function standingOf(installed: Package, context: Context): Promise<Standing> {
  return installed.registry === 'npm'
    ? (await import('./npm-index.ts')).standingOnNpm(installed, context)
    : (await import('./pypi-index.ts')).standingOnPypi(installed, context);
}
