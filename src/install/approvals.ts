import { join } from 'node:path';
import { claudeFolder, foldersOf } from '../agents/folders.ts';
import { locate, locationsOf, mapId, projectSection } from '../agents/locations.ts';
import { projectRoot } from '../agents/project-root.ts';
import { findAgent } from '../agents/registry.ts';
import type { Location } from '../agents/types.ts';
import type { ConfigView, Json, KeyPath } from '../config/types.ts';
import type { Host } from '../core/host.ts';
import { apply, type Decision, type Operation, type Run } from './apply.ts';

// Claude Code keeps what the user approved outside the entry, by the server's name.

type Subject = Pick<Operation, 'name' | 'location'>;
type List = NonNullable<Operation['opens']>;

const STARTS = 'enabledMcpjsonServers';

/** Withdraws what was approved for the servers that had these names. */
export async function withdrawApprovals(run: Run, replaced: Subject[]): Promise<void> {
  const { host } = run.context;
  const claude = findAgent('claude-code');
  const operations = locationsOf(claude, host).flatMap((location) => {
    const here = replaced.filter((one) => mapId(one.location) === mapId(location));
    const names = here.map(({ name }) => name);
    if (names.length === 0) return [];
    return listsFor(location, host).map((list) => withdrawal(names, location, list));
  });
  for (const { operation, decision, error } of await apply(run, operations)) {
    const where = `${operation.name} in ${operation.opens?.file.path}`;
    if (error) run.report.notes.push(`Any approvals for ${where} still stand: ${error.message}`);
    if (decision?.action === 'removed') run.report.notes.push(`Approvals for ${where} go too.`);
  }
  run.report.notes.push(
    'Review any approvals that your agents keep elsewhere by name: they now cover the new server.',
  );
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

function withdrawal(names: string[], location: Location, opens: List): Operation {
  const { path } = opens;
  const approves = (item: Json): boolean =>
    names.some((name) =>
      path.at(-1) === STARTS ? item === name : `${item}__`.startsWith(`mcp__${name}__`),
    );
  const decide = (view: ConfigView): Decision => {
    const list = view.get(path);
    if (!Array.isArray(list) || !list.some(approves)) return { action: 'unchanged', edits: [] };
    return { action: 'removed', edits: [{ path, value: list.filter((item) => !approves(item)) }] };
  };
  return { name: names.join(', '), location, opens, quiet: true, decide };
}
