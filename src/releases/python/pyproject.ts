import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import { CodedError, messageOf } from '../../core/errors.ts';
import type { PythonNeeds } from '../types.ts';

export const DECLARATIONS = ['pyproject.toml', 'uv.lock', 'requirements.txt'];

export interface Pyproject {
  project?: {
    name?: string;
    version?: string;
    'requires-python'?: string;
    dependencies?: string[];
    'optional-dependencies'?: Record<string, string[]>;
    scripts?: Record<string, string>;
  };
  tool?: { poetry?: Pyproject['project'] };
  'build-system'?: object;
}

export function parseToml(text: string, file: string): Record<string, unknown> {
  try {
    return parse(text);
  } catch (cause) {
    throw new CodedError('bad-project', `Cannot read ${file}: ${messageOf(cause)}`, {
      hint: 'Correct that file, then run the command again.',
      cause,
    });
  }
}

export function readPyproject(root: string): Pyproject {
  const file = join(root, 'pyproject.toml');
  return existsSync(file) ? parseToml(new TextDecoder().decode(readFileSync(file)), file) : {};
}

/** What a project depends on, without the project itself. */
export function dependenciesOf(root: string, { project }: Pyproject): string[] {
  if (project?.dependencies?.length) return ['--', ...project.dependencies];
  return existsSync(join(root, 'requirements.txt')) ? ['-r', 'requirements.txt'] : [];
}

export function isPackage(pyproject: Pyproject): boolean {
  return Boolean(pyproject['build-system'] ?? pyproject.project?.scripts);
}

/** What runs a project once its source is gone. */
export function needsOfProject(root: string): PythonNeeds {
  const pyproject = readPyproject(root);
  return {
    folder: root,
    python: pyproject.project?.['requires-python'],
    install: isPackage(pyproject) ? ['.'] : dependenciesOf(root, pyproject),
    locked: existsSync(join(root, 'uv.lock')) ? pyproject.project?.name : undefined,
  };
}
