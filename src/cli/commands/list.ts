import { findAgent } from '../../agents/registry.ts';
import { formatDuration } from '../../core/duration.ts';
import { groupBy } from '../../core/group-by.ts';
import { printable } from '../../core/printable.ts';
import { type ListedServer, type Listing, listServers } from '../../install/list.ts';
import { summarise } from '../../secrets/redactor.ts';
import type { CliCommand, Outcome } from '../command.ts';
import {
  defineConfigFile,
  defineSelection,
  type SelectionFlags,
  selectionOf,
} from '../install-flags.ts';
import { skipText } from '../report.ts';
import { marks, style } from '../style.ts';
import { table } from '../table.ts';
import { shortVersion } from '../versions.ts';

export const command: CliCommand<SelectionFlags> = {
  define: (command) => defineConfigFile(defineSelection(command)),
  examples: ['mcp-install list', 'mcp-install list -a claude-code --scope project --json'],
  async run({ flags, context }): Promise<Outcome> {
    const listing = await listServers(selectionOf(flags), context.host);
    const failure = flags.agent || flags.configFile ? listing.unreadable[0]?.error : undefined;
    return { data: listing, failure, text: () => listingText(listing, failure) };
  },
};

function listingText({ servers, others, unreadable }: Listing, failure: unknown): string {
  const groups = groupBy(servers, titleOf);
  // One table, so that the columns line up across groups.
  const hasSources = servers.some(({ source }) => source);
  const shown = (cells: string[]): string[] => (hasSources ? cells : cells.toSpliced(3, 2));
  const headings = shown(['  Server', 'Timeout', 'State', 'Source', 'Version', 'Command or URL']);
  const [heading, ...rows] = table(headings, groups.flat().map(rowOf).map(shown)).split('\n');
  const sections = groups.map((group) =>
    [titleOf(group[0]), ...rows.splice(0, group.length)].join('\n'),
  );
  const problems = unreadable
    .filter(({ error }) => error !== failure)
    .map(({ agent, error }) => skipText(findAgent(agent).name, error));
  const odd = others.map(
    ({ name, agent, scope, problem }) =>
      `${marks.note} ${printable(name).replaceAll('\n', ' ')} (${findAgent(agent).name} ${scope}): ${problem}`,
  );
  const none =
    failure || odd.length > 0 ? '' : 'No server is registered. Add one with mcp-install register.';
  const body = servers.length > 0 ? `${heading}\n${sections.join('\n\n')}` : none;
  return [body, odd.join('\n'), problems.join('\n')].filter(Boolean).join('\n\n');
}

function titleOf({ agent, scope, file }: ListedServer): string {
  return `${style.bold(findAgent(agent).name)} ${scope}  ${style.dim(printable(file))}`;
}

function launcherWords({ launcher, lazy, log }: ListedServer): string[] {
  const words = [lazy && 'lazy', log && 'logged'].filter((it) => typeof it === 'string');
  return launcher && words.length === 0 ? ['launcher'] : words;
}

function rowOf(server: ListedServer): string[] {
  const { name, agent, timeoutMs, enabled, shadowedBy } = server;
  const noTimeout = findAgent(agent).timeout ? 'not set' : 'n/a';
  const shadow = shadowedBy && style.yellow(`shadowed by ${shadowedBy.scope}`);
  return [
    `${enabled && !shadow ? style.green('●') : marks.note} ${printable(name).replaceAll('\n', ' ')}`,
    timeoutMs ? formatDuration(timeoutMs) : style.dim(noTimeout),
    enabled ? (shadow ?? ['enabled', ...launcherWords(server)].join(', ')) : style.dim('disabled'),
    ...[server.source, shortVersion(server.version)].map((text = '') =>
      printable(text).replaceAll('\n', ' '),
    ),
    printable(summarise(server)),
  ];
}
