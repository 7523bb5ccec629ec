import { join } from 'node:path';
import { CodedError } from '../core/errors.ts';
import { knownObstacle } from '../releases/changes.ts';
import { isUpToDate } from '../releases/fingerprint.ts';
import { liveRelease } from '../releases/record.ts';
import type { Deployment } from '../releases/stage.ts';
import { canForward } from '../releases/start-files.ts';
import { BY_HAND } from '../sources/deployment.ts';
import type { Source } from '../sources/types.ts';
import { runs, usersOf } from './code-users.ts';
import type { RegisterRequest } from './incoming.ts';
import {
  type DeployPlan,
  entryKey,
  isGoingAhead,
  keyOfStep,
  type Plan,
  type Step,
  withSkips,
  withSource,
} from './plan.ts';
import { removalStep } from './remove.ts';
import { type Session, settleSwap } from './session.ts';
import { REPLACE_QUESTION } from './upsert-entry.ts';

/** Adds the release change to a plan of entries, with what it means for entries outside the plan. */
export async function planDeployment(
  entries: Plan,
  { name, deployment: given, carried }: Source,
  { force, scope }: RegisterRequest,
  session: Session,
): Promise<Plan> {
  const deployment = given as Deployment;
  const { folder, recipe, replaces } = deployment;
  await settleSwap(folder, session);
  const live = liveRelease(folder);
  const isCurrent = Boolean(
    live && !replaces && !force && (await isUpToDate(folder, live, recipe, session.context)),
  );
  const recorded = session.installations.named(name).map(({ source }) => source?.current);
  const tools = isCurrent ? recorded.find((it) => it?.release === live?.release)?.tools : undefined;
  const plan = {
    ...(isCurrent ? withSource(entries, () => ({ release: live?.release, tools })) : entries),
    deploy: { name, deployment, carried, isUpToDate: isCurrent, tools },
  };
  if (replaces)
    return replacing(plan, { force, holdsCode: Boolean(live) || replaces === BY_HAND }, session);
  const isStranding = live && live.entry !== recipe.entry && !canForward(live, recipe);
  const refusal = isStranding
    ? await strandedEntry(plan, join(folder, live.entry), session)
    : undefined;
  const obstacle = live && !isCurrent ? knownObstacle(folder, live, recipe) : undefined;
  const shared = scope === 'local' ? await movesUsersPackage(plan.deploy, session) : undefined;
  const isPromoted = live?.project && !deployment.project;
  const notes = isPromoted
    ? [
        `The copy in ${folder}, with its data, was ${live.project}'s alone, and now serves every project.`,
      ]
    : [];
  return withSkips(
    { ...plan, notes: [...plan.notes, ...notes] },
    () => shared ?? refusal ?? obstacle,
  );
}

/** A project may share the package that is installed for all projects, but not choose its version. */
async function movesUsersPackage(
  { name, deployment: { folder, recipe } }: DeployPlan,
  session: Session,
): Promise<CodedError | undefined> {
  const [installed, wanted] = [liveRelease(folder)?.version, recipe.package?.version];
  if (!installed || !wanted || installed === wanted) return undefined;
  const { entries } = await usersOf(folder, session);
  if (!entries.some(({ location }) => location.scope === 'user')) return undefined;
  const message = `${name} is installed at ${installed} for all your projects, and this one would share that copy.`;
  return new CodedError('code-in-use', message, {
    hint: `To move it everywhere: mcp-install update ${name} --to ${wanted}. For a copy of this project's own, register it under another --name.`,
  });
}

/** The entries of the project that goes would hand their credentials to the new one, so they go first. */
async function replacing(
  plan: Plan & { deploy: DeployPlan },
  { force, holdsCode }: { force?: boolean; holdsCode: boolean },
  session: Session,
): Promise<Plan> {
  const { name, deployment } = plan.deploy;
  const { folder, replaces } = deployment;
  const { entries, unreadable } = await usersOf(folder, session);
  const asks = !force && (holdsCode || entries.length > 0);
  const rewritten = new Set(plan.steps.filter(isGoingAhead).map(keyOfStep));
  const gone = `The project that was deployed as ${name} is gone, and its entries with it.`;
  const evictions = entries.map((entry): Step => {
    const quiet = rewritten.has(entryKey(entry));
    return { ...removalStep(entry), phase: 'before-release', quiet, notes: quiet ? [] : [gone] };
  });

  const holds = replaces === BY_HAND ? replaces : `a different project, from ${replaces}`;
  const hint = 'Choose another name with --name, or replace it with --force.';
  const error = new CodedError(
    'name-taken',
    `${folder} ${holdsCode ? 'holds' : 'held'} ${holds}.`,
    { hint },
  );
  const question = `${REPLACE_QUESTION} Its files are moved aside.`;
  const evicted = new Set(entries.map(entryKey));
  const steps = plan.steps.map((step): Step => {
    if (!isGoingAhead(step)) return step;
    const isEvicted = evicted.has(keyOfStep(step) ?? '');
    const expects = isEvicted ? step.expects?.map(({ path }) => ({ path })) : step.expects;
    const ownError = isEvicted ? undefined : step.conflict?.error;
    return {
      ...step,
      expects,
      conflict: asks ? { error: ownError ?? error, question } : step.conflict,
    };
  });
  return withSkips({ ...plan, steps: [...steps, ...evictions] }, () => unreadable[0]?.error);
}

async function strandedEntry(
  plan: Plan & { deploy: DeployPlan },
  file: string,
  session: Session,
): Promise<CodedError | undefined> {
  const rewritten = new Set(plan.steps.filter(isGoingAhead).map(keyOfStep));
  const { entries } = await usersOf(plan.deploy.deployment.folder, session);
  const stranded = entries.find(
    (entry) => runs(entry, file, session.host) && !rewritten.has(entryKey(entry)),
  );
  if (!stranded) return undefined;
  const { name, location } = stranded;
  const message = `This version has no ${file}, which ${name} in ${location.file.path} starts.`;
  return new CodedError('code-in-use', message, {
    hint: `Register it for ${location.agent.id} too, or remove that entry first.`,
  });
}
