import type { Context } from '../core/host.ts';
import type { Report } from '../install/report.ts';
import type { NameRequest } from '../install/selection.ts';
import type { CliCommand, Outcome } from './command.ts';
import {
  defineConfigFile,
  defineSelection,
  type SelectionFlags,
  selectionOf,
} from './install-flags.ts';
import { headline, reportOutcome } from './report.ts';

/** `remove`, `enable` and `disable` differ only in their verb and their work. */
export function namedCommand(
  verb: 'remove' | 'enable' | 'disable',
  work: (request: NameRequest & { names: string[] }, context: Context) => Promise<Report>,
): CliCommand<SelectionFlags> {
  const done = `${verb.charAt(0).toUpperCase()}${verb.slice(1)}d`;
  const operand = verb === 'remove' ? '<name...>' : '<name>';
  return {
    writes: true,
    define: (command) =>
      defineConfigFile(defineSelection(command.argument(operand, 'as mcp-install list shows it'))),
    examples: [`mcp-install ${verb} shop`, `mcp-install ${verb} shop -a cursor --scope project`],
    async run({ operands: names, flags, context }): Promise<Outcome> {
      const name = names.join(', ');
      const request = { name, names, dryRun: flags.dryRun, ...selectionOf(flags) };
      const report = await work(request, context);
      const already = `${name} is already ${verb}d`;
      return reportOutcome(
        report,
        headline(report, `${done} ${name}`, `Would ${verb} ${name}`, already),
      );
    },
  };
}
