import { expected } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { listOf } from '../core/text.ts';
import { runnerEntries, whatRuns } from '../install/runner-entries.ts';
import { carryData, contentOf } from '../releases/carry.ts';
import { packageId } from '../releases/packages/names.ts';
import type { TeamServer } from './team-list.ts';

/**
 * npx and uvx have a cache for each version, so a pull that names another would leave behind what
 * the server has saved beside its code. `before` is its command at the last setup. Returns notes.
 */
export async function followVersion(
  server: TeamServer,
  [command = '', ...args]: string[],
  context: Context,
): Promise<string[]> {
  const { name, spec } = server;
  if (spec.transport !== 'stdio') return [];
  const [old, now] = runnerEntries([{ ...server, spec: { ...spec, command, args } }, server]);
  const isSame = old && now && packageId(old.line.package) === packageId(now.line.package);
  if (!isSame || old.line.text === now.line.text) return [];
  try {
    const [{ folder, version, data = [] } = {}] = await whatRuns([old], context);
    if (!folder || data.length === 0) return [];
    const [{ folder: to, data: own = [] } = {}] = await whatRuns([now], context);
    if (to && own.length === 0) return carryData({ folder, data }, to);
    const left = data.filter((path) => !to || contentOf(to, path) !== contentOf(folder, path));
    const why = to ? `has data of its own in ${to}` : 'is not fetched yet';
    const note = `What ${name} ${version} saved was not copied, as the new version ${why}. It is still in ${folder}: ${listOf(left)}.`;
    return left.length > 0 ? [note] : [];
  } catch (cause) {
    const { message } = expected(cause);
    return [`What ${name} may have saved under ${old.line.text} was not copied: ${message}`];
  }
}
