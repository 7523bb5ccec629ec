import { mapId } from '../agents/locations.ts';
import { CodedError } from '../core/errors.ts';
import type { ServerSpec } from '../core/server.ts';
import type { Incoming } from '../install/incoming.ts';
import type { Registered } from '../install/inventory.ts';
import { restateStep } from '../install/launcher-entry.ts';
import type { Step } from '../install/plan.ts';
import type { Session } from '../install/session.ts';
import { isSlot, readTargets, slotsFor } from '../install/targets.ts';
import { upsertStep } from '../install/upsert-entry.ts';
import { secretsOf } from '../secrets/detect.ts';

/**
 * Gives a project's entry a limit that takes the launcher, which no committed file may name. The
 * entry changes if its file can be the user's alone, and otherwise gets a copy in local scope, which
 * wins over it. Throws if the agent has neither.
 */
export async function personalStep(
  registered: Registered,
  spec: ServerSpec,
  session: Session,
): Promise<Step> {
  const { name, location, state } = registered;
  const { agent, file } = location;
  const targets = await readTargets({ agents: [agent], scope: 'project', personal: true }, session);
  const [slot] = slotsFor(name, targets, session);
  if (slot && isSlot(slot) && mapId(slot.location) === mapId(location)) {
    return restateStep({ ...registered, location: slot.location }, spec, session);
  }
  if (!slot || !isSlot(slot) || slot.location.scope !== 'local' || state === 'parked') {
    const message = `${agent.name} needs the launcher for this limit, and ${file.path} could be committed.`;
    throw new CodedError('launcher-in-project', message, {
      hint: "The launcher's path is yours alone. Have git ignore that file, or register the server with --scope user.",
    });
  }
  const copy: Incoming = { kind: 'copy', name, spec, secrets: secretsOf(spec), ownArgs: Infinity };
  const step = upsertStep(slot, copy, undefined, session, {});
  const note = `${agent.name} gets this limit through a copy of ${name} in local scope. The entry in ${file.path} stays as it is.`;
  return { ...step, notes: [...(step.notes ?? []), note] };
}
