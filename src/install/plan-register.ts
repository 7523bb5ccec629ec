import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { detectAgents } from '../agents/detect.ts';
import { findAgent, findAgents } from '../agents/registry.ts';
import type { Location } from '../agents/types.ts';
import type { Host } from '../core/host.ts';
import type { Scope } from '../core/server.ts';
import { listOf } from '../core/text.ts';
import type { Value } from '../core/values.ts';
import { isExact } from '../releases/packages/names.ts';
import { runnerLineOf } from '../sources/runner-line.ts';
import type { Source } from '../sources/types.ts';
import { stateFolder } from '../state/folder.ts';
import { isTrusted } from '../state/trust.ts';
import { yieldIfDue } from '../system/yield.ts';
import { type Incoming, incomingFrom, type RegisterRequest } from './incoming.ts';
import { withPersonalPlaces } from './personal-steps.ts';
import type { Plan, Step } from './plan.ts';
import { namedAgents } from './selection.ts';
import type { Session } from './session.ts';
import { isSlot, readTargets, slotsFor, stepOrSkip, type Targets } from './targets.ts';
import { type Holder, holderAt, upsertStep } from './upsert-entry.ts';

/** Reads the agents' files and the deployed folder, and says what registering would change. */
export async function planRegister(
  sources: Source[],
  request: RegisterRequest,
  session: Session,
): Promise<Plan> {
  const { host, context } = session;
  const { scope = 'user', configFile } = request;
  const named = namedAgents(request);
  const detected = named ?? detectAgents(host);
  const agents = detected.length > 0 ? detected : [findAgent('claude-code')];
  const targets = await readTargets({ agents, scope, configFile }, session);

  const steps: Step[] = [];
  for (const source of sources) {
    await yieldIfDue(context.signal);
    const server = incomingFrom(source, request, host);
    const args =
      named && server.keepsArguments ? await argumentsElsewhere(server, scope, session) : undefined;
    const limited = await withInheritedLimit(await signedIn(server, request, host), scope, session);
    const planFor = (places: Targets, isNamed = true): Step[] =>
      stepsFor(server, places, session, { force: request.force, isNamed, args, limited });
    const own = planFor(targets, Boolean(named));
    const placed =
      scope === 'user' || configFile ? own : await withPersonalPlaces(own, session, planFor);
    steps.push(...placed.map((step) => withNotes(step, source)));
  }
  const assumed = 'No agent was detected, so Claude Code is assumed. Choose others with --agent.';
  const plan = await withTakeovers(
    {
      command: `register ${listOf(sources.map(({ name }) => name))}`,
      steps,
      notes: [...(detected.length > 0 ? [] : [assumed]), ...(await unsharedNotes(steps, session))],
      isStrict: Boolean(named),
    },
    session,
  );
  const deployed = sources.find(({ deployment }) => deployment);
  const { carried, package: exact } = sources[0] ?? {};
  if (!deployed) return carried && exact ? { ...plan, toCache: { carried, exact } } : plan;
  const { planDeployment } = await import('./plan-deployment.ts');
  return planDeployment(plan, deployed, request, session);
}

/** An entry that is meant for the team may go to a file that git has been told to ignore. */
async function unsharedNotes(steps: Step[], session: Session): Promise<string[]> {
  const agents = steps.flatMap(({ location, result }) =>
    location?.scope === 'project' && !location.personal && !result.reason ? [location.agent] : [],
  );
  if (agents.length === 0) return [];
  const { personalFiles } = await import('./personal-location.ts');
  return [...(await personalFiles(agents, session)).values()].map(
    (file) => `${file} is yours alone, so teammates get nothing through it.`,
  );
}

/** A file that others get too keeps the URL, and its agent signs in by itself. */
async function signedIn(
  server: Incoming,
  { scope = 'user', configFile }: RegisterRequest,
  host: Host,
): Promise<Incoming> {
  if (server.spec.transport === 'stdio' || scope === 'project' || configFile) return server;
  // Opening the store would slow every registration of a URL.
  if (!existsSync(join(stateFolder(host), 'secrets'))) return server;
  return (await import('./sign-in.ts')).withInheritedSignIn(server, scope, host);
}

