import { basename } from 'node:path';
import { decodeEntry } from '../agents/decode.ts';
import { mayBeCommitted } from '../agents/project-file.ts';
import type { JsonObject } from '../config/types.ts';
import type { ServerSpec } from '../core/server.ts';
import { showValue } from '../core/values.ts';
import { deploymentOf } from '../releases/layout.ts';
import { programOf } from '../sources/program.ts';
import { stateEdit } from '../state/installations.ts';
import { behaviourOf, isTrusted, trustEdit } from '../state/trust.ts';
import type { StateEdit } from '../state/types.ts';
import { encodeFor } from './entry-settings.ts';
import { isPlainCommand, startWords } from './identity.ts';
import type { Incoming } from './incoming.ts';
import type { Step } from './plan.ts';
import type { Session } from './session.ts';
import type { Slot } from './targets.ts';

/**
 * What is remembered of an entry, and what of it is verified. An update keeps the old entry's
 * settings, and in a project file those may be a stranger's: NODE_OPTIONS alone can run anything.
 */
export function recording(
  { location }: Slot,
  server: Incoming,
  { entry, old }: { entry: JsonObject; old?: ServerSpec },
  { host, installations }: Session,
): Pick<Step, 'trial'> & { state: StateEdit[]; notes: string[] } {
  const { name, kind, id, ownArgs, deployment, spec } = server;
  const { agent, scope, file } = location;
  const folder = deployment?.folder ?? deploymentOf(spec, host);
  // A copy is known by its package, script or URL. Only a plain program needs a record.
  const isRecorded =
    kind !== 'copy' ||
    folder ||
    location.personal ||
    (spec.transport === 'stdio' &&
      isPlainCommand(programOf([spec.command, ...spec.args].map(showValue))));
  const record = {
    agent: agent.id,
    scope,
    format: file.format,
    start: startWords(spec, ownArgs),
    sourceId: id,
    deployment: folder && basename(folder),
    personal: location.personal && (true as const),
    origin: server.origin,
    approved: old && installations.entryAt(location, name)?.approved,
  };
  const state = isRecorded ? [stateEdit(location, name, 'entries', record)] : [];
  if (kind === 'copy') return { state, notes: [] };

  const source = { kind, id, version: deployment?.recipe.version, origin: server.origin };
  state.push({ ...stateEdit(location, name, 'source', source), key: 'current' });
  const isForeign = old && !isTrusted({ location, name, spec: old }, installations, host);
  const tried = isForeign ? encodeFor(location, server, spec, undefined, host).entry : entry;
  const trial = {
    entry: tried,
    written: entry,
    isUpdate: old !== undefined,
    startupTimeoutMs: spec.startupTimeoutMs,
  };
  if (!mayBeCommitted(location, host)) return { state, trial, notes: [] };

  const [own = spec, written = spec] = [tried, entry].map((it) => decodeEntry(agent, it));
  state.push(trustEdit({ location, name, spec: own }));
  const notes = [
    behaviourOf(own) !== behaviourOf(written) &&
      `${name} keeps settings in ${file.path} that you did not register, and was not tried with them. Look them over.`,
  ];
  return { state, trial, notes: notes.filter((it) => it !== false) };
}
