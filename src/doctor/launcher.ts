import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { decodeEntry } from '../agents/decode.ts';
import { CodedError, expected } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { secretKeysOf } from '../core/server.ts';
import { showValue } from '../core/values.ts';
import type { Registered } from '../install/inventory.ts';
import { type EntryLaunch, launchFor } from '../install/launch.ts';
import { MANIFEST_FILE } from '../launcher/installed.ts';
import { errorFinding, type Finding } from '../probe/findings.ts';

/** How an entry's server starts, and what would stop the launcher before it got that far. */
export async function startOf(
  registered: Registered,
  host: Host,
  noKeychain = false,
): Promise<{ start?: EntryLaunch; obstacle?: Finding }> {
  const { name, location, entry, launched } = registered;
  if (noKeychain && launched && secretKeysOf(launched.spec).length > 0) {
    return { obstacle: missingPart(registered) };
  }
  const start = await launchFor(location, name, entry, launched, host).catch(expected);
  if (start instanceof CodedError) {
    return { obstacle: errorFinding('start-failed', start.message, start.hint) };
  }
  return { start, obstacle: launched && missingPart(registered) };
}

function missingPart({ location, entry }: Registered): Finding | undefined {
  const own = decodeEntry(location.agent, entry);
  const [node = '', file = ''] =
    own?.transport === 'stdio' ? [own.command, ...own.args].map(showValue) : [];
  if (isAbsolute(node) && !existsSync(node)) {
    const message = `${node}, which runs the launcher, does not exist.`;
    return errorFinding('dead-path', message, 'Register the server again.');
  }
  const missing = [file, join(dirname(file), MANIFEST_FILE)].find((it) => !existsSync(it));
  const hint = 'mcp-install doctor --fix puts the launcher back.';
  return missing ? errorFinding('dead-path', `${missing} does not exist.`, hint) : undefined;
}
