import { Option } from 'commander';
import { usageError } from '../../core/errors.ts';
import { registerServer } from '../../install/register.ts';
import type { CliCommand, Outcome } from '../command.ts';
import {
  collect,
  defineConfigFile,
  defineRegistration,
  defineRegistry,
  defineValues,
  type SelectionFlags,
  selectionOf,
  type TimeoutFlags,
  timeoutsOf,
  type ValueFlags,
  valuesOf,
} from '../install-flags.ts';
import { registerHeadline, reportOutcome } from '../report.ts';

interface Flags extends SelectionFlags, TimeoutFlags, ValueFlags {
  name?: string;
  transport?: 'http' | 'sse';
  envFile?: string;
  plain?: string[];
  bin?: string;
  lazy?: boolean;
  log?: boolean;
  logPayloads?: boolean;
  registry?: string;
  link?: boolean;
  dev?: boolean;
  verify: boolean;
  force?: boolean;
}

const MAX_SNIPPET_MB = 4;

export const command: CliCommand<Flags> = {
  writes: true,
  takesCommand: true,
  define(command): void {
    command
      .allowExcessArguments()
      .usage('[source] [options] [-- command args...]')
      .argument(
        '[source]',
        'a folder, script, URL, npm:PKG, pypi:PKG, registry:NAME, git+URL, github:OWNER/REPO, docker:IMAGE, archive, snippet file, or - for stdin',
      )
      .option(
        '--name <name>',
        'what to call it, in letters, digits, _ and - (default: from the source)',
      );
    defineRegistration(command).option(
      '--startup-timeout <duration>',
      'the limit for starting, here and in agents that have one',
    );
    defineValues(command)
      .addOption(
        new Option('--transport <kind>', 'of a URL, by default sse if it ends in /sse').choices([
          'http',
          'sse',
        ]),
      )
      .option('--env-file <file>', 'read further variables from this file at each start')
      .option('--plain <name>', 'treat this variable, header or flag as no credential', collect)
      .option('--bin <name>', "which of a package's commands starts the server")
      .option('--link', 'run the source where it is, or a package through npx or uvx')
      .option('--lazy', 'start the server only when a call needs it')
      .option('--no-lazy', 'start it with the agent again')
      .option('--log', 'keep a log of starts, stderr and requests, for mcp-install logs')
      .option('--log-payloads', 'as --log, with arguments and results')
      .option('--no-log', 'stop keeping a log')
      .option('--dev', 'as --link, and reload tools as you save them')
      .option('--no-verify', 'do not start or contact the server first')
      .option('--force', 'replace an unrelated server of that name, and build again');
    defineConfigFile(defineRegistry(command));
  },
  examples: [
    'mcp-install register ./shop --timeout 90s',
    'mcp-install register ./shop --scope project -a claude-code,cursor',
    'mcp-install register npm:@modelcontextprotocol/server-memory --name memory',
    `mcp-install register https://mcp.example.com/mcp -H 'Authorization: Bearer \${API_TOKEN}'`,
    'mcp-install register --name notes -e NOTES_TOKEN -- notes-mcp --read-only',
  ],
  async run({
    operands: [source, ...excess],
    trailing,
    flags,
    context,
    interactive,
  }): Promise<Outcome> {
    if (excess.length > 0) {
      const hint =
        'Put a command or its arguments after --, as in: mcp-install register --name NAME -- npx -y PKG';
      throw usageError('usage', 'register takes one SOURCE.', hint);
    }
    const { name, plain, transport, bin, link, dev, verify, force, dryRun } = flags;
    const request = {
      ...{ source, name, plain, transport, bin, link, dev, verify, force, dryRun },
      ...selectionOf(flags),
      ...timeoutsOf(flags),
      ...valuesOf(flags),
      envFile: flags.envFile,
      lazy: flags.lazy,
      log: flags.log !== false && flags.logPayloads ? ('payloads' as const) : flags.log,
      registry: flags.registry,
      trust: flags.yes,
      command: trailing,
      text: source === '-' ? await readSnippet(context.signal) : undefined,
    };
    const report = await registerServer(request, context).catch(async (error) => {
      if (!interactive || error?.code !== 'no-source') throw error;
      const { askWhatToRegister } = await import('../register-wizard.ts');
      return registerServer(await askWhatToRegister(request, context), context);
    });
    return reportOutcome(report, registerHeadline(report));
  },
};

async function readSnippet(signal: AbortSignal | undefined): Promise<string> {
  if (process.stdin.isTTY)
    process.stderr.write('Paste the snippet, then press Enter and Ctrl-D.\n');
  const { readStdin } = await import('../stdin.ts');
  const bytes = await readStdin(MAX_SNIPPET_MB * 1e6, signal);
  if (bytes) return new TextDecoder().decode(bytes);
  const message = `The input is larger than ${MAX_SNIPPET_MB} MB.`;
  throw usageError('bad-snippet', message, 'Pipe in the "mcpServers" snippet alone.');
}
