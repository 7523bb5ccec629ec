import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { CodedError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { installedPackage } from '../core/package-json.ts';
import { buildNodeProject, isPrebuilt, isUnpackedPackage } from './node/build.ts';
import type { Build } from './types.ts';

/** Makes a generated project runnable where it is: installs what is missing, then builds. */
export async function buildProject(root: string, context: Context): Promise<void> {
  if (isPrebuilt(root)) return;
  if (existsSync(join(root, 'package.json'))) return buildNodeProject(root, context, 'build');
  const { installPythonProject } = await import('./python/environment.ts');
  await installPythonProject(root, context);
}

/** Makes a source runnable where it is. */
export async function runBuild(build: Build, context: Context): Promise<void> {
  const { root } = build;
  if (build.kind === 'python-project') {
    const { installIfOutdated } = await import('./python/environment.ts');
    return installIfOutdated(root, build.program, context);
  }
  if (build.kind === 'node-script') {
    const isLacking = build.dependencies.some(
      ({ name, from, required }) =>
        required && !name.startsWith('.') && !installedPackage(name, from),
    );
    return isLacking ? buildNodeProject(root, context, 'install') : undefined;
  }
  const { kind, entry } = build;
  if (kind === 'generated') await buildProject(root, context);
  else await buildNodeProject(root, context, isUnpackedPackage(root, entry) ? 'release' : 'build');
  if (existsSync(join(root, entry))) return;
  throw new CodedError('no-entry', `The build of ${root} did not write ${entry}.`, {
    hint: 'Correct the "build" script or the "bin" field in package.json.',
  });
}
