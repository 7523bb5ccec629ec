import { requireSameMeaning } from '../agents/copy.ts';
import { detectAgents } from '../agents/detect.ts';
import { borrowedLocations, locationsIn, mapId } from '../agents/locations.ts';
import { AGENTS, findAgent } from '../agents/registry.ts';
import type { Agent, Location } from '../agents/types.ts';
import type { JsonObject } from '../config/types.ts';
import { CodedError, ignoreExpected } from '../core/errors.ts';
import { groupBy } from '../core/group-by.ts';
import type { ServerSpec } from '../core/server.ts';
import { settingsOf } from '../core/server.ts';
import { naming, notPortable } from '../install/copy-notes.ts';
import { isSameServer, recordFor } from '../install/identity.ts';
import type { Incoming } from '../install/incoming.ts';
import { type Registered, readInventory } from '../install/inventory.ts';
import { exclusionFor } from '../install/personal-location.ts';
import {
  entryKey,
  isGoingAhead,
  keyOfStep,
  type Plan,
  type Step,
  stepAt,
} from '../install/plan.ts';
import { withTakeovers } from '../install/plan-register.ts';
import { planRemoval } from '../install/remove.ts';
import { isChange } from '../install/report.ts';
import type { Session } from '../install/session.ts';
import { isSlot, readTargets, type Slot, slotsFor, stepOrSkip } from '../install/targets.ts';
import { type Holder, holderAt, upsertStep } from '../install/upsert-entry.ts';
import { serverWritten } from '../install/write-server.ts';
import { secretsOf } from '../secrets/detect.ts';
import { trustEdit } from '../state/trust.ts';
import type { EntryRecord, Launched } from '../state/types.ts';
import { yieldIfDue } from '../system/yield.ts';
import { approvalSteps } from './approval.ts';
import { PROJECT_VARIABLE } from './own-code.ts';
import type { TeamList, TeamServer } from './team-list.ts';
import { type Answers, withAnswers } from './variables.ts';

/** What the plan of one project is made from. */
interface Planning {
  list: TeamList;
  /** The agents' entries, by name. */
  namesakes: Map<string, Registered[]>;
  standings: Map<string, Promise<boolean>>;
  session: Session;
}

/** Gives each agent the list's servers, and takes away those that an earlier setup gave it. */
export async function planEntries(
  list: TeamList,
  answers: Map<TeamServer, Answers>,
  named: Agent[] | undefined,
  session: Session,
): Promise<Plan> {
  const { host } = session;
  const ids = (named ?? AGENTS).map(({ id }) => id);
  const inventory = await readInventory({ agents: ids }, host, session);
  const namesakes = new Map(
    groupBy(inventory.entries, ({ name }) => name).map((it) => [it[0].name, it]),
  );
  const planning: Planning = { list, namesakes, standings: new Map(), session };
  const written = inventory.entries.filter((it) => setupOf(it, session)?.root === host.cwd);
  const present = new Set([...detectAgents(host), ...written.map((it) => it.location.agent)]);
  const agents = named ?? (present.size > 0 ? [...present] : [findAgent('claude-code')]);
  const targets = await readTargets({ agents, scope: 'project', personal: true }, session);

  const steps: Step[] = [];
  const readByClaude: string[] = [];
  for (const [server, own] of answers) {
    await yieldIfDue(session.context.signal);
    const { name } = server;
    const isAsListed = withAnswers(server, own, host) === server.copy.spec;
    for (const slot of slotsFor(name, targets, session)) {
      const agent = isSlot(slot) ? slot.agent : findAgent(slot.result.agent);
      const shared = isAsListed && (await sharedEntry(agent, server, planning));
      if (!shared) steps.push(isSlot(slot) ? personalStep(slot, server, own, planning) : slot);
      else if (agent === list.location.agent && !server.blocks?.length) readByClaude.push(name);
      else steps.push(stepAt({ location: shared, name, agent }, 'unchanged'));
    }
  }
  const listed = list.servers.map(({ name }) => name);
  const approvals = agents.includes(list.location.agent)
    ? await approvalSteps(list.location, { wanted: readByClaude, listed }, session)
    : [];

  const kept = new Set(steps.filter(isGoingAhead).map(keyOfStep));
  const stale: Registered[] = [];
  for (const one of written.filter((it) => !kept.has(entryKey(it)))) {
    if (await isPersonal(one.location, planning)) stale.push(one);
  }
  const removal = await planRemoval(stale, inventory, session);
  const all = [...approvals, ...steps, ...removal.steps];
  const plan = { ...removal, command: 'setup', steps: all, isStrict: Boolean(named) };
  return withTakeovers({ ...plan, notes: [...list.notes, ...removal.notes] }, session);
}

/** Set for as long as the entry starts what `setup` wrote. */
export function setupOf(
  { location, name, spec }: Pick<Registered, 'location' | 'name' | 'spec'>,
  { installations }: Session,
): EntryRecord['setup'] {
  return spec && recordFor(spec, installations.entryAt(location, name))?.setup;
}

