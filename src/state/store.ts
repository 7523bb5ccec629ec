import { mkdirSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { editConfig, readConfig } from '../config/file.ts';
import type { ConfigFile, ConfigView, Edit, FileChange, WriteOptions } from '../config/types.ts';
import { CodedError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';

export const STATE_VERSION = 1;

/** Where we keep our own records. No agent takes this folder as a sign that it is installed. */
export function stateFolder({ home, env, platform }: Host): string {
  const [variable, ...usual] =
    platform === 'win32'
      ? ['LOCALAPPDATA', 'AppData', 'Local']
      : ['XDG_STATE_HOME', '.local', 'state'];
  const moved = env[variable];
  return join(moved && isAbsolute(moved) ? moved : join(home, ...usual), 'mcp-install');
}

export function makePrivateFolder(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
}

export function requireKnownVersion(version: unknown, file: string): void {
  if (version === undefined || version === STATE_VERSION) return;
  throw new CodedError('newer-format', `${file} was written by a newer mcp-install.`, {
    hint: 'Upgrade this copy of mcp-install, then run the command again.',
  });
}

/** A versioned JSON file of ours, locked and written like an agent's. Its data is under `name`. */
type StoreName = 'parked' | 'trusted' | 'deployed';

function storeFile(host: Host, name: StoreName): ConfigFile {
  return { path: join(stateFolder(host), `${name}.json`), format: 'json' };
}

export async function readStore(host: Host, name: StoreName): Promise<ConfigView> {
  const file = storeFile(host, name);
  const view = await readConfig(file, [['version'], [name]]);
  requireKnownVersion(view.get(['version']), file.path);
  return view;
}

export function editStore(
  host: Host,
  name: StoreName,
  edits: Edit[],
  beforeWrite?: WriteOptions['beforeWrite'],
): Promise<FileChange | undefined> {
  const file = storeFile(host, name);
  makePrivateFolder(stateFolder(host));
  const decide = (view: ConfigView): Edit[] => {
    requireKnownVersion(view.get(['version']), file.path);
    return [{ path: ['version'], value: STATE_VERSION }, ...edits];
  };
  return editConfig(file, [['version'], [name]], decide, { beforeWrite, ownerOnly: true });
}
