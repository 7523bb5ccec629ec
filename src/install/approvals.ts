import { join } from 'node:path';
import { claudeFolder, foldersOf } from '../agents/folders.ts';
import { locate, locationsOf, mapId, projectSection } from '../agents/locations.ts';
import { projectRoot } from '../agents/project-root.ts';
import { AGENTS, findAgent } from '../agents/registry.ts';
import { namesServer } from '../agents/rule-forms.ts';
import type { Rule } from '../agents/tool-rules.ts';
import type { Location } from '../agents/types.ts';
import { readConfig } from '../config/file.ts';
import type { ConfigFile, Json } from '../config/types.ts';
import { CodedError, expected } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { SCOPES } from '../core/server.ts';
import { entryKey, type Step, skipped, stepAt } from './plan.ts';
import { type RuleSubject, readRules } from './read-rules.ts';
import type { Session } from './session.ts';

// Agents keep what the user approved outside the entry, by the server's name.

interface Approvals {
  file?: ConfigFile;
  rules: Rule[];
  error?: CodedError;
}

const STARTS = 'enabledMcpjsonServers';

const REVIEW =
  'Review any approvals that your agents keep elsewhere by name: they now cover the new server.';

/** The steps, and after each takeover those that withdraw what its former holder was allowed. */
export async function withdrawingApprovals(steps: Step[], session: Session): Promise<Step[]> {
  const isTakeover = ({ result }: Step): boolean => result.action === 'replaced';
  const takeovers = steps
    .filter(isTakeover)
    .flatMap(({ location, result: { name } }) =>
      (location ? readersOf(location, session.host) : []).map((location) => ({ location, name })),
    );
  const distinct = new Map(takeovers.map((it) => [entryKey(it) + it.location.agent.id, it]));
  const withdrawals: Step[] = [];
  for (const entry of distinct.values()) {
    const { agent, scope } = entry.location;
    // The team's file changes only along with the team's entry.
    const scopes = SCOPES.filter((it) => it !== 'project' || scope === 'project');
    const found = [
      ...(await readRules(entry, 'approve', scopes, session)).filter((it) => namesServer(it.form)),
      ...(agent === findAgent('claude-code') ? await claudeAnswers(entry, session.host) : []),
    ];
    withdrawals.push(...found.flatMap((approvals) => withdrawal(entry, approvals)));
  }
  const reminded = steps.map((step) =>
    isTakeover(step) ? { ...step, notes: [...(step.notes ?? []), REVIEW] } : step,
  );
  return [...reminded, ...withdrawals];
}

/** The map as each agent that has it for its own sees it. */
function readersOf(location: Location, host: Host): Location[] {
  const others = AGENTS.filter((agent) => agent !== location.agent)
    .flatMap((agent) => locationsOf(agent, host))
    .filter((other) => mapId(other) === mapId(location));
  return [location, ...others];
}

/** What Claude Code notes of the user's answers: older approvals, and the servers that may start. */
async function claudeAnswers({ location, name }: RuleSubject, host: Host): Promise<Approvals[]> {
  const { agent, scope } = location;
  const userFile = locate(agent, 'user', host).file.path;
  const section = projectSection(agent, host) ?? [];
  const settings = new Set([
    join(claudeFolder(foldersOf(host)), 'settings.json'),
    join(projectRoot(host), '.claude/settings.local.json'),
    join(projectRoot(host), '.claude/settings.json'),
  ]);
  const starts = [
    { file: userFile, path: [...section, STARTS] },
    ...[...settings].map((file) => ({ file, path: [STARTS] })),
  ];
  const lists = [
    { file: userFile, path: [...section, 'allowedTools'] },
    ...(scope === 'project' ? starts : []),
  ];
  return Promise.all(
    lists.map(async ({ file: at, path }): Promise<Approvals> => {
      const file = { path: at, format: 'json' } as const;
      const view = await readConfig(file, [path]).catch(expected);
      if (view instanceof CodedError) return { file, rules: [], error: view };
      const approves = (item: Json): boolean =>
        path.at(-1) === STARTS ? item === name : `${item}__`.startsWith(`mcp__${name}__`);
      const list = view.get(path);
      const items = Array.isArray(list) ? list.filter(approves) : [];
      return { file, rules: items.map((item) => ({ path, item })) };
    }),
  );
}

function withdrawal(entry: RuleSubject, { file, rules, error }: Approvals): Step[] {
  const step = stepAt(entry, 'removed', { file, quiet: true, phase: { after: entryKey(entry) } });
  if (error) return [skipped(step, error)];
  const notes = [`Approvals for ${entry.name} in ${file?.path} go too.`];
  return rules.length > 0 ? [{ ...step, rules: { drop: rules }, notes }] : [];
}
