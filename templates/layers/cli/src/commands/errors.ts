import { ToolError } from '../mcp/index.ts';

/** Clients rely on these: never rename one. */
type Code =
  | 'CLI_NOT_ALLOWED'
  | 'COMMAND_NOT_ALLOWED'
  | 'UNSAFE_ARGUMENT'
  | 'UNSAFE_PROJECT'
  | 'OUTPUT_WITHHELD'
  | 'CLI_NOT_FOUND'
  | 'BAD_CWD'
  | 'START_FAILED'
  | 'COMMAND_TIMEOUT';

export function refusal(
  code: Code,
  message: string,
  details?: Record<string, unknown>,
  retryable = false,
): ToolError {
  return new ToolError(code, message, { retryable, details });
}
