import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { ROOT } from '../root.mjs';

/** @type {import('esbuild').BuildOptions} */
export const BUNDLE_OPTIONS = {
  absWorkingDir: ROOT,
  outfile: 'dist/index.js',
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20.19',
  // Bundled CommonJS packages expect these three.
  define: { __dirname: 'import.meta.dirname', __filename: 'import.meta.filename' },
  banner: {
    js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);",
  },
};

/**
 * Bundles the project's own code. Installed packages stay outside, and so load only once.
 * @param {import('esbuild').BuildOptions} options
 * @returns {Promise<string>}
 */
export async function compile(options) {
  const { outputFiles } = await build({
    ...BUNDLE_OPTIONS,
    ...options,
    packages: 'external',
    sourcemap: 'inline',
    write: false,
  });
  return outputFiles?.[0]?.text ?? '';
}

/**
 * Imports what `compile` made, afresh each time.
 * @param {string} code
 */
export async function importCode(code) {
  // Beside the built server, so that packages and relative paths resolve as they do there.
  const file = join(ROOT, 'dist', `.${process.pid}-${process.hrtime.bigint()}.mjs`);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, code);
  try {
    return await import(pathToFileURL(file).href);
  } finally {
    rmSync(file, { force: true });
  }
}
