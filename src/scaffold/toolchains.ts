import type { Host } from '../core/host.ts';
import { launchingPackageManager, PACKAGE_MANAGER_NAMES } from '../system/package-manager.ts';
import { findProgram } from '../system/programs.ts';

/** The commands that generated docs, pipelines and Dockerfiles spell out, for a POSIX shell. */
export interface Toolchain {
  /** Gets the package manager onto a machine that has only Node or Python. May be empty. */
  setup: string;
  install: string;
  /** Installs exactly what the lock file says, and works before there is one. */
  ciInstall: string;
  /** Goes before a script's name, or for Python before a module's: `pytest`, `ruff check`. */
  run: string;
  lockfile: string;
}

function locking(name: string, lockfile: string, exact: string, setup: string): Toolchain {
  const install = name === 'uv' ? 'uv sync' : `${name} install`;
  const ciInstall = `if [ -f ${lockfile} ]; then ${exact}; else ${install}; fi`;
  return { setup, install, ciInstall, run: `${name} run`, lockfile };
}

const GLOBAL = 'npm install --global';
/** Yarn 1 cannot read the lock file of a later Yarn, which has a `__metadata` key. */
const YARN_SETUP = `if grep -qs __metadata yarn.lock; then ${GLOBAL} --force @yarnpkg/cli-dist@4; else ${GLOBAL} --force yarn@1; fi`;
const PIP_INSTALL = 'python3 -m venv .venv && .venv/bin/python -m pip install -e ".[dev]"';

export const TOOLCHAINS = {
  npm: locking('npm', 'package-lock.json', 'npm ci', ''),
  pnpm: locking('pnpm', 'pnpm-lock.yaml', 'pnpm install --frozen-lockfile', `${GLOBAL} pnpm@12`),
  yarn: locking('yarn', 'yarn.lock', 'yarn install --frozen-lockfile', YARN_SETUP),
  bun: locking('bun', 'bun.lock', 'bun install --frozen-lockfile', `${GLOBAL} bun@1`),
  uv: locking('uv', 'uv.lock', 'uv sync --locked', 'python3 -m pip install uv'),
  pip: {
    setup: '',
    install: PIP_INSTALL,
    ciInstall: PIP_INSTALL,
    run: '.venv/bin/python -m',
    lockfile: '',
  },
} satisfies Record<string, Toolchain>;

export type ToolchainId = keyof typeof TOOLCHAINS;

const PYTHON_TOOLCHAINS = ['uv', 'pip'] as const;

export function isPythonToolchain(id: ToolchainId): id is (typeof PYTHON_TOOLCHAINS)[number] {
  return id === 'uv' || id === 'pip';
}

export function toolchainsFor(python: boolean): readonly ToolchainId[] {
  return python ? PYTHON_TOOLCHAINS : PACKAGE_MANAGER_NAMES;
}

export function defaultToolchain(python: boolean, host: Host): ToolchainId {
  if (!python) return launchingPackageManager(host).name;
  return findProgram('uv', host) ? 'uv' : 'pip';
}

export interface PipelineStep {
  name: string;
  run: string;
}

/** What every generated pipeline runs, whoever hosts it. */
export function pipelineFor(id: ToolchainId): PipelineStep[] {
  const { setup, ciInstall, run } = TOOLCHAINS[id];
  const python = isPythonToolchain(id);
  const build = python ? `${run} pip wheel --no-deps --wheel-dir dist .` : `${run} build`;
  return [
    ...(setup ? [{ name: `Set up ${id}`, run: setup }] : []),
    { name: 'Install', run: ciInstall },
    { name: 'Lint', run: `${run} ${python ? 'ruff check' : 'lint'}` },
    { name: 'Type check', run: `${run} ${python ? 'mypy' : 'typecheck'}` },
    { name: 'Test', run: `${run} ${python ? 'pytest' : 'test'}` },
    { name: 'Build', run: id === 'uv' ? 'uv build' : build },
  ];
}
