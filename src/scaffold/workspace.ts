import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, posix, relative, sep } from 'node:path';
import { up } from 'empathic/walk';
import picomatch from 'picomatch';
import { type Document, openDocument } from '../config/document.ts';
import { editDocument } from '../config/edit.ts';
import type { Json, KeyPath } from '../config/types.ts';
import { CodedError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { isObject } from '../core/objects.ts';
import { readPackageJson } from '../core/package-json.ts';
import { findUpward } from '../core/project.ts';
import {
  declaredPackageManager,
  launchingPackageManager,
  lockingPackageManager,
  type PackageManagerName,
} from '../system/package-manager.ts';
import type { GeneratedFile } from './files.ts';

const PNPM_FILE = 'pnpm-workspace.yaml';

/** The npm, pnpm, Yarn or Bun workspace that a new project joins. */
export interface Workspace {
  root: string;
  /** The project's path from `root`. */
  member: string;
  packageManager: PackageManagerName;
  /** The workspace's own file, if it must change. Its path is from the project. */
  files: GeneratedFile[];
}

interface Declaration {
  before: Buffer;
  document: Document;
  /** Where the file lists its members. */
  at: KeyPath;
  patterns: string[];
}

/** The nearest workspace above `project` in its repository, unless that rules the folder out. */
export async function workspaceAround(project: string, host: Host): Promise<Workspace | undefined> {
  const repository = findUpward(project, '.git');
  if (repository === project) return undefined;
  for (const root of up(dirname(project), { last: repository })) {
    const found = await declarationIn(root);
    if (!found) continue;
    const member = relative(root, project).replaceAll(sep, '/');
    const excluded = found.patterns.filter((it) => it.startsWith('!')).map((it) => it.slice(1));
    if (matches(member, excluded)) return undefined;
    const isPnpm = found.document.file.format === 'yaml';
    const packageManager = isPnpm ? 'pnpm' : managerOf(root, host);
    if (packageManager === 'yarn') requireNodeModules(root);
    return { root, member, packageManager, files: changesTo(found, member, project) };
  }
  return undefined;
}

async function declarationIn(root: string): Promise<Declaration | undefined> {
  for (const [name, format, key] of [
    [PNPM_FILE, 'yaml', 'packages'],
    ['package.json', 'json', 'workspaces'],
  ] as const) {
    const path = join(root, name);
    const before = existsSync(path) ? readFileSync(path) : undefined;
    // Any package.json at all may lie above, and need not be sound.
    if (!before?.includes(key)) continue;
    const document = await openDocument({ path, format }, before, [[key], ['allowBuilds']]);
    const value = document.value[key];
    const [at, list] = isObject(value) ? [[key, 'packages'], value.packages] : [[key], value];
    if (Array.isArray(list)) return { before, document, at, patterns: list.map(String) };
  }
  return undefined;
}

function matches(member: string, patterns: string[]): boolean {
  const globs = patterns.map((it) => posix.join(it, '.').replace(/\/$/, ''));
  return picomatch.isMatch(member, globs);
}

function managerOf(root: string, host: Host): PackageManagerName {
  const known = declaredPackageManager(readPackageJson(root)) ?? lockingPackageManager(root);
  if (known) return known.name;
  if (existsSync(join(root, '.yarnrc.yml'))) return 'yarn';
  // pnpm does not read a list in package.json.
  const { name } = launchingPackageManager(host);
  return name === 'pnpm' ? 'npm' : name;
}

/** From version 2, Yarn writes no node_modules unless told to, and only the root can tell it. */
function requireNodeModules(root: string): void {
  const textOf = (name: string): string =>
    existsSync(join(root, name)) ? readFileSync(join(root, name), 'utf8') : '';
  const isModern =
    /^yarn@(?!1\.)/.test(readPackageJson(root).packageManager ?? '') ||
    textOf('yarn.lock').includes('__metadata');
  if (!isModern || /^nodeLinker: *["']?(node-modules|pnpm)/m.test(textOf('.yarnrc.yml'))) return;
  const message = `The workspace ${root} uses Yarn's Plug'n'Play, and agents start a server with plain Node.`;
  throw new CodedError('unsupported-workspace', message, {
    hint: 'Set nodeLinker: node-modules in its .yarnrc.yml, or create the project outside it.',
  });
}

function changesTo(
  { before, document, at, patterns }: Declaration,
  member: string,
  project: string,
): GeneratedFile[] {
  const edits: { path: KeyPath; value: Json }[] = [];
  const included = patterns.filter((it) => !it.startsWith('!'));
  if (!matches(member, included)) edits.push({ path: at, value: [...patterns, member] });
  // pnpm stops at an install script that it has not been told about. esbuild works without its own.
  const { allowBuilds, ...rest } = document.value;
  const isDecided =
    (isObject(allowBuilds) && 'esbuild' in allowBuilds) ||
    Object.keys(rest).some((key) => /BuiltDependencies$|AllowAllBuilds$/.test(key));
  if (document.file.format === 'yaml' && !isDecided) {
    edits.push({ path: ['allowBuilds', 'esbuild'], value: false });
  }
  const edited = editDocument(document, edits);
  const path = relative(project, document.file.path).replaceAll(sep, '/');
  return edited ? [{ path, content: Buffer.concat(edited.bytes), before }] : [];
}
