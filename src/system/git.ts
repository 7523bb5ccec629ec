import type { Context } from '../core/host.ts';

/** Asks git about the checkout around `cwd`, without taking its locks or running its monitor. */
export async function runGit(args: string[], cwd: string, context: Context): Promise<string> {
  const { run } = await import('./run.ts');
  const line = ['git', '--no-optional-locks', '-c', 'core.fsmonitor=false', ...args] as const;
  // Inside a git hook, these name another repository.
  const env = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
  return run(line, context, { cwd, env });
}
