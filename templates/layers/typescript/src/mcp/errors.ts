import type { JsonObject } from './schema.ts';

/** The failures that the server itself reports. Clients rely on these names: never rename one. */
export const ToolErrorCode = {
  invalidInput: 'INVALID_INPUT',
  inputUnavailable: 'INPUT_UNAVAILABLE',
  forbidden: 'FORBIDDEN',
  rateLimited: 'RATE_LIMITED',
  timeout: 'TIMEOUT',
  unavailable: 'UNAVAILABLE',
  internal: 'INTERNAL_ERROR',
} as const;

// Under `npm run dev`, reloaded tools bring their own copy of this file, so `instanceof` fails.
const TOOL_ERROR: unique symbol = Symbol.for('mcp.ToolError');

interface ToolErrorOptions extends ErrorOptions {
  /** The same call may succeed later. False by default. */
  retryable?: boolean;
  /** More facts for the model, such as an HTTP status. */
  details?: JsonObject;
}

/** A failure that the model should see. Say what went wrong and what to do next. */
export class ToolError extends Error {
  readonly [TOOL_ERROR] = true;
  readonly code: string;
  readonly retryable: boolean;
  readonly details: JsonObject | undefined;

  constructor(code: string, message: string, options: ToolErrorOptions = {}) {
    super(message, options);
    this.code = code;
    this.retryable = options.retryable ?? false;
    this.details = options.details;
  }
}

export function isToolError(error: unknown): error is ToolError {
  return error instanceof Error && TOOL_ERROR in error;
}

/** A wrong setting. Thrown at start-up, it stops the server with its message and no stack. */
export class ConfigError extends Error {
  override readonly name = 'ConfigError';
}

/** The full story of an error, for stderr only. */
export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return textOf(error);
  if (error.name === 'ConfigError') return error.message;
  const cause = error.cause instanceof Error ? `\nCaused by ${error.cause.stack}` : '';
  // A refused connection to a name with several addresses has no message of its own.
  const parts = error instanceof AggregateError ? error.errors.map(textOf) : [];
  return [error.stack, ...parts].join('\n') + cause;
}

/** Anything can be thrown, and `String` itself throws for an object without a prototype. */
function textOf(value: unknown): string {
  try {
    return String(value);
  } catch {
    return process.getBuiltinModule('node:util').inspect(value);
  }
}
