import { describeError } from '../errors.ts';

export function reportFailure(error: unknown): void {
  // esbuild has already printed its own errors, with the lines that they point at.
  const printed = error instanceof Error && 'errors' in error && 'warnings' in error;
  if (!printed) console.error(describeError(error));
}
