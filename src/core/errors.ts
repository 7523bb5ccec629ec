/** `usage` is a wrong command line; the CLI maps each kind to an exit code. */
export type ErrorKind = 'failure' | 'usage' | 'cancelled';

export interface ErrorDetails {
  /** The next step for whoever reads the message. */
  hint: string;
  kind?: ErrorKind;
  cause?: unknown;
}

/** Every failure we expect. `code` is stable, kebab-case and safe to branch on. */
export class CodedError extends Error {
  override readonly name = 'CodedError';
  readonly code: string;
  readonly hint: string;
  readonly kind: ErrorKind;

  constructor(code: string, message: string, details: ErrorDetails) {
    super(message, { cause: details.cause });
    this.code = code;
    this.hint = details.hint;
    this.kind = details.kind ?? 'failure';
  }

  toJSON(): { code: string; message: string; hint: string } {
    return { code: this.code, message: this.message, hint: this.hint };
  }
}

export function usageError(code: string, message: string, hint: string): CodedError {
  return new CodedError(code, message, { hint, kind: 'usage' });
}

export function cancelled(): CodedError {
  return new CodedError('cancelled', 'Cancelled.', {
    hint: 'Run the command again when you are ready.',
    kind: 'cancelled',
  });
}

/** The error with another next step, if it has this code. */
export function withHint(error: unknown, code: string, hint: string): unknown {
  const isIt = error instanceof CodedError && error.code === code;
  return isIt ? new CodedError(code, error.message, { hint, kind: error.kind }) : error;
}

/** The `ENOENT`-style code of a failed system call. */
export function systemCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Lets a cancellation or a bug through, and returns any other error. */
export function expected(cause: unknown): CodedError {
  const error = asCodedError(cause);
  if (error.kind === 'cancelled' || error.code === 'unexpected') throw error;
  return error;
}

/** For `catch`, where an ordinary failure only means that there is no answer. */
export function ignoreExpected(cause: unknown): undefined {
  expected(cause);
  return undefined;
}

const SYSTEM_HINTS: Record<string, string> = {
  EACCES: 'Check the owner and permissions of that path.',
  EPERM: 'Check the owner and permissions of that path.',
  EROFS: 'Choose a place that can be written.',
  ENOSPC: 'Free some disk space, then run the command again.',
  EDQUOT: 'Free some disk space, then run the command again.',
  EFBIG: 'Free some disk space, then run the command again.',
};

/** Gives anything thrown a code and a next step. */
export function asCodedError(error: unknown): CodedError {
  if (error instanceof CodedError) return error;
  if (error instanceof Error && error.name === 'AbortError') return cancelled();
  const fromSystem = error instanceof Error && 'syscall' in error;
  const hint = fromSystem
    ? (SYSTEM_HINTS[systemCode(error) ?? ''] ?? 'Check that path, then run the command again.')
    : 'This is a bug. Run it again with MCP_DEBUG=1 and report the output.';
  return new CodedError(fromSystem ? 'system' : 'unexpected', messageOf(error), {
    hint,
    cause: error,
  });
}
