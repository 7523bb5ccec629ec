import { sep } from 'node:path';
import type { Plugin } from 'esbuild';
import { findPackage } from '../find-package.mjs';
import { ROOT } from '../root.mjs';
import { exposeToOutput, importsPlugin, isInstalled } from './imports.mjs';
import { readManifest } from './manifest.ts';
import { hasAddon } from './native.ts';
import { readPackage } from './packages.ts';

/** What the templates and their add-ons bring. Each is known to work inside a bundle. */
const TEMPLATE_PACKAGES = [
  '@exodus/bytes',
  '@hono/node-server',
  '@mdream/js',
  '@modelcontextprotocol/client',
  '@modelcontextprotocol/server',
  'hono',
  'ipaddr.js',
  'jose',
  'parse5',
  'yaml',
  'zod',
];

/** `outside` names the packages that are shipped as installed, once the build has run. */
export function bundling(): { plugin: Plugin; outside: Set<string> } {
  const { bundle } = readManifest();
  const outside = new Set<string>();
  const decided = new Map<string, boolean>();
  const visited = new Set<string>();
  const named = bundle.flatMap((name) => findPackage(name, ROOT) ?? []);

  function isBundled(name: string, folder: string): boolean {
    if (TEMPLATE_PACKAGES.includes(name)) return true;
    if (isInstalled(folder) && !bundle.includes(name)) return false;
    if (!decided.has(folder)) {
      decided.set(folder, !hasAddon(folder));
      if (!decided.get(folder)) console.error(`${name} has a native addon, so it is not bundled.`);
    }
    return decided.get(folder) === true;
  }

  /** A dependency ships even if nothing imports it: pino, for one, loads a transport by name. */
  function addDeclared(from: string): void {
    if (visited.has(from)) return;
    visited.add(from);
    const { dependencies, optionalDependencies } = readPackage(from);
    for (const name of Object.keys({ ...dependencies, ...optionalDependencies })) {
      const folder = findPackage(name, from);
      if (!folder || name.startsWith('@types/') || isBundled(name, folder)) continue;
      if (outside.has(name) || exposeToOutput(name, folder) === folder) outside.add(name);
    }
  }

  function staysOutside(name: string, folder: string, importer: string): boolean {
    // A bundled package takes its dependencies along, other than those that ship anyway.
    const comesAlong =
      isInstalled(importer) || named.some((it) => (importer + sep).startsWith(it + sep));
    if (!isBundled(name, folder)) return !comesAlong || declared.has(name);
    if (!comesAlong && !isInstalled(folder) && !named.includes(folder)) addDeclared(folder);
    return false;
  }

  addDeclared(ROOT);
  const declared = new Set(outside);
  return { plugin: importsPlugin(staysOutside, outside), outside };
}
