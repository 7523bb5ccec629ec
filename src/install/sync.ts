import { existsSync } from 'node:fs';
import { privateSyntax } from '../agents/decode.ts';
import { detectAgents } from '../agents/detect.ts';
import { locate, locationsIn, mapId, scopesOf } from '../agents/locations.ts';
import { AGENTS, findAgent } from '../agents/registry.ts';
import type { Agent, Location } from '../agents/types.ts';
import { CodedError } from '../core/errors.ts';
import type { Context, Host } from '../core/host.ts';
import type { Scope, ServerSpec } from '../core/server.ts';
import { deploymentOf } from '../releases/store.ts';
import { secretsOf } from '../secrets/detect.ts';
import { createRedactor, summarise } from '../secrets/redactor.ts';
import { opaqueSettings } from '../secrets/settings.ts';
import { readParking } from '../state/parked.ts';
import { readTrust } from '../state/trust.ts';
import { finishRun, type Run, record, startRun } from './apply.ts';
import { type Registered, readInventory } from './inventory.ts';
import { mayBeCommitted } from './project-file.ts';
import { type Put, putOperation } from './put.ts';
import { isChange, type Report, type Result } from './report.ts';
import { namedAgents, type Selection } from './selection.ts';
import { applyAsking, finishTakeovers } from './takeover.ts';
import { findTargets } from './targets.ts';

export interface SyncRequest extends Omit<Selection, 'configFile'> {
  /** The id of the agent to copy from. `agents` are those to copy to. */
  from: string;
  /** Writes nothing, and fails if a sync would. */
  check?: boolean;
  force?: boolean;
  dryRun?: boolean;
}

type Original = Registered & { spec: ServerSpec };

/** Copies one agent's servers to others, within one scope. It deletes nothing and starts nothing. */
export async function syncServers(request: SyncRequest, context: Context): Promise<Report> {
  const { host } = context;
  const { scope = 'user', check } = request;
  const named = namedAgents(request);
  const from = findAgent(request.from);
  const home = locate(from, scope, host);
  const run = startRun(`sync --from ${from.id}`, context, request.dryRun || check);
  const originals = await readOriginals(run, home);
  const agents = (named ?? defaultAgents(scope, host)).filter((agent) => agent !== from);
  if (agents.length === 0) {
    throw new CodedError('no-agents', `There is no agent but ${from.name} to copy to.`, {
      hint: 'Name one or more with --agent. mcp-install agents lists them.',
    });
  }

  const parking = await readParking(host);
  // An agent that is asked for by name gets a file of its own, even if it reads the source's too.
  const shared = named ? [] : [home];
  const { targets, lacking } = await findTargets({ agents, scope, parking, shared }, host);
  const force = request.force || check;
  const puts: Put[] = [];
  for (const original of originals) {
    const { name, spec } = original;
    // What the user keeps in their own files may be a credential under any name.
    const doubtful = mayBeCommitted(original.location, host) ? [] : opaqueSettings(spec);
    const server = { name, spec, secrets: secretsOf(spec, doubtful), isCopy: true };
    const copies = targets.map((target) => putOperation(target, server, { force, parking, host }));
    puts.push(...(await guarded(copies, original, force, run)));
    run.report.results.push(...lacking(name));
  }
  const applied = await applyAsking(run, puts);
  for (const { decision } of applied) if (decision?.action === 'unchanged') decision.notes = [];
  record(run, applied);
  await finishTakeovers(run, applied);
  if (scope === 'local' && !run.report.dryRun) await rememberDeployed(puts, host);

  const report = finishRun(run, Boolean(named));
  const drifted = check ? report.results.filter(isChange) : [];
  return drifted.length > 0 ? { ...report, failure: drift(drifted, request, from) } : report;
}

