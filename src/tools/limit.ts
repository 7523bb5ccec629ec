import { mayBeCommitted } from '../agents/project-file.ts';
import { bothFilters, filterPlace } from '../agents/tool-filter.ts';
import type { Location } from '../agents/types.ts';
import { sameJson } from '../config/tree.ts';
import { CodedError } from '../core/errors.ts';
import type { ServerSpec, ToolFilter } from '../core/server.ts';
import type { Registered } from '../install/inventory.ts';
import { restateStep } from '../install/launcher-entry.ts';
import { type Step, stepAt } from '../install/plan.ts';
import { removalStep } from '../install/remove.ts';
import { deniedOutside } from '../install/rule-steps.ts';
import type { Session } from '../install/session.ts';
import { limitEdit, limitOf } from '../state/tool-records.ts';
import type { LimitRecord } from '../state/types.ts';
import { personalStep } from './personal-copy.ts';
import type { ToolsRequest } from './types.ts';

export type Server = Registered & { spec: ServerSpec };

export interface Limited {
  step: Step;
  /** The step for a local copy, which has the limit in the entry's place. */
  copy?: Step;
  /** All that is then hidden, by whatever means. */
  filter?: ToolFilter;
  /** The part of that which we set. */
  ours?: ToolFilter;
  /** The tools for our deny rules to name. Absent to leave them as they are. */
  deny?: string[];
}

/** Gives one entry the limit that the request comes to. Throws if its agent cannot have it. */
export async function limitEntry(
  server: Server,
  { only, deny, reset, agents, scope }: ToolsRequest,
  session: Session,
): Promise<Limited> {
  const { name, location, spec, launched, shadowedBy } = server;
  const idle = stepAt(server, 'unchanged');
  const earlier = limitOf(server, session.installations);
  if (!(only ?? deny ?? reset)) return { step: idle, filter: spec.tools };

  const asked = bothFilters(only && { allow: [...only] }, deny && { deny: [...deny] });
  const changed = (was?: ToolFilter): ToolFilter | undefined =>
    bothFilters(reset || only ? undefined : was, asked);
  const [own, ours] = [writtenByHand(spec.tools, earlier), changed(earlier?.filter)];
  const filter = bothFilters(own, ours);
  const forAll = agents?.length ? earlier?.forAll : changed(earlier?.forAll);
  const recording = (step: Step, isCopy?: boolean): Step => {
    const placed = { location: step.location as Location, name };
    const record = limitEdit(placed, ours && { filter: ours, own, forAll, isCopy });
    return { ...step, state: [...(step.state ?? []), record] };
  };
  if (earlier?.isCopy && !ours && server.state !== 'parked') {
    return { step: recording(removalStep(server)), deny: [] };
  }

  const outside = deniedOutside(server, filter);
  const limited = { ...spec, tools: outside.length > 0 ? undefined : filter };
  const outcome = { filter, ours, deny: outside };
  if (sameJson(limited.tools, spec.tools))
    return { ...outcome, step: recording(idle, earlier?.isCopy) };
  const needsLauncher = filter && !filterPlace(location, name, filter);
  if (!needsLauncher || launched || !mayBeCommitted(location, session.host)) {
    return { ...outcome, step: recording(restateStep(server, limited, session), earlier?.isCopy) };
  }

  // The team's entry keeps the limit that it has.
  if (shadowedBy?.scope === 'local') {
    if (scope) throw shadowed(server);
    return { filter, ours, step: idle };
  }
  const step = await personalStep(server, limited, session);
  return step.result.scope === location.scope
    ? { ...outcome, step: recording(step) }
    : { filter, ours, step: idle, copy: recording(step, true) };
}

function shadowed({ name, location }: Server): CodedError {
  const message = `${location.agent.name} runs the ${name} in local scope, and not the project's.`;
  return new CodedError('shadowed', message, { hint: 'Leave out --scope.' });
}

/** What the entry would hide without our limit. */
function writtenByHand(present?: ToolFilter, record?: LimitRecord): ToolFilter | undefined {
  if (!record || !present) return present;
  const { filter, own } = record;
  if (sameJson(present, bothFilters(own, filter))) return own;
  // It has been edited since. A list of allowed tools no longer shows whose part is whose.
  if ('allow' in present) return 'allow' in filter ? own : present;
  const deny = present.deny.filter((tool) => !('deny' in filter && filter.deny.includes(tool)));
  return deny.length > 0 ? { deny } : undefined;
}
