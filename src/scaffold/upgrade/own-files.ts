import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { GeneratedFile } from '../files.ts';

const SOURCE = /\.([cm]?[jt]sx?|py|ya?ml)$|^(package\.json|Dockerfile)$/;
const SKIPPED = /^(node_modules|__pycache__|\..*)$/;
const FOLDERS = ['src', 'test', 'tests', 'scripts', '.github/workflows'];
const PATH_LIKE = /[\w./-]+/g;
const SCRIPT_EXTENSION = /\.m?[jt]s$/;
/** Files of ours that moved under another name. */
const RENAMED: Record<string, string> = { 'test/support/build.ts': 'src/mcp/testing/setup.ts' };

/** The text of the project's code and scripts, by path. */
export type OwnFiles = Map<string, string>;

export function readOwnFiles(root: string, isOurs: (path: string) => boolean): OwnFiles {
  const list = (folder: string): string[] =>
    readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
      const path = posix.join(folder, entry.name);
      if (entry.isDirectory()) return folder && !SKIPPED.test(entry.name) ? list(path) : [];
      return entry.isFile() && SOURCE.test(entry.name) && !isOurs(path) ? [path] : [];
    });
  const paths = ['', ...FOLDERS].filter((folder) => existsSync(join(root, folder))).flatMap(list);
  return new Map(paths.sort().map((path) => [path, readFileSync(join(root, path), 'utf8')]));
}

/** For each of `paths` that one of the owner's files imports or runs, that file. */
export function usersOf(paths: string[], own: OwnFiles): Map<string, string> {
  const byStem = new Map(paths.map((path) => [path.replace(SCRIPT_EXTENSION, ''), path]));
  const users = new Map<string, string>();
  for (const [file, text] of own) {
    for (const [word] of text.matchAll(PATH_LIKE)) {
      if (!word.includes('/')) continue;
      for (const from of [posix.dirname(file), '']) {
        const path = byStem.get(posix.join(from, word).replace(SCRIPT_EXTENSION, ''));
        if (path && !users.has(path)) users.set(path, file);
      }
    }
  }
  return users;
}

/** Where a module of ours went: to the file of its name whose path is most like its own. */
export function successorOf(path: string, candidates: string[]): string | undefined {
  const shared = (other: string): number =>
    other.split('/').filter((part) => path.split('/').includes(part)).length;
  return candidates
    .filter((other) =>
      RENAMED[path] ? other === RENAMED[path] : posix.basename(other) === posix.basename(path),
    )
    .sort((a, b) => shared(b) - shared(a))[0];
}

/** A module that stands at the old path of one that moved. */
export function forwarder(path: string, successor: string): GeneratedFile {
  const target = posix.relative(posix.dirname(path), successor).replace(/^(?!\.)/, './');
  const comment = '// This has moved. Use the new path, then delete this file.';
  return { path, content: `${comment}\nexport * from '${target}';\n` };
}
