import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CodedError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import {
  BUILT_ENTRY,
  hasFeature,
  isHttpOnly,
  MANIFEST_FILE,
  type Project,
  SKILL_FILE,
} from '../core/project.ts';
import { listFiles } from '../releases/list-files.ts';
import type { Files } from './types.ts';
import { publicVariables, refuseSecrets } from './variables.ts';

const PYTHON_CODE = /\.pyi?$|\/py\.typed$/;
const LICENCES = ['LICENSE', 'LICENSE.md', 'LICENSE.txt'];

/** The known files of a server. Nothing else in the project is ever looked at for packing. */
export interface ServerFiles {
  paths: string[];
  notes: string[];
  /** Call it once the project is built. It reads once, so the bytes that were tried are shipped. */
  read(): Files;
}

export function serverFiles(project: Project, host: Host): ServerFiles {
  const { root, name, version, template, transports, addons } = project;
  const variables = Object.fromEntries(publicVariables(project));
  const made: Files = new Map([
    [MANIFEST_FILE, toJsonFile({ template, transports, addons, variables })],
  ]);
  const copied = [SKILL_FILE, ...present(root, LICENCES)];
  const notes: string[] = [];

  if (hasFeature(project, 'python')) {
    const { contents, withheld } = listFiles(root, ['src']);
    const paths = [...contents.keys()].filter(
      (path) => !path.endsWith('/mcp_support/generated.json'),
    );
    const left = [...withheld, ...paths.filter((path) => !PYTHON_CODE.test(path))];
    copied.push(
      'pyproject.toml',
      ...present(root, ['README.md']),
      ...paths.filter((path) => PYTHON_CODE.test(path)),
    );
    if (left.length > 0) notes.push(`Only Python files are packed. Left out: ${left.join(', ')}.`);
  } else {
    made.set('package.json', toJsonFile({ name, version, private: true, type: 'module' }));
    copied.push(BUILT_ENTRY);
  }

  let shipped: Files | undefined;
  function read(): Files {
    if (shipped) return shipped;
    const files: Files = new Map(copied.map((path) => [path, readFileSync(join(root, path))]));
    refuseSecrets(files, project, host);
    shipped = new Map([...files, ...made]);
    return shipped;
  }
  return { paths: [...copied, ...made.keys()], notes, read };
}

function present(root: string, paths: string[]): string[] {
  return paths.filter((path) => existsSync(join(root, path)));
}

export function toJsonFile(value: object): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

export function layOut(files: Files, folder: string): string {
  for (const [path, content] of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

export function requireStdio(project: Project, kind: string): void {
  if (!isHttpOnly(project)) return;
  const message = `A .${kind} holds a stdio server, and ${project.name} is an HTTP server.`;
  throw new CodedError('wrong-template', message, {
    hint: 'Run create-mcp-server add stdio. Or host it, then run: create-mcp-server pack registry --url https://YOUR-HOST/mcp',
  });
}
