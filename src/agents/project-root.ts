import { existsSync, readFileSync, realpathSync } from 'node:fs';
import type { Host } from '../core/host.ts';
import { pathsOf } from './folders.ts';
import { AGENTS } from './registry.ts';

/** The working folder, then each one above it. */
function upwardFrom(folder: string, host: Host): string[] {
  const parent = pathsOf(host).dirname(folder);
  return parent === folder ? [folder] : [folder, ...upwardFrom(parent, host)];
}

/**
 * The folder whose files are project scope, the same for every agent. In a git checkout it is the
 * nearest with any agent's project file, else the checkout's root. Elsewhere it is the nearest with
 * `.mcp.json`, else the working folder. The search stops below the home, whose files are user scope.
 */
export function projectRoot(host: Host): string {
  const { join } = pathsOf(host);
  const upward = upwardFrom(host.cwd, host);
  const homeAt = upward.indexOf(host.home);
  const folders = homeAt < 0 ? upward : upward.slice(0, homeAt);
  const nearestWith = (files: string[]): string | undefined =>
    folders.find((folder) => files.some((file) => existsSync(join(folder, file))));

  const markers = nearestWith(['.git'])
    ? ['.git', ...AGENTS.flatMap((agent) => agent.projectFiles ?? [])]
    : ['.mcp.json'];
  return nearestWith(markers) ?? host.cwd;
}

/** Claude Code's key for the project: the real path of its main checkout, else of the working folder. */
export function projectKey(host: Host): string {
  const { join } = pathsOf(host);
  const cwd = realPath(host.cwd);
  const checkout = upwardFrom(cwd, host).find((folder) => existsSync(join(folder, '.git')));
  const key = checkout ? mainCheckout(checkout, host) : cwd;
  return host.platform === 'win32' ? key.replaceAll('\\', '/') : key;
}

/** A linked worktree's `.git` is a file that leads, through `commondir`, to the main one. */
function mainCheckout(checkout: string, host: Host): string {
  const { basename, dirname, join, resolve } = pathsOf(host);
  const read = (file: string): string => readFileSync(file, 'utf8').trim();
  try {
    const gitFolder = resolve(checkout, read(join(checkout, '.git')).replace(/^gitdir:\s*/, ''));
    const common = realPath(resolve(gitFolder, read(join(gitFolder, 'commondir'))));
    return basename(common) === '.git' ? dirname(common) : common;
  } catch {
    // `.git` is a folder, or belongs to a submodule: this is a main checkout.
    return checkout;
  }
}

function realPath(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : path;
}
