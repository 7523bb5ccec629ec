import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { satisfies } from '@renovatebot/pep440';
import { CodedError } from '../../core/errors.ts';
import type { Context } from '../../core/host.ts';
import { removeTree } from '../../system/files.ts';
import { findProgram, programsNamed } from '../../system/programs.ts';
import { run } from '../../system/run.ts';
import type { PythonNeeds } from '../types.ts';
import { inEnvironment } from './paths.ts';
import { dependenciesOf, isPackage, readPyproject } from './pyproject.ts';

/** The oldest that the MCP SDK runs on. */
const DEFAULT_REQUIREMENT = '>=3.10';
const NAMES = ['python3', 'python', ...[16, 15, 14, 13, 12, 11, 10].map((it) => `python3.${it}`)];
const DESCRIBE = 'import sys;print("%d.%d.%d"%sys.version_info[:3]);print(sys.executable)';

type PythonTool = 'uv' | 'pip';

/** The interpreter itself, behind any shim, of the first Python on PATH that is new enough. */
export async function findPython(
  context: Context,
  requires = DEFAULT_REQUIREMENT,
): Promise<string> {
  const { host } = context;
  const names = host.platform === 'win32' ? ['py', ...NAMES] : NAMES;
  const versions = new Set<string>();
  for (const file of new Set(names.flatMap((name) => [...programsNamed(name, host)]))) {
    // A shim for a version that is not installed fails, and so does the Windows Store's stand-in.
    const said = await run([file, '-Ic', DESCRIBE], context, { cwd: host.cwd }).catch(() => '');
    context.signal?.throwIfAborted();
    const [version, executable] = said.split(/\r?\n/);
    if (version && executable && satisfies(version, requires)) return executable;
    if (version) versions.add(version);
  }
  const found = versions.size > 0 ? `PATH has only ${[...versions].join(', ')}` : 'none is on PATH';
  throw new CodedError(
    versions.size > 0 ? 'old-python' : 'missing-python',
    `This server needs Python ${requires}, and ${found}.`,
    {
      hint: `Install Python ${requires} (https://www.python.org/downloads/), or uv, which fetches it.`,
    },
  );
}

export function preferredTool({ host }: Context): PythonTool {
  return findProgram('uv', host) ? 'uv' : 'pip';
}

export async function installEnvironment(
  target: string,
  needs: PythonNeeds,
  context: Context,
  tool = preferredTool(context),
): Promise<void> {
  const { folder, install, locked } = needs;
  const python = inEnvironment(target, 'python');
  context.onProgress?.('Installing Python dependencies');
  if (!existsSync(python)) await createEnvironment(target, tool, needs, context);
  if (install.length === 0) return;

  const forUv = ['--python', python, '--compile-bytecode'];
  const exact = ['--no-default-groups', '--no-editable', '--reinstall-package'];
  const line: [string, ...string[]] =
    tool === 'pip'
      ? [python, '-Im', 'pip', 'install', '--disable-pip-version-check', '--no-input', ...install]
      : locked
        ? ['uv', 'sync', ...forUv, ...exact, locked]
        : ['uv', 'pip', 'install', ...forUv, ...install];
  await runInstaller(line, folder, target, context);
}

async function runInstaller(
  line: [string, ...string[]],
  cwd: string,
  target: string,
  context: Context,
): Promise<void> {
  // The shell's own environment and modules must not stand in for what this one lacks.
  const env = { VIRTUAL_ENV: undefined, PYTHONPATH: undefined, UV_PROJECT_ENVIRONMENT: target };
  await run(line, context, { cwd, env, code: 'install-failed' });
}

async function createEnvironment(
  target: string,
  tool: PythonTool,
  { folder, python = DEFAULT_REQUIREMENT }: PythonNeeds,
  context: Context,
): Promise<void> {
  const line =
    tool === 'uv'
      ? (['uv', 'venv', '--no-project', '--allow-existing', '--python', python, target] as const)
      : ([await findPython(context, python), '-Im', 'venv', target] as const);
  const hint =
    tool === 'uv'
      ? `Install Python ${python}, for example with: uv python install`
      : "Install Python's venv module (on Debian and Ubuntu: apt install python3-venv), or uv.";
  const fresh = !existsSync(target);
  await run(line, context, { cwd: folder, code: 'missing-python', hint }).catch((error) => {
    // Half an environment has a Python and no pip, and would pass for a whole one.
    if (fresh) removeTree(target);
    throw error;
  });
}

/** Makes the project's own `.venv`, with its development tools and its source installed in place. */
export async function installPythonProject(
  root: string,
  context: Context,
  tool = preferredTool(context),
): Promise<{ tool: PythonTool }> {
  const pyproject = readPyproject(root);
  const { project } = pyproject;
  const target = join(root, '.venv');
  if (tool === 'uv' && project && pyproject['build-system']) {
    context.onProgress?.(`Installing the Python dependencies of ${basename(root)}`);
    await runInstaller(['uv', 'sync', '--inexact'], root, target, context);
  } else {
    const itself = ['-e', project?.['optional-dependencies']?.dev ? '.[dev]' : '.'];
    const install = isPackage(pyproject) ? itself : dependenciesOf(root, pyproject);
    await installEnvironment(
      target,
      { folder: root, python: project?.['requires-python'], install },
      context,
      tool,
    );
  }
  return { tool };
}

export async function installIfOutdated(
  root: string,
  program: string,
  context: Context,
): Promise<void> {
  const newest = (...files: string[]): number =>
    Math.max(...files.map((file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0));
  const declared = newest(join(root, 'pyproject.toml'), join(root, 'uv.lock'));
  if (existsSync(program) && newest(dirname(program), program) >= declared) return;
  await installPythonProject(root, context);
}
