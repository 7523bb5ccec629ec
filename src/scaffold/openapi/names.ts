import type { AddonTarget } from '../addon.ts';
import type { Imported, Ledger } from './ledger.ts';
import { nameOperations, type Operation, toolNames } from './operations.ts';
import { SEARCH_STEPS } from './search.ts';

/** The sample tools, and those of the other add-ons. */
const RESERVED_NAMES = [
  'calculator',
  'timestamp',
  'fetch_url',
  'list_available_clis',
  'run_command',
];
const LONGEST_NAME = 64;
const SHORTEST_LIMIT = 24;

/** A tool keeps the name that it was first given, however the description changes. */
export function namesFor(
  operations: Operation[],
  api: string,
  before: Imported,
  ledger: Ledger,
  target: AddonTarget,
): { listed: Map<Operation, string>; search: string[] } {
  // Agents send mcp__SERVER__TOOL, and that is what must fit.
  const limit = Math.max(SHORTEST_LIMIT, LONGEST_NAME - `mcp__${target.name}__`.length);
  const taken = [...ledger.values()].flatMap(({ tools, searchTools = [] }) => [
    ...Object.values(tools),
    ...searchTools,
  ]);
  const prefix = api.slice(0, limit - '_describe_operation'.length).replace(/_$/, '');
  const wanted = SEARCH_STEPS.map((step) => `${prefix}_${step}`);
  const search = before.searchTools ?? toolNames(wanted, limit, taken);
  const unnamed = operations.filter(({ label }) => !Object.hasOwn(before.tools, label));
  const fresh = nameOperations(unnamed, limit, [...RESERVED_NAMES, ...taken, ...search]);
  const nameOf = (one: Operation): string => fresh.get(one) ?? String(before.tools[one.label]);
  return { listed: new Map(operations.map((one) => [one, nameOf(one)])), search };
}
