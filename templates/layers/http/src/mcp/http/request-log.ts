import { writeLog } from '../log.ts';
import type { JsonObject } from '../schema.ts';

/** Clients choose method and tool names, and must not fill the disk with them. */
const LONGEST_NAME = 128;

/** What is logged about a request: never a header, URL, argument or result. */
export interface RequestFacts {
  method?: string;
  tool?: string;
  subject?: string;
  /** The code of a Refusal. */
  refused?: string;
  address?: string;
}

let waiting: JsonObject[] = [];

/** Like `log`, but one write takes all the lines of a turn: a write costs more than a quick call. */
export function logRequest(facts: RequestFacts, status: number, ms: number): void {
  if (waiting.length === 0) setImmediate(flushRequestLog);
  waiting.push({
    time: '',
    level: status >= 400 ? 'warn' : 'info',
    event: 'request',
    status,
    ms: Math.round(ms),
    method: facts.method?.slice(0, LONGEST_NAME),
    tool: facts.tool?.slice(0, LONGEST_NAME),
    subject: facts.subject,
    refused: facts.refused,
    address: facts.address,
  });
}

export function flushRequestLog(): void {
  const time = new Date().toISOString();
  let lines = '';
  for (const entry of waiting) {
    entry.time = time;
    lines += `${JSON.stringify(entry)}\n`;
  }
  waiting = [];
  if (lines) writeLog(lines);
}
