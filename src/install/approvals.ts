import { join } from 'node:path';
import { claudeFolder, foldersOf } from '../agents/folders.ts';
import { locate, locationsOf, mapId, projectSection } from '../agents/locations.ts';
import { projectRoot } from '../agents/project-root.ts';
import { findAgent } from '../agents/registry.ts';
import type { Location } from '../agents/types.ts';
import { readConfig } from '../config/file.ts';
import type { ConfigFile, ConfigView, Json, KeyPath } from '../config/types.ts';
import { CodedError, expected } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { entryKey, type Step, skipped, stepAt } from './plan.ts';

// Claude Code keeps what the user approved outside the entry, by the server's name.

interface List {
  file: ConfigFile;
  path: KeyPath;
}

const STARTS = 'enabledMcpjsonServers';

const REVIEW =
  'Review any approvals that your agents keep elsewhere by name: they now cover the new server.';

/** The steps, and after each takeover those that withdraw what its former holder was allowed. */
export async function withdrawingApprovals(steps: Step[], host: Host): Promise<Step[]> {
  const isTakeover = ({ result }: Step): boolean => result.action === 'replaced';
  const withdrawals: Step[] = [];
  for (const location of locationsOf(findAgent('claude-code'), host)) {
    const here = steps.filter(
      (step) => isTakeover(step) && step.location && mapId(step.location) === mapId(location),
    );
    const names = new Set(here.map(({ result }) => result.name));
    for (const list of names.size > 0 ? listsFor(location, host) : []) {
      const view = await readConfig(list.file, [list.path]).catch(expected);
      withdrawals.push(...[...names].flatMap((name) => withdrawal({ location, name }, list, view)));
    }
  }
  const reminded = steps.map((step) =>
    isTakeover(step) ? { ...step, notes: [...(step.notes ?? []), REVIEW] } : step,
  );
  return [...reminded, ...withdrawals];
}

function listsFor({ agent, scope }: Location, host: Host): List[] {
  const inProject = (file: string): string => join(projectRoot(host), '.claude', file);
  const settings = new Set([
    join(claudeFolder(foldersOf(host)), 'settings.json'),
    inProject('settings.local.json'),
    // The team's file changes only along with the team's entry.
    ...(scope === 'project' ? [inProject('settings.json')] : []),
  ]);
  const lists = (path: string, section: KeyPath, tools: KeyPath): List[] =>
    [tools, ...(scope === 'project' ? [[STARTS]] : [])].map((key) => ({
      file: { path, format: 'json' },
      path: [...section, ...key],
    }));
  const userFile = locate(agent, 'user', host).file.path;
  return [
    ...lists(userFile, projectSection(agent, host) ?? [], ['allowedTools']),
    ...[...settings].flatMap((path) => lists(path, [], ['permissions', 'allow'])),
  ];
}

function withdrawal(
  entry: { location: Location; name: string },
  { file, path }: List,
  view: ConfigView | CodedError,
): Step[] {
  const { name } = entry;
  const step = stepAt(entry, 'removed', { file, quiet: true, phase: { after: entryKey(entry) } });
  if (view instanceof CodedError) return [skipped(step, view)];
  const approves = (item: Json): boolean =>
    path.at(-1) === STARTS ? item === name : `${item}__`.startsWith(`mcp__${name}__`);
  const list = view.get(path);
  const items = Array.isArray(list) ? list.filter(approves) : [];
  const notes = [`Approvals for ${name} in ${file.path} go too.`];
  return items.length > 0 ? [{ ...step, drops: { path, items }, notes }] : [];
}
