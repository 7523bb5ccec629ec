import { locationsIn } from '../agents/locations.ts';
import { findAgent } from '../agents/registry.ts';
import { stateEdit } from '../state/installations.ts';
import type { Step } from './plan.ts';
import type { Session } from './session.ts';
import { readTargets, type Targets } from './targets.ts';

/**
 * The launcher's path is one user's, so an entry that needs it cannot go in a project's shared file.
 * Plans one server's `steps` again, for the agents concerned, in each one's personal place.
 */
export async function withPersonalPlaces(
  steps: Step[],
  session: Session,
  plan: (targets: Targets) => Step[],
): Promise<Step[]> {
  const isRefused = ({ result }: Step): boolean => result.reason?.code === 'launcher-in-project';
  const concerned = steps.filter((step) => isRefused(step) || wasMoved(step, session));
  if (concerned.length === 0) return steps;
  const agents = concerned.map(({ result }) => findAgent(result.agent));
  const personal = plan(await readTargets({ agents, scope: 'project', personal: true }, session));
  // An entry that the team has already is still updated.
  const isReplaced = (step: Step): boolean =>
    concerned.includes(step) && (isRefused(step) || step.result.action === 'added');
  return [...steps.filter((step) => !isReplaced(step)), ...personal];
}

/** An earlier registration for the project went to the agent's local scope. */
function wasMoved(
  { result: { name, scope, agent } }: Step,
  { installations, host }: Session,
): boolean {
  if (scope !== 'project') return false;
  return locationsIn(findAgent(agent), 'local', host).some(
    (local) =>
      installations.entryAt(local, name)?.personal &&
      installations.valueAt(stateEdit(local, name, 'launched')),
  );
}
