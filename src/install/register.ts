import { detectAgents } from '../agents/detect.ts';
import { projectRoot } from '../agents/project-root.ts';
import { findAgent } from '../agents/registry.ts';
import type { Agent } from '../agents/types.ts';
import type { Context, Host } from '../core/host.ts';
import { type ServerSpec, TIMEOUT_VARIABLE } from '../core/server.ts';
import { secretsOf } from '../secrets/detect.ts';
import { resolveSource } from '../sources/resolve.ts';
import type { SourcedServer, SourceRequest } from '../sources/types.ts';
import { readParking } from '../state/parked.ts';
import { type Applied, finishRun, type Run, record, startRun } from './apply.ts';
import { refuseAsVariableName } from './credentials.ts';
import { mayBeCommitted } from './project-file.ts';
import { type Incoming, type Put, putOperation, staysDisabled } from './put.ts';
import { isChange, type RegisterReport, type Verified } from './report.ts';
import { namedAgents, type Selection } from './selection.ts';
import { applyAsking, finishTakeovers } from './takeover.ts';
import { findTargets } from './targets.ts';

export interface RegisterRequest extends Selection, Omit<SourceRequest, 'scope' | 'projectRoot'> {
  /** Default: the entry's present one, else five minutes. */
  timeoutMs?: number;
  startupTimeoutMs?: number;
  /** Default: true. */
  verify?: boolean;
  /** Takes over a name that an unrelated server has. */
  force?: boolean;
  dryRun?: boolean;
}

/** Deploys a source, proves that it answers, and adds it to agents. */
export async function registerServer(
  request: RegisterRequest,
  context: Context,
): Promise<RegisterReport> {
  const { host } = context;
  const { scope = 'user', configFile, force } = request;
  const named = namedAgents(request);
  const root = scope === 'user' ? undefined : projectRoot(host);
  const sourced = await resolveSource({ ...request, scope, projectRoot: root }, context);
  for (const { spec } of sourced) refuseAsVariableName(spec);
  const command = `register ${sourced.map(({ name }) => name).join(', ')}`;
  const run = startRun(command, context, request.dryRun);

  const parking = await readParking(host);
  const agents = named ?? defaultAgents(run);
  const { targets, lacking } = await findTargets({ agents, scope, configFile, parking }, host);
  const servers: RegisterReport['servers'] = [];
  for (const source of sourced) {
    const server = incoming(source, request, host);
    const puts = targets.map((target) => putOperation(target, server, { force, parking, host }));
    const { applied, verified } = await install(run, source, puts, request);
    record(run, applied);
    run.report.results.push(...lacking(source.name));
    await settle(run, source, applied);
    servers.push({ name: source.name, verified });
  }
  if (!request.dryRun && run.report.results.some(isChange)) {
    run.report.notes.push('An agent that is already running sees this once you restart it.');
  }
  return { ...finishRun(run, Boolean(named)), servers };
}

function defaultAgents({ context, report }: Run): Agent[] {
  const detected = detectAgents(context.host);
  if (detected.length > 0) return detected;
  report.notes.push(
    'No agent was detected, so Claude Code is assumed. Choose others with --agent.',
  );
  return [findAgent('claude-code')];
}

function incoming(source: SourcedServer, request: RegisterRequest, host: Host): Incoming {
  const { name, generated, deployment } = source;
  const { timeoutMs = source.spec.timeoutMs, startupTimeoutMs = source.spec.startupTimeoutMs } =
    request;
  const spec: ServerSpec = { ...source.spec, timeoutMs, startupTimeoutMs };
  const variables = Object.entries(source.variables ?? {});
  const declaredSecret = variables.filter(([, { secret }]) => secret).map(([variable]) => variable);
  // Several agents hand a server only what its entry names.
  const wants = variables.flatMap(([variable, { required, secret, default: fallback }]) => {
    const isNeeded = Boolean(required) && fallback === undefined;
    const isWanted = variable !== TIMEOUT_VARIABLE && (isNeeded || (secret && host.env[variable]));
    return isWanted ? [{ variable, required: isNeeded }] : [];
  });
  return {
    name,
    spec,
    secrets: secretsOf(spec, declaredSecret),
    declaredSecret,
    generated,
    wants,
    unchosen: source.unchosen,
    signsIn: source.signsIn,
    deployment,
  };
}

export interface Installed {
  applied: Applied<Put>[];
  verified?: Verified;
}

async function install(
  run: Run,
  source: SourcedServer,
  puts: Put[],
  request: RegisterRequest,
): Promise<Installed> {
  const { name, deployment } = source;
  const { dryRun, deployments, notes } = run.report;
  if (!dryRun && (deployment || request.verify !== false)) {
    const { provisionAndApply } = await import('./provision.ts');
    return provisionAndApply(run, source, puts, request);
  }
  // Nothing stands between deciding and writing, so each file is opened once.
  const provisioned = dryRun ? undefined : await source.provision(run.context);
  notes.push(...(provisioned?.notes ?? []));
  const applied = await applyAsking(run, puts);
  if (deployment && applied.some(({ error }) => !error)) {
    deployments.push({ name, folder: deployment.folder, action: 'deployed' });
  }
  return { applied };
}

/** Whether a name that was registered before is on its agent's list of those that are off. */
async function isListedOff(placed: Put[], host: Host): Promise<boolean> {
  const put = placed.find(
    ({ location, planned }) => planned?.old && 'list' in (location.agent.off ?? {}),
  );
  if (!put || put.location.scope === 'user') return false;
  const { entriesNamed, readInventory } = await import('./inventory.ts');
  const inventory = await readInventory({ agents: [put.location.agent.id] }, host);
  return entriesNamed(put.name, inventory).some(({ state }) => state === 'off');
}

/** What follows from the entries being in place. */
async function settle(run: Run, source: SourcedServer, applied: Applied<Put>[]): Promise<void> {
  const { host } = run.context;
  const { notes, dryRun } = run.report;
  const placed = applied.filter(({ error }) => !error).map(({ operation }) => operation);
  if (placed.length === 0) return;
  notes.push(...source.notes);
  for (const { location, agent = location.agent, planned } of placed) {
    const isNew = location.scope === 'project' && !planned?.kept;
    if (isNew && agent.projectApproval) notes.push(agent.projectApproval);
  }
  await finishTakeovers(run, applied);
  if (await isListedOff(placed, host)) notes.push(staysDisabled(source.name));
  if (source.deployment?.replaces) {
    const { removeDisplaced } = await import('./remove.ts');
    await removeDisplaced(run, source.name, placed);
  }
  if (dryRun) return;

  if (source.deployment) {
    const { rememberSites } = await import('./deployed.ts');
    await rememberSites(
      source.name,
      placed.map(({ location }) => location),
      host,
    );
  }
  if (placed.some(({ location }) => mayBeCommitted(location, host))) {
    const { trustRegistered } = await import('./vouched.ts');
    notes.push(...(await trustRegistered(placed, host)));
  }
}
