import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import type { Host } from '../core/host.ts';
import type { ServerSpec } from '../core/server.ts';

/** What one swap or removal did: plain JSON, and all that `revertDeployment` needs. */
export interface DeploymentChange {
  name: string;
  folder: string;
  /** The release that was there; absent for a first deployment. */
  before?: string;
  /** The release that is there now; absent after a removal. */
  after?: string;
}

export function serversFolder({ env, home, cwd }: Host): string {
  return resolve(cwd, env.CLAUDE_CONFIG_DIR || join(home, '.claude'), 'mcp-servers');
}

export function deploymentFolder(host: Host, name: string): string {
  return join(serversFolder(host), name);
}

/** `path` from `folder`, with forward slashes, if it is that folder or lies in it. */
export function pathWithin(folder: string, path: string): string | undefined {
  const rest = relative(folder, path).split(sep).join('/');
  return rest === '..' || rest.startsWith('../') || isAbsolute(rest) ? undefined : rest;
}

/** The name of the deployed server that an entry starts. */
export function deploymentOf(spec: ServerSpec, host: Host): string | undefined {
  if (spec.transport !== 'stdio') return undefined;
  for (const word of [spec.command, ...spec.args]) {
    if (typeof word !== 'string' || !isAbsolute(word)) continue;
    const name = /^([\w-]+)\//.exec(pathWithin(serversFolder(host), word) ?? '')?.[1];
    if (name) return name;
  }
  return undefined;
}
