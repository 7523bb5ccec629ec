import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CodedError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import {
  hasFeature,
  isHttpOnly,
  MANIFEST_FILE,
  type Project,
  SKILL_FILE,
} from '../core/project.ts';
import { listOf } from '../core/text.ts';
import { isAsset, listAssets } from '../releases/assets.ts';
import { listFiles, MOST_BYTES, withoutLinks } from '../releases/list-files.ts';
import { builtFiles, type Native, readBuildRecord } from '../releases/node/build-record.ts';
import { listDependencies } from '../releases/node/packages.ts';
import { checkUnlistedAssets } from '../releases/unlisted-assets.ts';
import type { Files } from './types.ts';
import { publicVariables, refuseSecrets } from './variables.ts';
import { modeOf } from './zip.ts';

const PYTHON_CODE = /\.pyi?$|\/py\.typed$/;
/** A plain zip file counts its entries in 16 bits. */
const MOST_ZIPPED = 65_000;
export const LICENCES = ['LICENSE', 'LICENSE.md', 'LICENSE.txt'];

/** The known files of a server. Nothing else in the project is ever looked at for packing. */
export interface ServerFiles {
  /** An installed package is one item. Before a build, those are the last build's. */
  contents(): string[];
  notes(): string[];
  native(): Native | undefined;
  /** Call it once the project is built. It reads once, so the bytes that were tried are shipped. */
  read(): Files;
}

export function serverFiles(project: Project, host: Host): ServerFiles {
  const { root, name, version, template, transports, addons, assets } = project;
  const python = hasFeature(project, 'python');
  const listNotes = programListNotes(project);
  const variables = Object.fromEntries(publicVariables(project));
  const manifest = {
    template,
    transports,
    addons,
    ...(assets.length > 0 && { assets }),
    variables,
  };
  const made: Files = new Map([[MANIFEST_FILE, toJsonFile(manifest)]]);
  if (!python) {
    made.set('package.json', toJsonFile({ name, version, private: true, type: 'module' }));
  }
  const native = (): Native | undefined => readBuildRecord(root).native;

  function survey(): { paths: string[]; notes: string[] } {
    const code = python ? pythonCode(project) : { paths: builtFiles(root), notes: [] };
    const listed = listAssets(root, assets);
    const all = [SKILL_FILE, ...present(root, LICENCES), ...code.paths, ...listed.contents.keys()];
    const withheld = `Left out, as they may hold secrets: ${listed.withheld.join(', ')}.`;
    return {
      paths: [...new Set(all)].filter((path) => !made.has(path)),
      notes: [...code.notes, ...(listed.withheld.length > 0 ? [withheld] : [])],
    };
  }

  let shipped: Files | undefined;
  function read(): Files {
    if (shipped) return shipped;
    const own = new Map(survey().paths.map((path) => [path, join(root, path)]));
    const packages = withoutLinks(listDependencies({ dependencies: 'recorded' }, root));
    const sizes = [...own.values(), ...packages.values()].map((file) => statSync(file).size);
    if (sizes.length > MOST_ZIPPED || sizes.reduce((sum, size) => sum + size, 0) > MOST_BYTES) {
      throw new CodedError(
        'source-too-large',
        `${name} is too large to pack: it has over 65,000 files or 1 GB.`,
        {
          hint: 'List fewer assets, or name large JavaScript packages under "bundle" in mcp-server.json.',
        },
      );
    }
    const files = readAll(own);
    refuseSecrets(files, project, host);
    shipped = new Map([...readAll(packages), ...files, ...made]);
    return shipped;
  }
  return {
    contents: () => [
      ...survey().paths,
      ...made.keys(),
      ...readBuildRecord(root).packages.map((it) => `node_modules/${it}/`),
    ],
    notes: () => [
      ...survey().notes,
      ...listNotes,
      ...checkUnlistedAssets(root, assets),
      ...nativeNotes(native()),
    ],
    native,
    read,
  };
}

/** config.json is not packed. Its list of programs goes along in the build. */
function programListNotes({ root, addons, generator }: Project): string[] {
  if (!addons.includes('cli') || !existsSync(join(root, 'config.json'))) return [];
  if (generator)
    return ['It allows only what both config.json and src/commands/defaults.ts allow.'];
  throw new CodedError(
    'bad-project',
    'This build would allow programs that config.json does not.',
    {
      hint: 'Run create-mcp-server upgrade, then pack again.',
    },
  );
}

function pythonCode({ root, assets }: Project): { paths: string[]; notes: string[] } {
  const { contents, withheld } = listFiles(root, ['src']);
  const paths = [...contents.keys()].filter((it) => !it.endsWith('/mcp_support/generated.json'));
  const left = [...withheld, ...paths.filter((path) => !PYTHON_CODE.test(path))].filter(
    (path) => !isAsset(path, assets),
  );
  const note = `Only Python files and "assets" are packed. Left out: ${left.join(', ')}.`;
  const code = paths.filter((path) => PYTHON_CODE.test(path));
  return {
    paths: ['pyproject.toml', ...present(root, ['README.md']), ...code],
    notes: left.length > 0 ? [note] : [],
  };
}

function nativeNotes(native: Native | undefined): string[] {
  if (!native) return [];
  const { platform, arch, node, addons, programs } = native;
  const names = listOf(addons.length > 0 ? addons.map(({ name }) => name) : programs);
  const target = `${platform}-${arch}${node ? ` with Node ${node}` : ''}`;
  return [`It runs only on ${target}, because of ${names}. Pack it on each system that needs it.`];
}

function readAll(files: Map<string, string>): Files {
  return new Map([...files].map(([path, file]) => [path, readFileSync(file)]));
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
    writeFileSync(join(folder, path), content, { mode: modeOf(content) });
  }
  return folder;
}

/** The package that `python -m` starts, among the paths of a Python server's files. */
export function pythonModule(paths: string[]): string {
  const [module] = paths.flatMap((path) => /^src\/(\w+)\/__main__\.py$/.exec(path)?.[1] ?? []);
  if (module) return module;
  throw new CodedError('bad-project', 'No package under src has a __main__.py to start.', {
    hint: 'Restore that file from version control.',
  });
}

export function requireStdio(project: Project, artifact: string): void {
  if (!isHttpOnly(project)) return;
  const message = `A ${artifact} holds a stdio server, and ${project.name} is an HTTP server.`;
  throw new CodedError('wrong-template', message, {
    hint: 'Run create-mcp-server add stdio. Or host it, then run: create-mcp-server pack registry --url https://YOUR-HOST/mcp',
  });
}
