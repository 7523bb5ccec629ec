import { counted, withCommas } from '../../core/text.ts';
import { manageTools } from '../../tools/tools.ts';
import type { AgentTools, ToolsReport } from '../../tools/types.ts';
import { agentsText } from '../agents-text.ts';
import type { CliCommand, Outcome } from '../command.ts';
import { oneLine } from '../findings.ts';
import { collect, selectionOf, timeoutsOf } from '../install-flags.ts';
import { defineProbe, type ProbeFlags } from '../probe-flags.ts';
import { headline, reportText } from '../report.ts';
import { style } from '../style.ts';
import { table } from '../table.ts';

interface Flags extends ProbeFlags {
  only?: string[];
  deny?: string[];
  approve?: string[];
  reset?: boolean;
}

export const command: CliCommand<Flags> = {
  writes: true,
  define(command): void {
    command
      .argument('<name>', 'as mcp-install list shows it')
      .option('--only <tools>', 'offer these alone, whatever a later version adds', collect)
      .option('--deny <tools>', 'hide these too', collect)
      .option(
        '--approve <tools>',
        'call these without asking; read-only: all now marked so',
        collect,
      )
      .option('--reset', 'take back the earlier limits and approvals');
    defineProbe(command, "the wait for the server's list of tools (default: 30s)");
  },
  examples: [
    'mcp-install tools files',
    'mcp-install tools files --deny write_file,move_file --approve read-only',
    'mcp-install tools github --only get_issue,search_code -a cursor',
  ],
  async run({ operands: [name = ''], flags, context }): Promise<Outcome> {
    const { reset, dryRun, trust } = flags;
    const [only, deny, approve] = [flags.only, flags.deny, flags.approve].map(namesIn);
    const request = { name, only, deny, approve, reset, dryRun, trust };
    const report = await manageTools(
      { ...request, ...selectionOf(flags), ...timeoutsOf(flags) },
      context,
    );
    const { failure, ...data } = report;
    return { data, failure, text: () => toolsText(name, report) };
  },
};

function namesIn(lists: string[] | undefined): string[] | undefined {
  return lists?.flatMap((list) => list.split(',').map((name) => name.trim())).filter(Boolean);
}

async function toolsText(name: string, report: ToolsReport): Promise<string> {
  const { agents } = report;
  const what = `the tools of ${name}`;
  const outcome = await reportText(
    report,
    headline(report, `Set ${what}`, `Would set ${what}`, `Already set: ${what}`),
  );
  const listing = agents.length > 0 ? [toolTable(report), agentTable(agents)] : [];
  return [...listing, outcome].filter(Boolean).join('\n\n');
}

function toolTable({ tools, tokens: all, agents }: ToolsReport): string {
  const where = (list: 'hidden' | 'approved'): ((tool: string) => string) => {
    const sets = new Map(agents.map((agent) => [agent, new Set(agent[list])]));
    return (tool): string => {
      const those = agents.filter((agent) => sets.get(agent)?.has(tool));
      return those.length > 1 && those.length === agents.length ? 'every agent' : agentsText(those);
    };
  };
  const [hiddenIn, approvedIn] = [where('hidden'), where('approved')];
  const rows = tools.map(({ name, tokens, readOnly }) => [
    oneLine(name),
    withCommas(tokens),
    readOnly ? 'yes' : '',
    hiddenIn(name),
    approvedIn(name),
  ]);
  const total = counted(all, 'token');
  const headings = ['Tool', 'Tokens', 'Read-only', 'Hidden in', 'Approved in'];
  return `${table(headings, rows)}\n${style.dim(`${counted(tools.length, 'tool')}, about ${total}`)}`;
}

function agentTable(agents: AgentTools[]): string {
  const rows = agents.map((agent) => [
    agentsText([agent]),
    `${agent.offered.length} of ${agent.offered.length + agent.hidden.length}`,
    withCommas(agent.tokens),
    String(agent.approved.length),
  ]);
  return table(['Agent', 'Offers', 'Tokens', 'Approved'], rows);
}
