import type { Context } from '../core/host.ts';

/** Set inside a git hook, where these would turn our commands on the user's own repository. */
export const NO_REPOSITORY = {
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
};

/** Asks git about the checkout around `cwd`, without taking its locks or running its monitor. */
export async function runGit(args: string[], cwd: string, context: Context): Promise<string> {
  const { run } = await import('./run.ts');
  const line = ['git', '--no-optional-locks', '-c', 'core.fsmonitor=false', ...args] as const;
  return run(line, context, { cwd, env: NO_REPOSITORY });
}
