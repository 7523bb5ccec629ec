import { join } from 'node:path';
import { CodedError } from '../core/errors.ts';
import { BUILT_ENTRY, hasFeature, type Project } from '../core/project.ts';
import type { Tool } from '../probe/protocol.ts';
import { type About, aboutProject } from './about.ts';
import { requireStdio, serverFiles, toJsonFile } from './server-files.ts';
import type { Target } from './types.ts';
import { publicVariables } from './variables.ts';
import { checkZipDestination, writeZip } from './zip.ts';

const MANIFEST = 'manifest.json';
/** The bundle's host fills this in. */
const BUNDLE_FOLDER = `\${__dirname}`;

/** A bundle for Claude Desktop. */
export const target: Target = async (project, _request, { host }) => {
  requireStdio(project, 'mcpb');
  const server = serverFiles(project, host);
  const about = aboutProject(project);
  const write = (file: string, tools: Tool[]): void => {
    const manifest = toJsonFile(manifestOf(project, about, server.paths, tools));
    writeZip(file, new Map([[MANIFEST, manifest], ...server.read()]));
  };
  return {
    defaultFile: `${project.name}-${project.version}.mcpb`,
    contents: [MANIFEST, ...server.paths],
    notes: () => [...server.notes, 'Open the file with Claude Desktop to install it.'],
    checkDestination: (file) => checkZipDestination(file, MANIFEST),
    stage(folder: string): string {
      const file = join(folder, 'trial.mcpb');
      write(file, []);
      return file;
    },
    write,
  };
};

function manifestOf(project: Project, about: About, paths: string[], tools: Tool[]): object {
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
  const { type, entry_point, ...command } = python ? startedByUv(paths) : startedByNode();
  return {
    manifest_version: python ? '0.4' : '0.3',
    name,
    version,
    description,
    author: { name: about.author ?? name },
    server: { type, entry_point, mcp_config: { ...command, env } },
    tools: tools.map((tool) => ({ name: tool.name, description: tool.description })),
    compatibility: { runtimes: python ? { python: about.python } : { node: '>=20.19' } },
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
  const entry = paths.find((path) => /^src\/\w+\/__main__\.py$/.test(path));
  if (!entry) {
    throw new CodedError('bad-project', 'No package under src has a __main__.py to start.', {
      hint: 'Restore that file from version control.',
    });
  }
  const [, module = ''] = entry.split('/');
  const args = ['run', '--no-dev', '--directory', BUNDLE_FOLDER, 'python', '-m', module];
  return { type: 'uv', entry_point: entry, command: 'uv', args };
}
