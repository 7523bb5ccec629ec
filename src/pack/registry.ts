import { editConfig, readConfig } from '../config/file.ts';
import { isObject } from '../config/tree.ts';
import type { ConfigView, Json, JsonObject } from '../config/types.ts';
import { usageError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { hasFeature, isHttpOnly, type Project } from '../core/project.ts';
import { run } from '../system/run.ts';
import { aboutProject } from './about.ts';
import { ownershipMarker } from './ownership.ts';
import { fitDescription, packageEntry, remoteEntry, signsIn } from './registry-entry.ts';
import { layOut, serverFiles } from './server-files.ts';
import type { Target } from './types.ts';
import { occupied } from './zip.ts';

const SCHEMA = 'https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json';
const ENTRY_FILE = 'server.json';
const KEY_MODE =
  'MCP_OAUTH_ISSUER is not set here, so the entry asks for the API key. If the hosted server uses OAuth, set it and pack again.';
const GITHUB = /(?:(?:^|[@/])github\.com[:/]|^github:|^)([\w-]+)\/([\w.-]+?)(?:\.git)?\/?$/;

/** An entry for the MCP registry. It points at a package or a host, and holds no code. */
export const target: Target = async (project, { name: given, url }, context) => {
  const { root, version } = project;
  const about = aboutProject(project);
  const withOAuth = signsIn(project, context.host);
  const remote = remoteOf(project, url, withOAuth);
  const marker = remote ? undefined : ownershipMarker(project);
  const [, owner, repository] =
    GITHUB.exec(about.repository ?? (await originOf(root, context))) ?? [];
  const earlier = (await readEntry(`${root}/${ENTRY_FILE}`)).get(['name']);
  const name = entryName(
    given ?? marker?.name ?? earlier ?? (owner && `io.github.${owner}`),
    project,
  );

  const fieldsOver = (old: ConfigView): JsonObject => ({
    $schema: SCHEMA,
    name,
    description: fitDescription(project.description),
    version,
    ...(owner &&
      !old.get(['repository']) && {
        repository: { url: `https://github.com/${owner}/${repository}`, source: 'github' },
      }),
    ...(remote
      ? { remotes: merged(old.get(['remotes']), remote, 'type') }
      : {
          packages: merged(
            old.get(['packages']),
            packageEntry(project, about.packageName),
            'registryType',
          ),
        }),
  });
  const publish = `First publish ${about.packageName} ${version} under a package name that you own, with its ${marker?.path}: the registry looks there for ${name}.`;
  return {
    defaultFile: ENTRY_FILE,
    contents: () => (marker ? [ENTRY_FILE, marker.path] : [ENTRY_FILE]),
    notes: () => [
      ...(marker ? [publish] : []),
      ...(remote && project.addons.includes('oauth') && !withOAuth ? [KEY_MODE] : []),
      'List it with: mcp-publisher publish',
    ],
    async checkDestination(file: string): Promise<void> {
      const old = await readEntry(file);
      const isEntry = `${old.get(['$schema'])}`.endsWith('server.schema.json');
      if (old.exists && !isEntry && !old.get(['packages']) && !old.get(['remotes']))
        throw occupied(file);
    },
    stage: (folder) => layOut(serverFiles(project, context.host).read(), folder),
    async write(path: string): Promise<void> {
      await marker?.set(name);
      await editConfig(
        { path, format: 'json' },
        [[]],
        (old) => Object.entries(fieldsOver(old)).map(([key, value]) => ({ path: [key], value })),
        { newFileMode: 0o644 },
      );
    },
  };
};

function readEntry(path: string): Promise<ConfigView> {
  return readConfig({ path, format: 'json' }, [[]]);
}

function remoteOf(
  project: Project,
  url: string | undefined,
  withOAuth: boolean,
): JsonObject | undefined {
  if (url ? hasFeature(project, 'stdio') && !hasFeature(project, 'http') : isHttpOnly(project)) {
    const [kind, step] = url
      ? ['a stdio', 'Leave out --url to list it as a package.']
      : ['an HTTP', 'Say where it is hosted: --url https://example.com/mcp'];
    throw usageError('usage', `${project.name} is ${kind} server.`, step);
  }
  return url ? remoteEntry(url, withOAuth) : undefined;
}

function originOf(root: string, context: Context): Promise<string> {
  return run(['git', 'config', 'remote.origin.url'], context, { cwd: root }).catch(() => '');
}

function entryName(chosen: Json | undefined, project: Project): string {
  const name =
    typeof chosen === 'string' && !chosen.includes('/') ? `${chosen}/${project.name}` : chosen;
  if (typeof name === 'string' && /^(?=.{3,200}$)[a-z\d-]+(\.[a-z\d-]+)+\/[\w.-]+$/i.test(name))
    return name;
  const problem = name
    ? `${name} is not a registry name.`
    : 'The entry needs a name, and the project has no GitHub repository to take one from.';
  throw usageError(
    'usage',
    problem,
    `Give a namespace that you own, such as --name io.github.USER/${project.name}.`,
  );
}

/** Ours goes over the item of its kind. The user's other items and fields stay. */
function merged(old: Json | undefined, ours: JsonObject, kind: string): Json[] {
  const items = Array.isArray(old) ? old : [];
  const index = items.findIndex((item) => isObject(item) && item[kind] === ours[kind]);
  if (index < 0) return [...items, ours];
  const theirs = items[index] as JsonObject;
  const list = 'headers' in ours ? 'headers' : 'environmentVariables';
  return items.with(index, { ...theirs, ...ours, [list]: mergedInputs(theirs, ours, list) });
}

/** Variables are as declared now, and keep fields such as `choices`. Only the user knows other headers. */
function mergedInputs(theirs: JsonObject, ours: JsonObject, list: string): Json[] {
  const inputsOf = (item: JsonObject): JsonObject[] => [item[list]].flat().filter(isObject);
  const updated = inputsOf(ours).map((input) => {
    const { default: _, ...kept } = inputsOf(theirs).find(({ name }) => name === input.name) ?? {};
    return { ...kept, ...input };
  });
  const others = inputsOf(theirs).filter(({ name }) => !/^authorization$/i.test(`${name}`));
  return list === 'headers' ? [...updated, ...others] : updated;
}
