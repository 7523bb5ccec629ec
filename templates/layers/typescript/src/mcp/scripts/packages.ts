import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { ConfigError } from '../errors.ts';
import { findPackage } from '../find-package.mjs';
import { ROOT } from '../root.mjs';

type Ranges = Record<string, string>;

export interface PackageJson {
  name?: string;
  version?: string;
  private?: boolean;
  os?: string[];
  cpu?: string[];
  gypfile?: boolean;
  dependencies?: Ranges;
  optionalDependencies?: Ranges;
  peerDependencies?: Ranges;
}

export interface Installed {
  name: string;
  folder: string;
  manifest: PackageJson;
  /** Where it goes in a copy that has plain folders and no links. */
  place: string;
  /** The package that needs it, unless that is the server. */
  parent?: Installed;
}

/** What compiling an addon leaves behind. It is large, and config.gypi describes the machine. */
const LEFTOVER = /^build\/(config\.gypi$|Release\/(obj\/|\.deps\/|.*\.[oa]$))/;
const DEEPEST_NESTING = 20;

export function readPackage(folder: string): PackageJson {
  return JSON.parse(new TextDecoder().decode(readFileSync(join(folder, 'package.json'))));
}

/** The named packages and all that they depend on, whichever package manager installed them. */
export function withDependencies(names: string[]): Installed[] {
  const placed = new Map<string, Installed>();
  const visibleFrom = (at: string, name: string): Installed | undefined =>
    placed.get(posix.join(at, 'node_modules', name)) ??
    (at === '.' ? undefined : visibleFrom(posix.dirname(at), name));
  // Breadth first, so that a package's own needs are placed before anything can shadow them.
  const queue: Pick<Installed, 'name' | 'parent'>[] = names.map((name) => ({ name }));
  for (const { name, parent } of queue) {
    const folder = findPackage(name, parent?.folder ?? join(ROOT, 'dist'));
    const seen = visibleFrom(parent?.place ?? '.', name);
    if (!folder || seen?.folder === folder) continue;
    const place = posix.join(seen && parent ? parent.place : '.', 'node_modules', name);
    if (place.split('node_modules').length > DEEPEST_NESTING) {
      throw new ConfigError(`Two versions of ${name} depend on each other. Deduplicate them.`);
    }
    const found = { name, folder, manifest: readPackage(folder), place, parent };
    placed.set(place, found);
    const { dependencies, optionalDependencies, peerDependencies } = found.manifest;
    const needs = Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies });
    queue.push(...needs.map((name) => ({ name, parent: found })));
  }
  return [...placed.values()];
}

/** A package's own files, by their paths in it. */
export function filesOf(folder: string, under = ''): string[] {
  return readdirSync(join(folder, under), { withFileTypes: true }).flatMap((entry) => {
    const path = posix.join(under, entry.name);
    if (entry.name === 'node_modules' || entry.name === '.git' || LEFTOVER.test(path)) return [];
    return entry.isDirectory() ? filesOf(folder, path) : [path];
  });
}
