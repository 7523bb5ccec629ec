import type { Call, Handler } from './context.ts';
import { ToolError, ToolErrorCode } from './errors.ts';

/** Running it again does no harm, even if the first run went through. */
export function isRepeatable({ annotations }: Handler, { kind }: Call): boolean {
  return kind !== 'tool' || Boolean(annotations?.readOnlyHint || annotations?.idempotentHint);
}

/** Stops waiting at the limit or on cancellation, even for a tool that ignores its signal. */
export function withinLimit<T>(
  work: Promise<T>,
  { cancellation }: Call,
  limitMs: number,
  retryable = false,
): Promise<T> {
  let timer: NodeJS.Timeout;
  return new Promise<T>((resolve, reject) => {
    timer = setTimeout(() => {
      const error = timeout(limitMs, retryable);
      reject(error);
      cancellation.abort(error);
    }, limitMs);
    cancellation.onCancel = () => reject(cancellation.signal.reason);
    work.then(resolve, reject);
  }).finally(() => clearTimeout(timer));
}

function timeout(limitMs: number, retryable: boolean): ToolError {
  const advice = retryable
    ? 'Ask for less at once, or have the user raise MCP_CALL_TIMEOUT_MS.'
    : 'Check what it has changed before you call again. The user can raise MCP_CALL_TIMEOUT_MS.';
  const message = `The call timed out after ${limitMs / 1000} s and may have partly run. ${advice}`;
  return new ToolError(ToolErrorCode.timeout, message, { retryable });
}
