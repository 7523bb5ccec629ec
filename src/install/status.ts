import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { borrowedLocations } from '../agents/locations.ts';
import type { Agent } from '../agents/types.ts';
import { usageError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { readPackageJson } from '../core/package-json.ts';
import { MANIFEST_FILE, readProject } from '../core/project.ts';
import { deploymentFolder, deploymentOf } from '../releases/layout.ts';
import { liveRelease } from '../releases/record.ts';
import { missingFrom } from '../releases/status.ts';
import { resolveSource } from '../sources/resolve.ts';
import { type ListedServer, type Listing, listServers } from './list.ts';
import type { Selection } from './requests.ts';
import { namedAgents } from './selection.ts';

export interface StatusRequest extends Selection {
  /** Default: the name that `source` registers under. */
  name?: string;
  /** What you would register. With it, the deployed copy is compared with it. */
  source?: string;
  /** As given to `register`. */
  sourceId?: string;
}

export type SetupReason =
  /** There is no deployed copy, and there should be. */
  | 'not-deployed'
  /** The deployed copy of that name is from another source. */
  | 'other-project'
  /** Its version differs from the source's. */
  | 'other-version'
  /** Some of its files are gone. */
  | 'missing-files'
  /** No agent has the server, or one of those in `agents` lacks it. */
  | 'not-registered';

export interface Status {
  name: string;
  /** Whether `register` has something to do. A server that is merely disabled needs nothing. */
  needsSetup: boolean;
  reasons: SetupReason[];
  /** The version of `source`. */
  version?: string;
  deployment?: { folder: string; version?: string; missing: string[] };
  /** The ids of the agents that have the server switched on. */
  agents: string[];
  /** Its entries, disabled ones too. */
  entries: ListedServer[];
  unreadable: Listing['unreadable'];
}

/** Reads files, and starts nothing. */
export async function serverStatus(request: StatusRequest, context: Context): Promise<Status> {
  const { host } = context;
  const { source, sourceId } = request;
  const [sourced] = source
    ? await resolveSource(
        {
          source,
          sourceId,
          name: request.name,
          scope: request.scope === 'local' ? 'local' : 'user',
        },
        context,
      )
    : [];
  const name = sourced?.name ?? request.name;
  if (!name)
    throw usageError('usage', 'There is no server to look for.', 'Give a name or a source.');

  const { servers, unreadable } = await listServers(request, host);
  const entries = servers.filter((server) => server.name === name);
  const [run] = entries.flatMap((entry) => deploymentOf(entry, host) ?? []);
  const folder = sourced?.deployment?.folder ?? run ?? deploymentFolder(host, name);
  const release = liveRelease(folder);
  const deployed = release && {
    folder,
    version: release.version,
    missing: missingFrom(folder, release),
  };
  const version = source && (await versionOf(resolve(host.cwd, source)));
  const runsDeployed = entries.some((entry) => deploymentOf(entry, host) === folder);
  // In project scope, `register` gives agents that read one file one entry.
  const reads = (agent: Agent, entry: ListedServer): boolean =>
    entry.agent === agent.id ||
    (entry.scope === 'project' &&
      borrowedLocations(agent, host).some(({ file }) => file.path === entry.file));
  const lacks = (agent: Agent): boolean => !entries.some((entry) => reads(agent, entry));
  const enabled = entries.filter((entry) => entry.enabled);
  const sharing = namedAgents(request)?.filter((agent) => enabled.some((one) => reads(agent, one)));
  const found: Record<SetupReason, unknown> = {
    'not-deployed': !deployed && (runsDeployed || (sourced?.deployment && entries.length === 0)),
    'other-project': deployed && sourced?.deployment?.replaces,
    'other-version': deployed && version && deployed.version !== version,
    'missing-files': deployed?.missing.length,
    'not-registered': entries.length === 0 || namedAgents(request)?.some(lacks),
  };
  const reasons = (Object.keys(found) as SetupReason[]).filter((reason) => found[reason]);
  return {
    name,
    needsSetup: reasons.length > 0,
    reasons,
    version,
    deployment: deployed,
    agents: [
      ...new Set([...enabled.map(({ agent }) => agent), ...(sharing ?? []).map(({ id }) => id)]),
    ],
    entries,
    unreadable,
  };
}

async function versionOf(folder: string): Promise<string | undefined> {
  if (existsSync(join(folder, MANIFEST_FILE))) return (await readProject(folder)).version;
  return existsSync(join(folder, 'package.json')) ? readPackageJson(folder).version : undefined;
}
