import { fs, path } from './builtins.ts';
import { ConfigError } from './errors.ts';
import { ROOT } from './root.mjs';
import { isVerifying } from './settings.ts';

/** `mcp-install` writes this into the folder that it deploys a server to. */
const DEPLOYMENT_FILE = '.deployment.json';

/** Where an npm package has its assets, as its list of files is fixed before they are known. */
export const PACKED_ASSETS: string = path.join(ROOT, 'dist/packed-assets');

let assetFolder: string | undefined;
let dataFolder: string | undefined;

/**
 * The full path of a file, such as `migrations/001.sql`, that mcp-server.json lists as an asset.
 * Throws for any other, `..` included, and if the listed file or folder is missing.
 */
export function assetPath(...parts: string[]): string {
  assetFolder ??= findAssetFolder();
  const root = assetFolder;
  const wanted = path.join(root, ...parts);
  const declared = import.meta.project?.assets.map((asset) => path.join(root, asset)) ?? [root];
  const asset = declared.find((asset) => isWithin(asset, wanted));
  // Better to fail in the project's own tests than after it has been shipped without the file.
  if (!asset) {
    const name = path.join(...parts);
    throw new ConfigError(`${name} is not an asset. List it under "assets" in mcp-server.json.`);
  }
  if (!fs.existsSync(asset)) {
    throw new ConfigError(`${asset} is missing, though mcp-server.json lists it under "assets".`);
  }
  return wanted;
}

/**
 * A path in the server's data folder, which no update replaces. Creates that folder, for the user
 * alone, but no subfolder. Throws for a path that leads out of it.
 */
export function dataPath(...parts: string[]): string {
  dataFolder ??= findDataFolder();
  const wanted = path.join(dataFolder, ...parts);
  if (!isWithin(dataFolder, wanted)) {
    throw new Error(`${path.join(...parts)} leads out of the data folder.`);
  }
  try {
    fs.mkdirSync(dataFolder, { recursive: true, mode: 0o700 });
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new ConfigError(
      `Cannot create the data folder ${dataFolder} (${code}). Name another in MCP_DATA_DIR.`,
    );
  }
  return wanted;
}

function findAssetFolder(): string {
  const isProject = fs.existsSync(path.join(ROOT, 'mcp-server.json'));
  return !isProject && fs.existsSync(PACKED_ASSETS) ? PACKED_ASSETS : ROOT;
}

function findDataFolder(): string {
  const named = process.env.MCP_DATA_DIR?.trim();
  // A deployment is verified in a copy of its folder. Any other folder holds live data.
  if (!named && fs.existsSync(path.join(ROOT, DEPLOYMENT_FILE))) return path.join(ROOT, 'data');
  if (isVerifying()) return temporaryFolder();
  // No shell expands an agent's settings, and agents start a server in any folder.
  if (named)
    return path.resolve(
      ROOT,
      named.replace(/^~(?=$|[\\/])/, () => os().homedir()),
    );
  const name = import.meta.project?.name;
  if (name === undefined) return path.join(ROOT, '.data');
  return path.join(userDataFolder(), 'mcp-servers', encodeURIComponent(name));
}

function userDataFolder(): string {
  const { LOCALAPPDATA, XDG_DATA_HOME = '' } = process.env;
  const home = os().homedir();
  if (process.platform === 'win32') return LOCALAPPDATA || path.join(home, 'AppData/Local');
  if (process.platform === 'darwin') return path.join(home, 'Library/Application Support');
  return path.isAbsolute(XDG_DATA_HOME) ? XDG_DATA_HOME : path.join(home, '.local/share');
}

function temporaryFolder(): string {
  const folder = fs.mkdtempSync(path.join(os().tmpdir(), 'mcp-verify-'));
  // Windows cannot delete a file that is still open, which is no reason to fail the exit.
  process.once('exit', () => {
    try {
      fs.rmSync(folder, { recursive: true });
    } catch {}
  });
  return folder;
}

function isWithin(folder: string, file: string): boolean {
  return path.relative(folder, file).split(path.sep)[0] !== '..';
}

function os(): typeof import('node:os') {
  return process.getBuiltinModule('node:os');
}
