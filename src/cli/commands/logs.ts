import { usageError } from '../../core/errors.ts';
import { printable } from '../../core/printable.ts';
import { LogReader } from '../../install/logs.ts';
import type { LogEvent } from '../../launcher/log-event.ts';
import type { CliCommand, Outcome } from '../command.ts';
import { collect } from '../install-flags.ts';
import { verbatim } from '../output.ts';
import { style } from '../style.ts';

interface Flags {
  agent?: string[];
  lines: string;
  follow?: boolean;
}

/** Swedish writes a local time as ISO 8601 does. */
const LOCAL_TIME = new Intl.DateTimeFormat('sv', { dateStyle: 'short', timeStyle: 'medium' });

export const command: CliCommand<Flags> = {
  define(command): void {
    command
      .argument('<name>', 'a server that was registered with --log')
      .option('-a, --agent <id>', 'repeatable or comma-separated (default: all)', collect)
      .option('-n, --lines <count>', 'how many of the latest events to show, or all', '200')
      .option('-f, --follow', 'go on showing new ones; with --json, a document for each');
  },
  examples: ['mcp-install logs shop', 'mcp-install logs shop -a codex --follow'],
  async run({ operands: [name = ''], flags, context }): Promise<Outcome> {
    const { agent: agents, lines, follow, json } = flags;
    if (!/^(\d+|all)$/.test(lines)) {
      throw usageError('usage', '--lines takes a whole number, or all.', 'For example: --lines 50');
    }
    const reader = new LogReader({ name, agents }, context.host);
    const all = await reader.first();
    const events = lines === 'all' ? all : all.slice(Math.max(0, all.length - Number(lines)));
    const empty = `No agent has started ${printable(name)} since its log was switched on.`;
    if (!follow) {
      const text = (): string => (all.length > 0 ? verbatim(events.map(lineOf).join('\n')) : empty);
      return { data: { name, events }, text };
    }
    // Its reader may close it, as `head` does.
    process.stdout.on('error', () => process.exit());
    const show = (more: LogEvent[]): void => {
      const texts = more.map((event) => (json ? printable(JSON.stringify(event)) : lineOf(event)));
      if (texts.length > 0) process.stdout.write(`${texts.join('\n')}\n`);
    };
    show(events);
    return reader.follow(show, context);
  },
};

function lineOf(event: LogEvent): string {
  const time = LOCAL_TIME.format(Date.parse(event.time) || 0);
  const lead = `${style.dim(time)}  ${oneLine(event.agent).padEnd(11)}  ${oneLine(event.event).padEnd(7)}`;
  if (event.event !== 'request') return `${lead}  ${oneLine(event.text)}`;
  const { method, target, durationMs, outcome, code, params, reply } = event;
  const colour = outcome === 'ok' ? style.green : style.red;
  const what = oneLine([method, target].filter(Boolean).join(' '));
  const result = colour(oneLine([outcome, code].filter(Boolean).join(' ')));
  const payloads = [params && `→ ${params}`, reply && `← ${reply}`].filter(Boolean);
  return [
    `${lead}  ${what}  ${Number(durationMs)} ms  ${result}`,
    ...payloads.map((text) => style.dim(`    ${oneLine(text)}`)),
  ].join('\n');
}

function oneLine(text: unknown): string {
  return printable(String(text)).replaceAll('\n', ' ');
}
