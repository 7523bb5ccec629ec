import { cancelled } from '../../core/errors.ts';
import { shellWord } from '../../core/printable.ts';
import { counted } from '../../core/text.ts';
import { clip } from '../../probe/findings.ts';
import { searchRegistry } from '../../sources/registry/search.ts';
import type { FoundServer, SearchResult } from '../../sources/registry/types.ts';
import type { CliCommand, Outcome } from '../command.ts';
import { oneLine, wrapped } from '../findings.ts';
import {
  defineRegistration,
  defineRegistry,
  type SelectionFlags,
  selectionOf,
  type TimeoutFlags,
  timeoutsOf,
} from '../install-flags.ts';
import { print } from '../output.ts';
import { marks, style } from '../style.ts';

interface Flags extends SelectionFlags, TimeoutFlags {
  registry?: string;
  limit?: number;
  refresh?: boolean;
}

export const command: CliCommand<Flags> = {
  writes: true,
  define(command): void {
    command
      .argument('<words...>', 'what the name or description must hold')
      .option('--limit <count>', 'how many servers to show (default: 20)', Number)
      .option('--refresh', 'ask the registry for changes now, and not only once an hour');
    defineRegistration(defineRegistry(command));
  },
  examples: [
    'mcp-install search postgres',
    'mcp-install search issue tracker --registry https://mcp.example.com --json',
  ],
  async run({ operands, flags, context, interactive }): Promise<Outcome> {
    const { registry, limit, refresh, dryRun } = flags;
    const settings = { ...selectionOf(flags), ...timeoutsOf(flags), registry, dryRun };
    const query = operands.join(' ');
    const result = await searchRegistry({ query, registry, limit, refresh }, context);
    if (!interactive || result.total === 0)
      return { data: result, text: () => resultText(result, registry) };

    context.onProgress?.('');
    print(`${summaryText(result)}\n`);
    const picked = await pick(result.servers);
    if (!picked) return { data: result, text: () => resultText(result, registry) };
    const { registerServer } = await import('../../install/register.ts');
    const { registerHeadline, reportOutcome } = await import('../report.ts');
    const source = `registry:${picked.name}`;
    const report = await registerServer(
      { ...settings, source, registry: result.registry },
      context,
    );
    return reportOutcome(report, registerHeadline(report));
  },
};

async function pick(servers: FoundServer[]): Promise<FoundServer | undefined> {
  const prompts = await import('@clack/prompts');
  const room = (process.stdout.columns || 80) - 8;
  const options = servers.map((server, value) => ({
    value,
    label: `${titleOf(server)}\n  ${clip(oneLine(server.description), room)}`,
  }));
  // Enter alone must not run a stranger's code.
  const answer = await prompts.select({
    message: 'Register one?',
    options: [{ value: -1, label: 'No, just list them' }, ...options],
  });
  if (prompts.isCancel(answer)) throw cancelled();
  return servers[Number(answer)];
}

function titleOf({ name, version, kinds, status }: FoundServer): string {
  const facts = oneLine(`${clip(version, 40)}  ${kinds.join(', ') || 'nothing to install'}`);
  const warning = status === 'deprecated' ? `  ${style.yellow(status)}` : '';
  return `${style.bold(oneLine(name))}  ${style.dim(facts)}${warning}`;
}

function resultText(result: SearchResult, registry?: string): string {
  const entries = result.servers.map((server) => {
    const lines = [server.description, server.statusMessage].flatMap((text) =>
      text ? `  ${wrapped(oneLine(text), 2)}` : [],
    );
    return [titleOf(server), ...lines].join('\n');
  });
  const flag = registry ? ` --registry ${shellWord(result.registry)}` : '';
  const next =
    result.total > 0
      ? `To add one: mcp-install register registry:NAME${flag}`
      : 'Try fewer words, or --refresh for one published in the last hour.';
  return [entries.join('\n'), `${summaryText(result)}\n${marks.note} ${next}`]
    .filter(Boolean)
    .join('\n\n');
}

function summaryText({ registry, servers, total, fetchedAt, stale }: SearchResult): string {
  const shown = servers.length < total ? `, of which these are the best ${servers.length}` : '';
  const age = ageOf(Date.now() - Date.parse(fetchedAt));
  const from = age && !stale ? `, in a copy from ${age} ago` : '';
  const found = `${marks.note} ${counted(total, 'match', 'matches')} at ${registry}${from}${shown}.`;
  if (!stale) return found;
  return `${found}\n${marks.warning} This is from an old copy, made ${age ?? 'a moment'} ago. ${oneLine(stale.message)}`;
}

function ageOf(milliseconds: number): string | undefined {
  const minutes = milliseconds / 60_000;
  const units = { day: minutes / 1440, hour: minutes / 60, minute: minutes };
  const [unit, count = 0] = Object.entries(units).find(([, count]) => count >= 1) ?? [];
  return unit && counted(Math.floor(count), unit);
}
