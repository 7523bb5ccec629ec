import { existsSync, realpathSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { CodedError } from '../../core/errors.ts';
import type { Host } from '../../core/host.ts';
import { SCRIPT_RUNNER } from '../../releases/build.ts';
import { type Landmark, nodeLauncher, pythonLauncherFor } from '../../releases/launcher.ts';
import { inEnvironment } from '../../releases/python-paths.ts';
import { ENVIRONMENT_LINK } from '../../releases/record.ts';
import { deploymentFolder, pathWithin } from '../../releases/store.ts';
import { deployed } from '../deployed.ts';
import { lastingNode } from '../lasting-paths.ts';
import { checkName } from '../names.ts';
import { commandSpec, serverAsItIs } from '../server.ts';
import type { Provisioned, SourcedServer, SourceRequest } from '../types.ts';
import type { LocalServer } from './types.ts';

/** Code on this machine is deployed, linked or, in project scope, found by a launcher. */
export function fromLocal(found: LocalServer, asked: SourceRequest, host: Host): SourcedServer {
  const looping = asked.dev ? developing(found) : undefined;
  const local = looping ?? found;
  const request = looping ? { ...asked, dev: false, link: true } : asked;
  const name = checkName(request.name ?? local.name);
  const node = request.node ?? lastingNode(host);
  const about = { generated: Boolean(local.project), variables: local.project?.variables };
  const folder = deploymentFolder(host, name);
  const alreadyThere =
    existsSync(folder) && pathWithin(realpathSync(folder), local.file) !== undefined;

  const inPlace = request.trial ? !local.runsOnlyDeployed : request.link || alreadyThere;
  if (request.scope !== 'project' && !inPlace) {
    const deployable = local.deployable();
    const python = local.interpreter
      ? [inEnvironment(join(folder, ENVIRONMENT_LINK), 'python')]
      : [];
    const words = [
      ...(local.runtime === 'node' ? [node] : python),
      join(folder, deployable.entry),
      ...local.args,
    ];
    return { ...deployed(name, commandSpec(words), deployable, request, host), ...about };
  }

  const interpreter = local.runtime === 'node' ? [node] : (local.interpreter ?? []);
  const words =
    request.scope === 'project' ? launcherFor(local, request, host) : [...interpreter, local.file];
  const server = serverAsItIs(name, commandSpec([...words, ...local.args]), request, host);
  return {
    ...server,
    ...about,
    // A launcher's paths are relative on purpose.
    notes: [],
    async provision(context, options): Promise<Provisioned> {
      await local.build(context);
      return server.provision(context, options);
    },
  };
}

function developing(local: LocalServer): LocalServer | undefined {
  const file = local.project && join(local.project.root, SCRIPT_RUNNER);
  return file && existsSync(file) ? { ...local, file, args: ['dev'] } : undefined;
}

function launcherFor(local: LocalServer, { projectRoot }: SourceRequest, host: Host): string[] {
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
  if (local.runtime === 'node') return nodeLauncher(landmark, entry);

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

function landmarkFor({ landmarks }: LocalServer, root: string, entry: string): Landmark {
  for (const { file, name } of landmarks) {
    const path = pathWithin(root, file);
    if (path && (name || path.includes('/'))) return { file: path, name };
  }
  // A subfolder may well have a `server.js` of its own.
  const ambiguous = !entry.includes('/') && existsSync(join(root, '.git'));
  return { file: ambiguous ? '.git' : entry, name: '' };
}
