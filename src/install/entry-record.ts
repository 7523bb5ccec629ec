import { basename } from 'node:path';
import { mayBeCommitted } from '../agents/project-file.ts';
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
import { serverWritten, type WrittenServer } from './write-server.ts';

/**
 * What is remembered of an entry, and what of it is verified. An update keeps the old entry's
 * settings, and in a project file those may be a stranger's: NODE_OPTIONS alone can run anything.
 */
export function recording(
  { location }: Slot,
  server: Incoming,
  { written, old }: { written: WrittenServer; old?: ServerSpec },
  session: Session,
): Pick<Step, 'trial'> & { state: StateEdit[]; notes: string[] } {
  const { host, installations } = session;
  const { name, kind, id, ownArgs, deployment, spec } = server;
  const { agent, scope, file } = location;
  const folder = deployment?.folder ?? deploymentOf(spec, host);
  const earlier = installations.entryAt(location, name);
  // A change for the whole project reaches the copy that `setup` made, which goes on following the list.
  const setup = old && scope === 'project' && !location.personal ? earlier?.setup : undefined;
  const isPersonal = location.personal ?? ((setup ?? written.launched) && earlier?.personal);
  // A copy is known by its package, script or URL. Only a plain program needs a record.
  const isRecorded =
    kind !== 'copy' ||
    folder !== undefined ||
    isPersonal ||
    (spec.transport === 'stdio' &&
      isPlainCommand(programOf([spec.command, ...spec.args].map(showValue))));
  const record = isRecorded && {
    agent: agent.id,
    scope,
    format: file.format,
    start: startWords(spec, ownArgs),
    sourceId: id,
    deployment: folder && basename(folder),
    personal: isPersonal ? (true as const) : undefined,
    setup,
    origin: server.origin,
    approved: old && earlier?.approved,
  };
  const state = record ? [stateEdit(location, name, 'entries', record)] : [];
  state.push(stateEdit(location, name, 'launched', written.launched));
  if (kind === 'copy') return { state, notes: [] };

  const source = { kind, id, version: deployment?.recipe.version, origin: server.origin };
  state.push({ ...stateEdit(location, name, 'source', source), key: 'current' });
  const isForeign = old && !isTrusted({ location, name, spec: old }, installations, host);
  const tried = isForeign ? encodeFor(location, server, spec, {}, session) : written;
  const [own = spec, whole = spec] = [tried, written].map((it) => serverWritten(agent, it));
  const trial = {
    entry: tried.entry,
    launched: tried.launched,
    written: whole,
    isUpdate: old !== undefined,
    startupTimeoutMs: spec.startupTimeoutMs,
  };
  if (!mayBeCommitted(location, host)) return { state, trial, notes: [] };

  state.push(trustEdit({ location, name, spec: own }));
  const notes = [
    behaviourOf(own) !== behaviourOf(whole) &&
      `${name} keeps settings in ${file.path} that you did not register, and was not tried with them. Look them over.`,
  ];
  return { state, trial, notes: notes.filter((it) => it !== false) };
}
