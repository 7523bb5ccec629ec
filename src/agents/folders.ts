import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Host } from '../core/host.ts';

/** The base folders from which agents derive their config paths. */
export interface Folders {
  platform: string;
  home: string;
  /** `$XDG_CONFIG_HOME`, else `~/.config`, on every system. */
  xdg: string;
  /** Where desktop applications keep their settings. */
  app: string;
  join: (...segments: string[]) => string;
  /** The path in a variable, if it is set and not empty. */
  variable: (name: string) => string | undefined;
  /** The path alone in a list if it exists, else an empty list. */
  ifPresent: (path: string) => string[];
}

/** POSIX or Windows path rules, chosen by the home path so that tests can describe any platform. */
export function pathsOf(host: Host): path.PlatformPath {
  return host.home.startsWith('/') ? path.posix : path.win32;
}

export function foldersOf(host: Host): Folders {
  const { home, platform } = host;
  const { join, resolve } = pathsOf(host);
  const variable = (name: string): string | undefined => {
    const value = host.env[name];
    return value ? resolve(host.cwd, value) : undefined;
  };
  const xdg = variable('XDG_CONFIG_HOME') ?? join(home, '.config');
  const apps: Record<string, string> = {
    darwin: join(home, 'Library/Application Support'),
    win32: variable('APPDATA') ?? join(home, 'AppData/Roaming'),
  };
  const ifPresent = (file: string): string[] => (existsSync(file) ? [file] : []);
  return { platform, home, xdg, app: apps[platform] ?? xdg, join, variable, ifPresent };
}

/** `~/.claude`, or wherever `CLAUDE_CONFIG_DIR` puts it. */
export function claudeFolder({ variable, join, home }: Folders): string {
  return variable('CLAUDE_CONFIG_DIR') ?? join(home, '.claude');
}
