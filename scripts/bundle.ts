import { basename } from 'node:path';
import { build, type Metafile, transform } from 'esbuild';
import { groupBy } from '../src/core/group-by.ts';
import { unicodeEscape } from '../src/core/printable.ts';
import { BUNDLING, COMMONJS } from './esbuild-options.ts';

/** What the quickest commands need. It has a file to itself, as even reading code takes time. */
const CORE = [
  'src/bin/mcp-install.ts',
  'src/cli/commands/register.ts',
  'src/config/formats/json.ts',
];
/** Any other chunk of this size is a library, which gets its own file too. */
const LARGE_BYTES = 40_000;

export interface Bundle {
  /** By file name. `core.cjs` exports `load('./ENTRY.js')`. */
  files: Map<string, string>;
  inputs: string[];
}

/**
 * The code is split at each `import()`, and each chunk becomes a function in one of a few files,
 * so that what a command does not use is neither compiled nor run.
 */
export async function bundleInChunks(entryPoints: Record<string, string>): Promise<Bundle> {
  const options = { entryPoints, format: 'esm', splitting: true, outdir: 'dist' } as const;
  const { outputFiles, metafile } = await build({ ...BUNDLING, ...options, write: false });
  const core = chunksNeededBy(CORE, metafile);
  const chunks = await Promise.all(
    outputFiles.map(async ({ path, text }) => {
      const name = basename(path);
      const isCore = core.has(`dist/${name}`);
      const { code } = await transform(isCore ? withPlainExports(text) : text, COMMONJS);
      const entry = metafile.outputs[`dist/${name}`]?.entryPoint ?? '';
      // esbuild gives a CommonJS library only a default export, where Node gives its names too.
      const unwrap =
        metafile.inputs[entry]?.format === 'cjs' ? 'module.exports = module.exports.default;' : '';
      const file = isCore ? 'core' : code.length > LARGE_BYTES ? basename(name, '.js') : 'rest';
      return {
        id: `./${name}`,
        file: `${file}.cjs`,
        method: `'./${name}'(module, require) {\n${code}${unwrap}}`,
      };
    }),
  );

  const groups = groupBy(chunks, ({ file }) => file);
  const elsewhere = groups
    .filter(([{ file }]) => file !== 'core.cjs')
    .map(
      (group) =>
        `${group.map(({ id }) => `case '${id}':`).join('')} return require('./${group[0].file}');`,
    );
  const loader = `function tableOf(id) { switch (id) {\n${elsewhere.join('\n')}\ndefault: return chunks; } }
const loaded = {};
module.exports = function load(id) {
  if (!id.startsWith('./')) return require(id);
  if (!loaded[id]) tableOf(id)[id]((loaded[id] = { exports: {} }), load);
  return loaded[id].exports;
};`;
  const files = groups.map((group) => {
    const [{ file }] = group;
    const table = `const chunks = {\n${group.map(({ method }) => method).join(',\n')}\n};`;
    const code = `'use strict';\n${table}\n${file === 'core.cjs' ? loader : 'module.exports = chunks;'}\n`;
    // It is read as Latin-1, which is quicker, and esbuild escapes all but regular expressions.
    return [file, code.replace(/[\x80-\uffff]/g, unicodeEscape)] as const;
  });
  return { files: new Map(files), inputs: Object.keys(metafile.inputs) };
}

function chunksNeededBy(sources: string[], { outputs }: Metafile): Set<string> {
  const entries = Object.entries(outputs).filter(([, { entryPoint = '' }]) =>
    sources.includes(entryPoint),
  );
  const needed = new Set(entries.map(([path]) => path));
  for (const path of needed) {
    for (const imported of outputs[path]?.imports ?? []) {
      if (imported.kind === 'import-statement' && !imported.external) needed.add(imported.path);
    }
  }
  return needed;
}

/** esbuild would define two getters for each export, and nothing in the core reassigns one. */
function withPlainExports(chunk: string): string {
  return chunk.replace(
    /\nexport \{([^}]*)\};\n$/,
    (_, names: string) => `\nmodule.exports = {${names.replace(/(\S+) as (\w+)/g, '$2: $1')}};\n`,
  );
}
