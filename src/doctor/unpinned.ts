import { shellWord } from '../core/printable.ts';
import type { Registered } from '../install/inventory.ts';
import { projectCopyOf, runnerEntries } from '../install/runner-entries.ts';
import { type Finding, warningFinding } from '../probe/findings.ts';
import { isExact } from '../releases/packages/names.ts';

/** For an entry that leaves it to npx or uvx which version runs. */
export function unpinnedFindings(registered: Registered): Finding[] {
  const [entry] = runnerEntries([registered]);
  if (!entry || isExact(entry.line.package) || projectCopyOf(entry)) return [];
  const { runner, package: named, obstacle } = entry.line;
  const message = `${runner} may fetch another version of ${named.name} at any start, and fails without a network.`;
  const hint = obstacle
    ? `Write an exact version after ${named.name}.`
    : `Run mcp-install pin ${shellWord(entry.name)}`;
  return [warningFinding('unpinned', message, hint)];
}
