import { counted } from '../../core/text.ts';
import { isChange } from '../../install/report.ts';
import { syncServers } from '../../install/sync.ts';
import type { CliCommand, Outcome } from '../command.ts';
import { defineSelection, type SelectionFlags, selectionOf } from '../install-flags.ts';
import { headline, reportOutcome, reportText } from '../report.ts';

interface Flags extends SelectionFlags {
  from: string;
  check?: boolean;
  prune?: boolean;
  force?: boolean;
}

export const command: CliCommand<Flags> = {
  writes: true,
  define(command): void {
    command.requiredOption('--from <id>', 'the agent to copy from');
    defineSelection(command, { agents: 'the detected ones', scope: 'user' })
      .option('--check', 'write nothing, and exit 1 if anything differs')
      .option('--prune', 'also remove the servers, variables and headers that the source lacks')
      .option('--no-prune', 'with --check, allow what only the other agents have')
      .option('--force', 'replace unrelated servers that have the same names');
  },
  examples: [
    'mcp-install sync --from claude-code',
    'mcp-install sync --from claude-code --scope project --prune',
    'mcp-install sync --from claude-code --scope project --check',
  ],
  async run({ flags, context }): Promise<Outcome> {
    const { from, check, prune, force, dryRun } = flags;
    const report = await syncServers(
      { from, check, prune, force, dryRun, ...selectionOf(flags) },
      context,
    );
    const count = report.results.filter(isChange).length;
    const entries = counted(count, 'entry', 'entries');
    const skipped = report.results.some(({ reason }) => reason);
    const already = skipped ? 'In sync, but for what is skipped' : 'In sync';
    const removes = report.results.some(({ action }) => action === 'removed');
    const [done, verb] = removes ? ['Changed', 'change'] : ['Wrote', 'write'];
    const lines = headline(report, `${done} ${entries}`, `Would ${verb} ${entries}`, already);
    const news = report.results.filter(({ action }) => action !== 'unchanged');
    // A passing `--check` has nothing to write, so it does not print the dry-run notice.
    const passed = check && count === 0;
    return {
      ...reportOutcome(report, lines),
      text: () => reportText({ ...report, results: news, dryRun: report.dryRun && !passed }, lines),
    };
  },
};
