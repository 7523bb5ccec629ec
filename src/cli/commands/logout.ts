import { Option } from 'commander';
import { printable } from '../../core/printable.ts';
import { SCOPES, type Scope } from '../../core/server.ts';
import { logout } from '../../login/logout.ts';
import type { CliCommand, Outcome } from '../command.ts';
import { reportOutcome } from '../report.ts';
import { marks, style } from '../style.ts';

export const command: CliCommand<{ scope?: Scope }> = {
  writes: true,
  define(command): void {
    command
      .argument('<name>', 'as it was given to login')
      .addOption(new Option('-s, --scope <scope>', 'default: all').choices(SCOPES));
  },
  examples: ['mcp-install logout linear'],
  async run({ operands: [name = ''], flags: { scope, dryRun }, context }): Promise<Outcome> {
    const report = await logout({ name, scope, dryRun }, context);
    const done = dryRun ? 'Would sign out of' : 'Signed out of';
    const text = `${report.wasSignedIn ? done : 'Not signed in to'} ${printable(report.name)}`;
    return reportOutcome(report, [`${dryRun ? marks.note : marks.done} ${style.bold(text)}`]);
  },
};
