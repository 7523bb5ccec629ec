/**
 * A subcommand that only looks. Any flag that is not listed is refused, because even `git log`
 * and `kubectl get` have flags that run programs, write files or print credentials.
 */
export interface Inspection {
  /** The first arguments, such as `pr list`. */
  command: string;
  flags?: string;
  /** Those of the short flags that take the rest of their argument as a value, as in `-L1,20`. */
  joined?: string;
  /** Flags that take only these values. */
  choices?: Record<string, string[]>;
  /** What the other arguments, and the values of flags, look like. A plain name by default. */
  operand?: RegExp;
  /** Put straight after the subcommand. */
  forced?: string[];
  /** Runs in `cwd`. The rest run in the home folder, away from a project's own configuration. */
  readsProject?: boolean;
  /** Throws where the project around `cwd` would make the command unsafe, or its answer wrong. */
  check?(cwd: string): void;
}

/** No `@file` or `file://`, which az and aws replace with the contents of that file. */
export const PLAIN_NAME = /^(?!.*:\/\/)[\p{L}\p{N}][\p{L}\p{N} _.,:=!/*-]*$/u;

/** For a command that a further word would turn into another, as `remote` into `remote add`. */
export const NO_OPERAND = /(?!)/;
