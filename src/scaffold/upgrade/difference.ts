import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import type { Context } from '../../core/host.ts';
import { run } from '../../system/run.ts';
import type { Edit } from './plan.ts';
import { digestOf, plainText } from './record.ts';

const MOST_COMMITS = 30;
const DIFF_MS = 2000;

/** A unified diff that shows the owner's edit: alone if the original can be found. */
export async function differenceOf(root: string, edit: Edit, context: Context): Promise<string> {
  const { path, before, replacement = '' } = edit;
  const original = edit.original ?? (await fromHistory(root, edit, context));
  const label = original === undefined ? 'in this release' : 'as generated';
  const texts = [original ?? replacement, before].map(plainText) as [string, string];
  const options = { context: 3, timeout: DIFF_MS, headerOptions: FILE_HEADERS_ONLY };
  const patch = createTwoFilesPatch(path, path, ...texts, label, 'yours', options);
  return patch?.trimEnd() ?? `${path} differs too much to show.`;
}

async function fromHistory(
  root: string,
  { path, digest }: Edit,
  context: Context,
): Promise<string | undefined> {
  // There may be no git, no repository or no such commit.
  const git = (...args: string[]): Promise<string> =>
    run(['git', ...args], context, { cwd: root }).catch(() => '');
  const commits = digest ? await git('rev-list', `-${MOST_COMMITS}`, 'HEAD', '--', path) : '';
  for (const commit of commits.split('\n').filter(Boolean)) {
    const text = `${await git('cat-file', 'blob', `${commit}:./${path}`)}\n`;
    if (digestOf(text) === digest) return text;
  }
  return undefined;
}
