import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { CodedError } from '../core/errors.ts';
import { groupBy } from '../core/group-by.ts';
import type { Context, Environment } from '../core/host.ts';
import { mapValues } from '../core/objects.ts';
import { type ServerSpec, settingsOf } from '../core/server.ts';
import { listOf } from '../core/text.ts';
import { expandValue } from '../core/values.ts';
import { clashes, contentOf } from '../releases/carry.ts';
import { findPackage } from '../releases/packages/indexes.ts';
import { isExact } from '../releases/packages/names.ts';
import { type CachedPackage, findCached } from '../releases/packages/runner-cache.ts';
import { type RunnerLine, runnerLineOf } from '../sources/runner-line.ts';
import type { Registered } from './inventory.ts';

// Entries that become one installed package may have run different versions on different data:
// npx keeps `PKG` and `PKG@latest` apart. Which of them goes on is the user's choice.

/** Stands for the copy that is already in the package's new place, where `from` takes an agent's id. */
export const INSTALLED = 'installed';
const CACHE_SETTING =
  /^(npm_config_(cache|prefix)|UV_(CACHE|TOOL)_DIR|XDG_(CACHE|DATA)_HOME|HOME)$/i;

export interface RunnerEntry extends Registered {
  spec: ServerSpec;
  line: RunnerLine;
}

/** What some entries run now. The version is unknown for one that has never run and names none. */
export interface Running extends Partial<CachedPackage> {
  entries: RunnerEntry[];
  settings?: Environment;
}

export function runnerEntries(entries: Registered[]): RunnerEntry[] {
  return entries.flatMap(({ spec, ...rest }) => {
    const line = runnerLineOf(spec);
    return spec && line ? [{ ...rest, spec, line }] : [];
  });
}

/** In a project that has the package, npx starts the project's copy. */
export function projectCopyOf({ location, spec, line }: RunnerEntry): string | undefined {
  const folder = (spec.transport === 'stdio' && spec.cwd) || location.root;
  const copy = folder && line.runner === 'npx' && join(folder, 'node_modules', line.package.name);
  return copy && existsSync(copy) ? copy : undefined;
}

/** The entry's own settings that move its runner's cache. */
function cacheSettings({ spec }: RunnerEntry, { host }: Context): Record<string, string> {
  const own = Object.entries(settingsOf(spec)).filter(([name]) => CACHE_SETTING.test(name));
  return mapValues(Object.fromEntries(own), (value) => expandValue(value, host.env));
}

export async function whatRuns(entries: RunnerEntry[], context: Context): Promise<Running[]> {
  const found: Running[] = [];
  const keyOf = (it: RunnerEntry): string => JSON.stringify([it.line, cacheSettings(it, context)]);
  for (const alike of groupBy(entries, keyOf)) {
    const [{ line, location }] = alike;
    const named = { ...line.package, project: line.runner === 'npx' ? location.root : undefined };
    const settings = cacheSettings(alike[0], context);
    const cached = await findCached(named, line.text, context, settings);
    const isOpen = (named.version ?? 'latest') === 'latest';
    const version =
      cached?.version ??
      (isOpen ? undefined : (isExact(named) ? named : await findPackage(named, context)).version);
    found.push({ ...cached, version, settings, entries: alike });
  }
  return found;
}

export interface Choosing {
  name: string;
  /** Where the package is going, with the version that is there already. */
  destination?: { folder: string; version?: string };
  /** The user has named a version, so only data can differ. */
  hasVersion?: boolean;
  /** The id of the agent whose version and data go on, or `INSTALLED`. */
  from?: string;
}

/** The version and data that go on. Where they differ it asks and, without an answer, throws. */
export async function chooseRunning(
  all: Running[],
  { name, destination, hasVersion, from }: Choosing,
  { confirm }: Context,
): Promise<Running> {
  const known = all.filter(({ version }) => version);
  const kinds = groupBy(known, ({ version, folder = '', data = [] }) =>
    JSON.stringify([
      hasVersion || version,
      data.map((path) => [path, contentOf(folder, path)]).sort(),
    ]),
  ).map((alike): Running => ({ ...alike[0], entries: alike.flatMap(({ entries }) => entries) }));

  const clashing = ({ folder, data = [] }: Running): string[] =>
    folder && destination ? clashes({ folder, data }, destination.folder) : [];
  const isOther = (it: Running): boolean =>
    clashing(it).length > 0 || (!hasVersion && (destination?.version ?? it.version) !== it.version);
  const installed = { ...destination, data: [], entries: [] };
  const choices = kinds.some(isOther) ? [...kinds, installed] : kinds;
  if (choices.length < 2) return choices[0] ?? installed;

  const idsOf = (it: Running): string[] =>
    it === installed ? [INSTALLED] : it.entries.map(({ location }) => location.agent.id);
  const named = choices.find((it) => idsOf(it).includes(from ?? ''));
  if (named) return named;
  const facts = [
    `The entries of ${name} differ in version or data, and only one can go on:`,
    ...choices.map(
      (it) => `  ${describe(it === installed ? { ...it, data: kinds.flatMap(clashing) } : it)}`,
    ),
  ].join('\n');
  for (const choice of confirm ? choices : []) {
    const question = `Go on with that of ${whose(choice)}? Nothing of the others is deleted.`;
    if (await confirm?.(choice === choices[0] ? `${facts}\n${question}` : question)) return choice;
  }
  const ids = choices.map((it) => idsOf(it)[0]).join(' or --from ');
  throw new CodedError('entries-differ', facts, {
    hint: `Nothing was changed. Run this on a terminal to choose, or run mcp-install pin ${name} --from ${ids}. Nothing of the others is deleted.`,
  });
}

function whose({ entries }: Running): string {
  const agents = [...new Set(entries.map(({ location }) => location.agent.name))];
  return agents.length > 0 ? listOf(agents) : 'the installed copy';
}

function describe(running: Running): string {
  const { version, folder, data = [] } = running;
  const saved = data.length > 0 ? `${listOf(data)} in ${folder}` : 'no data';
  return `${whose(running)}: ${[version, saved].filter(Boolean).join(', with ')}`;
}
