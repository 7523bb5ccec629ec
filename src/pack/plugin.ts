import { isAbsolute, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parseDocument } from 'yaml';
import { CodedError, usageError } from '../core/errors.ts';
import { pathWithin } from '../core/paths.ts';
import { shellWord } from '../core/printable.ts';
import {
  BUILT_ENTRY,
  hasFeature,
  MANIFEST_FILE,
  type Project,
  SKILL_FILE,
} from '../core/project.ts';
import { textOf } from '../scaffold/files.ts';
import { slug } from '../scaffold/identity.ts';
import { aboutProject } from './about.ts';
import { type FolderPlan, planFolder, RECORD_FILE, writeFolder } from './folder.ts';
import { type Plugin, pluginManifests } from './plugin-manifests.ts';
import { installCommands, pluginReadme } from './plugin-readme.ts';
import {
  LICENCES,
  layOut,
  pythonModule,
  requireStdio,
  type ServerFiles,
  serverFiles,
} from './server-files.ts';
import type { Files, Target } from './types.ts';
import { publicVariables, refuseSecrets } from './variables.ts';

/** Not at the top, where agents would take an asset named `commands` or `hooks` for their own. */
const SERVER = 'server';
const SKILL_FOLDER = 'skill/';
const FRONT_MATTER = /(?<=^\s*---[ \t]*\r?\n).*?(?=^---)/ms;
const GIT_SETTINGS = /(^|\/)\.git(ignore|attributes)$/;

/** The deepest file wins, so these hold whatever the repository or the user's own settings say. */
const FOR_GIT: Files = new Map([
  [
    `${SERVER}/.gitignore`,
    '# The plugin needs dist and node_modules, which git is often told to ignore.\n' +
      '!*\n.DS_Store\n__pycache__\n/.env\n/.venv\n/uv.lock\n',
  ],
  [
    `${SERVER}/.gitattributes`,
    '# Every clone gets the bytes that were packed.\n* -text -filter -ident linguist-generated\n',
  ],
]);

/** A folder that agents install with their own commands, from a disk or from a git repository. */
export const target: Target = async (project, _request, { host }) => {
  requireStdio(project, 'plugin');
  refuseDataInside(project);
  const server = serverFiles(project, host);
  const plugin = describePlugin(project, server);
  const { name, version } = plugin;
  const manifests = pluginManifests(plugin);
  refuseSecrets(manifests, project, host);
  let written: FolderPlan | undefined;

  return {
    defaultFile: `${name}-plugin`,
    contents: () => [
      ...manifests.keys(),
      'README.md',
      ...server.contents().flatMap((path) => placesOf(path, name)),
      ...FOR_GIT.keys(),
      RECORD_FILE,
    ],
    notes: (folder) => [
      ...server.notes(),
      ...(written ? notesOn(written, project) : []),
      ...installCommands(name, shellWord(folder)).map(
        ([agent, ...commands]) => `${agent}: ${commands.join(' && ')}`,
      ),
      "To share it, push the folder as a git repository, and give its URL in the folder's place.",
    ],
    checkDestination(folder: string): void {
      refuseInsideSources(folder, project);
      planFolder(folder, manifests, version);
    },
    stage: (folder) => layOut(server.read(), folder),
    write(folder: string): void {
      const readme = pluginReadme(plugin, needsOf(project, server));
      const files = [...manifests, ['README.md', readme] as const, ...placed(server.read(), name)];
      written = planFolder(folder, new Map([...files, ...FOR_GIT]), version);
      writeFolder(folder, written);
    },
  };
};

function describePlugin(project: Project, server: ServerFiles): Plugin {
  // The strictest rule, which is a skill's: lowercase words with single hyphens.
  const name = slug(project.name).replace(/[-_]+/g, '-');
  if (!name) {
    throw new CodedError('bad-project', `A plugin cannot be called ${project.name}.`, {
      hint: `Use letters from a to z, digits and hyphens for the name in ${SKILL_FILE}.`,
    });
  }
  const module = hasFeature(project, 'python') && pythonModule(server.contents());
  return {
    name,
    version: project.version,
    description: project.description,
    author: aboutProject(project).author || name,
    variables: publicVariables(project),
    start: (root) =>
      module
        ? {
            command: 'uv',
            args: ['run', '--no-dev', '--project', `${root}/${SERVER}`, 'python', '-Pm', module],
          }
        : { command: 'node', args: [`${root}/${SERVER}/${BUILT_ENTRY}`] },
  };
}

/** Where one of the server's files goes. Agents seek the skill, and people the licence, at the top. */
function placesOf(path: string, name: string): string[] {
  // Such a file of a package's could keep its other files out of the repository.
  if (path.startsWith('node_modules/') && GIT_SETTINGS.test(path)) return [];
  const inServer = `${SERVER}/${path}`;
  if (LICENCES.includes(path)) return [path, inServer];
  if (!path.startsWith(SKILL_FOLDER)) return [inServer];
  return [`skills/${name}/${path.slice(SKILL_FOLDER.length)}`, inServer];
}

function placed(server: Files, name: string): Files {
  const files: Files = new Map();
  for (const [path, content] of server) {
    for (const place of placesOf(path, name)) files.set(place, content);
  }
  const skill = textOf(server.get(SKILL_FILE) ?? '');
  return files.set(`skills/${name}/SKILL.md`, withName(skill, name));
}

/** A skill whose name is not its folder's is passed over. */
function withName(skill: string, name: string): string {
  return skill.trimStart().replace(FRONT_MATTER, (text) => {
    const fields = parseDocument(text);
    fields.set('name', name);
    return fields.toString({ lineWidth: 0 });
  });
}

function needsOf(project: Project, server: ServerFiles): string {
  if (hasFeature(project, 'python')) return 'uv, which installs its packages at the first start';
  const native = server.native();
  const node = native?.node ? `Node.js ${native.node}` : 'Node.js 20.19 or later';
  return native ? `${node} on ${native.platform}-${native.arch}` : node;
}

function notesOn(plan: FolderPlan, project: Project): string[] {
  const { before, digests, kept, version, write } = plan;
  const notes = kept.map((path) => `Kept your own ${path}.`);
  const isChanged = !isDeepStrictEqual(before.files, digests);
  if (isChanged && before.version === version) {
    const file = hasFeature(project, 'python') ? 'pyproject.toml' : 'package.json';
    notes.push(
      `It has changed, and is still ${version}. An agent that has it updates only to a new version: raise it in ${file}.`,
    );
  }
  for (const path of write.keys()) {
    if (!path.endsWith('/.gitignore') || FOR_GIT.has(path)) continue;
    notes.push(`The asset ${path} may hide others from git. Add them with: git add --force server`);
  }
  return notes;
}

/** An update replaces the plugin's folder, and a relative data folder would lie in it. */
function refuseDataInside({ variables }: Project): void {
  const folder = variables.MCP_DATA_DIR?.default?.toString().trim();
  if (!folder || isAbsolute(folder) || /^~($|[\\/])/.test(folder)) return;
  const message =
    'The default of MCP_DATA_DIR is inside the plugin, so an update would lose the data.';
  throw new CodedError('bad-project', message, {
    hint: `Remove that default from ${MANIFEST_FILE}, or begin it with ~/.`,
  });
}

function refuseInsideSources(folder: string, { root, assets }: Project): void {
  const around = ['src', 'skill', 'dist', ...assets].find(
    (path) => pathWithin(join(root, path), folder) !== undefined,
  );
  if (!around) return;
  const message = `A plugin in ${around} would be shipped as a part of the server.`;
  throw usageError('usage', message, 'Name a folder outside it with --out.');
}
