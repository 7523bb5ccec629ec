import type { Context } from '../../core/host.ts';
import type { Package } from '../types.ts';
import { isExact } from './names.ts';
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

/** The version that installing it now would give, with the time of its release. */
export async function findRelease(wanted: Package, context: Context): Promise<Published> {
  if (wanted.registry === 'pypi') {
    const { withUv } = await import('./borrowed-uv.ts');
    return withUv(context, (equipped) => findPackage(wanted, equipped));
  }
  const { version } = isExact(wanted) ? wanted : await findPackage(wanted, context);
  return findPackage({ ...wanted, version }, context);
}
