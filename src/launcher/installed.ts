import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CodedError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { DAMAGE_HINT, parseState } from '../state/folder.ts';
import type { Installation, Launched } from '../state/types.ts';

/** Lies beside the deployed launcher. */
export const MANIFEST_FILE = 'launcher.json';

export interface Manifest {
  /** The release of this package that the launcher is from. */
  version: string;
  /** Where installations are kept. It is not asked of the caller, who could name a forged one. */
  stateFolders: string[];
}

export interface Installed {
  installation: Installation;
  launched: Launched;
  /** Its state folder is the one in which the installation was found. */
  host: Host;
}

export function readManifest(folder: string): Manifest {
  return JSON.parse(readFileSync(join(folder, MANIFEST_FILE), 'utf8'));
}

/** What the launcher in `folder` is to run for an entry's two arguments. */
export function findInstalled(folder: string, [name, id]: string[], host: Host): Installed {
  for (const state of readManifest(folder).stateFolders) {
    const file = join(state, 'installations.json');
    if (!existsSync(file)) continue;
    const text = readFileSync(file, 'utf8').trimStart();
    const all: Installation[] = parseState(text, file, DAMAGE_HINT, (it) => it.installations);
    for (const installation of all.filter((one) => one.name === name)) {
      const launched = Object.values(installation.launched ?? {}).find((it) => it.id === id);
      const base = { XDG_STATE_HOME: dirname(state), LOCALAPPDATA: dirname(state) };
      const env = { ...host.env, ...base };
      if (launched) return { installation, launched, host: { ...host, env } };
    }
  }
  throw notInstalled(name);
}

export function notInstalled(name = 'The server'): CodedError {
  return new CodedError('not-installed', `${name} is not installed for this launcher entry.`, {
    hint: 'Restart the agent if you have just changed it. Otherwise register it again, with --force.',
  });
}
