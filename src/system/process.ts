import type { ChildProcess, StdioOptions } from 'node:child_process';
import spawn from 'cross-spawn';
import { CodedError } from '../core/errors.ts';
import type { Environment, Host } from '../core/host.ts';
import { ownProcessTree, type ProcessTree } from './process-tree.ts';
import { findProgram } from './programs.ts';

export type CommandLine = readonly [string, ...string[]];

export interface ProcessOptions {
  cwd?: string;
  /** The whole environment: nothing is inherited. */
  env: Environment;
  stdio: StdioOptions;
  signal?: AbortSignal;
  /**
   * For a tool of our choosing: it is sought on this host's PATH, never in the working folder.
   * Without it the system seeks the program by `env` and `cwd`, as it does for an agent.
   */
  host?: Host;
}

export interface RunningProcess {
  child: ChildProcess;
  tree: ProcessTree;
}

const running = new Set<ProcessTree>();

function killAll(): void {
  for (const tree of running) tree.kill();
}

/**
 * Starts a program without a shell, Windows' .cmd scripts included. If `signal` aborts or we exit
 * first, it is killed with all that it started: at once, as a second Ctrl-C would cut short a wait.
 */
export function startProcess(
  [program, ...args]: CommandLine,
  { cwd, env, stdio, signal, host }: ProcessOptions,
): RunningProcess {
  const file = host ? requireProgram(program, host) : program;
  signal?.throwIfAborted();
  const detached = process.platform !== 'win32';
  const child = spawn(file, args, { cwd, env, stdio, detached, windowsHide: true });
  const tree = ownProcessTree(child);

  if (running.size === 0) process.on('exit', killAll);
  running.add(tree);
  signal?.addEventListener('abort', tree.kill);
  child.once('close', () => {
    signal?.removeEventListener('abort', tree.kill);
    running.delete(tree);
    if (running.size === 0) process.off('exit', killAll);
  });
  return { child, tree };
}

function requireProgram(program: string, host: Host): string {
  const file = findProgram(program, host);
  if (file) return file;
  throw new CodedError('missing-program', `${program} is not installed, or not on PATH.`, {
    hint: `Install ${program}, then run the command again.`,
  });
}
