import { CodedError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { checkEntries } from '../doctor/doctor.ts';
import type { CheckedEntry } from '../doctor/entry-findings.ts';
import { survey } from '../doctor/survey.ts';
import type { Registered } from '../install/inventory.ts';
import { entryKey } from '../install/plan.ts';
import { errorOf } from '../probe/findings.ts';
import type { Tool } from '../probe/protocol.ts';
import { readToolList } from '../state/tool-lists.ts';
import { untrusted } from '../state/trust.ts';
import type { ToolsRequest } from './types.ts';

export interface Offer {
  tools: Tool[];
  instructions?: string;
}

/** What an entry's server offers, or why that is not known. */
export type Offers = (entry: Registered) => Offer | CodedError;

/** Asks each distinct server of this name for its tools. A dry run goes by the last verification. */
export async function readOffers(request: ToolsRequest, context: Context): Promise<Offers> {
  const found = await survey(request, context.host);
  const checked = await checkEntries(found, { ...request, evenIfOff: true }, context);
  const byEntry = new Map(checked.map((one) => [keyOf(one), one]));
  return (entry): Offer | CodedError => {
    const record = found.installations.entryAt(entry.location, entry.name);
    const tools = request.dryRun && readToolList(record?.approved, context.host);
    return tools ? { tools } : offerOf(byEntry.get(keyOf(entry)) ?? entry);
  };
}

function keyOf(entry: Registered): string {
  return `${entryKey(entry)} ${entry.location.agent.id}`;
}

function offerOf(entry: Registered & Partial<CheckedEntry>): Offer | CodedError {
  const { name, status, verification, start, location } = entry;
  if (verification?.status === 'connected') return verification;
  const [cause] = verification?.findings ?? [];
  if (cause) return errorOf(cause);
  if (status === 'untrusted') return untrusted(entry);
  const [missing] = start?.unresolved ?? [];
  return missing
    ? new CodedError('unresolved', `Only ${location.agent.name} can fill in ${missing}.`, {
        hint: 'Choose another entry with --agent.',
      })
    : new CodedError('not-listed', `${name} was not started, so its tools are not known.`, {
        hint: 'Run the command without --dry-run.',
      });
}

export function isReadOnly({ annotations }: Tool): boolean {
  return (annotations as { readOnlyHint?: unknown } | undefined)?.readOnlyHint === true;
}