async function readOriginals({ context, report }: Run, home: Location): Promise<Original[]> {
  const { agent, scope } = home;
  const { entries, unreadable } = await readInventory({ agents: [agent.id] }, context.host);
  const broken = unreadable.find(({ location }) => location.scope === scope);
  if (broken) throw broken.error;
  const servers = entries.filter((entry): entry is Original => Boolean(entry.spec));
  const inScope = servers.filter(({ location }) => location.scope === scope);
  if (inScope.length === 0) {
    const other = servers[0]?.location.scope;
    throw new CodedError('no-servers', `${agent.name} has no server in ${scope} scope.`, {
      hint: other
        ? `Pass --scope ${other} for those it has.`
        : 'Run mcp-install list to see who has.',
    });
  }
  // Claude Code's switch is one person's choice, and must not make a team's files differ.
  const isCopied = ({ state }: Original): boolean =>
    state === 'on' || (state === 'off' && 'list' in (agent.off ?? {}));
  const left = inScope.filter((entry) => !isCopied(entry)).map(({ name }) => name);
  if (left.length > 0) report.notes.push(`Disabled, and so not copied: ${left.join(', ')}.`);
  return inScope.filter((entry) => isCopied(entry) && entry.shadowedBy?.scope !== scope);
}

/** A team's project files count even where their agents are not installed, as in CI. */
function defaultAgents(scope: Scope, host: Host): Agent[] {
  const detected = detectAgents(host);
  const hasOwnFile = (agent: Agent): boolean =>
    locationsIn(agent, scope, host).some(
      ({ file }) => existsSync(file.path) && !file.path.endsWith('.mcp.json'),
    );
  return AGENTS.filter(
    (agent) =>
      scopesOf(agent).includes(scope) &&
      (detected.includes(agent) || (scope === 'project' && hasOwnFile(agent))),
  );
}

/** The copies of one server, less the work for those that must not or need not be made. */
async function guarded(
  copies: Put[],
  original: Original,
  force: boolean | undefined,
  run: Run,
): Promise<Put[]> {
  const { name, location, entry } = original;
  const { host } = run.context;
  const special = privateSyntax(location.agent, entry);
  const leavesProject =
    mayBeCommitted(location, host) && copies.some((put) => !mayBeCommitted(put.location, host));
  const refusal = special
    ? new CodedError(
        'not-portable',
        `${name} uses ${createRedactor().text(special)}, which only ${location.agent.name} understands.`,
        {
          hint: 'Replace it with a reference to a variable, or register the server with each agent.',
        },
      )
    : leavesProject && !force
      ? await unlessApproved(original, run)
      : undefined;
  const source = mapId(location);
  return copies.map((put) => {
    if (mapId(put.location) === source)
      return { ...put, decide: () => ({ action: 'unchanged', edits: [] }) };
    return refusal ? { ...put, decide: () => Promise.reject(refusal) } : put;
  });
}

/** The user's own files are trusted, so a project's entry gets into them only with consent. */
async function unlessApproved(original: Original, run: Run): Promise<CodedError | undefined> {
  const { host, confirm } = run.context;
  if ((await readTrust(host))(original)) return undefined;
  const { name, location, spec } = original;
  const fact = `${name} comes from ${location.file.path}, and you did not register it: ${summarise(createRedactor(spec).server())}`;
  if (!run.report.dryRun && (await confirm?.(`${fact}\nCopy it to your own settings?`)))
    return undefined;
  return new CodedError('untrusted', fact, { hint: 'Look it over, then pass --force to copy it.' });
}

async function rememberDeployed(puts: Put[], host: Host): Promise<void> {
  const { rememberSites } = await import('./deployed.ts');
  for (const { server, location } of puts) {
    const deployment = deploymentOf(server.spec, host);
    if (deployment) await rememberSites(deployment, [location], host);
  }
}

function drift(drifted: Result[], { scope, agents = [] }: SyncRequest, from: Agent): CodedError {
  const count = drifted.length;
  const words = [
    `mcp-install sync --from ${from.id}`,
    scope ? ` --scope ${scope}` : '',
    agents.length > 0 ? ` --agent ${agents.join(',')}` : '',
    drifted.some(({ action }) => action === 'replaced') ? ' --force' : '',
  ];
  const what = count === 1 ? '1 entry differs' : `${count} entries differ`;
  return new CodedError('drift', `${what} from ${from.name}'s.`, { hint: `Run ${words.join('')}` });
}
