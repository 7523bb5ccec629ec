import { join, posix, sep } from 'node:path';
import { CodedError } from '../../core/errors.ts';
import { installedPackage, type PackageJson, readPackageJson } from '../../core/package-json.ts';
import {
  addListing,
  checkSize,
  emptyListing,
  LINK_HINT,
  type Listing,
  listFiles,
} from '../list-files.ts';
import type { NodeDependency, Recipe } from '../types.ts';
import { readBuildRecord } from './build-record.ts';

const PACKAGE_NAME = /^(@[\w~-][\w.~-]*\/)?[\w~-][\w.~-]*$/;
const DEEPEST_NESTING = 20;
/** What compiling an addon leaves behind. It is large, and config.gypi describes the machine. */
const LEFTOVER = /^build\/(config\.gypi$|Release\/(obj\/|\.deps\/|.*\.[oa]$))/;

function dependenciesOf(manifest: PackageJson, from: string, at: string): NodeDependency[] {
  const { dependencies = {}, optionalDependencies = {}, peerDependencies } = manifest;
  return Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies }).map(
    (name) => ({
      name,
      from,
      at,
      required: at === '.' && name in dependencies && !(name in optionalDependencies),
    }),
  );
}

function needsOf(dependencies: Recipe['dependencies'] = [], root: string): NodeDependency[] {
  if (dependencies === 'declared') return dependenciesOf(readPackageJson(root), root, '.');
  if (dependencies !== 'recorded') return dependencies;
  const from = join(root, 'dist');
  return readBuildRecord(root).packages.map((name) => ({ name, from, at: '.', required: true }));
}

/**
 * The installed packages that a recipe's dependencies lead to, laid out as plain folders. Copying what is
 * installed gives the very versions that were built with, under any package manager, workspace
 * packages and compiled add-ons included, and needs no network.
 */
export function listDependencies(
  { dependencies }: Pick<Recipe, 'dependencies'>,
  root: string,
): Listing {
  const listing = emptyListing();
  const needs = needsOf(dependencies, root);
  const placed = new Map<string, string>();
  // Breadth first: a package's own needs are placed before anything below it can be shadowed.
  const lacking = needs.find(({ name, required }) => required && name.startsWith('.'));
  if (lacking) throw notThere(lacking);
  const queue = needs.filter(({ name }) => PACKAGE_NAME.test(name));
  for (const { name, from, at, required } of queue) {
    const real = installedPackage(name, from);
    if (!real && required) throw notInstalled(name, from);
    const seen = visibleFrom(at, name, placed);
    if (!real || seen === real) continue;

    const place = posix.join(seen ? at : '.', 'node_modules', name);
    if (place.split('node_modules').length > DEEPEST_NESTING) checkSize(from, Infinity, 0);
    placed.set(place, real);
    const published = real.split(sep).includes('node_modules');
    const own = listFiles(real, ['.'], { published });
    for (const path of own.contents.keys()) if (LEFTOVER.test(path)) own.contents.delete(path);
    addListing(listing, own, place);
    checkSize(from, listing.contents.size, 0);
    queue.push(
      ...dependenciesOf(readPackageJson(real), real, place).filter((it) =>
        PACKAGE_NAME.test(it.name),
      ),
    );
  }
  return listing;
}

function visibleFrom(at: string, name: string, placed: Map<string, string>): string | undefined {
  const found = placed.get(posix.join(at, 'node_modules', name));
  return found ?? (at === '.' ? undefined : visibleFrom(posix.dirname(at), name, placed));
}

function notInstalled(name: string, from: string): CodedError {
  return new CodedError(
    'missing-dependency',
    `${from} needs ${name}, which is in no node_modules.`,
    {
      hint: `Run npm install ${name} there (with Yarn, set nodeLinker: node-modules). Or: ${LINK_HINT}`,
    },
  );
}

function notThere({ name, from }: NodeDependency): CodedError {
  return new CodedError(
    'missing-dependency',
    `Code in ${from} imports ${name}, which is not there.`,
    {
      hint: `Build or restore that file. Or: ${LINK_HINT}`,
    },
  );
}
