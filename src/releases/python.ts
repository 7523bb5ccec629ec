import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { parse } from 'smol-toml';
import { CodedError, messageOf } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { findProgram, programsNamed } from '../system/programs.ts';
import { entriesIn, LINK_HINT, removeTree } from './files.ts';
import { inEnvironment } from './python-paths.ts';

/** The oldest that the MCP SDK runs on. */
const DEFAULT_REQUIREMENT = '>=3.10';
const NAMES = ['python3', 'python', ...[16, 15, 14, 13, 12, 11, 10].map((it) => `python3.${it}`)];
const DESCRIBE = 'import sys;print("%d.%d.%d"%sys.version_info[:3]);print(sys.executable)';

type PythonTool = 'uv' | 'pip';

export interface Pyproject {
  project?: {
    name?: string;
    version?: string;
    'requires-python'?: string;
    dependencies?: string[];
    'optional-dependencies'?: Record<string, string[]>;
    scripts?: Record<string, string>;
  };
  tool?: { poetry?: Pyproject['project'] };
  'build-system'?: object;
}

/** What to put in an environment. */
export interface PythonNeeds {
  /** Where relative paths start, and where a `uv.lock` may be. */
  folder: string;
  /** As `requires-python`. */
  python?: string;
  /** Arguments that `pip install` and `uv pip install` both take. */
  install: string[];
  /** The project whose `uv.lock` replaces `install`. */
  locked?: string;
}

export function parseToml(text: string, file: string): Record<string, unknown> {
  try {
    return parse(text);
  } catch (cause) {
    throw new CodedError('bad-project', `Cannot read ${file}: ${messageOf(cause)}`, {
      hint: 'Correct that file, then run the command again.',
      cause,
    });
  }
}

export function readPyproject(root: string): Pyproject {
  const file = join(root, 'pyproject.toml');
  return existsSync(file) ? parseToml(new TextDecoder().decode(readFileSync(file)), file) : {};
}

/** Whether `version` meets a specifier such as `>=3.10,!=3.12.*`. */
export function meetsRequirement(version: string, requirement: string): boolean {
  const have = version.split('.').map(Number);
  return [...requirement.matchAll(/(~=|[=!<>]=|[<>])\s*(\d+(?:\.\d+)*)(\.\*)?/g)].every(
    ([, operator, number = '', wildcard]) => {
      const want = number.split('.').map(Number);
      const orderBy = (length: number): number =>
        have
          .slice(0, length)
          .map((it, at) => it - (want[at] ?? 0))
          .find(Boolean) ?? 0;
      const order = orderBy(wildcard ? want.length : have.length);
      if (operator === '~=') return order >= 0 && orderBy(want.length - 1) === 0;
      if (operator === '!=') return order !== 0;
      return operator?.includes(order < 0 ? '<' : order > 0 ? '>' : '=');
    },
  );
}

/** The interpreter itself, behind any shim, of the first Python on PATH that is new enough. */
async function findPython(context: Context, requires = DEFAULT_REQUIREMENT): Promise<string> {
  const { host } = context;
  const { run } = await import('../system/run.ts');
  const names = host.platform === 'win32' ? ['py', ...NAMES] : NAMES;
  const versions = new Set<string>();
  for (const file of new Set(names.flatMap((name) => [...programsNamed(name, host)]))) {
    // A shim for a version that is not installed fails, and so does the Windows Store's stand-in.
    const said = await run([file, '-Ic', DESCRIBE], context, { cwd: host.cwd }).catch(() => '');
    context.signal?.throwIfAborted();
    const [version, executable] = said.split(/\r?\n/);
    if (version && executable && meetsRequirement(version, requires)) return executable;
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

function preferredTool({ host }: Context): PythonTool {
  return findProgram('uv', host) ? 'uv' : 'pip';
}

/** Makes a virtual environment that needs nothing outside itself but Python. */
export async function installForDeployment(
  target: string,
  needs: PythonNeeds,
  context: Context,
): Promise<void> {
  await installEnvironment(target, needs, context);
  const origins = entriesIn(target).filter((path) => path.endsWith('.dist-info/direct_url.json'));
  const editable = origins.find((path) =>
    /"editable": ?true/.test(readFileSync(join(target, path), 'utf8')),
  );
  if (!editable) return;
  const name = basename(dirname(editable)).split('-')[0];
  throw new CodedError(
    'not-copyable',
    `${name} is installed as editable, so it would not outlast its source.`,
    {
      hint: `Depend on it without -e. Or: ${LINK_HINT}`,
    },
  );
}

async function installEnvironment(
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
  const { run } = await import('../system/run.ts');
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
  const { run } = await import('../system/run.ts');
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

/** What a project depends on, without the project itself. */
export function dependenciesOf(root: string, { project }: Pyproject): string[] {
  if (project?.dependencies?.length) return ['--', ...project.dependencies];
  return existsSync(join(root, 'requirements.txt')) ? ['-r', 'requirements.txt'] : [];
}

export function isPackage(pyproject: Pyproject): boolean {
  return Boolean(pyproject['build-system'] ?? pyproject.project?.scripts);
}

/** What runs a project once its source is gone. */
export function needsOfProject(root: string): PythonNeeds {
  const pyproject = readPyproject(root);
  return {
    folder: root,
    python: pyproject.project?.['requires-python'],
    install: isPackage(pyproject) ? ['.'] : dependenciesOf(root, pyproject),
    locked: existsSync(join(root, 'uv.lock')) ? pyproject.project?.name : undefined,
  };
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
