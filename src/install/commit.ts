import { basename } from 'node:path';
import { Journal } from '../state/journal.ts';
import { RETENTION_NOTE } from './credentials.ts';
import { launcherDiffs } from './launcher-diff.ts';
import { restoringLayout } from './layout.ts';
import {
  confirm,
  deploymentResult,
  isGoingAhead,
  keyOfStep,
  type Plan,
  type ReadyRelease,
  type RemovalPlan,
  type Step,
  withSkips,
} from './plan.ts';
import { type DeploymentResult, failureOf, isChange, type Report } from './report.ts';
import type { Session } from './session.ts';
import { writeSteps } from './write-steps.ts';

/** Carries out the plan of a command that builds nothing. */
export async function execute(draft: Plan, session: Session, journal?: Journal): Promise<Report> {
  const steps = draft.steps.map((step) => restoringLayout(step, session.installations));
  const plan = { ...draft, steps };
  return session.lock
    ? commit(await confirm(plan, session.context.confirm), session, undefined, journal)
    : preview(plan, session);
}

/** The plan less the steps that a file would refuse, found without writing. */
export async function rehearse(plan: Plan, session: Session): Promise<Plan> {
  const { failures } = await writeSteps(
    plan.steps.filter(({ phase }) => typeof phase !== 'object'),
    session,
  );
  // An entry that cannot be cleared away would hand its credentials to the new server.
  const [, blocker] = [...failures].find(([{ phase }]) => phase) ?? [];
  return withSkips(plan, (step) => failures.get(step) ?? blocker);
}

/** What `commit` would report, for all that is known before anything is built. */
export async function preview(draft: Plan, session: Session): Promise<Report> {
  const whole = await withRuleSteps(draft, session);
  const plan = await excluding(await confirm(await rehearse(whole, session)));
  const steps = [...mainSteps(plan), ...cleanUps(plan)];
  // An entry that is cleared away and then written anew is shown as one change.
  const shown = steps.filter(({ phase, quiet }) => !(phase === 'before-release' && quiet));
  const { diffs, failures } = await writeSteps(shown, session);
  const { deploy } = plan;
  const action = deploy?.isUpToDate ? 'unchanged' : 'deployed';
  const deployments: DeploymentResult[] = [
    ...(deploy ? [deploymentResult(deploy, action)] : []),
    ...dueRemovals(plan).map(removed),
  ];
  return {
    ...reportOf(
      withSkips(plan, (step) => failures.get(step)),
      deployments,
    ),
    dryRun: true,
    changes: [...diffs, ...launcherDiffs(shown, session)],
  };
}

/**
 * Writes in the order that never leaves an entry without its code, whenever it is killed. Plans that
 * share a journal are undone together.
 */
export async function commit(
  draft: Plan,
  session: Session,
  release?: ReadyRelease,
  journal = new Journal(draft.command, session.host),
): Promise<Report> {
  const { installations, lock } = session;
  const agreed = await concealing(await withRuleSteps(draft, session), session, journal);
  const write = async (plan: Plan, steps: Step[]): Promise<Plan> => {
    const { failures } = await writeSteps(steps, session, journal);
    return withSkips(plan, (step) => failures.get(step));
  };
  lock?.assertHeld();
  const launches = ({ result, state = [] }: Step): boolean =>
    !result.reason && state.some(({ part, value }) => part === 'launched' && value);
  if (agreed.steps.some(launches) || installations.all.some(({ launched }) => launched)) {
    (await import('./deploy-launcher.ts')).deployLauncher(session.host);
  }
  try {
    const excluded = await excluding(agreed, journal);
    const planned = excluded.toCache
      ? await (await import('./carry-to-cache.ts')).carryToCache(excluded, session.context)
      : excluded;
    const { plan: deployed, deployments } = planned.deploy
      ? await (await import('./commit-release.ts')).commitRelease(
          planned,
          release,
          session,
          journal,
        )
      : { plan: planned, deployments: [] };
    const placed = await write(
      deployed,
      deployed.steps.filter(({ phase }) => !phase),
    );
    recordTheRest(placed, session, journal);
    const plan = await write(placed, cleanUps(placed));
    installations.save();
    if (plan.answers?.size) (await import('./late-start.ts')).storeAnswers(plan.answers, session);
    const removals = dueRemovals(plan);
    const notes = [...plan.notes];
    for (const { folder } of removals) {
      notes.push(...(await (await import('./commit-release.ts')).commitRemoval(folder, journal)));
    }
    return reportOf({ ...plan, notes }, [...deployments, ...removals.map(removed)]);
  } finally {
    installations.save();
  }
}

