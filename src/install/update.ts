import { projectRoot } from '../agents/project-root.ts';
import { CodedError, expected, usageError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { listOf } from '../core/text.ts';
import { describeChanges } from '../probe/tool-changes.ts';
import { kindOf } from '../sources/origins.ts';
import { packageSource } from '../sources/packages.ts';
import { resolveSource } from '../sources/resolve.ts';
import type { Source } from '../sources/types.ts';
import { Journal } from '../state/journal.ts';
import { isTrusted, untrusted } from '../state/trust.ts';
import { commit, preview } from './commit.ts';
import { inParallel, MOST_INSTALLS } from './in-parallel.ts';
import type { RegisterRequest } from './incoming.ts';
import { entriesNamed, type Inventory, notRegistered, readInventory } from './inventory.ts';
import { succeedingRunner } from './leave-runner.ts';
import { lookUp, statusOf } from './outdated.ts';
import { firstRefusal, isGoingAhead, type Plan } from './plan.ts';
import { planRegister } from './plan-register.ts';
import { prepare } from './prepare.ts';
import { mergeReports, type Report, type Update, type UpdateReport } from './report.ts';
import type { UpdateRequest } from './requests.ts';
import { type Session, withSession } from './session.ts';
import { discardStage } from './stage.ts';
import { UNVERIFIED_ADVICE, type VerifiedPlan } from './verify.ts';
import { type Versioned, versionedServers } from './versions.ts';

/** One server's way to another version. */
interface Move {
  name: string;
  update: Update;
  sources: Source[];
  request: RegisterRequest;
  plan: Plan;
}

/** Installs and verifies other versions beside those that run, shows what changes, and asks. */
export function updateServers(request: UpdateRequest, context: Context): Promise<UpdateReport> {
  const { names = [], to, dryRun = false } = request;
  if (to !== undefined && names.length !== 1) {
    throw usageError(
      'usage',
      '--to is for one server.',
      'Run: mcp-install update NAME --to VERSION',
    );
  }
  return withSession(`update ${listOf(names)}`.trim(), request, context, async (session) => {
    const servers = await chosenServers(request, session);
    const found = to === undefined ? await lookUp(servers, context) : servers.map(statusOf);
    const updates: Update[] = [];
    const moves: Move[] = [];
    for (const [at, server] of servers.entries()) {
      const update: Update = { ...statusOf(server), ...found[at], to: to ?? found[at]?.latest };
      const move =
        update.to === undefined || update.to === server.version
          ? { ...update, to: undefined }
          : await planMove(server, update, request, session).catch((it) => failed(update, it));
      if ('plan' in move) moves.push(move);
      else updates.push(move);
    }

    const outcomes = dryRun
      ? await previewAll(moves, session)
      : await applyAll(moves, request, session);
    return reportOf([...outcomes, ...updates.map((update) => ({ update }))], dryRun);
  });
}

interface Outcome {
  update: Update;
  report?: Report;
}

async function previewAll(moves: Move[], session: Session): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  for (const { update, plan } of moves)
    outcomes.push({ update, report: await preview(plan, session) });
  return outcomes;
}

async function applyAll(
  moves: Move[],
  { yes }: UpdateRequest,
  session: Session,
): Promise<Outcome[]> {
  const { context, host } = session;
  try {
    const options = { verb: 'Installing and verifying', most: MOST_INSTALLS };
    const ready = await inParallel(moves, options, context, async (move, shared) => {
      const proven = await prepare(move.plan, move.sources, move.request, {
        ...session,
        context: shared,
      });
      return { proven, update: { ...move.update, changes: proven.servers[0]?.verified?.changes } };
    });
    // The agents of one server move together, or not at all.
    const agreed = new Set<VerifiedPlan>();
    for (const { proven, update } of ready) {
      if (
        !firstRefusal(proven.plan) &&
        (yes || (await context.confirm?.(questionOn(update, proven))))
      )
        agreed.add(proven);
    }

    const names = ready.filter(({ proven }) => agreed.has(proven)).map(({ update }) => update.name);
    const journal = new Journal(`update ${listOf(names)}`, host);
    const outcomes: Outcome[] = [];
    for (const { proven, update } of ready) {
      const report = agreed.has(proven)
        ? await commit(proven.plan, session, proven.release, journal)
        : undefined;
      const error =
        refusalOf(proven.plan, update) ??
        report?.failure ??
        (report || context.confirm ? undefined : unconfirmed(update));
      outcomes.push({ update: { ...update, updated: Boolean(report && !error), error }, report });
    }
    return outcomes;
  } finally {
    for (const { plan } of moves) await discardStage(plan, host);
  }
}

