import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Context } from '../../core/host.ts';
import { installedPackage, type PackageJson, readPackageJson } from '../../core/package-json.ts';
import { BUILT_ENTRY, MANIFEST_FILE } from '../../core/project.ts';
import {
  declaredPackageManager,
  launchingPackageManager,
  lockingPackageManager,
  PACKAGE_MANAGERS,
  type PackageManager,
} from '../../system/package-manager.ts';
import { findProgram } from '../../system/programs.ts';
import { RECORD_FILE } from '../layout.ts';
import { listFiles } from '../list-files.ts';

export const USUAL_OUTPUT = ['dist', 'build', 'out', 'coverage'];
/** Published packages often bring these along. */
const NOT_BUILT_FROM = ['example', 'examples', 'samples', 'docs', 'test', 'tests'];
/** Starts a generated project's scripts without a package manager. */
export const SCRIPT_RUNNER = 'scripts/run.mjs';

/** For a release, which has no lock file. Its own `prepare` would try to build, so only its dependencies' scripts run. */
const INSTALL_RELEASE = [
  ['npm', 'install', '--omit=dev', '--ignore-scripts', '--no-audit', '--no-fund'],
  ['npm', 'rebuild'],
] as const;

/** A generated project as it is handed out: built, and with nothing to build it from. */
export function isPrebuilt(root: string): boolean {
  const has = (path: string): boolean => existsSync(join(root, path));
  if (!has(MANIFEST_FILE) || !has(BUILT_ENTRY)) return false;
  // An asset may lie in `src`.
  return !has('src') || has(RECORD_FILE) || !readPackageJson(root).scripts;
}

/** A published package keeps its build script, but not what the script builds from. */
export function isUnpackedPackage(root: string, entry: string): boolean {
  if (!readPackageJson(root).scripts?.build || !existsSync(join(root, entry))) return false;
  const { contents } = listFiles(root, ['.'], { skip: [...USUAL_OUTPUT, ...NOT_BUILT_FROM] });
  const isSource = (path: string): boolean => /(?<!\.d)\.[cm]?[jt]sx?$/.test(path);
  return ![...contents.keys()].some(isSource);
}

/** A `release` is a published package, unpacked: already built, and not buildable. */
export async function buildNodeProject(
  root: string,
  context: Context,
  work: 'build' | 'install' | 'install-all' | 'release',
): Promise<void> {
  const manifest = readPackageJson(root);
  const builds = work === 'build' && Boolean(manifest.scripts?.build);
  const needsTools = builds || work === 'install-all';
  const wanted = { ...manifest.dependencies, ...(needsTools && manifest.devDependencies) };
  const installed = await isInstalled(root, wanted, manifest);
  if (installed && !builds) return;

  const { run } = await import('../../system/run.ts');
  const manager = packageManagerOf(root, manifest, context, installed);
  if (!installed) {
    context.onProgress?.(`Installing the dependencies of ${basename(root)}`);
    const env = { NODE_ENV: undefined };
    for (const line of work === 'release' ? INSTALL_RELEASE : [manager.install]) {
      await run(line, context, { cwd: root, env, code: 'install-failed' });
    }
  }
  if (!builds) return;
  context.onProgress?.(`Building ${basename(root)}`);
  const { build: script, prebuild, postbuild } = manifest.scripts ?? {};
  // A package manager takes longer to start than a generated project takes to build.
  const direct = script === `node ${SCRIPT_RUNNER} build` && !prebuild && !postbuild;
  const line = direct
    ? (['node', SCRIPT_RUNNER, 'build'] as const)
    : ([...manager.run, 'build'] as const);
  await run(line, context, { cwd: root, code: 'build-failed' });
}

async function isInstalled(
  root: string,
  wanted: Record<string, string>,
  { optionalDependencies = {} }: PackageJson,
): Promise<boolean> {
  if (existsSync(join(root, '.pnp.cjs'))) return true;
  const { default: satisfies } = await import('semver/functions/satisfies.js');
  return Object.entries(wanted).every(([name, range]) => {
    const folder = installedPackage(name, root);
    if (!folder) return name in optionalDependencies;
    // Anything else is a tag, a path or an address, which says nothing of the version.
    return !/^[\d^~<>=]/.test(range) || satisfies(readPackageJson(folder).version ?? '', range);
  });
}

function packageManagerOf(
  root: string,
  manifest: PackageJson,
  { host }: Context,
  installed: boolean,
): PackageManager {
  const declared = declaredPackageManager(manifest);
  const manager = declared ?? lockingPackageManager(root) ?? launchingPackageManager(host);
  // Any of them can run a script; only the project's own installs what its lock file says.
  return installed && !findProgram(manager.name, host) ? PACKAGE_MANAGERS.npm : manager;
}
