import { chmodSync } from 'node:fs';
import { defineConfig, type Plugin, type RolldownOptions } from 'rolldown';
import { thirdPartyLicences } from './scripts/licences.ts';
import { plainExports } from './scripts/plain-exports.ts';
import { smallSourceMaps } from './scripts/source-maps.ts';

const COMMANDS = ['create-mcp-server', 'mcp-install'];

// Both calls affect only the files that are loaded after them.
const COMMAND_HEADER = `#!/usr/bin/env node
require('node:module').enableCompileCache?.();
if (process.env.MCP_DEBUG) process.setSourceMapsEnabled(true);`;

/** `import` and `require` both reach the library through `index.js`, and the commands can be run. */
const entryPoints: Plugin = {
  name: 'entry-points',
  generateBundle(): void {
    const source = "export * from './library.cjs';\n";
    this.emitFile({ type: 'asset', fileName: 'index.js', source });
  },
  writeBundle(): void {
    for (const name of COMMANDS) chmodSync(`dist/${name}.cjs`, 0o755);
  },
};

/** Commander loads `child_process` at the start, for a kind of subcommand that we do not have. */
const lateChildProcess: Plugin = {
  name: 'late-child-process',
  transform: {
    filter: { id: /commander.lib.command\.js$/ },
    handler: (code) => ({
      code: code.replace(
        "childProcess = require('node:child_process')",
        "childProcess = { get spawn() { return require('node:child_process').spawn; } }",
      ),
      map: null,
    }),
  },
};

const licences = thirdPartyLicences('dist/THIRD-PARTY-LICENSES.md');

const common = {
  platform: 'node',
  transform: { target: 'node20.19' },
  // An import left out of the bundle would fail only on a user's machine.
  onLog: (level, log, report) => report(log.code === 'UNRESOLVED_IMPORT' ? 'error' : level, log),
  // jsonc-parser's CommonJS build hides its imports from a bundler.
  resolve: { mainFields: ['module', 'main'] },
} satisfies RolldownOptions;

// Node starts CommonJS sooner than ES modules.
const output = {
  format: 'cjs',
  strict: true,
  minify: true,
  comments: false,
  // A single wider character makes V8 hold a whole file at two bytes for each.
  charset: 'ascii',
} as const;

export default defineConfig([
  {
    ...common,
    input: {
      ...Object.fromEntries(COMMANDS.map((name) => [name, `src/bin/${name}.ts`])),
      library: 'src/index.ts',
    },
    plugins: [entryPoints, lateChildProcess, plainExports, smallSourceMaps, licences],
    output: {
      ...output,
      dir: 'dist',
      cleanDir: true,
      entryFileNames: '[name].cjs',
      chunkFileNames: '[name]-[hash].cjs',
      postBanner: ({ isEntry, name }) => (isEntry && COMMANDS.includes(name) ? COMMAND_HEADER : ''),
      codeSplitting: {
        groups: [
          // All that a plain `register` imports, in two files: each further one slows the start.
          { name: 'core', test: /src.(install.register|config.formats.json)\.ts$/ },
          { name: 'cli', test: /src.cli.(run|commands.register)\.ts$/ },
          // Out of the entry file, which is loaded before source maps are switched on.
          { name: 'create', test: /src.cli.commands.create\.ts$/ },
        ],
      },
      sourcemap: true,
      sourcemapExcludeSources: true,
    },
  },
  {
    ...common,
    input: { launcher: 'src/launcher/main.ts' },
    plugins: [plainExports, licences],
    // A part is named by its content, so that two releases can lie side by side where it is deployed.
    output: {
      ...output,
      dir: 'dist/launcher',
      entryFileNames: '[name].cjs',
      chunkFileNames: '[name]-[hash].cjs',
    },
  },
  {
    ...common,
    input: 'src/extension/main.ts',
    external: ['vscode'],
    plugins: [licences],
    output: { ...output, file: 'dist/extension.cjs', codeSplitting: false },
  },
]);
