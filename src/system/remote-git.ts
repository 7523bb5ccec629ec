import { CodedError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { NO_REPOSITORY } from './git.ts';
import { run } from './run.ts';

/** Hooks, submodules and large-file filters would run a program or contact another host. */
const SETTINGS = ['core.hooksPath=/dev/null', 'core.autocrlf=false', 'submodule.recurse=false'];
const ENVIRONMENT = {
  ...NO_REPOSITORY,
  GIT_TERMINAL_PROMPT: '0',
  GIT_LFS_SKIP_SMUDGE: '1',
  // Left alone, git waits for ever on a host that has stopped sending.
  GIT_HTTP_LOW_SPEED_LIMIT: '1',
  GIT_HTTP_LOW_SPEED_TIME: '60',
};
const COMMIT = /^[\da-f]{7,64}$/i;

export interface Repository {
  url: string;
  /** A branch, a tag, a commit or `HEAD`. */
  ref: string;
}

/** Runs git on someone else's repository. A failure has the code `git`, and only git's own words. */
export function git(args: string[], cwd: string, context: Context): Promise<string> {
  const line = ['git', ...SETTINGS.flatMap((setting) => ['-c', setting]), ...args] as const;
  return run(line, context, { cwd, env: ENVIRONMENT, code: 'git' }).catch((error) => {
    if (error.code !== 'git') throw error;
    throw gitError(error.message.slice(error.message.indexOf('\n') + 1));
  });
}

function gitError(message: string): CodedError {
  return new CodedError('git', message, {
    hint: 'Check the address and the #branch after it, and that git can clone it without asking.',
  });
}

/** The commit that a branch or tag points at now. A ref that is a commit comes back as it is. */
export async function commitOf({ url, ref }: Repository, context: Context): Promise<string> {
  if (COMMIT.test(ref) && ref.length >= 40) return ref.toLowerCase();
  const listed = await git(['ls-remote', '--', url, ref, `${ref}^{}`], context.host.home, context);
  const commits = new Map(
    listed.split('\n').map((line) => line.split('\t').reverse() as [string, string]),
  );
  // In git's own order. An annotated tag is an object of its own, and `^{}` is its commit.
  const names = ['', 'refs/', 'refs/tags/', 'refs/heads/'].map((prefix) => prefix + ref);
  const commit = names.map((it) => commits.get(`${it}^{}`) ?? commits.get(it)).find(Boolean);
  if (commit ?? COMMIT.test(ref)) return commit ?? ref.toLowerCase();
  throw gitError(ref === 'HEAD' ? 'It has no default branch.' : `It has no branch or tag ${ref}.`);
}

/** Puts the files of one commit in an empty folder, and returns that commit in full. */
export async function checkOut(
  repository: Repository,
  folder: string,
  context: Context,
): Promise<string> {
  const { url, ref } = repository;
  const here = (...args: string[]): Promise<string> => git(args, folder, context);
  const commit = await commitOf(repository, context);
  await here('init', '--quiet', '--template=');
  // A short commit, and a host that only serves files, take the whole history.
  await here('fetch', '--quiet', '--depth=1', '--', url, commit).catch((error) => {
    if (error.code !== 'git') throw error;
    const wanted = COMMIT.test(ref) ? '+refs/*:refs/fetched/*' : ref;
    return here('fetch', '--quiet', '--', url, wanted);
  });
  const full = await here('rev-parse', '--verify', `${commit}^{commit}`).catch((error) => {
    throw error.code === 'git' ? gitError(`It has no commit ${commit}.`) : error;
  });
  await here('checkout', '--quiet', '--detach', full);
  return full;
}
