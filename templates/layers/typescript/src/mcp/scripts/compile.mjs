import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { ROOT } from '../root.mjs';
import { importsPlugin, isInstalled } from './imports.mjs';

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
 * Bundles the project and its workspace siblings. Installed packages stay outside, to load once.
 * @param {import('esbuild').BuildOptions} options
 * @returns {Promise<{ code: string, inputs: string[] }>}
 */
export async function compile(options) {
  const installed = importsPlugin((_, folder) => isInstalled(folder));
  const { outputFiles, metafile } = await build({
    ...BUNDLE_OPTIONS,
    ...options,
    plugins: [...(options.plugins ?? []), installed],
    metafile: true,
    sourcemap: 'inline',
    write: false,
  });
  return { code: outputFiles?.[0]?.text ?? '', inputs: Object.keys(metafile?.inputs ?? {}) };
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
