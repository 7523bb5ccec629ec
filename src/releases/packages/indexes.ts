import type { Context } from '../../core/host.ts';
import type { Package } from '../types.ts';

export interface Published {
  version: string;
  /** In milliseconds, where the index tells. For npm, only if an exact version was asked for. */
  publishedAt?: number;
}

/** What has become of a version since it was installed. */
export interface Standing {
  /** The version to move to, if there is one. */
  latest?: string;
  status?: 'deprecated' | 'withdrawn';
  /** The publisher's words on that. */
  message?: string;
}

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