async function concealing(plan: Plan, { host }: Session, journal: Journal): Promise<Plan> {
  const moved = plan.steps.flatMap((step) => (!step.result.reason && step.moved) || []);
  if (moved.length === 0) return plan;
  const isWhole = await (await import('../state/moved-secrets.ts')).conceal(moved, journal, host);
  return isWhole ? plan : { ...plan, notes: [...plan.notes, RETENTION_NOTE] };
}

async function excluding(plan: Plan, journal?: Journal): Promise<Plan> {
  if (!plan.steps.some(({ location }) => location?.personal?.exclusion)) return plan;
  return (await import('./exclusions.ts')).excludePersonalFiles(plan, journal);
}

/** Most commands are about servers whose tools nobody has limited or approved. */
async function withRuleSteps(plan: Plan, session: Session): Promise<Plan> {
  const isConcerned = ({ limit, result }: Step): boolean =>
    Boolean(limit) || session.installations.named(result.name).some((it) => it.limits ?? it.rules);
  if (!plan.steps.some(isConcerned)) return plan;
  return (await import('./rule-steps.ts')).withToolRules(plan, session);
}

/** The state of steps that changed no file. It is worth an `undo` if more than bookkeeping changed. */
function recordTheRest({ steps }: Plan, { installations }: Session, journal: Journal): void {
  const done = steps.filter(({ result }) => !result.reason);
  const all = [...done.flatMap(({ before = [] }) => before), ...done];
  const state = installations.changesFor(all.flatMap((step) => step.state ?? []));
  const inStateAlone = done.filter(
    ({ edits, quiet, result }) => !edits?.length && !quiet && isChange(result),
  );
  const isUndoable =
    !journal.isEmpty || state.some(({ part }) => part === 'parked' || part === 'launched');
  if (state.length > 0 && isUndoable)
    journal.add({ state, results: inStateAlone.map(({ result }) => result) });
  installations.apply(state);
}

function mainSteps({ steps }: Plan): Step[] {
  return steps.filter(({ phase }) => typeof phase !== 'object');
}

function succeeded({ steps }: Plan): Set<string | undefined> {
  return new Set(steps.filter(isGoingAhead).map(keyOfStep));
}

function cleanUps(plan: Plan): Step[] {
  const done = succeeded(plan);
  return plan.steps.filter(({ phase }) => typeof phase === 'object' && done.has(phase.after));
}

function dueRemovals(plan: Plan): RemovalPlan[] {
  const done = succeeded(plan);
  return (plan.removals ?? []).filter(({ after }) => after.every((key) => done.has(key)));
}

function removed({ folder }: RemovalPlan): DeploymentResult {
  return { name: basename(folder), folder, action: 'removed' };
}

function reportOf(plan: Plan, deployments: DeploymentResult[]): Report {
  const steps = [...mainSteps(plan), ...cleanUps(plan)];
  const results = steps.filter(({ quiet }) => !quiet).map(({ result }) => result);
  const notesOf = ({ result: { name, file, reason }, phase, notes = [] }: Step): string[] =>
    reason && typeof phase === 'object'
      ? [`Any approvals and rules for ${name} in ${file} still stand: ${reason.message}`]
      : notes;
  const notes = [...new Set([...steps.flatMap(notesOf), ...plan.notes])];
  const hasFailed = steps.some(({ location, result }) => location && result.reason);
  const failure = failureOf(results, plan.isStrict === 'entries' ? hasFailed : plan.isStrict);
  return { dryRun: false, results, deployments, changes: [], notes, ...(failure && { failure }) };
}
