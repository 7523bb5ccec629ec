import { pinServers } from '../../install/pin.ts';
import type { CliCommand, Outcome } from '../command.ts';
import { defineSelection, type SelectionFlags, selectionOf } from '../install-flags.ts';
import { registerHeadline, reportOutcome } from '../report.ts';

interface Flags extends SelectionFlags {
  from?: string;
  trust?: boolean;
  verify: boolean;
}

export const command: CliCommand<Flags> = {
  writes: true,
  define(command): void {
    defineSelection(command.argument('[name...]', 'default: all that run through npx or uvx'))
      .option('--from <id>', 'where entries differ, the agent whose version and data go on')
      .option('--trust', "allow a project's entries that you did not register")
      .option('--no-verify', 'do not start the servers first');
  },
  examples: [
    'mcp-install pin',
    'mcp-install pin --dry-run',
    'mcp-install pin memory --from cursor',
  ],
  async run({ operands: names, flags, context }): Promise<Outcome> {
    const { from, trust, verify, dryRun } = flags;
    const request = { names, from, trust, verify, dryRun, ...selectionOf(flags) };
    const report = await pinServers(request, context);
    const lines = registerHeadline(report, ['Pinned', 'Would pin', 'Already pinned:']);
    return reportOutcome(report, report.results.length > 0 ? lines : ['There is nothing to pin.']);
  },
};
