import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { refusal } from './errors.ts';
import { chosenFiles, parseSettings, RISKY_KEYS, type Setting } from './git-config.ts';
import { isInside, leadsOutside } from './project-files.ts';

/** Runs git in a folder, passes on each record that ends in `end`, and gives the exit code. */
export type AskGit = (
  cwd: string,
  args: string[],
  end: string,
  take: (record: string) => void,
) => Promise<number | null>;

export interface Repository {
  /** The real path of the work tree. */
  top: string;
  /** The submodules that are checked out. */
  submodules: string[];
  settings: Setting[];
}

/** Where git keeps the files whose lines it prints, in `status` or when it cannot parse one. */
const QUOTED_FOLDERS = ['', 'info', 'rebase-merge', 'rebase-apply', 'sequencer'];
const SUBMODULE_MODE = '160000';

/** Throws unless git, run in `cwd`, would print nothing from outside the repository. */
export async function examine(cwd: string, ask: AskGit): Promise<Repository> {
  const { top, gitFolders } = await locate(cwd, ask);
  for (const folder of gitFolders) {
    for (const name of QUOTED_FOLDERS) checkLinks(join(folder, name));
    checkObjectStore(join(folder, 'objects'), new Set());
  }

  const records: string[] = [];
  const listing = ['config', '--show-scope', '-z', '--get-regexp', RISKY_KEYS];
  const exitCode = await ask(top, listing, '\0', (record) => records.push(record));
  // It exits with 1 when nothing matches.
  if (exitCode !== 0 && exitCode !== 1)
    throw refusal(
      'BAD_CWD',
      "This repository's config cannot be read. It takes git 2.26 or later.",
    );
  const settings = parseSettings(records);
  for (const { key, value } of chosenFiles(settings)) {
    const file = resolve(top, value.replace(/^:\(optional\)/, ''));
    // Git expands `~` and `%(prefix)`, and follows a link before the `..` after it.
    const isIndirect = /^(:\(optional\))?[~%]|\.\.|\uFFFD/.test(value);
    if (isIndirect || [top, ...gitFolders].every((folder) => leadsOutside(folder, file)))
      throw outside(`The setting ${key}`);
  }
  return { top, submodules: await examineIndex(top, ask), settings };
}

async function locate(cwd: string, ask: AskGit): Promise<{ top: string; gitFolders: string[] }> {
  const paths = async (folder: string, ...flags: string[]): Promise<string[]> => {
    const lines: string[] = [];
    const exitCode = await ask(folder, ['rev-parse', ...flags], '\n', (line) => lines.push(line));
    const found = lines.map((line) => resolve(folder, line));
    return exitCode === 0 && found.every(existsSync)
      ? found.map((path) => realpathSync.native(path))
      : [];
  };
  const real = realpathSync.native(cwd);
  const found = await paths(real, '--show-toplevel', '--git-dir', '--git-common-dir');
  const [top, ...gitFolders] = found;
  // Outside a work tree, `git diff` compares any two files.
  if (!top || found.length !== 3) {
    throw refusal(
      'BAD_CWD',
      'Set cwd to a folder of a git work tree. One that another user owns must be listed in safe.directory.',
    );
  }
  // A submodule sets core.worktree too, but to a folder whose .git leads back to it.
  const [own] = await paths(top, '--resolve-git-dir', '.git');
  if (own !== gitFolders[0] || !isInside(top, real)) throw outside('The setting core.worktree');
  return { top, gitFolders: [...new Set(gitFolders)] };
}

/** Tools that share one store among checkouts link to files of the same name, which is allowed. */
function checkLinks(folder: string): void {
  if (!existsSync(folder + sep)) return;
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (!entry.isSymbolicLink() || !existsSync(path) || statSync(path).isDirectory()) continue;
    if (basename(realpathSync.native(path)) !== entry.name) throw outside('A link in .git');
  }
}

/** A store of objects can borrow from others, and they from more. */
function checkObjectStore(folder: string, seen: Set<string>): void {
  if (!existsSync(folder)) return;
  const store = realpathSync.native(folder);
  if (seen.has(store)) return;
  seen.add(store);
  checkLinks(join(store, 'info'));
  const list = join(store, 'info', 'alternates');
  if (!existsSync(list)) return;
  const text = statSync(list).isFile() ? readFileSync(list, 'utf8') : undefined;
  if (text === undefined || /^"|[\0\uFFFD]/m.test(text)) throw outside('The list of alternates');
  for (const line of text.split('\n').filter(Boolean)) {
    // Versions of git differ on whether a link or a `..` comes first.
    checkObjectStore(resolve(store, line), seen);
    checkObjectStore(`${store}${sep}${line}`, seen);
  }
}

/** Git opens whatever path its index lists, even through a link. Gives the submodules. */
async function examineIndex(top: string, ask: AskGit): Promise<string[]> {
  const folders = new Set<string>();
  const submodules = new Set<string>();
  const exitCode = await ask(top, ['ls-files', '--stage', '-z'], '\0', (record) => {
    const path = record.slice(record.indexOf('\t') + 1);
    const isSubmodule = record.startsWith(SUBMODULE_MODE);
    if (isSubmodule) submodules.add(path);
    folders.add(isSubmodule ? path : dirname(path));
  });
  if (exitCode !== 0) {
    throw refusal('BAD_CWD', "This repository's index cannot be read. Ask the user to repair it.");
  }
  for (const folder of folders) {
    if (folder.includes('\uFFFD')) throw outside('A tracked folder whose name is not UTF-8');
    if (/(^|[/\\])\.\.([/\\]|$)/.test(folder) || leadsOutside(top, resolve(top, folder)))
      throw outside(`The tracked folder ${JSON.stringify(folder)}`);
  }
  return [...submodules]
    .map((path) => resolve(top, path))
    .filter((folder) => existsSync(join(folder, '.git')));
}

export function outside(what: string): Error {
  return refusal(
    'UNSAFE_PROJECT',
    `${what} could lead git to files outside this repository, so it was not run. Tell the user.`,
  );
}
