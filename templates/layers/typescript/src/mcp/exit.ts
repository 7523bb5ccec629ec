/** How long the project's own clean-up, such as a SIGTERM handler, can delay the end. */
export const CLEAN_UP_MS = 1000;

/** Lets the process end when it has nothing left to do, or else at the limit. */
export function exitWhenIdle(code: number): void {
  process.exitCode = code;
  // A tool may have left a timer or socket open.
  setTimeout(() => process.exit(), CLEAN_UP_MS).unref();
}
