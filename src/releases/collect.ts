import { existsSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { ignoreExpected } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { sum } from '../core/objects.ts';
import { parentsOf } from '../core/paths.ts';
import { readAssets } from '../core/project.ts';
import { isAsset, listAssets } from './assets.ts';
import { runBuild } from './build.ts';
import { databaseFinder, isCode } from './file-kinds.ts';
import { fingerprintOf, stampsOfSource } from './fingerprint.ts';
import { gitStatus } from './git.ts';
import { ENVIRONMENT_LINK, RECORD_FILE, type Store } from './layout.ts';
import { addListing, checkSize, type Listing, listFiles, listInputs } from './list-files.ts';
import { USUAL_OUTPUT } from './node/build.ts';
import { listDependencies } from './node/packages.ts';
import { OWN_CODE } from './python/paths.ts';
import type { Inputs, Package, Recipe, Release } from './types.ts';
import { checkUnlistedAssets } from './unlisted-assets.ts';

/** What a package manager rewrites as it installs. */
const LOCK_FILE = /(^|\/)([\w-]*lock[\w.]*|[\w-]+\.lockb?|npm-shrinkwrap\.json)$/;

const DATA_FILE = /\.(json|jsonl|ndjson|log|csv|txt|dat|bin|pickle|pkl)$/;

/** A built source, as the files that a release of it is made of. */
export interface Collected extends Listing {
  /** Databases and what git ignores: each file or folder, with its files and where they are. */
  seeds: Map<string, Map<string, string>>;
  built: string[];
  assets?: string[];
  notes?: string[];
  inputs: Inputs;
  fingerprint?: string;
  /** As it was installed. */
  package?: Package;
  /** What the files were when they were first released, if they were. */
  records?: Release['files'];
}

/** Builds or unpacks a source. `scratch` is a folder for files that exist nowhere yet. */
export async function collect(
  recipe: Recipe,
  before: Release | undefined,
  { store, scratch }: { store: Store; scratch: string },
  context: Context,
): Promise<Collected> {
  const { build, files, entry, source } = recipe;
  const stamps = stampsOfSource(recipe);
  if (build) await runBuild(build, context);
  const now = build ? stampsOfSource(recipe) : stamps;
  const written = [...now.keys()].filter((path) => now.get(path) !== stamps.get(path));
  const fingerprint = await fingerprintOf(recipe, context);

  const root = files?.root ?? scratch;
  const bundle = join(recipe.inputs.root, recipe.inputs.paths[0] ?? '');
  const listing = files
    ? listInputs(files)
    : await (await import('./archive.ts')).unpackBundle(bundle, scratch, context.signal);
  // A bundle of a generated server holds its assets already, and says which they are.
  const assets = files ? recipe.assets : await readAssets(root).catch(ignoreExpected);
  const shipped = listAssets(root, (files && assets) || []);
  addListing(listing, shipped, '.');
  listing.withheld.push(...shipped.withheld);
  const { ignored } = files ? await gitStatus(root, context) : { ignored: new Set<string>() };
  const ignoredAt = (path: string): string | undefined =>
    [...parentsOf(path), path].find((it) => ignored.has(it));
  const isOutput = new Set([...written, ...(before?.built ?? [])]);
  const outputs = new Set([entry, ...written.filter(isCode), ...USUAL_OUTPUT].map(ignoredAt));
  const tracked = new Set(
    [...now.keys()].filter((it) => !ignoredAt(it)).map((it) => posix.basename(it)),
  );
  // An incremental build, or one that ran before ours, leaves its files untouched. So in its
  // folder only a data file that was copied from no source may be the developer's own.
  const isSeed = (path: string, unit: string): boolean => {
    if (isCode(path) || isOutput.has(path) || path === entry) return false;
    return !outputs.has(unit) || (DATA_FILE.test(path) && !tracked.has(posix.basename(path)));
  };

  const collected: Collected = {
    ...listing,
    seeds: new Map(),
    built: [],
    assets,
    inputs: recipe.inputs,
  };
  if (recipe.assets) collected.notes = checkUnlistedAssets(root, recipe.assets);
  listing.contents.delete(RECORD_FILE);
  const undeclared = [...listing.contents.keys()].filter((path) => !isAsset(path, assets));
  for (const path of undeclared) {
    const unit = ignoredAt(path);
    if (unit && isSeed(path, unit)) makeSeed(collected, path, outputs.has(unit) ? path : unit);
    else if (unit && isOutput.has(path)) collected.built.push(path);
  }
  seedDatabases(
    collected,
    root,
    undeclared.filter((path) => listing.contents.has(path)),
  );
  const skip = [...(recipe.inputs.skip ?? []), ...[...collected.seeds.values()].flatMap(pathsOf)];
  collected.inputs = { ...recipe.inputs, skip };

  addListing(collected, listDependencies(recipe, root), '.');
  if (recipe.python) await addPython(collected, recipe, { store, root }, context);
  const sizes = [...collected.contents.values()].map((file) => statSync(file).size);
  checkSize(source, sizes.length, sum(sizes));

  // A source that was edited during its build may be newer than what was built.
  const isEdit = (path: string): boolean =>
    stamps.has(path) && isInput(path, recipe.inputs) && !ignoredAt(path) && !LOCK_FILE.test(path);
  const isStale = !recipe.contentId && written.some(isEdit);
  return { ...collected, fingerprint: isStale ? undefined : fingerprint };
}

function pathsOf(files: Map<string, string>): string[] {
  return [...files.keys()];
}

function isInput(path: string, { paths, skip = [] }: Inputs): boolean {
  const places = ['.', ...parentsOf(path), path];
  return places.some((it) => paths.includes(it)) && !places.some((it) => skip.includes(it));
}

function makeSeed({ contents, seeds }: Collected, path: string, unit: string): void {
  seeds.set(unit, (seeds.get(unit) ?? new Map()).set(path, contents.get(path)));
  contents.delete(path);
}

/** `paths` are from `root`, and deployed under `at`. */
function seedDatabases(collected: Collected, root: string, paths: string[], at = ''): void {
  const databaseOf = databaseFinder(root);
  for (const path of paths) {
    const unit = databaseOf(path);
    if (unit) makeSeed(collected, at + path, at + unit);
  }
}

async function addPython(
  collected: Collected,
  { python, files }: Recipe,
  { store, root }: { store: Store; root: string },
  context: Context,
): Promise<void> {
  const { environmentFor } = await import('./python/deployed.ts');
  const inputs = files ? collected.inputs : { root, paths: ['.'] };
  const needs = python === 'declared' ? undefined : python;
  const environment = await environmentFor({ needs, root, inputs }, store, context);
  collected.links.set(ENVIRONMENT_LINK, environment);
  const own = join(environment, OWN_CODE);
  if (!existsSync(own)) return;
  const listing = listFiles(own, ['.'], { published: true });
  // A generated project's wheel has its own copy of the assets, which a deployment does not read.
  for (const path of collected.assets?.length ? listing.contents.keys() : []) {
    if (/^\w+\/_project\//.test(path)) listing.contents.delete(path);
  }
  addListing(collected, listing, OWN_CODE);
  seedDatabases(collected, own, pathsOf(listing.contents), `${OWN_CODE}/`);
}
