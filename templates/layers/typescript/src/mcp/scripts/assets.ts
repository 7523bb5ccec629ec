import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, join, posix, relative, resolve, sep } from 'node:path';
import { ConfigError } from '../errors.ts';
import { ROOT } from '../root.mjs';
import { MANIFEST_FILE, readManifest } from './manifest.ts';

const CLUTTER = /^(node_modules|__pycache__|\.(git|gitignore|npmignore|venv|cache|DS_Store))$/;
const PRIVATE_FOLDER =
  /^(secrets|\.(env|secrets?|keys?|ssh|aws|gnupg|kube|docker|claude|cursor))$/i;
const PRIVATE_FILES = [
  /^\.env(rc|[._-].*)?$|\.(env|key|p8|p12|pfx|jks|keystore|ppk)$|^id_(rsa|dsa|ecdsa|ed25519)$/i,
  /^\.(dev\.vars|npmrc|yarnrc.*|pypirc|netrc|git-credentials|pgpass|mcp\.json)$/i,
  /(^|[._-])(credentials?|secrets?|token|keys?|service[_-]?account)(\.(json|ya?ml|toml|txt|pickle))?$/i,
  /^client_secret.*\.json$/i,
];
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----/;
const LARGEST_KEY_FILE = 32_768;
/** What SQLite and DuckDB keep beside a database that is open. */
const DATABASE_LOG = /(-wal|-shm|-journal|\.wal)$/;

/** The files that "assets" stands for, by their paths in the project. */
export function listAssets(): string[] {
  const files = readManifest().assets.flatMap((listed) => {
    const asset = relative(ROOT, resolve(ROOT, listed)).replaceAll(sep, '/');
    const problem = problemWith(asset);
    if (problem) throw new ConfigError(`The asset ${listed} in ${MANIFEST_FILE} ${problem}`);
    return filesUnder(asset, []);
  });
  return [...new Set(files)];
}

function problemWith(asset: string): string | undefined {
  if (/^(\.\.(\/|$)|$|\w:)/.test(asset)) return 'must be a file or folder inside the project.';
  if (!existsSync(join(ROOT, asset))) return 'is missing.';
  const parts = asset.split('/');
  const steps = parts.map((_, index) => join(ROOT, ...parts.slice(0, index + 1)));
  if (steps.some(isData)) return 'is in the data folder, which is never shipped.';
  return steps.some(isPrivate) ? 'may hold secrets, so it is never shipped.' : undefined;
}

/** `above` holds the real folders on the way here, as a link may lead back to one. */
function filesUnder(path: string, above: string[]): string[] {
  const file = join(ROOT, path);
  if (!existsSync(file) || isData(file) || isDatabaseLog(file)) return [];
  const real = realpathSync(file);
  if (isPrivate(file) || isPrivate(real)) {
    console.error(`Left out ${path}, as it may hold secrets.`);
    return [];
  }
  if (statSync(real).isFile()) {
    refuseOpenDatabase(path);
    return [path];
  }
  if (!statSync(real).isDirectory() || [ROOT, ...above].some((it) => isAt(it, real))) return [];
  return readdirSync(real)
    .filter((name) => !CLUTTER.test(name))
    .flatMap((name) => filesUnder(posix.join(path, name), [...above, real]));
}

function isAt(path: string, folder: string): boolean {
  return (path + sep).startsWith(folder + sep);
}

function isData(file: string): boolean {
  const named = process.env.MCP_DATA_DIR?.trim() || '.data';
  const folders = ['.data', named].map((it) => resolve(ROOT, it)).filter((it) => existsSync(it));
  return folders.some((folder) => realpathSync(folder) === realpathSync(file));
}

/** Settings and keys, by name or by content. */
function isPrivate(file: string): boolean {
  const [name, stats] = [basename(file), statSync(file)];
  if (!stats.isFile()) return PRIVATE_FOLDER.test(name);
  if (/\.(example|sample|template)$/.test(name)) return false;
  if (PRIVATE_FILES.some((pattern) => pattern.test(name))) return true;
  return stats.size <= LARGEST_KEY_FILE && PRIVATE_KEY.test(readFileSync(file, 'latin1'));
}

function isDatabaseLog(file: string): boolean {
  return DATABASE_LOG.test(file) && existsSync(file.replace(DATABASE_LOG, ''));
}

function refuseOpenDatabase(path: string): void {
  const log = ['-wal', '-journal', '.wal'].find(
    (ending) => statSync(join(ROOT, path + ending), { throwIfNoEntry: false })?.size,
  );
  if (!log) return;
  throw new ConfigError(
    `The asset ${path} has changes that are still in ${path}${log}. Close whatever has it open, or open and close it once.`,
  );
}
