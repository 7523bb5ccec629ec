import { readFileSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { dirname, extname, join, posix, resolve } from 'node:path';
import { CodedError } from '../core/errors.ts';
import { nameOfPath } from '../core/names.ts';
import { readPackageJson } from '../core/package-json.ts';
import { findUpward } from '../core/project.ts';
import type { Build, NodeDependency } from '../releases/types.ts';
import { existsAsFile } from '../system/programs.ts';
import { packageLandmark } from './node-project.ts';
import { reachedFrom } from './script-files.ts';
import type { LocalCode } from './types.ts';

const SCRIPT = /^(\.[cm]?[jt]s)?$/;
const IMPORT = /\b(?:from|import|(?:import|require|resolve)\s*\()\s*["'`]([^"'`\s$]+)["'`]/g;
/** Imports that run whatever else happens, so the script cannot start without them. */
const CERTAIN =
  /^(?:import\s*|(?:import(?! type )|export)\b[\w\s{},*$]{0,2000}?\bfrom\s*|(?:const|let|var) [^=\n]{1,500}= *require\()["']([^"'\s]+)["']/gm;
/** Comments, and everything from the first template on: either may quote code. */
const MAYBE_QUOTED = /\/\*.*?(?:\*\/|$)|(?<!:)\/\/[^\n]*|`.*/gs;
/** `./tools/` in import(`./tools/${name}.js`), and any text that looks like a file's name. */
const PATH = /["'`](\.\.?\/[\w./ -]*\/)(?:\$\{|["'] *\+)|["'`]([\w.][\w./ -]*\.\w{1,8})["'`]/g;
const BESIDE_SCRIPT =
  /dirname(?:\(fileURLToPath\(import\.meta\.url\)\))?((?:\s*[,+]\s*["'][\w./ -]+["'])+|\}\/[\w./-]+)|URL\((\s*["'][\w./ -]+["']),\s*import\.meta/g;

export function nodeScript(file: string): LocalCode {
  if (/\.[cm]?ts$/.test(file) && !(process.features as { typescript?: unknown }).typescript) {
    throw new CodedError(
      'unsupported-source',
      `Node ${process.versions.node} cannot run TypeScript.`,
      {
        hint: `Register the project's folder or its built file, or: mcp-install register -- npx tsx ${file}`,
      },
    );
  }
  const home = findUpward(dirname(file), 'package.json');
  const { root, entry, paths } = reachedFrom(file, mentionsIn);
  const files = { root, paths };
  const dependencies = paths.flatMap((path) => dependenciesOfFile(root, path));
  const build: Build | undefined = home
    ? { kind: 'node-script', root: home, dependencies }
    : undefined;
  return {
    kind: 'script',
    name: nameOfPath(file),
    file,
    args: [],
    landmarks: home ? [packageLandmark(home, readPackageJson(home))] : [],
    build,
    recipe: {
      ...{ source: file, sourceId: file, runtime: 'node', entry, build, files, dependencies },
      inputs: files,
      advice: 'The copy may lack a file that the script finds at run time: if so, add --link.',
    },
  };
}

function textOf(file: string): string {
  return SCRIPT.test(extname(file)) && existsAsFile(file) ? readFileSync(file, 'utf8') : '';
}

function specifiers(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].map(([, specifier = '']) => specifier);
}

function packageOf(specifier: string): string | undefined {
  return isBuiltin(specifier) ? undefined : /^(@[^/]+\/)?[\w~-][^/:]*(?=\/|$)/.exec(specifier)?.[0];
}

function localFile(specifier: string, from: string): string | undefined {
  try {
    return /^[.#]/.test(specifier) ? createRequire(from).resolve(specifier) : undefined;
  } catch {
    return undefined;
  }
}

/** Reads text, not syntax: a mention too many costs a copy, and one too few fails verification. */
function* mentionsIn(file: string): Generator<string> {
  const text = textOf(file);
  if (!text) return;
  const folder = dirname(file);
  // It says whether `.js` means a module.
  const home = findUpward(folder, 'package.json');
  if (home) yield join(home, 'package.json');
  for (const specifier of specifiers(text, IMPORT)) yield localFile(specifier, file) ?? file;
  for (const [, prefix, name] of text.matchAll(PATH)) yield resolve(folder, prefix ?? name ?? '');
  for (const [, joined, url] of text.matchAll(BESIDE_SCRIPT)) {
    yield join(folder, ...((joined ?? url)?.match(/[\w./-][\w./ -]*/g) ?? []));
  }
}

/** The packages that a file imports, and those of its own files that it certainly needs and lacks. */
function dependenciesOfFile(root: string, path: string): NodeDependency[] {
  const file = join(root, path);
  const text = textOf(file);
  const certain = specifiers(text.replace(MAYBE_QUOTED, ''), CERTAIN);
  const required = new Set(certain.map(packageOf));
  const lacking = certain.filter((it) => it.startsWith('.') && !localFile(it, file));
  const names = new Set([
    ...specifiers(text, IMPORT).flatMap((it) => packageOf(it) ?? []),
    ...lacking,
  ]);
  const place = { from: dirname(file), at: posix.dirname(path) };
  return [...names].map((name) => ({
    name,
    ...place,
    required: required.has(name) || lacking.includes(name),
  }));
}
