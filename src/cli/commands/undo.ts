import { printable } from '../../core/printable.ts';
import { undoLast } from '../../install/undo.ts';
import type { CliCommand, Outcome } from '../command.ts';
import { reportOutcome } from '../report.ts';
import { marks, style } from '../style.ts';

export const command: CliCommand<{ skip?: boolean }> = {
  writes: true,
  define: (command) => command.option('--skip', 'forget the last command, and leave what it did'),
  examples: ['mcp-install undo --dry-run', 'mcp-install undo'],
  async run({ flags: { skip, dryRun }, context }): Promise<Outcome> {
    const report = await undoLast({ skip, dryRun }, context);
    const [done, planned] = skip ? ['Passed over', 'Would pass over'] : ['Undid', 'Would undo'];
    const text = `${dryRun ? planned : done}: ${printable(report.command)}`;
    return reportOutcome(report, [`${dryRun ? marks.note : marks.done} ${style.bold(text)}`]);
  },
};