/** A pull may have put a file of the team's in the place of ours. Git is asked once for each file. */
function isPersonal(location: Location, { session, standings }: Planning): Promise<boolean> {
  const { scope, agent, file } = location;
  const isInUserFile = scope === 'local' && 'section' in (agent.local ?? {});
  const standing =
    standings.get(file.path) ??
    (isInUserFile
      ? Promise.resolve(true)
      : exclusionFor(location, session).then(
          () => true,
          (cause) => ignoreExpected(cause) ?? false,
        ));
  standings.set(file.path, standing);
  return standing;
}

/** The team's file from which the agent gets the server anyway. */
async function sharedEntry(
  agent: Agent,
  server: TeamServer,
  planning: Planning,
): Promise<Location | undefined> {
  const { list, namesakes, session } = planning;
  const { host } = session;
  const own = locationsIn(agent, 'project', host);
  const loaded = [...own, ...(agent.needsOwnEntry ? [] : borrowedLocations(agent, host))];
  if (loaded.some((location) => mapId(location) === mapId(list.location))) return list.location;
  const { location, spec } =
    namesakes
      .get(server.name)
      ?.find((it) => own.some((map) => mapId(map) === mapId(it.location))) ?? {};
  if (!location || !spec || (await isPersonal(location, planning))) return undefined;
  const isSame = isSameServer({ location, spec }, incoming(server, server.copy.spec), host);
  return isSame ? location : undefined;
}

export function incoming({ name, copy }: TeamServer, spec: ServerSpec): Incoming {
  // What the project has published is no secret of the user's.
  const published = secretsOf(copy.spec).map(({ value }) => value);
  const secrets = secretsOf(spec).filter(({ value }) => !published.includes(value));
  const ownArgs = spec.transport === 'stdio' ? spec.args.length : 0;
  return { kind: 'copy', name, spec, secrets, ownArgs };
}

function personalStep(slot: Slot, server: TeamServer, answers: Answers, planning: Planning): Step {
  const { session } = planning;
  const { host, installations } = session;
  const { name, copy } = server;
  const { location } = slot;
  return stepOrSkip(slot, name, () => {
    const filled = withAnswers(server, { ...answers, [PROJECT_VARIABLE]: host.cwd }, host);
    // Claude Code applies its rules to the name, in any scope.
    const spec = slot.agent === server.location.agent ? { ...filled, tools: undefined } : filled;
    const next = incoming(server, spec);
    const holder = holderAt(slot, next, session);
    const earlier = holder && setupOf({ location, name, spec: holder.old }, session);
    // It may be another worktree's, as they share a local scope, or have been registered along with the list.
    const record = installations.entryAt(location, name);
    const isTheLists = earlier ?? (location.scope === 'project' && record && !record.personal);
    if (holder && earlier?.root !== host.cwd && !(isTheLists && holder.isSame)) {
      const note = `${slot.agent.name} keeps the ${name} that you have in ${location.file.path}. Remove it to get the project's.`;
      return stepAt({ location: { ...location, personal: undefined }, name }, 'unchanged', {
        notes: [note],
      });
    }
    if (copy.obstacle) throw notPortable(name, copy.obstacle);
    requireSameMeaning(server.location.agent, location, spec, host);
    refuseMerge(slot, next, planning);

    const settings = Object.keys(settingsOf(spec));
    const drops = earlier?.settings.filter((it) => !settings.includes(it));
    const upsert = (expands: boolean): Step =>
      upsertStep(slot, { ...next, spec: { ...spec, expands } }, holder, session, {
        force: true,
        drops,
      });
    const own = stepOrSkip(slot, name, () => upsert(false));
    const step = naming(
      copy.leftBehind,
      own.result.reason?.code === 'no-references' ? upsert(true) : own,
    );
    if (step.result.reason) return step;
    const state = step.state?.map((edit) =>
      edit.part === 'entries'
        ? {
            ...edit,
            value: { ...(edit.value as EntryRecord), setup: { root: host.cwd, settings } },
          }
        : edit,
    );
    const notes = isChange(step.result) ? step.notes : [];
    const trust = trustEdit({ location, name, spec: writtenBy(step, holder) ?? spec });
    return { ...step, notes, state: [...(state ?? []), trust] };
  });
}

/** The server as it will be read back, which is what `doctor` looks up the user's trust in. */
function writtenBy({ location, edits, state }: Step, holder?: Holder): ServerSpec | undefined {
  const entry = (edits?.at(-1)?.value ?? holder?.entry) as JsonObject;
  const launched = state?.find(({ part }) => part === 'launched')?.value as Launched | undefined;
  return location && serverWritten(location.agent, { entry, launched, notes: [] });
}

/** An agent that merges scopes would hand the credentials of the user's server to the project's. */
function refuseMerge(
  { agent, overlay }: Slot,
  next: Incoming,
  { namesakes, session }: Planning,
): void {
  const { location, spec } =
    namesakes
      .get(next.name)
      ?.find((it) => overlay && mapId(it.location) === mapId(overlay.location)) ?? {};
  if (!location || !spec || isSameServer({ location, spec }, next, session.host)) return;
  const message = `${agent.name} would merge it with the other ${next.name} in ${location.file.path}.`;
  throw new CodedError('scope-clash', message, {
    hint: `Give yours another name, or run mcp-install remove ${next.name} -a ${agent.id} -s ${location.scope}`,
  });
}
