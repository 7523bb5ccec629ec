import { existsSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { ignoreExpected } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { installedPackage, readPackageJson } from '../core/package-json.ts';
import { isAsset } from './assets.ts';
import { digest, digestOfFile, stampOf } from './digest.ts';
import { databaseFinder } from './file-kinds.ts';
import { gitStatus } from './git.ts';
import { listFiles, listInputs } from './list-files.ts';
import { listDependencies } from './node/packages.ts';
import { missingFrom } from './status.ts';
import type { Package, Recipe, Release } from './types.ts';

/** Whether building `recipe` now would give what `folder` already holds. */
export async function isUpToDate(
  folder: string,
  release: Release,
  recipe: Recipe,
  context: Context,
): Promise<boolean> {
  if (!release.fingerprint || missingFrom(folder, release).length > 0) return false;
  if (recipe.package && recipe.package.asOf !== release.package?.asOf) return false;
  return release.fingerprint === (await fingerprintOf(recipe, context));
}

/** Covers all that goes into a release, by size and time alone. Nothing if some is missing. */
export async function fingerprintOf(recipe: Recipe, context: Context): Promise<string | undefined> {
  if (recipe.package) return packageFingerprint(recipe.package);
  const { build, files, contentId, entry } = recipe;
  if (contentId) return digest(JSON.stringify([contentId, entry]));
  try {
    const around = build && (await gitStatus(build.root, context)).around;
    const all = [
      ...stampsOfSource(recipe).entries(),
      ...[
        ...(files ? listDependencies(recipe, files.root).contents.values() : []),
        ...(build ? buildDependencies(build.root) : []),
        ...(around?.changed ?? []),
      ].map((file) => [file, stampOfFile(file)]),
    ];
    return digest(JSON.stringify([recipe, around?.commit, all]));
  } catch (error) {
    return ignoreExpected(error);
  }
}

/** A published version never changes. An archive is known by its content. */
export function packageFingerprint(wanted: Package): string {
  const { registry, index, name, version, file, bin, node } = wanted;
  return digest(
    JSON.stringify([registry, index, name, file ? digestOfFile(file) : version, bin, node]),
  );
}

/** The source's own files by path, less databases other than assets: they change as a developer works. */
export function stampsOfSource({
  inputs,
  files = inputs,
  build,
  assets = [],
}: Recipe): Map<string, string> {
  const { root } = files;
  // A build may read anything in its project.
  const isWhole = build && build.kind !== 'node-script';
  const paths = isWhole ? ['.', ...files.paths, ...assets] : [...files.paths, ...inputs.paths];
  const databaseOf = databaseFinder(root);
  const kept = [...listInputs({ root, paths }).contents].filter(
    ([path]) => isAsset(path, assets) || !databaseOf(path),
  );
  return new Map(kept.map(([path, file]) => [path, stampOfFile(file)]));
}

function stampOfFile(file: string): string {
  const stats = statSync(file, { throwIfNoEntry: false });
  // A copy may keep the time of modification, and never that of the change.
  return `${stampOf(stats)}:${stats?.ctimeMs}`;
}

/** What a build may bundle: each direct dependency, and every file of one that is linked. */
function buildDependencies(root: string): string[] {
  if (!existsSync(join(root, 'package.json'))) return [];
  const { dependencies, devDependencies } = readPackageJson(root);
  return Object.keys({ ...dependencies, ...devDependencies }).flatMap((name) => {
    const folder = installedPackage(name, root);
    if (!folder) return [];
    if (folder.split(sep).includes('node_modules')) return [join(folder, 'package.json')];
    return [...listFiles(folder, ['.']).contents.values()];
  });
}
