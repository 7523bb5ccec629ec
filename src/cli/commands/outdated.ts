import { printable } from '../../core/printable.ts';
import { listOf } from '../../core/text.ts';
import { findOutdated } from '../../install/outdated.ts';
import type { OutdatedReport, VersionStatus } from '../../install/report.ts';
import type { CliCommand, Outcome } from '../command.ts';
import { defineSelection, type SelectionFlags, selectionOf } from '../install-flags.ts';
import { marks, style } from '../style.ts';
import { table } from '../table.ts';
import { shortVersion, standingLines } from '../versions.ts';

export const command: CliCommand<SelectionFlags> = {
  define: (command) => defineSelection(command),
  examples: ['mcp-install outdated', 'mcp-install outdated --scope project --json'],
  async run({ flags, context }): Promise<Outcome> {
    const report = await findOutdated(selectionOf(flags), context);
    const failure = report.servers.find(({ error }) => error)?.error;
    return { data: report, failure, text: () => outdatedText(report, failure) };
  },
};

function outdatedText({ servers, unpinned }: OutdatedReport, failure: unknown): string {
  const headings = ['  Server', 'Scope', 'Source', 'Version', 'Latest', 'State'];
  const notes = [
    servers.some(({ latest }) => latest) &&
      'mcp-install update shows what a newer version changes, and asks.',
    unpinned.length > 0 &&
      `npx or uvx chooses the version of ${listOf(unpinned)}. mcp-install pin settles it.`,
    servers.length === 0 && 'No server is at a known version of a package.',
  ];
  return [
    servers.length > 0 ? table(headings, servers.map(rowOf)) : '',
    servers.flatMap((server) => standingLines(server, failure)).join('\n'),
    notes.flatMap((note) => (note ? `${marks.note} ${printable(note)}` : [])).join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function rowOf({ name, scope, source, version, latest, status, error }: VersionStatus): string[] {
  const mark = error ? marks.failed : status || latest ? marks.warning : marks.done;
  const state = error ? 'unknown' : (status ?? (latest ? 'outdated' : style.dim('current')));
  const cells = [scope, source, shortVersion(version), shortVersion(latest)].map(printable);
  return [`${mark} ${printable(name)}`, ...cells, state];
}
