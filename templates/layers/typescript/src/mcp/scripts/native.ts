import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Addon, Native } from '../build-record.ts';
import { findPackage } from '../find-package.mjs';
import { filesOf, type Installed, readPackage } from './packages.ts';

/** How a library for this system begins: PE, Mach-O or ELF. */
const SIGNATURES: Record<string, RegExp> = { win32: /^4d5a/, darwin: /^(cffaedfe|cafebabe)/ };
const SIGNATURE = SIGNATURES[process.platform] ?? /^7f454c46/;
const NODE_API = ['napi_register_module_v', 'napi_module_register'];

function addonFilesOf(folder: string): string[] {
  return filesOf(folder).filter((file) => file.endsWith('.node'));
}

/** Such a package cannot be bundled. Many keep the addon in an optional package for each system. */
export function hasAddon(folder: string): boolean {
  const optional = Object.keys(readPackage(folder).optionalDependencies ?? {});
  const folders = [folder, ...optional.flatMap((name) => findPackage(name, folder) ?? [])];
  return folders.some((it) => addonFilesOf(it).length > 0);
}

/** What ties these packages to this system, if anything does. */
export function describeNative(packages: Installed[]): Native | undefined {
  const addons = packages.flatMap((owner) => {
    const family = packages.filter((it) => ownerOf(it) === owner);
    return addonOf(owner, family) ?? [];
  });
  const programs = packages
    .filter(({ manifest }) => manifest.os?.length === 1 && manifest.cpu?.length === 1)
    .map(({ name }) => name);
  if (addons.length + programs.length === 0) return undefined;
  const { platform, arch, versions } = process;
  const node = addons.some((it) => it.tiedToNode) ? Number.parseInt(versions.node, 10) : undefined;
  return { platform, arch, musl: existsSync('/etc/alpine-release'), node, addons, programs };
}

/** An optional dependency is one of its parent's alternatives, which need not all load. */
function ownerOf(installed: Installed): Installed {
  const { name, parent } = installed;
  return parent?.manifest.optionalDependencies?.[name] ? ownerOf(parent) : installed;
}

function addonOf(owner: Installed, family: Installed[]): Addon | undefined {
  const { name, folder, manifest } = owner;
  const found = family.flatMap((it) => addonFilesOf(it.folder).map((file) => ({ it, file })));
  const usesNodeApi = found.flatMap(({ it, file }) => {
    const bytes = readFileSync(join(it.folder, file));
    const isForThisSystem = SIGNATURE.test(bytes.toString('hex', 0, 4));
    return isForThisSystem ? NODE_API.some((symbol) => bytes.includes(symbol)) : [];
  });
  if (usesNodeApi.length > 0) {
    const files = found.map(({ it, file }) => ({ via: wayTo(it), file }));
    return { name, tiedToNode: !usesNodeApi.includes(true), files };
  }
  const needsCompiling = manifest.gypfile !== false && existsSync(join(folder, 'binding.gyp'));
  return needsCompiling && family.includes(owner)
    ? { name, tiedToNode: false, files: [] }
    : undefined;
}

function wayTo({ name, parent }: Installed): string[] {
  return [...(parent ? wayTo(parent) : []), name];
}
