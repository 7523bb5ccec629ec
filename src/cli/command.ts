import type { Command } from 'commander';
import type { CodedError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';

export const EXIT_CODES = { failure: 1, usage: 2, cancelled: 130 };

export interface CommonFlags {
  json?: boolean;
  dryRun?: boolean;
  yes?: boolean;
}

/** A command and its subcommands, each of which declares its flags once it is loaded. */
export interface Program extends Command {
  readonly commands: readonly Program[];
  load(): Promise<void>;
}

export interface Invocation<Flags> {
  operands: string[];
  /** The words after `--`: empty for a bare `--`, and absent when there is none. */
  trailing?: string[];
  flags: Flags & CommonFlags;
  context: Context;
  /** There is a terminal, and neither `--json` nor `--yes` was given. */
  interactive: boolean;
  program: Program;
}

export interface Outcome {
  /** Merged into the `--json` document. */
  data: object;
  /** The text for stdout without `--json`. */
  text: () => string | Promise<string>;
  /** Set when there is something to show and the command still failed. */
  failure?: CodedError;
}

/** What each file in `commands/` exports as `command`. */
export interface CliCommand<Flags = object> {
  /** Declares arguments and flags, other than the common ones. */
  define: (command: Command) => void;
  examples: string[];
  /** Gets `--dry-run` and `--yes`. */
  writes?: boolean;
  /** Accepts `-- COMMAND ARGS...`. */
  takesCommand?: boolean;
  run(invocation: Invocation<Flags>): Promise<Outcome>;
}
