import type { ServerSpec } from '../core/server.ts';
import { secretsOf } from '../secrets/detect.ts';
import { trustEdit } from '../state/trust.ts';
import type { Incoming } from './incoming.ts';
import type { Registered } from './inventory.ts';
import type { Step } from './plan.ts';
import type { Session } from './session.ts';
import { upsertStep } from './upsert-entry.ts';

/**
 * Makes an entry stand for `spec` and nothing else, through the launcher if that needs it. The
 * user's other fields stay. Throws, with the reason, if the agent cannot take it.
 */
export function restateStep(registered: Registered, spec: ServerSpec, session: Session): Step {
  const { name, location, view, entry, spec: old, launched, state } = registered;
  const { installations } = session;
  const slot = { agent: location.agent, location, view, isListedOff: false, isBlocked: false };
  const parked = state === 'parked' ? installations.parkedAt(location, name) : undefined;
  const holder = { entry, parked, old, launched, isSame: true, args: [] };
  const server: Incoming = {
    kind: 'copy',
    name,
    spec,
    secrets: secretsOf(spec),
    ownArgs: Infinity,
  };
  const step = upsertStep(slot, server, holder, session, { whole: true });
  // It is the same server, from the same source, and as far trusted as it was.
  const edits = (step.state ?? []).filter(({ part }) => part !== 'entries');
  const wasApproved = old && installations.valueAt(trustEdit({ location, name, spec: old }));
  return { ...step, state: wasApproved ? [...edits, trustEdit({ location, name, spec })] : edits };
}
