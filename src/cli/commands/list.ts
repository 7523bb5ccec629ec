import { findAgent } from '../../agents/registry.ts';
import { formatDuration } from '../../core/duration.ts';
import { groupBy } from '../../core/group-by.ts';
import { currentHost } from '../../core/host.ts';
import { printable } from '../../core/printable.ts';
import { type ListedServer, type Listing, listServers } from '../../install/list.ts';
import { clip } from '../../probe/findings.ts';
import { summarise } from '../../secrets/redactor.ts';
import type { CliCommand, Outcome } from '../command.ts';
import {
  defineConfigFile,
  defineSelection,
  type SelectionFlags,
  selectionOf,
} from '../install-flags.ts';
import { skipText } from '../report.ts';
import { shortenHome } from '../short-path.ts';
import { marks, style } from '../style.ts';
import { table, widthOf } from '../table.ts';
import { shortVersion } from '../versions.ts';

const NARROWEST = 20;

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
  const [heading, ...rows] = tableLines(groups.flat());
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

/** Where a terminal is too narrow, the source stands for the command, and long ones are cut. */
function tableLines(servers: ListedServer[]): string[] {
  const hasSources = servers.some(({ source }) => source);
  const shown = (cells: string[]): string[] => (hasSources ? cells : cells.toSpliced(3, 2));
  const headings = ['  Server', 'Timeout', 'State', 'Source', 'Version', 'Command or URL'];
  const rows = servers.map(rowOf);
  const whole = table(shown(headings), rows.map(shown)).split('\n');
  const { columns } = process.stdout;
  if (!columns || whole.every((line) => widthOf(line) <= columns)) return whole;

  const lead = (cells: string[]): string[] => cells.toSpliced(5).toSpliced(3, hasSources ? 1 : 2);
  const leads = table(lead(headings), rows.map(lead)).split('\n');
  const used = leads.reduce((widest, line) => Math.max(widest, widthOf(line)), 0);
  const room = Math.max(columns - used - 3, NARROWEST);
  const runs = (cells: string[]): string =>
    clip(shortenHome(cells[3] || cells[5] || '', currentHost()), room);
  const narrow = rows.map((cells) => [...lead(cells), runs(cells)]);
  return table([...lead(headings), 'Runs'], narrow).split('\n');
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
