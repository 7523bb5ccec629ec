import { join } from 'node:path';
import { CodedError } from '../core/errors.ts';
import { BUILT_ENTRY, hasFeature, type Project } from '../core/project.ts';
import type { Tool } from '../probe/protocol.ts';
import { type About, aboutProject } from './about.ts';
import {
  pythonModule,
  requireStdio,
  type ServerFiles,
  serverFiles,
  toJsonFile,
} from './server-files.ts';
import type { Target } from './types.ts';
import { publicVariables } from './variables.ts';
import { checkZipDestination, writeZip } from './zip.ts';

const MANIFEST = 'manifest.json';
/** The bundle's host fills this in. */
const BUNDLE_FOLDER = `\${__dirname}`;

/** A bundle for Claude Desktop. */
export const target: Target = async (project, _request, { host }) => {
  requireStdio(project, '.mcpb');
  const server = serverFiles(project, host);
  const about = aboutProject(project);
  if (project.assets.includes(MANIFEST)) {
    throw new CodedError('bad-asset', `A bundle has a ${MANIFEST} of its own, so no asset can.`, {
      hint: 'Move that asset into a folder.',
    });
  }
  const write = (file: string, tools: Tool[]): void => {
    const manifest = toJsonFile(manifestOf(project, about, server, tools));
    writeZip(file, new Map([[MANIFEST, manifest], ...server.read()]));
  };
  return {
    defaultFile: `${project.name}-${project.version}.mcpb`,
    contents: () => [MANIFEST, ...server.contents()],
    notes: () => [...server.notes(), 'Open the file with Claude Desktop to install it.'],
    checkDestination: (file) => checkZipDestination(file, MANIFEST),
    stage(folder: string): string {
      const file = join(folder, 'trial.mcpb');
      write(file, []);
      return file;
    },
    write,
  };
};

function manifestOf(project: Project, about: About, server: ServerFiles, tools: Tool[]): object {
  const { name, version, description } = project;
  const variables = publicVariables(project);
  const env = Object.fromEntries(variables.map(([key]) => [key, `\${user_config.${key}}`]));
  const settings = variables.map(([key, variable]) => [
    key,
    {
      type: 'string',
      title: key,
      description: variable.description ?? key,
      required: Boolean(variable.required),
      sensitive: variable.secret,
      // With no default, a setting left blank would reach the server as its own placeholder.
      default: variable.default ?? (variable.required ? undefined : ''),
    },
  ]);
  const python = hasFeature(project, 'python');
  const { type, entry_point, ...command } = python
    ? startedByUv(server.contents())
    : startedByNode();
  const native = server.native();
  const node = native?.node ? `>=${native.node}.0.0 <${native.node + 1}.0.0` : '>=20.19';
  return {
    manifest_version: python ? '0.4' : '0.3',
    name,
    version,
    description,
    author: { name: about.author ?? name },
    server: { type, entry_point, mcp_config: { ...command, env } },
    tools: tools.map((tool) => ({ name: tool.name, description: tool.description })),
    compatibility: {
      platforms: native && [native.platform],
      runtimes: python ? { python: about.python } : { node },
    },
    user_config: Object.fromEntries(settings),
  };
}

interface Start {
  type: string;
  entry_point: string;
  command: string;
  args: string[];
}

function startedByNode(): Start {
  return {
    type: 'node',
    entry_point: BUILT_ENTRY,
    command: 'node',
    args: [`${BUNDLE_FOLDER}/${BUILT_ENTRY}`],
  };
}

function startedByUv(paths: string[]): Start {
  const module = pythonModule(paths);
  const args = ['run', '--no-dev', '--directory', BUNDLE_FOLDER, 'python', '-m', module];
  return { type: 'uv', entry_point: `src/${module}/__main__.py`, command: 'uv', args };
}
