import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { readEnvFile } from '../../core/env-file.ts';
import { CodedError } from '../../core/errors.ts';
import type { Project } from '../../core/project.ts';
import type { Deployable, Gathered } from '../../releases/deploy.ts';
import { listFiles } from '../../releases/files.ts';
import {
  installForDeployment,
  installPythonProject,
  isPackage,
  needsOfProject,
  type Pyproject,
  readPyproject,
} from '../../releases/python.ts';
import { inEnvironment } from '../../releases/python-paths.ts';
import { ENVIRONMENT_LINK, type Inputs } from '../../releases/record.ts';
import { digestOfInputs } from '../../releases/status.ts';
import { deriveName, nameOfPath } from '../names.ts';
import type { LocalServer } from './types.ts';

const DECLARATIONS = ['pyproject.toml', 'requirements.txt', 'uv.lock'];
const USUAL_SCRIPTS = ['', 'src/'].flatMap((folder) =>
  ['server.py', 'mcp_server.py', 'main.py', 'app.py'].map((file) => folder + file),
);

/** How a project starts: by a program that installing it makes, or by one of its own files. */
type Start = { program: string; args: string[] } | { script: string };

export function pythonProject(root: string, project?: Project): LocalServer {
  const pyproject = readPyproject(root);
  const about = pyproject.project ?? pyproject.tool?.poetry;
  const start = startOf(root, pyproject);
  const environment = join(root, '.venv');
  const program = inEnvironment(environment, 'program' in start ? start.program : 'python');
  const name = project?.name ?? about?.name;
  return {
    name: name ? deriveName(name) : nameOfPath(`${root}/server.py`),
    runtime: 'python',
    ...('script' in start
      ? { interpreter: [program], file: join(root, start.script), args: [] }
      : { file: program, args: start.args }),
    landmarks: about?.name ? [{ file: join(root, 'pyproject.toml'), name: about.name }] : [],
    project,
    async build(context): Promise<void> {
      const changed = (file: string): number =>
        statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
      const declared = Math.max(...DECLARATIONS.slice(0, 2).map((it) => changed(join(root, it))));
      const installed = Math.max(changed(join(program, '..')), changed(program));
      if (!existsSync(program) || installed < declared) await installPythonProject(root, context);
    },
    deployable: () => deployableProject(root, pyproject, start, project),
  };
}

function deployableProject(
  root: string,
  pyproject: Pyproject,
  start: Start,
  generated?: Project,
): Deployable {
  const { project } = pyproject;
  const inputs: Inputs = generated
    ? { root, paths: ['src', 'skill', 'pyproject.toml'] }
    : { root, paths: ['.'], skip: ['build', 'dist', 'uv.lock'] };
  return {
    source: root,
    sourceId: root,
    version: project?.version,
    runtime: 'python',
    entry: 'script' in start ? start.script : inEnvironment(ENVIRONMENT_LINK, start.program),
    inputs,
    async gather(context): Promise<Gathered> {
      const declared = digestOfInputs({ root, paths: DECLARATIONS });
      return {
        ...listFiles(root, 'script' in start ? ['.'] : ['pyproject.toml', ...ownSettings(root)]),
        environment: {
          key: declared + (isPackage(pyproject) ? digestOfInputs(inputs) : ''),
          install: (folder) => installForDeployment(folder, needsOfProject(root), context),
        },
      };
    },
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
