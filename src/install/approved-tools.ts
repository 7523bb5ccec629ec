import type { Host } from '../core/host.ts';
import type { ToolChange } from '../core/tool-change.ts';
import type { Tool } from '../probe/protocol.ts';
import { toolChanges } from '../probe/tool-changes.ts';
import type { Source } from '../sources/types.ts';
import { readToolList, saveToolList } from '../state/tool-lists.ts';
import type { EntryRecord } from '../state/types.ts';
import type { Step } from './plan.ts';

/** The step, recording that its entry has these tools, and how they differ from those recorded before. */
export function approving(
  step: Step,
  tools: Tool[],
  source: Source,
  host: Host,
): { step: Step; changes?: ToolChange[] } {
  // The user's own code, run where it is, changes with every edit.
  const isWatched = source.deployment ?? !/^(folder|script)$/.test(source.kind);
  const edit = step.state?.find(({ part }) => part === 'entries');
  const record = edit?.value as EntryRecord | undefined;
  if (!record) return { step };
  const earlier = readToolList(record.approved, host);
  const value = { ...record, approved: isWatched ? saveToolList(tools, host) : undefined };
  return {
    step: { ...step, state: step.state?.map((it) => (it === edit ? { ...it, value } : it)) },
    changes: earlier && toolChanges(earlier, tools),
  };
}
