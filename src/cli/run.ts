import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { asCodedError, type CodedError, cancelled, usageError } from '../core/errors.ts';
import { currentHost } from '../core/host.ts';
import {
  type CliCommand,
  type CommonFlags,
  EXIT_CODES,
  type Outcome,
  type Program,
} from './command.ts';
import { printOutcome } from './output.ts';
import { print } from './streams.ts';
import { openTerminal } from './terminal.ts';

/** Parses the command line, runs one command, prints its outcome and sets the exit code. */
export async function runProgram(program: Program, argv: string[]): Promise<void> {
  const split = argv.includes('--') ? argv.indexOf('--') : argv.length;
  const words = argv.slice(0, split);
  const outcome = await dispatch(program, words, argv.slice(split + 1)).catch(outcomeOfError);
  if (!outcome) return;
  process.exitCode = outcome.failure ? EXIT_CODES[outcome.failure.kind] : 0;
  await printOutcome(outcome, words.includes('--json'));
}

async function dispatch(program: Program, argv: string[], trailing: string[]): Promise<Outcome> {
  const words = argv[0] === 'help' ? [...argv.slice(1), '--help'] : argv;
  const at = words.findIndex((word) => word !== '--json');
  const name = words[at] ?? '';
  const listing = Object.hasOwn(program.commands, name) ? program.commands[name] : undefined;
  if (listing) {
    const parser = newParser(`${program.name} ${name}`, listing.summary);
    return runCommand((await listing.load()).command, parser, words.toSpliced(at, 1), trailing);
  }

  const parser = newParser(program.name, program.summary)
    .version(manifest.version)
    .addHelpText('after', () => commandsHelp(program));
  if (program.main) return runCommand((await program.main()).command, parser, words, trailing);

  parser.usage('<command> [options]').addHelpText('after', examplesHelp(program.examples));
  parser.allowUnknownOption().allowExcessArguments();
  parser.parse(words.length > 0 ? words : ['--help'], { from: 'user' });
  const { suggest } = await import('../core/suggest.ts');
  const problem = /^[^-]/.test(name) ? `Unknown command "${name}".` : 'A command must come first.';
  throw usageError('usage', problem, suggest(name, Object.keys(program.commands)));
}

async function runCommand(
  command: CliCommand<never>,
  parser: Command,
  words: string[],
  trailing: string[],
): Promise<Outcome> {
  command.define(parser);
  if (command.writes) {
    parser.option('--dry-run', 'show what would change, and write nothing');
    parser.option('-y, --yes', 'ask nothing: take the defaults');
  }
  parser.option('--json', 'print one JSON document');
  parser.addHelpText('after', examplesHelp(command.examples));
  parser.parse(command.takesCommand ? words : [...words, '--', ...trailing], { from: 'user' });

  const flags = parser.opts<CommonFlags>();
  const terminal = openTerminal(flags);
  const { signal, onProgress, confirm, interactive } = terminal;
  try {
    return await command.run({
      operands: parser.args,
      trailing: command.takesCommand ? trailing : [],
      flags: flags as never,
      context: { host: currentHost(), signal, onProgress, confirm },
      interactive,
    });
  } catch (error) {
    throw signal.aborted ? cancelled() : error;
  } finally {
    terminal.close();
  }
}

function newParser(name: string, summary: string): Command {
  return new Command(name)
    .description(summary)
    .configureOutput({ writeOut: print, outputError: () => {} })
    .exitOverride((error) => {
      if (error.exitCode === 0) throw error;
      // An unknown `--flag=value` may be a mistyped way to pass a secret.
      const problem = error.message.replace(/^error: /, '').replace(/('--[\w-]+)=.*'/, "$1'");
      const sentence = problem
        .replace(/^./, (first) => first.toUpperCase())
        .replace(/(?<![.)])$/, '.');
      throw usageError('usage', sentence, `Run ${name} --help for the flags and examples.`);
    });
}

function commandsHelp({ commands }: Program): string {
  const rows = Object.entries(commands).map(([name, { summary }]) => name.padEnd(10) + summary);
  return ['\nCommands:', ...rows].join('\n  ');
}

function examplesHelp(examples: string[]): string {
  return ['\nExamples:', ...examples].join('\n  ');
}

function outcomeOfError(error: unknown): Outcome | undefined {
  // Commander leaves by throwing after --help and --version too.
  if (error instanceof CommanderError) return undefined;
  const failure: CodedError = asCodedError(error);
  if (process.env.MCP_DEBUG) console.error(failure);
  return { data: {}, text: () => '', failure };
}
