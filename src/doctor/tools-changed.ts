import type { Context, Host } from '../core/host.ts';
import type { ToolChange } from '../core/tool-change.ts';
import { withSession } from '../install/session.ts';
import { type Finding, warningFinding } from '../probe/findings.ts';
import type { Tool } from '../probe/protocol.ts';
import { definitionsOf, describeChanges, toolChanges } from '../probe/tool-changes.ts';
import { createRedactor } from '../secrets/redactor.ts';
import { type Installations, stateEdit } from '../state/installations.ts';
import { readToolList, saveToolList } from '../state/tool-lists.ts';
import type { CheckedEntry } from './entry-findings.ts';

const MOST_LINES = 30;

/** An entry whose server answered. */
export interface Compared {
  entry: CheckedEntry;
  tools: Tool[];
  /** Absent if none were ever approved. */
  changes?: ToolChange[];
}

/** Compares what each server offers now with what the user last verified or accepted. */
export function compareTools(
  entries: CheckedEntry[],
  installations: Installations,
  host: Host,
): Compared[] {
  const definitions = new Map<unknown, Tool[]>();
  const lists = new Map<string | undefined, Tool[] | undefined>();
  const listNamed = (id?: string): Tool[] | undefined =>
    lists.has(id) ? lists.get(id) : lists.set(id, readToolList(id, host)).get(id);

  return entries.flatMap((entry) => {
    const { name, location, spec, start, verification } = entry;
    if (verification?.status !== 'connected') return [];
    const redactor = createRedactor(spec, { env: host.env });
    const tools =
      definitions.get(verification) ??
      definitionsOf(verification.tools, start ? redactor.forLaunch(start.launch) : redactor);
    definitions.set(verification, tools);
    const record = installations.entryAt(location, name);
    const own = listNamed(record?.approved);
    const changes = own && toolChanges(own, tools);
    // Every entry of a deployed folder gets the version that was approved for one of them.
    const isApprovedElsewhere = (): boolean =>
      installations
        .named(name)
        .flatMap((installation) => Object.values(installation.entries ?? {}))
        .filter((other) => other.deployment && other.deployment === record?.deployment)
        .some((other) => toolChanges(listNamed(other.approved) ?? [], tools).length === 0);
    return [{ entry, tools, changes: changes?.length && isApprovedElsewhere() ? [] : changes }];
  });
}

export function toolsChangedFinding({ entry, changes = [] }: Compared): Finding {
  const lines = describeChanges(changes);
  const more = lines.length > MOST_LINES ? [`and ${lines.length - MOST_LINES} more`] : [];
  return warningFinding(
    'tools-changed',
    'Its tools are not those that you approved.',
    `Read what changed. To accept it: mcp-install doctor ${entry.name} --accept-tools`,
    [...lines.slice(0, MOST_LINES), ...more],
  );
}

/** Records the tools as they were just seen, for entries that were written by hand too. */
export function acceptTools(compared: Compared[], context: Context): Promise<void> {
  return withSession('doctor', {}, context, async ({ installations, host }) => {
    for (const { entry, tools } of compared) {
      const { name, location } = entry;
      const { agent, scope, file } = location;
      const record = installations.entryAt(location, name) ?? {
        agent: agent.id,
        scope,
        format: file.format,
      };
      installations.apply([
        stateEdit(location, name, 'entries', { ...record, approved: saveToolList(tools, host) }),
      ]);
    }
    installations.save();
  });
}
