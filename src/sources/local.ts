import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { CodedError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { checkName } from '../core/names.ts';
import { pathWithin } from '../core/paths.ts';
import { deploymentFolder, ENVIRONMENT_LINK } from '../releases/layout.ts';
import { SCRIPT_RUNNER } from '../releases/node/build.ts';
import { inEnvironment } from '../releases/python/paths.ts';
import { deploymentFor } from './deployment.ts';
import { lastingNode } from './lasting-paths.ts';
import { type Landmark, nodeLauncher, pythonLauncherFor } from './project-launcher.ts';
import { commandSpec, serverAsItIs } from './server.ts';
import type { LocalCode, Source, SourceRequest } from './types.ts';

/** A project from 0.1.0 lacks it until it is upgraded. */
const PYTHON_RELOADER = 'mcp_support/reload.py';

/** Code on this machine is deployed, linked or, in project scope, found by a launcher. */
export function fromLocal(found: LocalCode, asked: SourceRequest, host: Host): Source {
  const looping = asked.dev ? developing(found) : undefined;
  const local = looping ?? found;
  const request = looping ? { ...asked, dev: false, link: true } : asked;
  const name = checkName(request.name ?? local.name);
  const node = request.node ?? lastingNode(host);
  const { kind, recipe, project, build } = local;
  const about = {
    kind,
    id: request.sourceId ?? recipe.sourceId,
    startFiles: [found.file, ...(project ? [join(project.root, SCRIPT_RUNNER)] : [])],
    generated: Boolean(project),
    variables: project?.variables,
  };
  const usual = deploymentFolder(host, name);
  const isThere = existsSync(usual) && pathWithin(realpathSync(usual), local.file) !== undefined;

  const inPlace = request.trial
    ? !local.runsOnlyDeployed && request.link !== false
    : request.link || isThere;
  if (request.scope !== 'project' && !inPlace) {
    const deployment = deploymentFor(name, recipe, request, host);
    const { folder } = deployment;
    const python = local.interpreter
      ? [inEnvironment(join(folder, ENVIRONMENT_LINK), 'python')]
      : [];
    const interpreter = recipe.runtime === 'node' ? [node] : python;
    const spec = commandSpec([...interpreter, join(folder, recipe.entry), ...local.args]);
    return { ...serverAsItIs(name, spec, request, host), ...about, deployment };
  }

  const interpreter = recipe.runtime === 'node' ? [node] : (local.interpreter ?? []);
  const words =
    request.scope === 'project' ? launcherFor(local, request, host) : [...interpreter, local.file];
  const server = serverAsItIs(name, commandSpec([...words, ...local.args]), request, host);
  // No notes: a launcher's paths are relative on purpose.
  return { ...server, ...about, build, notes: [] };
}

function developing(local: LocalCode): LocalCode | undefined {
  if (local.project && local.recipe.runtime === 'python') {
    const source = join(local.project.root, 'src');
    const reloads = readdirSync(source).some((it) => existsSync(join(source, it, PYTHON_RELOADER)));
    return reloads ? { ...local, args: [...local.args, '--dev'] } : undefined;
  }
  const file = local.project && join(local.project.root, SCRIPT_RUNNER);
  return file && existsSync(file) ? { ...local, file, args: ['dev'] } : undefined;
}

function launcherFor(local: LocalCode, { projectRoot }: SourceRequest, host: Host): string[] {
  const root = realpathSync(projectRoot ?? host.cwd);
  const entry = pathWithin(root, local.file);
  if (entry === undefined) {
    throw new CodedError(
      'outside-project',
      `${local.file} is outside ${root}, so a teammate's clone would lack it.`,
      {
        hint: 'Move it into the project, or use --scope local for an entry that is yours alone.',
      },
    );
  }
  const landmark = landmarkFor(local, root, entry);
  if (local.recipe.runtime === 'node') return nodeLauncher(landmark, entry);

  const portable = (word: string): string => {
    if (!isAbsolute(word)) return word;
    const path = pathWithin(root, word);
    return path === undefined ? 'python3' : `./${path}`;
  };
  return pythonLauncherFor(
    landmark,
    [...(local.interpreter ?? []), local.file].map(portable),
    host.platform,
  );
}

function landmarkFor({ landmarks }: LocalCode, root: string, entry: string): Landmark {
  for (const { file, name } of landmarks) {
    const path = pathWithin(root, file);
    if (path && (name || path.includes('/'))) return { file: path, name };
  }
  // A subfolder may well have a `server.js` of its own.
  const ambiguous = !entry.includes('/') && existsSync(join(root, '.git'));
  return { file: ambiguous ? '.git' : entry, name: '' };
}
