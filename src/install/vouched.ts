import { decodeEntry } from '../agents/decode.ts';
import type { JsonObject } from '../config/types.ts';
import type { Host } from '../core/host.ts';
import { behaviourOf, readTrust, type Subject, trust } from '../state/trust.ts';
import { mayBeCommitted } from './project-file.ts';
import { encodeFor, type Put } from './put.ts';

/**
 * The planned entry, as far as the user stands behind it. An update keeps the old entry's variables
 * and headers, and in a project file those may be a stranger's: NODE_OPTIONS alone can run anything.
 */
export async function vouchedEntry(put: Put, host: Host): Promise<JsonObject> {
  const { entry = {}, kept } = put.planned ?? {};
  if (!kept || !mayBeCommitted(put.location, host)) return entry;
  const [old] = subjectOf(put, kept);
  if (old && (await readTrust(host))(old)) return entry;
  return encodeFor(put, put.server.spec, undefined, host).entry;
}

/** Records the entries as the user's own, and returns a note if one holds more than they gave. */
export async function trustRegistered(puts: Put[], host: Host): Promise<string[]> {
  const subjects: Subject[] = [];
  const notes: string[] = [];
  for (const put of puts) {
    const [vouched] = subjectOf(put, await vouchedEntry(put, host));
    const [written] = subjectOf(put, put.planned?.entry ?? {});
    if (!vouched || !written) continue;
    subjects.push(vouched);
    if (behaviourOf(vouched.spec) === behaviourOf(written.spec)) continue;
    notes.push(
      `${put.name} keeps settings in ${put.location.file.path} that you did not register, and was not tried with them. Look them over.`,
    );
  }
  await trust(subjects, host);
  return notes;
}

function subjectOf({ location, name }: Put, entry: JsonObject): Subject[] {
  const spec = decodeEntry(location.agent, entry);
  return spec ? [{ location, name, spec }] : [];
}
