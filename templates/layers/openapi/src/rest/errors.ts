import { ToolError } from '../mcp/index.ts';

/** Clients rely on these: never rename one. */
type Code =
  | 'API_NOT_CONFIGURED'
  | 'MISSING_CREDENTIAL'
  | 'BAD_ARGUMENT'
  | 'UNKNOWN_OPERATION'
  | 'WRITE_NOT_ALLOWED'
  | 'API_UNREACHABLE'
  | 'API_REDIRECT'
  | 'API_ERROR';

interface Facts {
  retryable?: boolean;
  details?: { method: string; path: string; status?: number };
}

export function apiError(code: Code, message: string, facts?: Facts): ToolError {
  return new ToolError(code, message, facts);
}
