import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import type { Host } from '../core/host.ts';
import { pathWithin } from '../core/paths.ts';
import type { ServerSpec } from '../core/server.ts';

/** Lists what we put in a deployed folder. A generated server knows by it that it is deployed. */
export const RECORD_FILE = '.deployment.json';
/** The link, in a deployed folder, to its Python environment. */
export const ENVIRONMENT_LINK = '.venv';
const STORES = '.store';

/** What belongs to one deployed folder. All is on one file system, so that renames are atomic. */
export interface Store {
  /** What agents run. */
  live: string;
  /** Holds the rest. */
  root: string;
  /** A folder for each replaced release, with the files that `undo` brings back. */
  kept: string;
  /** Python environments, which hold their own paths and so are made where they stay. */
  environments: string;
  /** Exists only while a swap is under way. */
  swapFile: string;
}

export function serversFolder({ env, home, cwd }: Host): string {
  return resolve(cwd, env.CLAUDE_CONFIG_DIR || join(home, '.claude'), 'mcp-servers');
}

export function deploymentFolder(host: Host, name: string): string {
  return join(serversFolder(host), name);
}

export function launcherFolder(host: Host): string {
  return join(serversFolder(host), '.launcher');
}

export function storesFolder(host: Host): string {
  return join(serversFolder(host), STORES);
}

export function storeOf(live: string): Store {
  const root = join(dirname(live), STORES, basename(live));
  return {
    live,
    root,
    kept: join(root, 'kept'),
    environments: join(root, 'environments'),
    swapFile: join(root, 'swap.json'),
  };
}

/** A new place for the user's files that must leave `live`. Nothing there is ever deleted. */
export function setAsideFolder(live: string): string {
  const time = new Date().toISOString().replace(/\W/g, '');
  return join(dirname(live), '.set-aside', `${basename(live)}-${time}`);
}

/** The deployed folder that an entry starts a file of. */
export function deploymentOf(spec: ServerSpec, host: Host): string | undefined {
  if (spec.transport !== 'stdio') return undefined;
  for (const word of [spec.command, ...spec.args]) {
    if (typeof word !== 'string' || !isAbsolute(word)) continue;
    const name = /^([\w-]+)\//.exec(pathWithin(serversFolder(host), word) ?? '')?.[1];
    if (name) return deploymentFolder(host, name);
  }
  return undefined;
}

/** The ways in which an entry may name a path in the servers' folder, which may lie behind a link. */
export function spellingsOf(path: string, host: Host): string[] {
  const servers = serversFolder(host);
  const real = existsSync(servers) ? join(realpathSync(servers), relative(servers, path)) : path;
  const inHome = pathWithin(host.home, path);
  const fromHome = inHome
    ? ['~', '$HOME', `\${HOME}`, `\${userHome}`].map((home) => `${home}/${inHome}`)
    : [];
  return [...new Set([path, real, ...fromHome])];
}
