import * as fs from 'node:fs';
import { join } from 'node:path';
import { writeWhole } from '../config/disk.ts';
import type { FileChange } from '../config/types.ts';
import { systemCode } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import type { Result } from '../install/report.ts';
import type { DeploymentChange } from '../releases/store.ts';
import { makePrivateFolder, requireKnownVersion, STATE_VERSION, stateFolder } from './store.ts';

// One file per command and one line per step, so that concurrent runs share nothing. A line reaches
// the disk before the write it describes: one cut short by a kill describes nothing that happened.

const MOST_RECORDS = 50;
const MOST_BYTES = 32_000_000;
const RECORD_NAME = /^\d{12}\.jsonl$/;

export type Step =
  | { config: FileChange; results: Result[] }
  | { parked: FileChange; results: Result[] }
  | { deployment: DeploymentChange };

export interface JournalRecord {
  file: string;
  /** Such as `register shop`. */
  command: string;
  steps: Step[];
}

export interface Journal {
  add(step: Step): void;
  /** Takes back a step whose write did not happen. */
  retract(step: Step): void;
}

export function journalFolder(host: Host): string {
  return join(stateFolder(host), 'journal');
}

/** The record of one command. A command that changes nothing leaves none. */
export function openJournal(command: string, host: Host): Journal {
  const lines = new Map<Step, string>();
  let file: string | undefined;

  function retract(step: Step): void {
    if (!file || !lines.delete(step)) return;
    if (lines.size > 0) return void writeWhole(file, [...lines.values()].join(''));
    fs.rmSync(file, { force: true });
    file = undefined;
  }

  function add(step: Step): void {
    const line = `\n${JSON.stringify({ version: STATE_VERSION, command, step })}`;
    file ??= createRecord(journalFolder(host));
    fs.appendFileSync(file, line, { mode: 0o600, flush: true });
    lines.set(step, line);
  }

  return { add, retract };
}

function newestFirst(folder: string): string[] {
  const names = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
  return names
    .filter((name) => RECORD_NAME.test(name))
    .sort()
    .reverse();
}

/** Records are numbered rather than dated, as clocks get set back. */
function createRecord(folder: string): string {
  makePrivateFolder(folder);
  const names = newestFirst(folder);
  dropOldest(names.map((name) => join(folder, name)));
  for (let number = Number.parseInt(names[0] ?? '0', 10) + 1; ; number++) {
    const file = join(folder, `${String(number).padStart(12, '0')}.jsonl`);
    try {
      fs.closeSync(fs.openSync(file, 'wx', 0o600));
      return file;
    } catch (error) {
      if (systemCode(error) !== 'EEXIST') throw error;
    }
  }
}

function dropOldest(files: string[]): void {
  let bytes = 0;
  for (const [newer, file] of files.entries()) {
    bytes += fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    if (newer + 1 >= MOST_RECORDS || bytes > MOST_BYTES) fs.rmSync(file, { force: true });
  }
}

/** The latest command that got as far as a write. */
export function lastRecord(host: Host): JournalRecord | undefined {
  const folder = journalFolder(host);
  for (const name of newestFirst(folder)) {
    const file = join(folder, name);
    const lines = fs.readFileSync(file, 'utf8').split('\n').flatMap(parseLine);
    for (const { version } of lines) requireKnownVersion(version, file);
    if (lines[0]) return { file, command: lines[0].command, steps: lines.map(({ step }) => step) };
  }
  return undefined;
}

function parseLine(line: string): { version: number; command: string; step: Step }[] {
  try {
    return [JSON.parse(line)];
  } catch {
    return [];
  }
}
