import { Command, CommanderError, type ParseOptionsResult } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { asCodedError, cancelled, usageError } from '../core/errors.ts';
import { currentHost } from '../core/host.ts';
import type { CliCommand, CommonFlags } from './command.ts';
import { finish, print } from './output.ts';
import { isInteractive, openTerminal } from './terminal.ts';

type CommandModule = { command: CliCommand<never> };

/** A commander command with our errors, our common flags and lazily loaded subcommands. */
export class Cli extends Command {
  declare readonly commands: readonly Cli[];
  #takesCommand = false;
  #trailing?: string[];
  #load?: () => Promise<CommandModule>;

  override createCommand(name?: string): Cli {
    return new Cli(name);
  }

  /** Commander would mix the words after `--` with the operands. */
  override parseOptions(words: string[]): ParseOptionsResult {
    const separator = this.#takesCommand ? words.indexOf('--') : -1;
    if (separator < 0) return super.parseOptions(words);
    this.#trailing = words.slice(separator + 1);
    return super.parseOptions(words.slice(0, separator));
  }

  /** Adds a subcommand whose module is imported only when the user names it: `name|alias`. */
  subcommand(names: string, description: string, load: () => Promise<CommandModule>): this {
    const [name = '', ...aliases] = names.split('|');
    const added = this.command(name)
      .aliases(aliases)
      .description(description)
      .exitWithUsageErrors();
    added.#load = load;
    return this.hook('preSubcommand', (_, chosen) => (chosen === added ? added.load() : undefined));
  }

  /** Imports a subcommand's module, and so declares its flags. */
  async load(): Promise<void> {
    const load = this.#load;
    this.#load = undefined;
    if (load) this.implement((await load()).command);
  }

  /** Declares the command's arguments, flags, examples and action. */
  implement(command: CliCommand<never>): this {
    this.#takesCommand = Boolean(command.takesCommand);
    command.define(this);
    if (command.writes) {
      this.option('--dry-run', 'show what would change, and write nothing');
      this.option('-y, --yes', 'ask nothing, and take the defaults');
    }
    return this.option('--json', 'print one JSON document')
      .examples(command.examples)
      .action(() => this.#run(command));
  }

  /**
   * For a command that only groups others: suggests the one that was meant. With none named, it
   * runs `overview` on a terminal and prints help elsewhere.
   * Call it after adding them, or they would inherit `allowExcessArguments`.
   */
  requireSubcommand(overview: () => Promise<{ overview: CliCommand['run'] }>): this {
    this.usage('<command> [options]').option('--json', 'print one JSON document');
    return this.allowUnknownOption()
      .allowExcessArguments()
      .action(async ({ json }: CommonFlags) => {
        const [word = ''] = this.args;
        if (!word && isInteractive({ json }))
          return this.#run({ run: (await overview()).overview });
        if (!word && !json) this.help();
        const { suggest } = await import('../core/suggest.ts');
        const message = /^[^-]/.test(word) ? `Unknown command "${word}".` : COMMAND_FIRST;
        const names = this.commands.map((command) => command.name());
        throw usageError('usage', message, suggest(word, names));
      });
  }

  examples(lines: string[]): this {
    return this.addHelpText('after', ['\nExamples:', ...lines].join('\n  '));
  }

  exitWithUsageErrors(): this {
    return this.exitOverride((error) => {
      if (error.exitCode === 0) throw Object.assign(error, { command: pathOf(this) });
      const sentence = error.message
        .replace(/^error: (.)/, (_, first: string) => first.toUpperCase())
        // An unknown `--flag=value` may be a mistyped way to pass a secret.
        .replace(/('--[\w-]+)=.*'/s, "$1'")
        .replace(/(?<![.)])$/, '.');
      throw usageError('usage', sentence, `Run ${pathOf(this)} --help for the flags and examples.`);
    });
  }

  /** Runs the process's command line, prints the outcome and sets the exit code. */
  async main(): Promise<void> {
    const argv = process.argv.slice(2);
    // Commander's own `help NAME` would print before that command's flags are loaded.
    const words = argv[0] === 'help' ? [...argv.slice(1), '--help'] : argv;
    try {
      await this.parseAsync(words, { from: 'user' });
    } catch (error) {
      // Commander throws after --help and --version too.
      if (error instanceof CommanderError) {
        if (error.code === 'commander.version' || !('command' in error)) return;
        const { helpNotes } = await import('./help-notes.ts');
        return print(helpNotes(String(error.command), currentHost()));
      }
      const failure = asCodedError(error);
      if (process.env.MCP_DEBUG) console.error(failure);
      const own = words.includes('--') ? words.slice(0, words.indexOf('--')) : words;
      await finish({ data: {}, text: () => '', failure }, own.includes('--json'));
    }
  }

  async #run(command: Pick<CliCommand<never>, 'run'>): Promise<void> {
    const json = Boolean(this.optsWithGlobals<CommonFlags>().json);
    const flags = { ...this.opts<CommonFlags>(), json };
    const { signal, onProgress, confirm, ask, interactive, close } = openTerminal(flags);
    const outcome = await command
      .run({
        operands: this.args,
        trailing: this.#trailing,
        flags: flags as never,
        context: { host: currentHost(), signal, onProgress, confirm, ask },
        interactive,
        program: (this.parent ?? this) as Cli,
      })
      .catch((error) => Promise.reject(signal.aborted ? cancelled() : error))
      .finally(close);
    await finish(outcome, json);
  }
}

const COMMAND_FIRST = 'A command must come first.';

export function createProgram(name: string, description: string): Cli {
  return new Cli(name)
    .description(description)
    .version(manifest.version, '-V, --version', 'print the version')
    .helpOption('-h, --help', 'print this help')
    .configureOutput({ writeOut: print, outputError: () => {} })
    .exitWithUsageErrors()
    .enablePositionalOptions()
    .hook('preSubcommand', refuseEarlyFlags);
}

/** In `--dry-run add tool`, the flag would go to the program and `add` would write. */
function refuseEarlyFlags(program: Command, chosen: Command): void {
  const given = Object.keys(program.opts()).filter(
    (key) => key !== 'json' && program.getOptionValueSource(key) === 'cli',
  );
  if (given.length === 0) return;
  const name = chosen.name();
  const hint = `Put the flags after ${name}. For a folder of that name, write ./${name}.`;
  throw usageError('usage', COMMAND_FIRST, hint);
}

function pathOf(command: Command): string {
  return command.parent ? `${pathOf(command.parent)} ${command.name()}` : command.name();
}
