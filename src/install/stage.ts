import { expected } from '../core/errors.ts';
import type { Context, Host } from '../core/host.ts';
import { storeOf } from '../releases/layout.ts';
import { stageSource } from '../sources/trial.ts';
import type { Source } from '../sources/types.ts';
import { isGoingAhead, type Plan, type ReadyRelease, withSkips } from './plan.ts';

export interface StagedPlan {
  plan: Plan;
  release?: ReadyRelease;
}

/** Builds what the plan needs. A source that fails to build is skipped for every agent. */
export async function stage(plan: Plan, sources: Source[], context: Context): Promise<StagedPlan> {
  // Only a source of several servers has more than one, and a snippet builds nothing.
  const source = sources.find(({ build, deployment }) => build ?? deployment);
  if (!source || !plan.steps.some(isGoingAhead)) return { plan };
  try {
    const staged = plan.deploy?.isUpToDate
      ? (await import('../releases/stage.ts')).liveAsStaged(plan.deploy.deployment.folder)
      : await stageSource(source, context);
    return { plan, release: staged && { staged } };
  } catch (cause) {
    const error = expected(cause);
    return { plan: withSkips(plan, () => error) };
  }
}

export async function discardStage({ deploy }: Plan, host: Host): Promise<void> {
  if (!deploy) return;
  const { prune, pruneAbandoned } = await import('../releases/prune.ts');
  prune(storeOf(deploy.deployment.folder));
  pruneAbandoned(host);
}