async function chosenServers(
  { names = [], scope }: UpdateRequest,
  session: Session,
): Promise<Versioned[]> {
  const inventory = await readInventory({ scope }, session.host, session);
  const servers = versionedServers(inventory, session.host);
  const other = names.find((name) => !servers.some((server) => server.name === name));
  if (other !== undefined) throw await withoutVersion(other, inventory);
  return servers.filter(({ name }) => names.length === 0 || names.includes(name));
}

async function withoutVersion(name: string, inventory: Inventory): Promise<CodedError> {
  if (entriesNamed(name, inventory).length === 0) return notRegistered(name, inventory);
  return new CodedError('no-versions', `${name} is not at a known version of a package.`, {
    hint: `If it runs through npx or uvx, first run mcp-install pin ${name}. Otherwise register its source again.`,
  });
}

async function planMove(
  server: Versioned,
  update: Update,
  { trust, yes, dryRun }: UpdateRequest,
  session: Session,
): Promise<Move> {
  const { name, scope, entries, folder, args } = server;
  const { context, host, installations } = session;
  const version = update.to as string;
  const foreign = entries.find(
    ({ spec, ...at }) => spec && !isTrusted({ ...at, spec }, installations, host),
  );
  if (foreign && !trust) throw untrusted(foreign);
  const request = {
    ...{ name, scope, installations, dryRun, trust: trust || yes },
    agents: [...new Set(entries.map(({ location }) => location.agent.id))],
    projectRoot: scope === 'user' ? undefined : projectRoot(host),
    link: Boolean(server.package) && !folder && scope !== 'project',
  };
  const { registry, name: id = '', bin, index } = server.package ?? {};
  const resolved = registry
    ? [await packageSource({ registry, name: id, bin, index, version, args }, request, context)]
    : await resolveSource({ ...request, ...kindOf(server).request(server, version) }, context);
  const sources = await Promise.all(
    resolved.map((it) =>
      succeedingRunner(it, { ...request, trust }, { hasVersion: true }, session),
    ),
  );
  const to = sources[0]?.origin?.version ?? sources[0]?.package?.version ?? version;
  return {
    name,
    update: { ...update, to },
    sources,
    request,
    plan: await planRegister(sources, request, session),
  };
}

function questionOn(
  { name, version, to, changes }: Update,
  { plan, servers }: VerifiedPlan,
): string {
  const tools = listOf(servers[0]?.verified?.tools ?? [], 50);
  const facts = changes
    ? [
        `${name} ${to} answers, ${changes.length > 0 ? 'and its tools change:' : 'with the same tools.'}`,
        ...describeChanges(changes).map((line) => `  ${line}`),
      ]
    : [
        `${name} ${to} answers, with ${tools || 'no tools'}. Those of ${version} were never recorded.`,
      ];
  const notes = new Set(plan.steps.filter(isGoingAhead).flatMap((step) => step.notes ?? []));
  return [...facts, ...notes, `Update ${name} from ${version} to ${to}?`].join('\n');
}

/** `update` has no way to skip verification, so it gives other advice than `register`. */
function refusalOf(plan: Plan, { name }: Update): CodedError | undefined {
  const error = firstRefusal(plan);
  if (!error?.hint?.includes(UNVERIFIED_ADVICE)) return error;
  const advice = `${name} is as it was. To try another version: mcp-install update ${name} --to VERSION`;
  const hint = error.hint.replace(UNVERIFIED_ADVICE, advice);
  return new CodedError(error.code, error.message, { hint, cause: error });
}

function unconfirmed({ name }: Update): CodedError {
  return new CodedError('unconfirmed', `${name} was not updated, as there is nobody to ask.`, {
    hint: 'Read what changes, then run this again with --yes.',
  });
}

function failed(update: Update, cause: unknown): Update {
  return { ...update, error: expected(cause) };
}

function reportOf(outcomes: Outcome[], dryRun: boolean): UpdateReport {
  const reports = outcomes.flatMap(({ report }) => report ?? []);
  const updates = outcomes.map(({ update, report }) => ({
    ...update,
    error: update.error ?? report?.failure,
  }));
  const failure = updates.find(({ error }) => error)?.error;
  const restart =
    'An agent that is running keeps the old version until you restart it. mcp-install undo goes back.';
  const notes = updates.some(({ updated }) => updated) ? [restart] : [];
  return { ...mergeReports(reports, dryRun, notes), updates, ...(failure && { failure }) };
}
