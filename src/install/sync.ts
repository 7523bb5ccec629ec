import { existsSync } from 'node:fs';
import { readCopy, requireSameMeaning } from '../agents/copy.ts';
import { detectAgents } from '../agents/detect.ts';
import { locate, locationsIn, mapId, scopesOf } from '../agents/locations.ts';
import { whyNoServer } from '../agents/problems.ts';
import { mayBeCommitted } from '../agents/project-file.ts';
import { AGENTS, findAgent } from '../agents/registry.ts';
import { bothFilters } from '../agents/tool-filter.ts';
import type { Agent, Location } from '../agents/types.ts';
import { CodedError } from '../core/errors.ts';
import type { Context, Host } from '../core/host.ts';
import type { Result } from '../core/result.ts';
import type { Scope, ServerSpec, ToolFilter } from '../core/server.ts';
import { secretsOf } from '../secrets/detect.ts';
import { createRedactor, summarise } from '../secrets/redactor.ts';
import { opaqueSettings } from '../secrets/settings.ts';
import { isTrusted, trustEdit } from '../state/trust.ts';
import { yieldIfDue } from '../system/yield.ts';
import { execute } from './commit.ts';
import { dropping, naming, notPortable } from './copy-notes.ts';
import { recordFor } from './identity.ts';
import type { Incoming } from './incoming.ts';
import { type Inventory, type Registered, readInventory } from './inventory.ts';
import { planPruning, settingsBeyond } from './leftovers.ts';
import { personalFiles } from './personal-location.ts';
import { type Conflict, type Plan, type Step, stepAt } from './plan.ts';
import { withTakeovers } from './plan-register.ts';
import { deniedByRules } from './read-rules.ts';
import { isChange, type Report } from './report.ts';
import type { Selection } from './requests.ts';
import { namedAgents } from './selection.ts';
import { type Session, withSession } from './session.ts';
import { isSlot, readTargets, slotsFor, stepOrSkip, type Targets } from './targets.ts';
import { holderAt, upsertStep } from './upsert-entry.ts';

export interface SyncRequest extends Omit<Selection, 'configFile'> {
  /** The id of the agent to copy from. `agents` are those to copy to. */
  from: string;
  /** Writes nothing, and fails if a sync would. */
  check?: boolean;
  /** Also removes what the source lacks. Default: only for `check`. */
  prune?: boolean;
  force?: boolean;
  dryRun?: boolean;
}

type Original = Registered & {
  spec: ServerSpec;
  /** What its agent's rules outside the entry hide. */
  denied?: ToolFilter;
};

/** Copies one agent's servers to others, within one scope. It starts nothing. */
export function syncServers(request: SyncRequest, context: Context): Promise<Report> {
  const { check, dryRun } = request;
  const from = findAgent(request.from);
  return withSession(
    `sync --from ${from.id}`,
    { dryRun: dryRun || check },
    context,
    async (session) => {
      const { prune = check } = request;
      const plan = await planSync(from, { ...request, prune }, session);
      const report = await execute(plan, session);
      const drifted = check ? report.results.filter(isChange) : [];
      if (drifted.length === 0) return report;
      return { ...report, failure: drift(drifted, plan.prunes, request, from) };
    },
  );
}

async function planSync(
  from: Agent,
  request: SyncRequest,
  session: Session,
): Promise<Plan & { prunes: boolean }> {
  const { host, context } = session;
  const { scope = 'user', prune } = request;
  const named = namedAgents(request);
  const home = locate(from, scope, host);
  const source = await readInventory({ agents: [from.id] }, host, session);
  const { originals, notes } = originalsIn(source, home, prune);
  const others = (named ?? defaultAgents(scope, host)).filter((agent) => agent !== from);
  if (others.length === 0) {
    throw new CodedError('no-agents', `There is no agent but ${from.name} to copy to.`, {
      hint: 'Name one or more with --agent. mcp-install agents lists them.',
    });
  }
  const personal = await personalFiles(scope === 'project' ? others : [], session);
  const left = [...personal.values()].map((file) => `${file} is yours alone, so sync leaves it.`);
  if (named && left[0]) {
    const hint = "To start the team's file there, delete yours and its rule in .git/info/exclude.";
    throw new CodedError('personal-file', left[0], { hint });
  }
  notes.push(...left);
  const agents = others.filter((agent) => !personal.has(agent));
  // An agent that is asked for by name gets a file of its own, even if it reads the source's too.
  const targets = await readTargets({ agents, scope, shared: named ? [] : [home] }, session);
  const options = { force: request.force || request.check, prune };
  const steps: Step[] = [];
  for (const original of originals) {
    await yieldIfDue(context.signal);
    const denied = await deniedByRules(original, session);
    steps.push(...copiesOf({ ...original, denied }, targets, options, session));
  }
  const pruning = prune ? await planPruning(home, source, agents, session) : undefined;
  const plan = {
    command: `sync --from ${from.id}`,
    steps: [...steps, ...(pruning?.steps ?? [])],
    removals: pruning?.removals,
    notes: [...notes, ...(pruning?.notes ?? [])],
    isStrict: Boolean(named),
  };
  const prunes = plan.steps.some(({ result }) => result.action === 'removed' || result.dropped);
  return { ...(await withTakeovers(plan, session)), prunes };
}

