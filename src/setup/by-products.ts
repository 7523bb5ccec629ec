import { join } from 'node:path';
import { ignoreExpected } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { findUpward } from '../core/project.ts';
import { listOf } from '../core/text.ts';
import { runGit } from '../system/git.ts';
import { addExclusion, gitStanding } from '../system/git-exclude.ts';

const STATUS = 'status --porcelain -z --no-renames --untracked-files=normal'.split(' ');
/** What installing, building or starting a server leaves. Anything else may be the user's own work. */
const BY_PRODUCT =
  /(^|\/)(node_modules|\.venv|__pycache__|dist|build|out|[^/]+\.(egg-info|tsbuildinfo)|(uv|yarn|bun)\.lock|(package-lock\.json|pnpm-lock\.yaml))$/;

/**
 * Notes what git reports now. The function that it returns has git ignore the by-products that have
 * appeared since, and names every other change.
 */
export async function watchCheckout(context: Context): Promise<() => Promise<string[]>> {
  const top = findUpward(context.host.cwd, '.git');
  const status = async (): Promise<string[]> =>
    (top && (await runGit(STATUS, top, context).catch(ignoreExpected))?.split('\0')) || [];
  const before = new Set(await status());

  return async () => {
    const [hidden, changed]: [string[], string[]] = [[], []];
    for (const line of (await status()).filter((it) => it && !before.has(it))) {
      const path = line.slice(3).replace(/\/$/, '');
      const isByProduct = line.startsWith('??') && BY_PRODUCT.test(path);
      if (isByProduct) addExclusion((await gitStanding(join(top ?? '', path), context)).exclusion);
      (isByProduct ? hidden : changed).push(path);
    }
    return [
      hidden.length > 0 &&
        `Git is told to ignore what the servers' builds left: ${listOf(hidden)}.`,
      changed.length > 0 && `The project's own build or servers changed ${listOf(changed)}.`,
    ].filter((note) => note !== false);
  };
}
