import type { Host } from '../core/host.ts';
import { type ServerSpec, valuesIn } from '../core/server.ts';
import { joinValue, mapLiterals, type Value } from '../core/values.ts';
import { pathsOf } from './folders.ts';
import { mapTexts } from './texts.ts';

/** What Cursor and VS Code fill in with a folder, its name or a separator. */
export const FOLDER_VARIABLE = /\$\{(workspaceFolder(?:Basename)?|userHome|pathSeparator|\/)\}/g;

/** A server's folder and env file, which hold no references. */
export function pathsIn(spec: ServerSpec): string[] {
  return spec.transport === 'stdio' ? [spec.cwd ?? [], spec.envFile ?? []].flat() : [];
}

/** The names of the folder variables in a server's text. */
export function folderVariablesIn(spec: ServerSpec): string[] {
  const text = [...valuesIn(spec), ...pathsIn(spec)]
    .map((it) => joinValue(it, () => ' '))
    .join(' ');
  return [...text.matchAll(FOLDER_VARIABLE)].map(([, name = '']) => name);
}

/** What each stands for on this machine, with `root` as the open folder. */
export function foldersAt(root: string, host: Host): Record<string, string> {
  const { basename, sep } = pathsOf(host);
  return {
    workspaceFolder: root,
    workspaceFolderBasename: basename(root),
    userHome: host.home,
    pathSeparator: sep,
    '/': sep,
  };
}

export function fillFolders(text: string, folders: Record<string, string>): string {
  return text.replace(FOLDER_VARIABLE, (whole, name: string) => folders[name] ?? whole);
}

/** The server with its folder variables filled in. */
export function withFolders(
  { folderVariables, ...spec }: ServerSpec,
  folders: Record<string, string>,
): ServerSpec {
  if (!folderVariables) return spec;
  const fill = (text: string): string => fillFolders(text, folders);
  const filled = mapTexts<Value, Value>(spec, (value) => mapLiterals(value, fill));
  if (filled.transport !== 'stdio') return filled;
  const { cwd, envFile } = filled;
  return { ...filled, ...(cwd && { cwd: fill(cwd) }), ...(envFile && { envFile: fill(envFile) }) };
}
