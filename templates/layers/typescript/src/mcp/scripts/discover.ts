import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { ROOT } from '../root.mjs';

/** Helpers (`_name`), editors' hidden files, tests and type declarations. */
const SKIPPED = /^[_.]|^node_modules$|\.(test|spec|d)\.ts$/;
const USUAL_DEFINITION = /^export default define\w+\(/m;
const BLOCK_COMMENT = /\/\*.*?(\*\/|$)/gs;
const NAMED_DEFINITION = /^export const \w+ = define(Tool|Resource|Prompt|Middleware|Server)\b/m;

/** The TypeScript files in a folder of the project, at any depth, in a fixed order. */
export function sourcesIn(folder: string): string[] {
  if (!existsSync(join(ROOT, folder))) return [];
  return readdirSync(join(ROOT, folder), { withFileTypes: true })
    .filter(({ name }) => !SKIPPED.test(name))
    .flatMap((entry) => {
      const path = `${folder}/${entry.name}`;
      if (entry.isDirectory()) return sourcesIn(path);
      return path.endsWith('.ts') ? [path] : [];
    })
    .sort();
}

/** Found without running them, so that a helper is loaded only when something imports it. */
export async function withDefaultExport(files: string[]): Promise<Set<string>> {
  // Parsing hundreds of tools twice would slow every reload.
  const unclear = files.filter(
    (file) => !USUAL_DEFINITION.test(textOf(file).replace(BLOCK_COMMENT, '')),
  );
  const { metafile } = await build({
    absWorkingDir: ROOT,
    // By number, as esbuild reports a linked file under the path that it leads to.
    entryPoints: unclear.map((file, index) => ({ in: `./${file}`, out: String(index) })),
    outdir: 'dist',
    format: 'esm',
    metafile: true,
    write: false,
    logLevel: 'error',
  });
  const exportsOf = (index: number): string[] =>
    metafile.outputs[`dist/${index}.js`]?.exports ?? [];
  const without = new Set(unclear.filter((_, index) => !exportsOf(index).includes('default')));
  return new Set(files.filter((file) => !without.has(file)));
}

export function exportsDefinitionByName(file: string): boolean {
  return NAMED_DEFINITION.test(textOf(file));
}

function textOf(file: string): string {
  return readFileSync(join(ROOT, file), 'utf8');
}
