import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { hasFeature, type Project } from '../../core/project.ts';
import { listOf } from '../../core/text.ts';
import { wronglyReadOnly } from '../openapi/effects.ts';
import type { OwnFiles } from './own-files.ts';

/** Something that a project does differently once it is upgraded. CHANGELOG.md lists them too. */
interface Change {
  /** A project whose record has a lower one is told. Give a new change the next number. */
  revision: number;
  /** Says nothing where the project is not affected. */
  describe(project: Project, own: OwnFiles): string | false;
}

const IN_SUBFOLDER =
  /^src\/(?:\w+\/)??(?:tools|resources|prompts)\/((?:[^_./][^/]*\/)+[^_./][^/]*)$/;
const LOADED_BY_NAME = /^src\/((middleware|server)\.ts|\w+\/middleware(\.py|\/__init__\.py))$/;
const LISTS_SCOPES = /\bscopes\s*[:=,]/;

const REFRESH = 'create-mcp-server add openapi FILE --refresh';

function naming(items: string[], sentence: string, most = 10): string | false {
  return items.length > 0 && `${sentence}: ${listOf(items, most)}.`;
}

function importedTools(own: OwnFiles): string[] {
  return [...own.keys()].filter(
    (path) => path.startsWith('src/tools/') && own.get(path)?.includes('callApi(api,'),
  );
}

function inSubfolders(own: OwnFiles, extension: string): string[] {
  return [...own.keys()].filter((path) => path.endsWith(extension) && IN_SUBFOLDER.test(path));
}

const CHANGES: Change[] = [
  {
    revision: 1,
    describe: (_, own) =>
      naming(
        inSubfolders(own, '.ts').filter(
          (path) =>
            !/\.(test|spec|d)\.ts$/.test(path) &&
            /^export (default|\{[^}]*\bdefault\b)/m.test(own.get(path) ?? ''),
        ),
        "Tools, resources and prompts in subfolders are now served, unless a file's or folder's name begins with _",
      ),
  },
  {
    revision: 1,
    describe: (_, own) =>
      naming(
        inSubfolders(own, '.py'),
        "Modules in subfolders are now imported at start-up and their tools served, unless a file's or folder's name begins with _",
      ),
  },
  {
    revision: 1,
    describe: (_, own) =>
      naming(
        [...own.keys()].filter((path) => LOADED_BY_NAME.test(path)),
        'These names now mean something to the server, which loads them at start-up',
      ),
  },
  {
    revision: 1,
    describe: (project) =>
      !hasFeature(project, 'http') &&
      existsSync(join(project.root, '.env')) &&
      "The project's .env is now read on stdio and by the tests. The real environment wins.",
  },
  {
    revision: 1,
    describe: ({ variables }) =>
      naming(
        Object.keys(variables).filter(
          (name) => variables[name]?.default !== undefined && !variables[name].secret,
        ),
        'Where it is unset or empty, a variable now has its default from mcp-server.json',
      ),
  },
  {
    revision: 1,
    describe: (project) =>
      hasFeature(project, 'python') &&
      'Tools, and the programs that they start, no longer find MCP_API_KEY in the environment.',
  },
  {
    revision: 1,
    describe: (_, own) =>
      own.get('tests/conftest.py')?.includes('mcp_support.testing') === false &&
      'Your tests/conftest.py is kept, so tests would use the real folder behind data_path(). To give them their own, replace our fixtures and option in it with: pytest_plugins = ["YOUR_PACKAGE.mcp_support.testing"]',
  },
  {
    revision: 1,
    describe: (project) =>
      existsSync(join(project.root, 'Dockerfile')) &&
      hasFeature(project, 'http') &&
      'Our Dockerfile now ships assets and the packages that you add, and keeps data in a volume at /data.',
  },
  {
    revision: 2,
    describe: (_, own) =>
      naming(
        importedTools(own).filter((path) => wronglyReadOnly(own.get(path) ?? '')),
        `Security: these tools say that they are read-only, but seem to change data. Delete them, or run ${REFRESH}, which withdraws them`,
        Number.POSITIVE_INFINITY,
      ),
  },
  {
    revision: 2,
    describe: (_, own) =>
      importedTools(own).length > 0 &&
      `Imported tools now refuse a number that has lost digits, and a cut page no longer shows the next page's cursor. For the other fixes (long ids as arguments, the rest of a cut page, read-only claims, JSON Patch, the limit in tokens), run ${REFRESH} for each API, then accept the new contracts with vitest run -u.`,
  },
  {
    revision: 3,
    describe: ({ addons }) =>
      addons.includes('cli') &&
      'run_command now allows more commands that only read, such as git blame and git grep. It refuses one that a repository could lead outside itself, or whose answer needs a filter or textconv program.',
  },
  {
    revision: 3,
    describe: ({ addons, root }) =>
      addons.includes('cli') &&
      existsSync(join(root, 'config.json')) &&
      'A build now keeps to the programs in config.json, wherever it is shipped. Pack and publish again: earlier packages allow the whole list in src/commands/defaults.ts.',
  },
  {
    revision: 3,
    describe: ({ addons }) =>
      addons.includes('fetch') &&
      'Fetched pages are now decoded and parsed as a browser does, with the packages parse5 and @exodus/bytes.',
  },
  {
    revision: 4,
    describe: (project, own) =>
      hasFeature(project, 'http') &&
      naming(
        [...own.keys()].filter(
          (path) => path.startsWith('src/') && LISTS_SCOPES.test(own.get(path) ?? ''),
        ),
        'Security: the API key now holds no scopes. List them in MCP_API_KEY_SCOPES, or set it to *, for it to run',
      ),
  },
  {
    revision: 4,
    describe: (project) =>
      hasFeature(project, 'http') &&
      'Security: each caller now gets 100 calls a second, and behind a proxy all who use the key are one caller. Raise MCP_RATE_LIMIT, or set it to 0 for no limit.',
  },
  {
    revision: 4,
    describe: (project) =>
      hasFeature(project, 'http') &&
      'Handshake-era clients can now be asked for input and can cancel. With replicas, have the proxy route by the Mcp-Session-Id header.',
  },
  {
    revision: 4,
    describe: () =>
      'A call that times out is now retryable only if its tool is read-only or idempotent, and a setting that the server cannot honour stops it.',
  },
  ...[
    'Security: over HTTP, a caller may now make 100 calls a second. Behind a proxy, all who use the key count as one: raise MCP_RATE_LIMIT, or set it to 0.',
    'Over HTTP, each request is now logged, unless MCP_LOG_REQUESTS is false.',
    'Resources and prompts now have the time limit of tools.',
  ].map((text) => ({
    revision: 5,
    describe: (project: Project) => hasFeature(project, 'python') && text,
  })),
];

export const REVISION = Math.max(...CHANGES.map(({ revision }) => revision));

export function changesSince(revision: number, project: Project, own: OwnFiles): string[] {
  return CHANGES.filter((change) => change.revision > revision).flatMap(
    ({ describe }) => describe(project, own) || [],
  );
}
