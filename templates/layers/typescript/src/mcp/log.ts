import type { JsonObject } from './schema.ts';

/** How much may wait for a reader of stderr that has stopped. */
const BACKLOG_BYTES = 4 * 1024 * 1024;

/** Writes one line of JSON to stderr. Keep secrets and tool arguments out of `fields`. */
export function log(level: 'info' | 'warn' | 'error', event: string, fields?: JsonObject): void {
  const entry = { time: new Date().toISOString(), level, event, ...fields };
  writeLog(`${JSON.stringify(entry)}\n`);
}

/** Drops the lines if nobody takes them, as they would otherwise fill the memory. */
export function writeLog(lines: string): void {
  if (process.stderr.writableLength < BACKLOG_BYTES) process.stderr.write(lines);
}
