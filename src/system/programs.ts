import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join, resolve } from 'node:path';
import type { Host } from '../core/host.ts';

// Not the `which` package: it goes by this process's platform and folder, whatever the host's are,
// and on Windows it always looks in the working folder first.

/** Windows spells variables in any case, and a copied environment loses that. */
function variable({ env, platform }: Host, name: string): string | undefined {
  if (platform !== 'win32') return env[name];
  const spelling = Object.keys(env).find((key) => key.toUpperCase() === name);
  return env[name] ?? (spelling ? env[spelling] : undefined);
}

function isProgram(file: string, host: Host): boolean {
  if (!existsAsFile(file)) return false;
  try {
    if (host.platform !== 'win32') accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** False too for what cannot be a path, such as an argument that is too long. */
export function existsAsFile(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
  } catch {
    return false;
  }
}

/** Each file that `name` could start, best first. A bare name is never sought in the working folder. */
export function* programsNamed(name: string, host: Host): Generator<string> {
  const windows = host.platform === 'win32';
  const known = (variable(host, 'PATHEXT') ?? '.com;.exe;.bat;.cmd').toLowerCase().split(';');
  const complete = !windows || known.some((ending) => name.toLowerCase().endsWith(ending));
  const folders = (variable(host, 'PATH') ?? '').split(windows ? ';' : delimiter);
  const stems = /[\\/]/.test(name)
    ? [resolve(host.cwd, name)]
    : folders.filter(isAbsolute).map((folder) => join(folder, name));
  for (const stem of stems) {
    for (const ending of complete ? [''] : known) {
      if (isProgram(stem + ending, host)) yield stem + ending;
    }
  }
}

export function findProgram(name: string, host: Host): string | undefined {
  return programsNamed(name, host).next().value;
}
