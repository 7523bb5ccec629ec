import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { CodedError } from '../../core/errors.ts';
import { hasFeature, type Project } from '../../core/project.ts';
import { type Extension, fileExists } from '../extend.ts';
import type { GeneratedFile } from '../files.ts';
import { type ComponentKind, type ComponentOptions, componentFor } from './component.ts';
import { pythonFiles } from './python.ts';
import { typescriptFiles } from './typescript.ts';

export function kindFits(project: Project, kind: ComponentKind): boolean {
  return kind === 'tool' || !hasFeature(project, 'raw');
}

export function assertKindFits(project: Project, kind: ComponentKind): void {
  if (kindFits(project, kind)) return;
  const message = `The ${project.template} template serves tools only, so it cannot take a ${kind}.`;
  throw new CodedError('tools-only', message, {
    hint: 'Add a tool instead. Resources and prompts fit the sdk, http and python templates.',
  });
}

/** Looked for, since the server may have been renamed since its package was named. */
export function pythonPackage({ root }: Project): string {
  const source = join(root, 'src');
  const names = existsSync(source) ? readdirSync(source).sort() : [];
  const found = names.find((name) => existsSync(join(source, name, 'server.py')));
  if (found) return found;
  throw new CodedError('bad-project', `No package in ${source} has a server.py.`, {
    hint: 'Restore that file from version control, then run the command again.',
  });
}

export function refuseTaken(project: Project, files: GeneratedFile[]): void {
  const taken = files
    .map(({ path }) => path)
    .filter((path) => lstatSync(join(project.root, path), { throwIfNoEntry: false }));
  if (taken.length > 0) throw fileExists(taken);
}

/** A module and its test, in the project's own dialect. */
export function planComponent(project: Project, options: ComponentOptions): Extension {
  assertKindFits(project, options.kind);
  const component = componentFor(options, project.name);
  const files = hasFeature(project, 'python')
    ? pythonFiles(component, pythonPackage(project))
    : typescriptFiles(component, project);
  refuseTaken(project, files);

  const assumed = options.kind === 'tool' && !options.effect;
  const note =
    'It is marked destructive, so agents ask first. If it is not, change its annotations.';
  return { files, notes: assumed ? [note] : [] };
}
