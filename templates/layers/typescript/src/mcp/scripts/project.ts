import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import type { Plugin, PluginBuild } from 'esbuild';
import { SERVED_KINDS } from '../engine/kinds.ts';
import { ConfigError } from '../errors.ts';
import { ROOT } from '../root.mjs';
import { allowedPrograms } from './allowed-programs.ts';
import { exportsDefinitionByName, sourcesIn, withDefaultExport } from './discover.ts';
import { readIdentity } from './identity.ts';
import { readManifest } from './manifest.ts';

const KINDS = ['tools', 'resources', 'prompts'];
/** A project may have one `src/NAME.ts` for each. */
const SINGLES = ['middleware', 'server'];

/** Supplies `virtual:project`, so that there is no list of tools to keep up to date. */
export async function projectPlugin({ dev = false } = {}): Promise<Plugin> {
  const identity = readIdentity();
  const facts = factsPlugin(dev ? undefined : identity.name);
  const sources = [
    ...KINDS.flatMap(sourcesOfKind),
    ...SINGLES.map((name) => `src/${name}.ts`).filter((file) => existsSync(join(ROOT, file))),
  ];
  const exporting = await withDefaultExport(sources);
  const contents = [projectSource(identity, [...exporting]), ...(await addonSources())].join('\n');
  const helpers = sources.filter((file) => !exporting.has(file));
  return {
    name: 'project',
    setup(build): void {
      facts.setup(build);
      build.onResolve({ filter: /^virtual:project$/ }, () => ({
        namespace: 'virtual',
        path: 'project',
      }));
      build.onLoad({ namespace: 'virtual', filter: /^/ }, () => ({ contents, resolveDir: ROOT }));
      refuseUnused(build, helpers.filter(exportsDefinitionByName));
    },
  };
}

/** Supplies `import.meta.project`. */
export function factsPlugin(name?: string): Plugin {
  const { assets, defaults } = readManifest();
  const facts: ImportMeta['project'] = { name, assets, defaults, programs: allowedPrograms() };
  return {
    name: 'facts',
    setup({ initialOptions: options }): void {
      options.define = { ...options.define, 'import.meta.project': JSON.stringify(facts) };
    },
  };
}

function sourcesOfKind(kind: string): string[] {
  const files = sourcesIn(`src/${kind}`);
  if (SERVED_KINDS.includes(kind)) return files;
  const stray = files.find((file) => file.split('/').length === 3);
  if (!stray) return [];
  throw new ConfigError(`${stray}: this server offers tools only. Move it out of src/${kind}.`);
}

function projectSource(identity: object, files: string[]): string {
  const numbers = new Map(files.map((file, index) => [file, index]));
  const nameOf = (file: string): string => `definition${numbers.get(file)}`;
  const lists = KINDS.map((kind) => {
    const own = files.filter((file) => file.startsWith(`src/${kind}/`));
    return `${kind}: { ${own.map((file) => `${JSON.stringify(file)}: ${nameOf(file)}`).join()} }`;
  });
  const singles = SINGLES.filter((name) => files.includes(`src/${name}.ts`)).map(
    (name) => `${name}: ${nameOf(`src/${name}.ts`)}`,
  );
  return [
    ...files.map((file) => `import ${nameOf(file)} from ${JSON.stringify(`./${file}`)};`),
    `const project = { identity: ${JSON.stringify(identity)}, ${[...lists, ...singles].join()} };`,
    'export default project;',
  ].join('\n');
}

/** An add-on may have a `src/mcp/ID/extend-project.ts`, which gives source that adds to `project`. */
function addonSources(): Promise<string[]> {
  const folder = join(ROOT, 'src/mcp');
  const ids = readdirSync(folder).filter((id) => existsSync(join(folder, id, 'extend-project.ts')));
  return Promise.all(
    ids.map(async (id) => (await import(`../${id}/extend-project.ts`)).extendProject()),
  );
}

/** A definition that is exported by name, and that nothing imports, was meant to be served. */
function refuseUnused(build: PluginBuild, files: string[]): void {
  if (files.length === 0) return;
  build.initialOptions.metafile = true;
  const inputFor = (file: string): string =>
    relative(ROOT, realpathSync(join(ROOT, file))).replaceAll(sep, '/');
  build.onEnd(({ metafile }) => {
    const unused = files.filter((file) => metafile && !(inputFor(file) in metafile.inputs));
    const advice = 'Write "export default", or start the name of a helper with _.';
    const errors = unused.map((file) => ({
      text: `${file}: only a default export is served. ${advice}`,
    }));
    // esbuild has already printed its own.
    for (const { text } of errors) console.error(text);
    return { errors };
  });
}
