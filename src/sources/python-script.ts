import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Host } from '../core/host.ts';
import { nameOfPath } from '../core/names.ts';
import { findUpward } from '../core/project.ts';
import { LINK_HINT } from '../releases/list-files.ts';
import { inEnvironment } from '../releases/python/paths.ts';
import { dependenciesOf, parseToml, readPyproject } from '../releases/python/pyproject.ts';
import type { PythonNeeds } from '../releases/types.ts';
import { findProgram } from '../system/programs.ts';
import { reachedFrom } from './script-files.ts';
import type { LocalCode } from './types.ts';

const INLINE_METADATA = /^# \/\/\/ script[ \t]*\n((?:#.*\n)*?)# \/\/\/[ \t]*$/m;
const IMPORT = /^[ \t]*(?:from +([\w.]+) +import|import +([\w., ]+))/gm;
const FILE_NAME = /["']([\w.][\w./ -]*\.\w{1,8})["']/g;
const BESIDE_SCRIPT = /\.parent *\/ *["']([\w./ -]+)["']|__file__\)+, *["']([\w./ -]+)["']/g;

/** For a script that declares nothing. Other imports are never guessed at: a module's name may be a stranger's package. */
const KNOWN_IMPORTS: [RegExp, string][] = [
  [/^mcp\.server\.fastmcp\b/, 'mcp<2'],
  [/^mcp\b/, 'mcp'],
  [/^fastmcp\b/, 'fastmcp'],
];

export function pythonScript(file: string, host: Host): LocalCode {
  const inline = inlineNeeds(file);
  const owner = findUpward(dirname(file), inEnvironment('.venv', 'python'));
  const own = owner && [inEnvironment(join(owner, '.venv'), 'python')];
  const throughUv = inline && findProgram('uv', host) && ['uv', 'run', '--quiet', '--script'];
  const system = host.platform === 'win32' ? 'python' : 'python3';
  const folder = dirname(file);
  const { root, entry, paths } = reachedFrom(file, (it) => mentionsIn(it, folder));
  const files = { root, paths };
  const modules = paths.map((path) => join(root, path));
  return {
    kind: 'script',
    name: nameOfPath(file),
    interpreter: throughUv || own || [system],
    file,
    args: [],
    landmarks: [],
    runsOnlyDeployed: Boolean(inline?.install.length && !throughUv && !own),
    recipe: {
      ...{ source: file, sourceId: file, runtime: 'python', entry, files, inputs: files },
      python: inline ?? declaredNeeds(folder) ?? importedNeeds(folder, modules),
      advice: `If a module is missing, list its package in a requirements.txt beside the script. Or: ${LINK_HINT}`,
    },
  };
}

function textOf(file: string): string {
  return file.endsWith('.py')
    ? new TextDecoder().decode(readFileSync(file)).replaceAll('\r', '')
    : '';
}

/** PEP 723: TOML in a comment. */
function inlineNeeds(file: string): PythonNeeds | undefined {
  const comment = INLINE_METADATA.exec(textOf(file))?.[1];
  if (comment === undefined) return undefined;
  const project = parseToml(comment.replace(/^# ?/gm, ''), file);
  const { dependencies = [], 'requires-python': python } = project as {
    dependencies?: string[];
    'requires-python'?: string;
  };
  return {
    folder: dirname(file),
    python,
    install: dependencies.length ? ['--', ...dependencies] : [],
  };
}

function declaredNeeds(beside: string): PythonNeeds | undefined {
  const folder = existsSync(join(beside, 'requirements.txt'))
    ? beside
    : findUpward(beside, 'pyproject.toml');
  if (!folder) return undefined;
  const pyproject = readPyproject(folder);
  const install = dependenciesOf(folder, pyproject);
  return install.length > 0
    ? { folder, python: pyproject.project?.['requires-python'], install }
    : undefined;
}

function importsIn(text: string): string[] {
  return [...text.matchAll(IMPORT)].flatMap(([, from, list = '']) =>
    from ? [from] : list.split(',').map((it) => it.trim().split(' ')[0] ?? ''),
  );
}

function importedNeeds(folder: string, files: string[]): PythonNeeds {
  const modules = files.map(textOf).flatMap(importsIn);
  const known = KNOWN_IMPORTS.filter(([pattern]) => modules.some((it) => pattern.test(it)));
  return { folder, install: known.map(([, requirement]) => requirement) };
}

function* mentionsIn(file: string, scriptFolder: string): Generator<string> {
  const text = textOf(file);
  for (const module of importsIn(text)) {
    const [top] = module.split('.');
    if (top) yield* [join(scriptFolder, `${top}.py`), join(scriptFolder, top)];
  }
  for (const pattern of [FILE_NAME, BESIDE_SCRIPT]) {
    for (const [, first, second] of text.matchAll(pattern)) {
      yield resolve(dirname(file), first ?? second ?? '');
    }
  }
}
