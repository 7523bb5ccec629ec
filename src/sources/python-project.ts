import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { readEnvFile } from '../core/env-file.ts';
import { CodedError } from '../core/errors.ts';
import { deriveName, nameOfPath } from '../core/names.ts';
import { MANIFEST_FILE, type Project } from '../core/project.ts';
import { ENVIRONMENT_LINK } from '../releases/layout.ts';
import { inEnvironment } from '../releases/python/paths.ts';
import { isPackage, type Pyproject, readPyproject } from '../releases/python/pyproject.ts';
import type { Inputs, Recipe } from '../releases/types.ts';
import type { LocalCode } from './types.ts';

const USUAL_SCRIPTS = ['', 'src/'].flatMap((folder) =>
  ['server.py', 'mcp_server.py', 'main.py', 'app.py'].map((file) => folder + file),
);

/** How a project starts: by a program that installing it makes, or by one of its own files. */
type Start = { program: string; args: string[] } | { script: string };

export function pythonProject(root: string, project?: Project): LocalCode {
  const pyproject = readPyproject(root);
  const about = pyproject.project ?? pyproject.tool?.poetry;
  const start = startOf(root, pyproject);
  const environment = join(root, '.venv');
  const program = inEnvironment(environment, 'program' in start ? start.program : 'python');
  const name = project?.name ?? about?.name;
  return {
    kind: 'folder',
    name: name ? deriveName(name) : nameOfPath(`${root}/server.py`),
    ...('script' in start
      ? { interpreter: [program], file: join(root, start.script), args: [] }
      : { file: program, args: start.args }),
    landmarks: about?.name ? [{ file: join(root, 'pyproject.toml'), name: about.name }] : [],
    project,
    build: { kind: 'python-project', root, program },
    recipe: recipeFor(root, pyproject, start, project),
  };
}

function recipeFor(root: string, pyproject: Pyproject, start: Start, generated?: Project): Recipe {
  const { project } = pyproject;
  const inputs: Inputs = generated
    ? { root, paths: ['src', 'skill', 'pyproject.toml', MANIFEST_FILE, ...generated.assets] }
    : { root, paths: ['.'], skip: ['build', 'dist', 'uv.lock'] };
  return {
    source: root,
    sourceId: root,
    version: project?.version,
    runtime: 'python',
    entry: 'script' in start ? start.script : inEnvironment(ENVIRONMENT_LINK, start.program),
    inputs,
    files: {
      root,
      paths: 'script' in start ? ['.'] : ['pyproject.toml', MANIFEST_FILE, ...ownSettings(root)],
    },
    assets: generated?.assets,
    python: 'declared',
  };
}

/** A generated `.env` holds only what serving over HTTP needs, so nobody would miss it. */
function ownSettings(root: string): string[] {
  const names = Object.keys(readEnvFile(join(root, '.env')));
  return names.every((name) => /^(MCP_|HOST$|PORT$)/.test(name)) ? [] : ['.env'];
}

function startOf(root: string, pyproject: Pyproject): Start {
  const about = pyproject.project ?? pyproject.tool?.poetry;
  const programs = Object.keys(about?.scripts ?? {}).filter((it) => it === basename(it));
  const program =
    programs.find((it) => /mcp/.test(it)) ??
    programs.find((it) => it === about?.name) ??
    programs[0];
  if (program) return { program, args: [] };

  const has = (path: string): boolean => existsSync(join(root, path));
  const module = about?.name?.replace(/[-.]/g, '_');
  if (
    module &&
    isPackage(pyproject) &&
    ['.', 'src'].some((it) => has(`${it}/${module}/__main__.py`))
  ) {
    return { program: 'python', args: ['-Im', module] };
  }
  // `uv init` leaves a main.py that only says hello, so a file named after the project comes first.
  const loose = readdirSync(root).filter((it) => /^(?!setup|conftest|test_|__).*\.py$/.test(it));
  const script =
    [`${module}.py`, ...USUAL_SCRIPTS].find(has) ?? (loose.length === 1 ? loose[0] : undefined);
  if (script) return { script };
  throw new CodedError('no-entry', `Cannot tell which Python file starts ${root}.`, {
    hint: 'Register that file, or name it under [project.scripts] in pyproject.toml.',
  });
}
