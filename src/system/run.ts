import type { ChildProcess } from 'node:child_process';
import { execa } from 'execa';
import { CodedError, cancelled } from '../core/errors.ts';
import type { Context, Environment } from '../core/host.ts';
import { shellWord } from '../core/printable.ts';
import { ownProcessTree } from './process-tree.ts';
import { findProgram } from './programs.ts';

export interface RunOptions {
  cwd: string;
  /** Added to the host's environment; `undefined` takes a variable away. */
  env?: Environment;
  /** Of the error when the program fails. Default `command-failed`. */
  code?: string;
  /** The next step when the program fails or is missing. */
  hint?: string;
}

const TAIL_LINES = 25;
const TAIL_CHARACTERS = 4000;

/** Runs a program to its end, without a shell or a terminal, and returns its stdout. */
export async function run(
  [program, ...args]: readonly [string, ...string[]],
  { host, signal }: Context,
  { cwd, env, code = 'command-failed', hint }: RunOptions,
): Promise<string> {
  const file = findProgram(program, host);
  if (!file) {
    throw new CodedError('missing-program', `${program} is not installed, or not on PATH.`, {
      hint: `Install ${program}, then run the command again.`,
    });
  }
  signal?.throwIfAborted();
  const child = execa(file, args, {
    cwd,
    env: { ...host.env, NO_COLOR: '1', FORCE_COLOR: undefined, ...env },
    extendEnv: false,
    stdin: 'ignore',
    all: true,
    reject: false,
    detached: process.platform !== 'win32',
  });
  // Installers start others, which would go on writing to a folder that is being cleared away.
  const { kill } = ownProcessTree(child as unknown as ChildProcess);
  signal?.addEventListener('abort', kill);
  process.once('exit', kill);
  const result = await child;
  signal?.removeEventListener('abort', kill);
  process.off('exit', kill);
  if (signal?.aborted) throw cancelled();
  if (!result.failed) return result.stdout;

  const line = [program, ...args].map(shellWord).join(' ');
  const output = tail(result.all || result.shortMessage || '');
  throw new CodedError(code, `${line} failed in ${cwd}:\n${output}`, {
    hint: hint ?? 'Fix the problem shown above, then run the command again.',
  });
}

/** The end of a program's output, less passwords in the addresses of registries and proxies. */
export function tail(output: string): string {
  const lines = output.slice(-TAIL_CHARACTERS).trim().split(/\r?\n/).slice(-TAIL_LINES);
  return lines.join('\n').replace(/(:\/\/)[^\s/@]+@/g, '$1***@');
}
