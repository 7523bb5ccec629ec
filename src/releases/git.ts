import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreExpected } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { pathWithin } from '../core/paths.ts';
import { findUpward } from '../core/project.ts';
import { withTemporaryFolder } from '../system/files.ts';
import { runGit } from '../system/git.ts';

export interface GitStatus {
  /** The files and folders under the source's root that git ignores. */
  ignored: Set<string>;
  /** Where the source is only part of a checkout: its commit, and the files changed since. */
  around?: { commit: string; changed: string[] };
}

const STATUS = 'status --porcelain=v2 --branch -z --ignored=matching -uall --no-renames';
/** A changed, untracked or ignored path. */
const LINE = /^(?:1(?: \S+){7}|u(?: \S+){9}|\?|!) (.*?)\/?$/s;

/** What git says of a source. Without git, nothing is ignored. */
export async function gitStatus(root: string, context: Context): Promise<GitStatus> {
  // A home kept in git is no project's checkout, and takes long to walk.
  const isProject = (folder: string): boolean =>
    pathWithin(folder, context.host.home) === undefined;
  const checkout = findUpward(root, '.git');
  const own = checkout && isProject(checkout) && (await statusIn(checkout, root, [], context));
  if (own) return own;
  if (!isProject(root) || !existsSync(join(root, '.gitignore'))) return { ignored: new Set() };

  // A download has the rules and no repository, so an empty one reads them.
  return withTemporaryFolder(async (empty) => {
    await git(['init', '--bare', '--template=', empty], root, context);
    const flags = ['--git-dir', empty, '--work-tree', root];
    return (await statusIn(root, root, flags, context)) ?? { ignored: new Set() };
  });
}

/** Nothing if git fails, or if the checkout ignores the source as a whole. */
async function statusIn(
  checkout: string,
  root: string,
  flags: string[],
  context: Context,
): Promise<GitStatus | undefined> {
  const lines = (await git([...flags, ...STATUS.split(' ')], checkout, context))?.split('\0');
  if (!lines) return undefined;
  const [ignored, changed] = [new Set<string>(), [] as string[]];
  for (const line of lines) {
    const path = LINE.exec(line)?.[1];
    if (path === undefined) continue;
    const file = join(checkout, path);
    const inside = pathWithin(root, file);
    if (!line.startsWith('!')) {
      if (inside === undefined) changed.push(file);
    } else if (pathWithin(file, root) !== undefined) return undefined;
    else if (inside) ignored.add(inside);
  }
  return { ignored, ...(checkout !== root && { around: { commit: lines[0] ?? '', changed } }) };
}

function git(args: string[], cwd: string, context: Context): Promise<string | undefined> {
  return runGit(args, cwd, context).catch(ignoreExpected);
}
