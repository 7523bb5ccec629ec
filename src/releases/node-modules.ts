import { posix, sep } from 'node:path';
import { CodedError } from '../core/errors.ts';
import { installedPackage, type PackageJson, readPackageJson } from '../core/package-json.ts';
import { type Contents, checkSize, LINK_HINT, listFiles } from './files.ts';

/** A package that code in the real folder `from`, to be deployed at `at`, may load. */
export interface Need {
  name: string;
  from: string;
  at: string;
  required?: boolean;
}

const PACKAGE_NAME = /^(@[\w~-][\w.~-]*\/)?[\w~-][\w.~-]*$/;
const DEEPEST_NESTING = 20;

export function needsOf(manifest: PackageJson, from: string, at: string): Need[] {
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

/**
 * Adds the installed packages that `needs` lead to, laid out as plain folders. Copying what is
 * installed gives the very versions that were built with, under any package manager, workspace
 * packages and compiled add-ons included, and needs no network.
 */
export function addPackages(contents: Contents, needs: readonly Need[]): void {
  const placed = new Map<string, string>();
  // Breadth first: a package's own needs are placed before anything below it can be shadowed.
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
    for (const [path, file] of listFiles(real, ['.'], { published }).contents) {
      contents.set(posix.join(place, path), file);
    }
    checkSize(from, contents.size, 0);
    queue.push(
      ...needsOf(readPackageJson(real), real, place).filter((it) => PACKAGE_NAME.test(it.name)),
    );
  }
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
      hint: `Install it there (with Yarn, set nodeLinker: node-modules). Or: ${LINK_HINT}`,
    },
  );
}
