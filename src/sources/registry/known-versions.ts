import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expected } from '../../core/errors.ts';
import type { Context } from '../../core/host.ts';
import { digest } from '../../releases/digest.ts';
import { makePrivateFolder, parseState, STATE_VERSION, stateFolder } from '../../state/folder.ts';
import { writeAtomically } from '../../system/atomic-write.ts';
import type { SourceRequest } from '../types.ts';
import { getVersion, type Published } from './client.ts';

const NO_ANSWER = /^(unreachable|timed-out|unavailable)$/;

/** As `getVersion`. Each answer is kept, so that `update --to` can go back to it with no network. */
export async function getKnownVersion(
  { registry, name, version }: { registry: string; name: string; version: string },
  request: SourceRequest,
  context: Context,
): Promise<(Published & { isRemembered?: boolean }) | undefined> {
  const fileOf = (exact: string): string =>
    join(
      stateFolder(context.host),
      'listings',
      `${digest([registry, name, exact].join(' '))}.json`,
    );
  let found: Published | undefined;
  try {
    found = await getVersion(registry, name, version, context);
  } catch (cause) {
    const file = fileOf(version);
    if (!request.version || !NO_ANSWER.test(expected(cause).code) || !existsSync(file)) throw cause;
    const text = readFileSync(file, 'utf8');
    return parseState(text, file, 'Delete that file.', ({ listing }) => ({
      ...listing,
      isRemembered: true,
    }));
  }
  if (found && !request.dryRun && !request.trial) {
    const file = fileOf(found.version);
    makePrivateFolder(dirname(file));
    writeAtomically(file, JSON.stringify({ version: STATE_VERSION, listing: found }));
  }
  return found;
}
