const { existsSync, realpathSync } = process.getBuiltinModule('node:fs');
const { dirname, join } = process.getBuiltinModule('node:path');

/**
 * The real folder of the package that `name` means to code in the folder `from`.
 * @param {string} name
 * @param {string} from
 * @returns {string | undefined}
 */
export function findPackage(name, from) {
  const folder = join(from, 'node_modules', name);
  if (existsSync(join(folder, 'package.json'))) return realpathSync(folder);
  return from === dirname(from) ? undefined : findPackage(name, dirname(from));
}
