import { closeSync, existsSync, openSync, readFileSync, readSync, type Stats } from 'node:fs';
import { basename, join } from 'node:path';
import { parentsOf } from '../core/paths.ts';

const PRIVATE_NAME =
  /^(\.env(rc|[._-].*)?|.*\.env|\.dev\.vars|\.(npmrc|yarnrc.*|pypirc|netrc|git-credentials|pgpass|ssh|aws|gnupg|kube|docker|claude|cursor|kiro|codex|gemini|qwen|mcp\.json)|id_(rsa|dsa|ecdsa|ed25519)|.*\.(key|p8|p12|pfx|jks|keystore|ppk)|\.?(.*[._-])?(credentials?|secrets?|token|keys?|service[_-]?account)(\.(json|ya?ml|toml|txt|pickle))?|client_secret.*\.json)$/i;
const EXAMPLE = /\.(example|sample|template)$/;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----/;
const LARGEST_KEY_FILE = 32_768;

const DATABASE_NAME = /\.(db3?|sqlite3?|duckdb|ddb|mdb|realm)$/i;
const DATABASE_HEADER = /^SQLite format 3\0|^.{8}DUCK/s;
const SIDE_FILE = /(-wal|-shm|-journal|\.wal)$/;
/** What marks the folder of PostgreSQL or PGlite, LevelDB or RocksDB, LMDB, and Chroma. */
const DATABASE_FOLDER = [['PG_VERSION'], ['CURRENT', 'LOCK'], ['data.mdb'], ['chroma.sqlite3']];

/** A program's file, which must match the rest of its release. Other files are data. */
export function isCode(path: string): boolean {
  if (/^(config|settings)\.\w+$/.test(path)) return false;
  return /\.([cm]?[jt]s|py|node|wasm|map|so|pyd|sh)$|(^|\/)(package\.json$|node_modules\/)/.test(
    path,
  );
}

/** Settings and keys, by name or by content. They are the user's to copy. */
export function isPrivate(file: string, stats: Stats): boolean {
  const name = basename(file);
  if (stats.isDirectory()) return /^\.|^secrets$/.test(name) && PRIVATE_NAME.test(name);
  if (isCode(name) || EXAMPLE.test(name)) return false;
  if (PRIVATE_NAME.test(name)) return true;
  return stats.size <= LARGEST_KEY_FILE && PRIVATE_KEY.test(readFileSync(file, 'latin1'));
}

/** `notes.db-wal` gives `notes.db`. */
export function mainFileOf(path: string): string {
  return path.replace(SIDE_FILE, '');
}

export function sideFilesOf(file: string): string[] {
  return ['-wal', '-shm', '-journal', '.wal'].map((ending) => file + ending);
}

/** Whether an existing file is a database, or its log. Unchanged bytes prove nothing of one. */
function isDatabase(file: string): boolean {
  if (isCode(basename(file))) return false;
  if (DATABASE_NAME.test(mainFileOf(file))) return true;
  if (SIDE_FILE.test(file)) return existsSync(mainFileOf(file)) && isDatabase(mainFileOf(file));
  const header = Buffer.alloc(16);
  const descriptor = openSync(file, 'r');
  const length = readSync(descriptor, header);
  closeSync(descriptor);
  if (length === 0) return sideFilesOf(file).some(existsSync);
  return DATABASE_HEADER.test(header.toString('latin1'));
}

/** Whether a folder, with all that lies under it, is one database. */
function isDatabaseFolder(folder: string): boolean {
  return DATABASE_FOLDER.some((names) => names.every((name) => existsSync(join(folder, name))));
}

/** Finds the database that a file under `root` is part of. Each folder is examined once. */
export function databaseFinder(root: string): (path: string) => string | undefined {
  const folders = new Map<string, boolean>();
  const isOne = (path: string): boolean =>
    folders.get(path) ?? folders.set(path, isDatabaseFolder(join(root, path))).get(path) === true;
  return (path) => {
    if (isCode(basename(path))) return undefined;
    const folder = parentsOf(path).find(isOne);
    return folder ?? (isDatabase(join(root, path)) ? mainFileOf(path) : undefined);
  };
}
