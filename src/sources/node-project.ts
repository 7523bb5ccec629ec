import { basename, join, posix } from 'node:path';
import { CodedError } from '../core/errors.ts';
import { deriveName, nameOfPackage, nameOfPath } from '../core/names.ts';
import { type PackageJson, readPackageJson } from '../core/package-json.ts';
import { BUILT_ENTRY, MANIFEST_FILE, type Project } from '../core/project.ts';
import { LINK_HINT } from '../releases/list-files.ts';
import { isPrebuilt, USUAL_OUTPUT } from '../releases/node/build.ts';
import type { Build } from '../releases/types.ts';
import { existsAsFile } from '../system/programs.ts';
import type { Landmark } from './project-launcher.ts';
import type { LocalCode } from './types.ts';

const USUAL_ENTRIES = ['', 'src/', 'dist/', 'build/'].flatMap((folder) =>
  ['server.js', 'server.mjs', 'index.js', 'index.mjs', 'index.cjs'].map((file) => folder + file),
);

export function packageLandmark(root: string, { name }: PackageJson): Landmark {
  return { file: join(root, 'package.json'), name: name ?? '' };
}

/** Its build says which packages it needs beside `dist`. */
export function generatedProject(project: Project): LocalCode {
  const { root, version, assets } = project;
  const described = ['package.json', MANIFEST_FILE, 'skill', 'config.json'];
  const build: Build = { kind: 'generated', root, entry: BUILT_ENTRY };
  return {
    kind: 'folder',
    name: deriveName(project.name),
    file: join(root, BUILT_ENTRY),
    args: [],
    landmarks: [packageLandmark(root, readPackageJson(root))],
    project,
    build,
    recipe: {
      ...{ source: root, sourceId: root, version, runtime: 'node', entry: BUILT_ENTRY, build },
      inputs: { root, paths: [isPrebuilt(root) ? BUILT_ENTRY : 'src', ...described, ...assets] },
      files: { root, paths: ['dist', ...described, '.env'] },
      assets,
      dependencies: 'recorded',
    },
  };
}

export function nodeProject(root: string): LocalCode {
  const manifest = readPackageJson(root);
  const [entry, ...args] = startOf(root, manifest);
  const build: Build = { kind: 'node-project', root, entry };
  return {
    kind: 'folder',
    name: manifest.name ? nameOfPackage(manifest.name) : nameOfPath(`${root}/index.js`),
    file: join(root, entry),
    args,
    landmarks: [packageLandmark(root, manifest)],
    build,
    recipe: {
      ...{ source: root, sourceId: root, version: manifest.version, runtime: 'node', entry, build },
      inputs: { root, paths: ['.'], skip: manifest.scripts?.build ? USUAL_OUTPUT : [] },
      files: { root, paths: ['.', entry] },
      dependencies: 'declared',
      advice: `If it needs a package outside its "dependencies", or a file outside its folder: ${LINK_HINT}`,
    },
  };
}

/** The file that starts the server, and its arguments. */
function startOf(root: string, manifest: PackageJson): [string, ...string[]] {
  const [started, ...args] = startScript(manifest);
  const declared = [binOf(manifest), started, manifest.main, exportOf(manifest.exports)]
    .filter((path) => typeof path === 'string')
    .map((path) => posix.normalize(path))
    .filter((path) => !/^(\.\.|\/)|\.[cm]?ts$/.test(path));
  const exists = (path: string): boolean => existsAsFile(join(root, path));
  // A missing file may be the build's to write, except the `main` that `npm init` makes up.
  const willExist = (path: string): boolean =>
    Boolean(manifest.scripts?.build) && path !== 'index.js';
  const entry =
    declared
      .map((path) => (exists(`${path}.js`) ? `${path}.js` : path))
      .find((path) => exists(path) || willExist(path)) ?? USUAL_ENTRIES.find(exists);
  if (entry) return [entry, ...(started && posix.normalize(started) === entry ? args : [])];
  throw new CodedError('no-entry', `Cannot tell which JavaScript file starts ${root}.`, {
    hint: 'Name it as "bin" in package.json, or give the whole command: mcp-install register -- COMMAND ARGS',
  });
}

/** The words after `node` in a start script such as `node dist/index.js --stdio`. */
function startScript({ scripts }: PackageJson): string[] {
  const words = /(?:^|&& *)node(?: +-[\w=./-]+)* +([\w@./=: -]+)$/.exec(scripts?.start ?? '')?.[1];
  return words?.trim().split(/ +/) ?? [];
}

function binOf({ bin, name = '' }: PackageJson): string | undefined {
  if (typeof bin !== 'object' || !bin) return bin;
  const names = Object.keys(bin);
  const own = names.find((it) => /mcp/.test(it)) ?? names.find((it) => it === basename(name));
  return bin[own ?? names[0] ?? ''];
}

function exportOf(exported: unknown): unknown {
  if (typeof exported !== 'object' || !exported) return exported;
  const choices = exported as Record<string, unknown>;
  return exportOf(choices['.'] ?? choices.node ?? choices.import ?? choices.default);
}