function originalsIn(
  { entries, unreadable, maps }: Inventory,
  { agent, scope }: Location,
  prune?: boolean,
): { originals: Original[]; notes: string[] } {
  const broken = unreadable.find(({ location }) => location.scope === scope);
  if (broken) throw broken.error;
  const servers = entries.filter((entry): entry is Original => Boolean(entry.spec));
  const inScope = servers.filter(({ location }) => location.scope === scope);
  const unusable = entries.flatMap(({ name, location, entry, spec }) => {
    const problem = !spec && location.scope === scope && whyNoServer(agent, entry);
    return problem ? [`${name} is not copied. ${problem}`] : [];
  });
  // A project may lose its last server. Any other empty source is likelier a slip than a wish to have none.
  const isEmptied =
    scope === 'project' &&
    maps.some(({ location, view }) => location.scope === scope && view.get(location.key));
  if (inScope.length === 0 && !(prune && isEmptied)) {
    const other = servers[0]?.location.scope;
    throw new CodedError(
      'no-servers',
      [`${agent.name} has no server in ${scope} scope.`, ...unusable].join(' '),
      {
        hint: other
          ? `Pass --scope ${other} for those it has.`
          : 'Run mcp-install list to see who has.',
      },
    );
  }
  // Claude Code's switch is one person's choice, and must not make a team's files differ.
  const isOn = ({ state, blocks }: Original): boolean =>
    state === 'on' || (state === 'off' && !blocks?.length && 'list' in (agent.off ?? {}));
  // A switch that this agent passes over still says what its user wants.
  const isCopied = (it: Original): boolean =>
    isOn(it) && it.entry.disabled !== true && it.entry.enabled !== false;
  const left = inScope.filter((entry) => !isCopied(entry)).map(({ name }) => name);
  return {
    originals: inScope.filter((entry) => isCopied(entry) && entry.shadowedBy?.scope !== scope),
    notes: [
      ...(left.length > 0 ? [`Disabled, and so not copied: ${left.join(', ')}.`] : []),
      ...unusable,
    ],
  };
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

function copiesOf(
  original: Original,
  targets: Targets,
  { force, prune }: Pick<SyncRequest, 'force' | 'prune'>,
  session: Session,
): Step[] {
  const { name, location, entry, denied } = original;
  const limited = { ...original.spec, tools: bothFilters(original.spec.tools, denied) };
  const { spec, leftBehind, obstacle } = readCopy(
    location.agent,
    entry,
    limited,
    Boolean(original.launched),
  );
  const { host, installations } = session;
  const isInProject = mayBeCommitted(location, host);
  // What the user keeps in their own files may be a credential under any name.
  const secrets = secretsOf(spec, isInProject ? [] : opaqueSettings(spec));
  const record = recordFor(spec, installations.entryAt(location, name));
  const ownArgs = (record?.start?.length ?? Infinity) - 1;
  const server: Incoming = { kind: 'copy', name, spec, secrets, ownArgs, id: record?.sourceId };
  const refusal = obstacle && notPortable(name, obstacle);
  const distrust =
    force || isTrusted(original, installations, host) ? undefined : untrusted(original);
  // Trust covers the tool filter, which the copies have in their entries.
  const isApproved = denied && isInProject && isTrusted(original, installations, host);
  const trust = isApproved ? [trustEdit({ location, name, spec: limited })] : [];

  return slotsFor(name, targets, session).map((slot) => {
    if (!isSlot(slot)) return slot;
    if (mapId(slot.location) === mapId(location)) return stepAt({ ...slot, name }, 'unchanged');
    return stepOrSkip(slot, name, () => {
      if (refusal) throw refusal;
      requireSameMeaning(location.agent, slot.location, spec, host);
      const holder = holderAt(slot, server, session);
      const drops = prune && holder?.isSame ? settingsBeyond(holder.old, spec) : [];
      const upsert = upsertStep(slot, server, holder, session, { force, drops });
      const step = naming(
        leftBehind,
        dropping(drops, { ...upsert, state: [...(upsert.state ?? []), ...trust] }),
      );
      if (!isChange(step.result)) return { ...step, notes: [] };
      return distrust && !mayBeCommitted(slot.location, host)
        ? { ...step, conflict: both(distrust, step.conflict) }
        : step;
    });
  });
}

/** The user's own files are trusted, so a project's entry gets into them only with consent. */
function untrusted({ name, location, spec }: Original): Conflict {
  const fact = `${name} comes from ${location.file.path}, and you did not register it: ${summarise(createRedactor(spec).server())}`;
  const error = new CodedError('untrusted', fact, {
    hint: 'Look it over, then pass --force to copy it.',
  });
  return { error, question: 'Copy it to your own settings?' };
}

function both(first: Conflict, second?: Conflict): Conflict {
  return second
    ? { ...first, question: [first.question, second.error.message, second.question].join('\n') }
    : first;
}

function drift(
  drifted: Result[],
  prunes: boolean,
  { scope, agents = [] }: SyncRequest,
  from: Agent,
): CodedError {
  const count = drifted.length;
  const words = [
    `mcp-install sync --from ${from.id}`,
    scope ? ` --scope ${scope}` : '',
    agents.length > 0 ? ` --agent ${agents.join(',')}` : '',
    prunes ? ' --prune' : '',
    drifted.some(({ action }) => action === 'replaced') ? ' --force' : '',
  ];
  const what = count === 1 ? '1 entry differs' : `${count} entries differ`;
  const keep = prunes ? `\nTo allow what only the other agents have, check with --no-prune.` : '';
  const hint = `Run ${words.join('')}${keep}`;
  return new CodedError('drift', `${what} from ${from.name}'s.`, { hint });
}
