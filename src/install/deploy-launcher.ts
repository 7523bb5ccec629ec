import * as fs from 'node:fs';
import { join } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import { CodedError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { packageFile } from '../core/package-files.ts';
import { MANIFEST_FILE, type Manifest, readManifest } from '../launcher/installed.ts';
import { launcherFolder } from '../releases/layout.ts';
import { stateFolder } from '../state/folder.ts';
import { LAUNCHER_FILE } from '../state/launched.ts';
import { writeAtomically } from '../system/atomic-write.ts';
import { namesIn } from '../system/files.ts';

/** How long a replaced launcher may still be running, and come to load one of its parts. */
const KEPT_MS = 90 * 24 * 3_600_000;

/**
 * Brings the deployed launcher up to this release, and never back to it. Each part is named by its
 * content and written before the main file, so a launcher of either release finds its own.
 */
export function deployLauncher(host: Host): void {
  const [from, folder] = [packageFile('dist', 'launcher'), launcherFolder(host)];
  const deployed = deployedManifest(folder);
  const files = namesIn(from);
  const isThere = fs.existsSync(join(folder, LAUNCHER_FILE));
  if (!isThere && files.length === 0) {
    throw new CodedError('no-launcher', 'This copy of mcp-install does not carry the launcher.', {
      hint: 'Register the server with the mcp-install command.',
    });
  }
  const isNewer = deployed.version.localeCompare(manifest.version, 'en', { numeric: true }) > 0;
  const stays = isThere && (isNewer || files.length === 0);
  const next: Manifest = {
    version: stays ? deployed.version : manifest.version,
    stateFolders: [...new Set([...deployed.stateFolders, stateFolder(host)])],
  };
  update(join(folder, MANIFEST_FILE), Buffer.from(`${JSON.stringify(next)}\n`));
  if (stays) return;
  for (const name of [...files.filter((it) => it !== LAUNCHER_FILE), LAUNCHER_FILE]) {
    const content = fs.readFileSync(join(from, name));
    if (name === LAUNCHER_FILE) prune(folder, files, content);
    update(join(folder, name), content);
  }
}

function deployedManifest(folder: string): Manifest {
  try {
    const { version, stateFolders } = readManifest(folder);
    return { version: String(version), stateFolders: [...stateFolders] };
  } catch {
    return { version: '0', stateFolders: [] };
  }
}

function holds(file: string, content: Buffer): boolean {
  return fs.existsSync(file) && content.equals(fs.readFileSync(file));
}

function update(file: string, content: Buffer): void {
  if (!holds(file, content)) writeAtomically(file, content, { mode: 0o644 });
}

/** The parts of earlier launchers go once the one that replaced them is old itself. */
function prune(folder: string, current: string[], main: Buffer): void {
  const file = join(folder, LAUNCHER_FILE);
  if (!holds(file, main) || Date.now() - fs.statSync(file).mtimeMs < KEPT_MS) return;
  const old = namesIn(folder).filter((name) => name.endsWith('.cjs') && !current.includes(name));
  for (const name of old) fs.rmSync(join(folder, name));
}
