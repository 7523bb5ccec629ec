import { join } from 'node:path';
import gt from 'semver/functions/gt.js';
import { expected } from '../../core/errors.ts';
import type { Context } from '../../core/host.ts';
import { withTemporaryFolder } from '../../system/files.ts';
import type { Package } from '../types.ts';
import { noSuchPackage } from './errors.ts';
import { isExact, npmSpec } from './names.ts';
import { makeNpmProject, runNpm } from './npm-command.ts';
import type { Published, Standing } from './types.ts';

// The user's own npm asks the registry, as it alone knows their mirrors and sign-ins.

interface View {
  version: string;
  deprecated?: string;
  time?: Record<string, string>;
  'dist-tags'?: Record<string, string>;
}

/** With an empty cache: offline, npm would answer from an old copy and not say so. */
function ask<T>(args: string[], wanted: Package, context: Context): Promise<T> {
  return withTemporaryFolder(async (folder) => {
    makeNpmProject(folder, wanted);
    const line = [...args, npmSpec(wanted), '--json', `--cache=${join(folder, 'cache')}`];
    const answer = await runNpm(line, wanted, folder, context);
    if (!answer.trim()) throw noSuchPackage(wanted);
    return [JSON.parse(answer)].flat()[0];
  });
}

/** `npm pack` chooses as `npm install` does, by this Node and the user's minimum release age. */
async function choose(wanted: Package, context: Context): Promise<string> {
  const args = ['pack', '--dry-run', '--ignore-scripts'];
  return (await ask<{ version: string }>(args, wanted, context)).version;
}

export async function findOnNpm(wanted: Package, context: Context): Promise<Published> {
  if (!isExact(wanted)) return { version: await choose(wanted, context) };
  const { version, time } = await ask<View>(['view'], wanted, context);
  return { version, publishedAt: Date.parse(time?.[version] ?? '') || undefined };
}

export async function standingOnNpm(installed: Package, context: Context): Promise<Standing> {
  const { version = '' } = installed;
  const unlessMissing = (cause: unknown): undefined => {
    if (expected(cause).code !== 'no-such-package') throw cause;
  };
  const view = await ask<View>(['view'], installed, context).catch(unlessMissing);
  const isNewest = view?.['dist-tags']?.latest === version;
  const newest = isNewest
    ? undefined
    : await choose({ ...installed, version: undefined }, context).catch(unlessMissing);
  return {
    latest: newest && (!view || gt(newest, version)) ? newest : undefined,
    status: view ? (view.deprecated ? 'deprecated' : undefined) : 'withdrawn',
    message: view?.deprecated || undefined,
  };
}
