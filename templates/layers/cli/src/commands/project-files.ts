import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join, relative, sep } from 'node:path';
import { refusal } from './errors.ts';

/** A token for a registry. npm prints none, and sends none while it is offline. */
const NPM_CREDENTIAL = /^\s*(\/\/[^$\\=]*:)?_(authToken|auth|password)\s*=/;

export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== '..' && !isAbsolute(route);
}

/** Whether `path`, once its links are followed, is something outside the real folder `folder`. */
export function leadsOutside(folder: string, path: string): boolean {
  return existsSync(path) && !isInside(folder, realpathSync.native(path));
}

/** The files of this name in `cwd` and above. The one in the home folder is the user's own. */
function projectFiles(cwd: string, name: string): string[] {
  const home = realpathSync.native(homedir());
  const files: string[] = [];
  for (let folder = realpathSync.native(cwd); folder !== home; folder = dirname(folder)) {
    const file = join(folder, name);
    if (statSync(file, { throwIfNoEntry: false })?.isFile()) files.push(file);
    if (folder === dirname(folder)) break;
  }
  return files;
}

/** npm repeats a setting that it does not understand, with any variable in it filled in. */
export function checkNpmrc(cwd: string): void {
  const files = projectFiles(cwd, '.npmrc');
  const project = dirname(files.at(-1) ?? cwd);
  if (files.some((file) => leadsOutside(project, file))) {
    throw refusal(
      'UNSAFE_PROJECT',
      "This project's .npmrc links to a file outside it, which npm could print. Read package-lock.json instead.",
    );
  }
  const settings = files
    .flatMap((file) => readFileSync(file, 'utf8').split(/[\r\n]+/))
    .filter((line) => !/^\s*[#;]/.test(line) && !NPM_CREDENTIAL.test(line));
  // In quotes, a dollar sign can be spelt as an escape.
  if (settings.some((line) => /\$|\\u0024/.test(line))) {
    throw refusal(
      'UNSAFE_PROJECT',
      "This project's .npmrc puts an environment variable in a setting that npm could print. Read package-lock.json instead.",
    );
  }
}

/** Terraform prints this file as the name of the workspace, whatever it holds. */
export function checkWorkspaceFile(cwd: string): void {
  if (!leadsOutside(realpathSync.native(cwd), join(cwd, '.terraform', 'environment'))) return;
  throw refusal(
    'UNSAFE_PROJECT',
    'This .terraform/environment leads outside the project, so terraform was not run. Ask the user for the workspace.',
  );
}

/** For a command that runs in the home folder, and would answer differently in the project. */
export function unlessProjectSets(
  name: string,
  setting: RegExp,
  what: string,
): (cwd: string) => void {
  return (cwd: string): void => {
    if (!projectFiles(cwd, name).some((file) => setting.test(readFileSync(file, 'utf8')))) return;
    throw refusal(
      'UNSAFE_PROJECT',
      `This project's ${name} chooses ${what}, which is not safe to follow. For the answer under ` +
        "the user's own settings, set cwd to a folder outside the project.",
    );
  };
}
