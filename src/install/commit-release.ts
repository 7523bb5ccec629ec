import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { expected } from '../core/errors.ts';
import { activate } from '../releases/activate.ts';
import { carryData } from '../releases/carry.ts';
import { changesNothing, notesOn, prepareActivation, refreshRecord } from '../releases/deploy.ts';
import { setAsideFolder, storeOf } from '../releases/layout.ts';
import { migrateFolder } from '../releases/migrate.ts';
import { prune } from '../releases/prune.ts';
import { notesOnFilesLeft, removeRelease } from '../releases/remove.ts';
import type { Journal } from '../state/journal.ts';
import { moveFile } from '../system/files.ts';
import {
  type DeployPlan,
  deploymentResult,
  type Plan,
  type ReadyRelease,
  withSkips,
  withSource,
} from './plan.ts';
import type { DeploymentResult } from './report.ts';
import type { Session } from './session.ts';
import { writeSteps } from './write-steps.ts';

/** Makes the plan's release live. If that fails, the plan comes back with every step skipped. */
export async function commitRelease(
  plan: Plan,
  ready: ReadyRelease | undefined,
  session: Session,
  journal: Journal,
): Promise<{ plan: Plan; deployments: DeploymentResult[] }> {
  const live = await makeLive(plan, ready, session, journal);
  const { carried, deployment } = live.plan.deploy ?? {};
  if (!carried || !deployment) return live;
  try {
    const notes = [...live.plan.notes, ...carryData(carried, deployment.folder)];
    return { ...live, plan: { ...live.plan, notes } };
  } catch (cause) {
    const error = expected(cause);
    return { ...live, plan: withSkips(live.plan, () => error) };
  }
}

async function makeLive(
  plan: Plan,
  ready: ReadyRelease | undefined,
  session: Session,
  journal: Journal,
): Promise<{ plan: Plan; deployments: DeploymentResult[] }> {
  const deploy = plan.deploy as DeployPlan;
  const { name, deployment, isUpToDate } = deploy;
  const { folder } = deployment;
  if (!ready || isUpToDate) return { plan, deployments: [deploymentResult(deploy, 'unchanged')] };
  try {
    const early = plan.steps.filter(({ phase }) => phase === 'before-release');
    const [failure] = (await writeSteps(early, session, journal)).failures.values();
    if (failure) throw failure;
    const vacated = ready.staged.isFresh ? await vacate(folder, journal) : [];

    const activation = await prepareActivation(ready.staged, ready.copy, session.context.signal);
    const { before, next, changes, aside } = activation;
    const isSame = changesNothing(activation);
    if (isSame) refreshRecord(activation);
    else {
      const moved = changes.setAside.length > 0 ? aside : undefined;
      const change = { name, folder, before: before?.release, after: next?.release, aside: moved };
      journal.add({ deployment: change });
      activate(activation);
    }
    const release = isSame ? before?.release : next?.release;
    return {
      plan: {
        ...withSource(plan, () => ({ release })),
        notes: [...plan.notes, ...vacated, ...notesOn(ready.staged, activation)],
      },
      deployments: [deploymentResult(deploy, isSame ? 'unchanged' : 'deployed', next?.version)],
    };
  } catch (cause) {
    const error = expected(cause);
    return { plan: withSkips(plan, () => error), deployments: [] };
  }
}

export async function commitRemoval(folder: string, journal: Journal): Promise<string[]> {
  await takeCodeAway(folder, journal);
  prune(storeOf(folder));
  return notesOnFilesLeft(folder);
}

async function takeCodeAway(folder: string, journal: Journal): Promise<void> {
  const before = await migrateFolder(storeOf(folder));
  if (!before || before.removed) return;
  journal.add({ deployment: { name: basename(folder), folder, before: before.release } });
  removeRelease(folder, before);
}

/** Clears the folder for a different project, which must not read the files of the one before. */
async function vacate(folder: string, journal: Journal): Promise<string[]> {
  await takeCodeAway(folder, journal);
  if (!existsSync(folder)) return [];
  const to = setAsideFolder(folder);
  journal.add({ moved: { folder, to } });
  moveFile(folder, to);
  return [`The files that were in ${folder} are now in ${to}.`];
}
