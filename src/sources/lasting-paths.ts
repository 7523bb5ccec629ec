import { closeSync, existsSync, openSync, readSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import type { Host } from '../core/host.ts';
import type { StdioTransport } from '../core/server.ts';
import { showValue, type Value } from '../core/values.ts';
import { findProgram, programsNamed } from '../system/programs.ts';
import { baseCommand } from './program.ts';

/** On the PATH of every program, even one started from a dock or a menu. */
const SYSTEM_FOLDERS = ['/usr/bin', '/bin'];
const USUAL_FOLDERS = ['/opt/homebrew/bin', '/usr/local/bin', ...SYSTEM_FOLDERS];
/** Wrappers that a package manager makes for one run. */
const PASSING = /[\\/](xfs-\w+|yarn--[\d.-]+|bun-node-\w+|_npx)[\\/]/;
/** Where links lead to a folder that the next upgrade deletes, so the link lasts longer. */
const VERSIONED_STORE = /\/Cellar\/|^\/nix\/store\/|^\/snap\//;

/** Where each program of this name stays once this shell is gone: some version managers link a folder per shell. */
export function* lastingPaths(name: string, host: Host): Generator<string> {
  for (const file of programsNamed(name, host)) {
    if (PASSING.test(file)) continue;
    // The folder alone, as a link to the file itself can matter: a virtual environment's Python is one.
    const real = file.includes('multishell')
      ? realpathSync(file)
      : join(realpathSync(dirname(file)), basename(file));
    yield VERSIONED_STORE.test(real) ? file : real;
  }
}

/** The Node for an entry that must start without the shell's PATH. Never an editor's executable. */
export function lastingNode(host: Host): string {
  const [found] = lastingPaths('node', host);
  const own = baseCommand(process.execPath) === 'node' ? process.execPath : undefined;
  // A shim picks its Node by the working folder, and needs its manager on PATH.
  return (found && !/[\\/]shims[\\/]/.test(found) ? found : (own ?? found)) ?? 'node';
}

function startsNodeFromPath(file: string): boolean {
  const start = Buffer.alloc(32);
  const descriptor = openSync(file, 'r');
  readSync(descriptor, start);
  closeSync(descriptor);
  return /^#!\S*env (-S )?node\b/.test(start.toString());
}

/** A command that a desktop agent finds too. One that every PATH has stays as it was typed. */
function lastingCommand(command: string, host: Host): { command: string; PATH?: string } {
  if (/[\\/]/.test(command)) return { command: findProgram(command, host) ?? command };
  // Windows gives desktop programs the same PATH as a shell.
  if (host.platform === 'win32') return { command };
  const [file] = command === 'node' ? [lastingNode(host)] : lastingPaths(command, host);
  if (!file || SYSTEM_FOLDERS.includes(dirname(file))) return { command };
  const needsNode = command === 'npx' || startsNodeFromPath(file);
  if (!needsNode) return { command: file };
  const nodeFolder = dirname(lastingNode(host));
  if (SYSTEM_FOLDERS.includes(nodeFolder)) return { command: file };
  return { command: file, PATH: [...new Set([nodeFolder, ...USUAL_FOLDERS])].join(':') };
}

/** A bare word such as `run` or `stdio` may be a subcommand, so only a path's shape counts. */
export function relativePathIn(word: string, host: Host): string | undefined {
  const path = word.replace(/^--[\w-]+=/, '');
  const shaped = /[./\\]/.test(path) && !/^[-@]/.test(path) && !isAbsolute(path);
  return shaped && existsSync(absolute(path, host)) ? path : undefined;
}

/** No agent expands `~`. */
export function absolute(path: string, { home, cwd }: Host): string {
  return /^~([\\/]|$)/.test(path) ? join(home, path.slice(1)) : resolve(cwd, path);
}

function anchored(value: Value, host: Host): Value {
  if (typeof value !== 'string') return value;
  const path = relativePathIn(value, host);
  return path ? value.slice(0, -path.length) + absolute(path, host) : value;
}

/** Which arguments name things on this machine, relative to this folder. */
function localArguments(command: Value, args: readonly Value[]): (index: number) => boolean {
  const via = typeof command === 'string' ? baseCommand(command) : '';
  if (/^(docker|podman|ssh|wsl|kubectl)$/.test(via)) {
    return (index) => args[index - 1] === '--env-file';
  }
  const moved = args.indexOf('--directory');
  return (index) => args[index - 1] !== '-m' && (moved < 0 || index === moved + 1);
}

function withLastingCommand(spec: StdioTransport<Value>, host: Host): StdioTransport<Value> {
  if (/[\\/]/.test(showValue(spec.command))) return spec;
  const { command, env } = withLastingPaths(
    { transport: 'stdio', command: spec.command, args: [], env: {} },
    host,
  );
  return spec.env.PATH ? spec : { ...spec, command, env: { ...env, ...spec.env } };
}

/** Makes an entry start from any folder and without the shell's PATH. Not for project scope. */
export function withLastingPaths(spec: StdioTransport<Value>, host: Host): StdioTransport<Value> {
  // A folder that the agent fills in differs from project to project.
  if (spec.cwd?.startsWith('${')) return withLastingCommand(spec, host);
  const base = spec.cwd ? { ...host, cwd: absolute(spec.cwd, host) } : host;
  const isLocal = localArguments(spec.command, spec.args);
  const { command, PATH } =
    typeof spec.command === 'string' && !spec.env.PATH
      ? lastingCommand(
          spec.command.replace(/^~(?=[\\/])/, () => host.home),
          base,
        )
      : { command: anchored(spec.command, base), PATH: undefined };
  // A variable's value may be anything, so only an explicit `./` or `../` makes it a path.
  const env = Object.entries(spec.env).map(([name, value]) => [
    name,
    /^\.\.?[\\/]/.test(showValue(value)) ? anchored(value, base) : value,
  ]);
  return {
    ...spec,
    command,
    args: spec.args.map((word, index) => (isLocal(index) ? anchored(word, base) : word)),
    env: { ...(PATH && { PATH }), ...Object.fromEntries(env) },
    ...(spec.cwd && { cwd: base.cwd }),
  };
}
