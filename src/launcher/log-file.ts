import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import type { Host } from '../core/host.ts';
import { makePrivateFolder, stateFolder } from '../state/folder.ts';
import type { LogEvent } from './log-event.ts';

const ROTATE_AT_BYTES = 2 ** 20;

/** The older half of a name's log, and the one that is written to. */
export function logFiles(name: string, host: Host): [older: string, current: string] {
  const stem = join(stateFolder(host), 'logs', encodeURIComponent(name));
  return [`${stem}.old`, `${stem}.jsonl`];
}

/** One write in append mode, so that launchers in several agents need no lock. */
export function appendEvents(name: string, events: LogEvent[], host: Host): void {
  const [older, current] = logFiles(name, host);
  const text = events.map((event) => `${JSON.stringify(event)}\n`).join('');
  makePrivateFolder(dirname(current));
  if ((fs.statSync(current, { throwIfNoEntry: false })?.size ?? 0) >= ROTATE_AT_BYTES) {
    fs.renameSync(current, older);
  }
  fs.appendFileSync(current, text, { mode: 0o600 });
}
