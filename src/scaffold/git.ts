import type { Context } from '../core/host.ts';
import { findProgram } from '../system/programs.ts';

/** Set inside a git hook, where these would turn our commands on the user's own repository. */
export const NO_REPOSITORY = {
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
};

/** A project is whole without a repository, so a failure here is only a note. */
export async function startGit(root: string, { host }: Context): Promise<string[]> {
  const git = findProgram('git', host);
  if (!git) return ['git is not installed, so there is no repository.'];
  // Loading `run` would take longer than this whole step.
  const { spawnSync } = await import('node:child_process');
  const env = { ...host.env, ...NO_REPOSITORY };
  const { status, stderr, error } = spawnSync(git, ['init', '--quiet'], { cwd: root, env });
  return status === 0 ? [] : [`git init failed: ${String(error ?? stderr).trim()}`];
}
