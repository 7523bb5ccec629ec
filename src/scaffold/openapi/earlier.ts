// What earlier imports of an API left in the project.

import type { AddonTarget } from '../addon.ts';
import { CLAIMS_READ_ONLY } from './effects.ts';
import type { Imported } from './ledger.ts';
import { operationsPath, readOperations } from './search.ts';
import { WITHDRAWN } from './sources.ts';

export interface Earlier {
  /** By the operation's label. */
  listed: Map<string, { name: string; readOnly: boolean }>;
  /** Whether each operation behind the search tools only reads. Absent without those tools. */
  searched?: Map<string, boolean>;
}

export function toolPath(name: string): string {
  return `src/tools/${name}.ts`;
}

export function readEarlier(api: string, { tools }: Imported, { read }: AddonTarget): Earlier {
  const listed: Earlier['listed'] = new Map();
  for (const [label, name] of Object.entries(tools)) {
    const source = read(toolPath(name));
    if (source === undefined || source.replaceAll('\r\n', '\n') === WITHDRAWN) continue;
    listed.set(label, { name, readOnly: CLAIMS_READ_ONLY.test(source) });
  }
  const text = read(operationsPath(api));
  return {
    listed,
    searched: text === undefined ? undefined : readOperations(operationsPath(api), text),
  };
}
