import { messageOf } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { NO_REPOSITORY } from '../system/git.ts';
import { findProgram } from '../system/programs.ts';
import { run } from '../system/run.ts';

/** A project is whole without a repository, so a failure here is only a note. */
export async function startGit(root: string, { host }: Context): Promise<string[]> {
  if (!findProgram('git', host)) return ['git is not installed, so there is no repository.'];
  return run(['git', 'init', '--quiet'], { host }, { cwd: root, env: NO_REPOSITORY }).then(
    () => [],
    (error) => [messageOf(error)],
  );
}
