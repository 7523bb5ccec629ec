import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { basename, dirname, join, posix } from 'node:path';
import { CodedError } from '../core/errors.ts';
import { existsAsFile } from '../system/programs.ts';
import { pathWithin } from './store.ts';

/** Where each file goes, as a path with forward slashes, and where it is now. */
export type Contents = Map<string, string>;

export const MOST_FILES = 100_000;
export const MOST_BYTES = 2 ** 30;
export const LINK_HINT = 'Add --link to run it where it is.';

const CLUTTER =
  /^(node_modules|__pycache__|\.?venv|.*\.egg-info|\.(git|hg|svn|jj|yarn|tox|idea|vscode|turbo|cache|DS_Store|\w+_cache))$/;
const PRIVATE_NAME =
  /^(\.env(rc|[._-].*)?|.*\.env|\.dev\.vars|\.(npmrc|yarnrc.*|pypirc|netrc|git-credentials|pgpass|ssh|aws|gnupg|kube|docker|claude|cursor|kiro|codex|gemini|qwen|mcp\.json)|id_(rsa|dsa|ecdsa|ed25519)|.*\.(key|p8|p12|pfx|jks|keystore|ppk)|\.?(.*[._-])?(credentials?|secrets?|token|keys?|service[_-]?account)(\.(json|ya?ml|toml|txt|pickle))?|client_secret.*\.json)$/i;
const EXAMPLE = /\.(example|sample|template)$/;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----/;
const LARGEST_KEY_FILE = 32_768;

/** Programs, which an upgrade always replaces, as opposed to data, which a user may have changed. */
export function isCode(path: string): boolean {
  if (/^(config|settings)\.\w+$/.test(path)) return false;
  return /\.([cm]?[jt]s|py|node|wasm|map)$|(^|\/)(package\.json$|node_modules\/)/.test(path);
}

/** Settings and keys, by name or by content. They are the user's to copy. */
function isPrivate(file: string, stats: fs.Stats): boolean {
  const name = basename(file);
  if (stats.isDirectory()) return /^\.|^secrets$/.test(name) && PRIVATE_NAME.test(name);
  if (isCode(name) || EXAMPLE.test(name)) return false;
  if (PRIVATE_NAME.test(name)) return true;
  return stats.size <= LARGEST_KEY_FILE && PRIVATE_KEY.test(fs.readFileSync(file, 'latin1'));
}

export interface Listing {
  contents: Contents;
  /** Private files that were left out. */
  withheld: string[];
}

export interface ListOptions {
  /** Leaves out nothing but `node_modules`: a published package's keys are no secret. */
  published?: boolean;
  /** Paths to leave out. */
  skip?: readonly string[];
}

/** The files at and under `paths` in `root`. Links are followed, as their targets will not come along. */
export function listFiles(
  root: string,
  paths: readonly string[],
  options: ListOptions = {},
): Listing {
  const listing: Listing = { contents: new Map(), withheld: [] };
  let bytes = 0;
  const visit = (path: string, above: readonly string[]): void => {
    const file = join(root, path);
    const stats = fs.existsSync(file) ? fs.statSync(file) : undefined;
    if (!stats || options.skip?.includes(path) || !(stats.isFile() || stats.isDirectory())) return;
    const real = options.published && stats.isFile() ? file : fs.realpathSync(file);
    if (!options.published && path !== '.' && [file, real].some((it) => isPrivate(it, stats))) {
      listing.withheld.push(path);
    } else if (stats.isFile()) {
      listing.contents.set(path, file);
      bytes += stats.size;
      checkSize(root, listing.contents.size, bytes);
    } else if (!above.some((folder) => pathWithin(real, folder) !== undefined)) {
      const names = fs.readdirSync(file).sort();
      if (names.includes('pyvenv.cfg')) return;
      for (const name of names) {
        const clutter = options.published ? name === 'node_modules' : CLUTTER.test(name);
        if (!clutter) visit(posix.join(path, name), [...above, real]);
      }
    }
  };
  for (const path of paths) visit(path, []);
  return listing;
}

export function checkSize(source: string, files: number, bytes: number): void {
  if (files <= MOST_FILES && bytes <= MOST_BYTES) return;
  const message = `${source} is too large to deploy: it has over 100,000 files or 1 GB.`;
  throw new CodedError('source-too-large', message, { hint: LINK_HINT });
}

export function digest(data: string | Uint8Array): string {
  return createHash('sha256').update(data).digest('hex').slice(0, 24);
}

export function digestOfFile(file: string): string | undefined {
  return existsAsFile(file) ? digest(fs.readFileSync(file)) : undefined;
}

export function digestsOf(contents: Contents): Record<string, string> {
  return Object.fromEntries([...contents].map(([path, file]) => [path, digestOfFile(file) ?? '']));
}

/** Every file and link in a folder of ours, without following links. */
export function entriesIn(folder: string, under = ''): string[] {
  if (!fs.existsSync(join(folder, under))) return [];
  return fs.readdirSync(join(folder, under), { withFileTypes: true }).flatMap((entry) => {
    const path = posix.join(under, entry.name);
    if (entry.isDirectory()) return entry.name === '__pycache__' ? [] : entriesIn(folder, path);
    return entry.isFile() || entry.isSymbolicLink() ? [path] : [];
  });
}

export function linkFolder(target: string, link: string): void {
  fs.mkdirSync(dirname(link), { recursive: true });
  fs.symlinkSync(target, link, 'junction');
}

/** `durable` waits for the disk, so that a power cut after the rename cannot leave an empty file. */
export function copyFile(from: string, to: string, { durable = false } = {}): void {
  fs.mkdirSync(dirname(to), { recursive: true });
  fs.copyFileSync(from, to, fs.constants.COPYFILE_FICLONE);
  if (!durable) return;
  const descriptor = fs.openSync(to, process.platform === 'win32' ? 'r+' : 'r');
  fs.fsyncSync(descriptor);
  fs.closeSync(descriptor);
}

/** Repeats a file or link of a deployed folder. `shared` saves copying, for bytes that nobody writes to. */
export function repeatEntry(from: string, to: string, shared: boolean): void {
  fs.mkdirSync(dirname(to), { recursive: true });
  if (fs.lstatSync(from).isSymbolicLink()) {
    if (fs.existsSync(from)) fs.symlinkSync(fs.realpathSync(from), to, linkType(from));
    return;
  }
  try {
    if (shared) fs.linkSync(from, to);
    else copyFile(from, to);
  } catch {
    // Some file systems have no hard links.
    copyFile(from, to);
  }
}

function linkType(link: string): 'junction' | 'file' {
  return fs.statSync(link).isDirectory() ? 'junction' : 'file';
}

export function removeTree(path: string): void {
  fs.rmSync(path, { recursive: true, force: true });
}

/** Removes `folder` if it holds no file, after doing the same to the folders on the way to `paths`. */
export function pruneFolders(folder: string, paths: Iterable<string> = []): void {
  const folders = new Set(['.']);
  for (const path of paths) {
    for (let up = posix.dirname(path); !folders.has(up); up = posix.dirname(up)) folders.add(up);
  }
  const deepestFirst = [...folders]
    .map((it) => join(folder, it))
    .sort((a, b) => b.length - a.length);
  for (const path of deepestFirst) {
    if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) continue;
    if (fs.readdirSync(path).every((name) => name === '__pycache__')) removeTree(path);
  }
}
