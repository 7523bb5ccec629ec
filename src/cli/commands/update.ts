import { Option } from 'commander';
import { printable } from '../../core/printable.ts';
import { SCOPES, type Scope } from '../../core/server.ts';
import type { Update, UpdateReport } from '../../install/report.ts';
import { updateServers } from '../../install/update.ts';
import { describeChanges } from '../../probe/tool-changes.ts';
import type { CliCommand, Outcome } from '../command.ts';
import { reportText } from '../report.ts';
import { marks, style } from '../style.ts';
import { shortVersion, standingLines } from '../versions.ts';

interface Flags {
  to?: string;
  scope?: Scope;
  trust?: boolean;
}

export const command: CliCommand<Flags> = {
  writes: true,
  define(command): void {
    command
      .argument('[names...]', 'default: every server that has a newer version')
      .option('--to <version>', 'this version of one server, newer or older')
      .addOption(new Option('-s, --scope <scope>', 'default: all').choices(SCOPES))
      .option('--trust', "also start a project file's servers that you did not register");
  },
  examples: ['mcp-install update', 'mcp-install update memory --to 2025.9.25 --yes'],
  async run({ operands: names, flags, context, interactive }): Promise<Outcome> {
    const { to, scope, trust, yes, dryRun } = flags;
    const report = await updateServers({ names, to, scope, trust, yes, dryRun }, context);
    const { failure, ...data } = report;
    return { data, failure, text: () => updateText(report, interactive) };
  },
};

function updateText(report: UpdateReport, wasAsked: boolean): Promise<string> {
  const { updates, failure, dryRun } = report;
  const lines = updates.flatMap((update) => [
    headlineOf(update, dryRun),
    ...(wasAsked ? [] : changeLines(update)),
    ...standingLines(update.updated ? { ...update, status: undefined } : update, failure),
  ]);
  const none = `${marks.note} No server is at a known version of a package.`;
  // Most entries stay as they are, and the lines above say the rest.
  const results = report.results.filter(({ action }) => action === 'updated');
  return reportText({ ...report, results, deployments: [] }, lines.length > 0 ? lines : [none]);
}

function headlineOf({ name, version, to, updated, error }: Update, dryRun: boolean): string {
  const move = printable(`${name} from ${shortVersion(version)} to ${shortVersion(to)}`);
  if (updated) return `${marks.done} ${style.bold(`Updated ${move}`)}`;
  if (to && dryRun && !error) return `${marks.note} Would update ${move}`;
  if (to) return `${error ? marks.warning : marks.note} Did not update ${move}`;
  const state = error ? `${name} stays at ${version}` : `${name} is up to date, at ${version}`;
  return `${error ? marks.warning : marks.done} ${printable(state)}`;
}

function changeLines({ changes }: Update): string[] {
  if (!changes) return [];
  const lines = changes.length > 0 ? describeChanges(changes) : ['Its tools are the same.'];
  return lines.map((line) => `  ${printable(line).replaceAll('\n', ' ')}`);
}