/** Unless agents are named, a server stays in those that have it. */
function stepsFor(
  server: Incoming,
  targets: Targets,
  session: Session,
  {
    isNamed,
    force,
    args: fromElsewhere = [],
    limited,
  }: { isNamed: boolean; force?: boolean; args?: Value[]; limited: Incoming },
): Step[] {
  const { name } = server;
  const found = slotsFor(name, targets, session);
  const slots = found.filter(isSlot);
  const holders = new Map(slots.map((slot) => [slot, holderAt(slot, server, session)]));
  const having = slots.filter((slot) => holders.get(slot)?.isSame);
  const left = isNamed || having.length === 0 ? [] : slots.filter((slot) => !having.includes(slot));
  const [args = fromElsewhere] = having.flatMap((slot) =>
    trustedArguments(slot.location, name, holders.get(slot), session),
  );
  const ids = left.map(({ agent }) => agent.id).join(',');
  const notes = ids
    ? [`${name} stays in the agents that have it. To add the others: --agent ${ids}`]
    : [];

  return found.flatMap((slot) => {
    if (!isSlot(slot)) return [slot];
    if (left.includes(slot)) return [];
    const step = stepOrSkip(slot, name, () =>
      upsertStep(slot, having.includes(slot) ? server : limited, holders.get(slot), session, {
        force,
        args,
      }),
    );
    return [step.result.reason ? step : { ...step, notes: [...(step.notes ?? []), ...notes] }];
  });
}

function trustedArguments(
  location: Location,
  name: string,
  holder: Holder | undefined,
  session: Session,
): Value[][] {
  const spec = holder?.isSame ? holder.old : undefined;
  return spec && holder && isTrusted({ location, name, spec }, session.installations, session.host)
    ? [holder.args]
    : [];
}

/** A further agent gets the arguments that the server has in another: one may be `--read-only`. */
async function argumentsElsewhere(
  server: Incoming,
  scope: Scope,
  session: Session,
): Promise<Value[] | undefined> {
  const { name } = server;
  const { installations } = session;
  const recorded = installations.named(name).flatMap(({ entries = {} }) => Object.values(entries));
  const agents = findAgents(recorded.filter((it) => it.scope === scope).map(({ agent }) => agent));
  if (agents.length === 0 || server.spec.transport !== 'stdio') return undefined;
  const slots = slotsFor(name, await readTargets({ agents, scope }, session), session).filter(
    isSlot,
  );
  return slots.flatMap((slot) =>
    trustedArguments(slot.location, name, holderAt(slot, server, session), session),
  )[0];
}

/** The server as an agent gets it that does not have it yet. */
async function withInheritedLimit(
  server: Incoming,
  scope: Scope,
  session: Session,
): Promise<Incoming> {
  if (!session.installations.named(server.name).some(({ limits }) => limits)) return server;
  return (await import('./inherited-limit.ts')).inheritingLimit(server, scope, session);
}

/** A snippet or a command stays as it is written. */
function pinNotes({ kind, name, spec }: Source, { result }: Step): string[] {
  const line = kind === 'snippet' || kind === 'command' ? runnerLineOf(spec) : undefined;
  if (!line || line.obstacle || (result.scope === 'project' && isExact(line.package))) return [];
  const gain =
    result.scope === 'project'
      ? 'To give the team one exact version'
      : 'To install one exact version, which starts sooner and offline';
  return [`${name} runs through ${line.runner}. ${gain}: mcp-install pin ${name}`];
}

function withNotes(step: Step, source: Source): Step {
  const { result, trial, notes = [] } = step;
  if (result.reason) return step;
  const approval =
    result.scope === 'project' && !trial?.isUpdate && findAgent(result.agent).projectApproval;
  return {
    ...step,
    notes: [...notes, ...source.notes, ...pinNotes(source, step), ...(approval ? [approval] : [])],
  };
}

/** Takes from each server that takes over a name what its former holder was allowed. */
export async function withTakeovers(plan: Plan, session: Session): Promise<Plan> {
  if (!plan.steps.some(({ result }) => result.action === 'replaced')) return plan;
  const { withdrawingApprovals } = await import('./approvals.ts');
  return { ...plan, steps: await withdrawingApprovals(plan.steps, session) };
}
