import { readFileSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { dirname, extname, join, posix, resolve } from 'node:path';
import { CodedError } from '../../core/errors.ts';
import type { Context } from '../../core/host.ts';
import { installedPackage, readPackageJson } from '../../core/package-json.ts';
import { findUpward } from '../../core/project.ts';
import { buildNodeProject } from '../../releases/build.ts';
import type { Deployable, Gathered } from '../../releases/deploy.ts';
import { LINK_HINT } from '../../releases/files.ts';
import { addPackages, type Need } from '../../releases/node-modules.ts';
import { pathWithin } from '../../releases/store.ts';
import { nameOfPath } from '../names.ts';
import { packageLandmark } from './node-project.ts';
import { reachedFrom } from './script-files.ts';
import type { LocalServer } from './types.ts';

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

export function nodeScript(file: string): LocalServer {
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
  const build = async (context: Context): Promise<void> => {
    if (home && lacking(file, [file]).length > 0) await buildNodeProject(home, context, 'install');
  };
  return {
    name: nameOfPath(file),
    runtime: 'node',
    file,
    args: [],
    landmarks: home ? [packageLandmark(home, readPackageJson(home))] : [],
    build,
    deployable: () => deployableScript(file, home),
  };
}

function deployableScript(file: string, home: string | undefined): Deployable {
  const { root, entry, contents, withheld } = reachedFrom(file, mentionsIn);
  return {
    source: file,
    sourceId: file,
    runtime: 'node',
    entry,
    inputs: { root, paths: [...contents.keys()] },
    advice: 'The copy may lack a file that the script finds at run time: if so, add --link.',
    async gather(context): Promise<Gathered> {
      const files = [...contents.values()];
      let [problem] = lacking(file, files);
      if (problem && home) {
        await buildNodeProject(home, context, 'install');
        [problem] = lacking(file, files);
      }
      if (problem) throw problem;
      const all = new Map(contents);
      addPackages(
        all,
        files.flatMap((it) => needsOfFile(it, root)),
      );
      return { contents: all, withheld };
    },
  };
}

function textOf(file: string): string {
  return SCRIPT.test(extname(file)) ? readFileSync(file, 'utf8') : '';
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

function needsOfFile(file: string, root: string): Need[] {
  const at = posix.dirname(pathWithin(root, file) ?? '');
  const names = new Set(specifiers(textOf(file), IMPORT).flatMap((it) => packageOf(it) ?? []));
  return [...names].map((name) => ({ name, from: dirname(file), at }));
}

function lacking(script: string, files: string[]): CodedError[] {
  return files.flatMap((file) =>
    specifiers(textOf(file).replace(MAYBE_QUOTED, ''), CERTAIN).flatMap((specifier) => {
      const name = packageOf(specifier);
      const found = name ? installedPackage(name, dirname(file)) : localFile(specifier, file);
      if (found || !(name || specifier.startsWith('.'))) return [];
      const message = `${script} cannot run from a copy: ${file} imports ${specifier}, which is not there.`;
      const mend = name ? `Run npm install ${name} beside it.` : 'Build or restore that file.';
      return new CodedError('missing-dependency', message, { hint: `${mend} Or: ${LINK_HINT}` });
    }),
  );
}
