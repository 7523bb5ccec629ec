import { mkdirSync, readlinkSync, symlinkSync, unlinkSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join, sep } from 'node:path';
import { findPackage } from '../find-package.mjs';
import { ROOT } from '../root.mjs';

const PACKAGE_NAME = /^(@[\w~-][^/:]*\/)?[\w~-][^/:]*(?=\/|$)/;

/**
 * Whether a real path is a package manager's copy, and not the project or a workspace sibling.
 * @param {string} path
 */
export function isInstalled(path) {
  return path.replace(ROOT, '').split(sep).includes('node_modules');
}

/**
 * Decides for each imported package whether it goes inside the output or is loaded as installed.
 * @param {(name: string, folder: string, importer: string) => boolean} staysOutside
 * @param {Set<string>} [outside] Gets the names of those that stay outside.
 * @returns {import('esbuild').Plugin}
 */
export function importsPlugin(staysOutside, outside = new Set()) {
  /** @type {Map<string, string>} */
  const meanings = new Map();
  return {
    name: 'imports',
    setup({ onResolve }) {
      onResolve({ filter: /^[\w@~-]/ }, ({ path, resolveDir }) => {
        const name = isBuiltin(path) ? undefined : PACKAGE_NAME.exec(path)?.[0];
        const folder = name && findPackage(name, resolveDir);
        if (!name || !folder || !staysOutside(name, folder, resolveDir)) return undefined;
        if (!meanings.has(name)) meanings.set(name, exposeToOutput(name, folder));
        // In the output a name means one package, so a sibling's other version of it goes inside.
        if (meanings.get(name) !== folder) return undefined;
        outside.add(name);
        return { path, external: true };
      });
    },
  };
}

/**
 * Returns the folder that `name` means in `dist`. A sibling's dependency may be out of the
 * project's sight, as it is with pnpm, and then gets a link there.
 * @param {string} name
 * @param {string} folder
 */
export function exposeToOutput(name, folder) {
  const [own, link] = [findPackage(name, ROOT), join(ROOT, 'dist/node_modules', name)];
  const target = targetOf(link);
  if (!own && target === folder) return folder;
  if (target) unlinkSync(link);
  if (own) return own;
  mkdirSync(dirname(link), { recursive: true });
  symlinkSync(folder, link, 'junction');
  return folder;
}

/** @param {string} link */
function targetOf(link) {
  try {
    return readlinkSync(link);
  } catch {
    return undefined;
  }
}
