import * as fs from 'node:fs';
import { basename, join } from 'node:path';
import { expected } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { writeAtomically } from '../system/atomic-write.ts';
import { namesIn } from '../system/files.ts';
import { makePrivateFolder, parseState, STATE_VERSION, stateFolder } from './folder.ts';
import type { JournalStep } from './types.ts';

// One file per command and one line per step. A line reaches the disk before the write that it
// describes, and holds all that belongs together: an entry, and the parked copy that replaces it.

export const CREDENTIAL_DAYS = 7;
const MOST_RECORDS = 50;
const MOST_BYTES = 32_000_000;
const RECORD_NAME = /^\d{12}\.jsonl$/;
const CUT_HINT = 'Nothing was undone. mcp-install undo --skip passes over that command.';

export interface JournalRecord {
  file: string;
  /** Such as `register shop`. */
  command: string;
  steps: JournalStep[];
}

/** The record of one command. A command that changes nothing leaves none. */
export class Journal {
  private file?: string;
  private size = 0;
  /** Takes out of each step what must not be recorded. */
  conceal = (step: JournalStep): JournalStep => step;

  constructor(
    private readonly command: string,
    private readonly host: Host,
  ) {}

  get isEmpty(): boolean {
    return this.size === 0;
  }

  /** Returns a function that takes the step back, should its write not happen. */
  add(step: JournalStep): () => void {
    this.file ??= nextFile(journalFolder(this.host));
    const { file, size } = this;
    const line = Buffer.from(lineOf(this.command, this.conceal(step)));
    const retract = (): void => {
      if (size > 0) fs.truncateSync(file, size);
      else fs.rmSync(file, { force: true });
      this.size = size;
    };
    try {
      fs.appendFileSync(file, line, { mode: 0o600, flush: true });
    } catch (error) {
      retract();
      throw error;
    }
    this.size += line.length;
    return retract;
  }
}

function lineOf(command: string, step: JournalStep): string {
  return `\n${JSON.stringify({ version: STATE_VERSION, command, step })}`;
}

function journalFolder(host: Host): string {
  return join(stateFolder(host), 'journal');
}

export function journalFiles(host: Host): string[] {
  return newestFirst(journalFolder(host));
}

function newestFirst(folder: string): string[] {
  const names = namesIn(folder).filter((name) => RECORD_NAME.test(name));
  return names
    .sort()
    .reverse()
    .map((name) => join(folder, name));
}

/** Records are numbered rather than dated, as clocks get set back. The oldest make room. */
function nextFile(folder: string): string {
  makePrivateFolder(folder);
  const files = newestFirst(folder);
  let bytes = 0;
  for (const [newer, file] of files.entries()) {
    bytes += fs.statSync(file).size;
    if (newer + 1 >= MOST_RECORDS || bytes > MOST_BYTES) fs.rmSync(file);
  }
  const number = Number.parseInt(basename(files[0] ?? '0'), 10) + 1;
  return join(folder, `${String(number).padStart(12, '0')}.jsonl`);
}

/** The latest command that got as far as a write. With `unread`, a damaged one does not throw. */
export async function lastRecord(
  host: Host,
  { unread = false } = {},
): Promise<JournalRecord | undefined> {
  const file = journalFiles(host).find((it) => fs.statSync(it).size > 0);
  if (!file) return undefined;
  return readJournalRecord(file, host).catch((error) => {
    if (!unread || expected(error).code !== 'bad-state') throw error;
    return { file, command: 'a command whose record is damaged', steps: [] };
  });
}

export async function readJournalRecord(file: string, host: Host): Promise<JournalRecord> {
  const { stepFromFormat1 } = await import('./migrate.ts');
  const read = (text: string): Pick<JournalRecord, 'command' | 'steps'> =>
    parseState(text, file, CUT_HINT, ({ version, command, step: { ...step } }) => {
      if (Object.keys(step).length === 0) throw new Error('a step is missing');
      return { command, steps: [version === 1 ? stepFromFormat1(step, host) : step] };
    });
  const lines = fs.readFileSync(file, 'utf8').trim().split('\n').map(read);
  return { file, command: lines[0]?.command ?? '', steps: lines.flatMap(({ steps }) => steps) };
}

/** The records whose credentials are due to be taken out. One that is done is dated 1970. */
export function recordsDue(host: Host): string[] {
  return journalFiles(host).filter((file) => {
    const { mtimeMs } = fs.statSync(file);
    return mtimeMs > 0 && Date.now() - mtimeMs > CREDENTIAL_DAYS * 24 * 3_600_000;
  });
}

/** Leaves the first `count` steps, so that an undo that is killed goes on from there. */
export function shortenRecord({ file, command, steps }: JournalRecord, count: number): void {
  const lines = steps.slice(0, count).map((step) => lineOf(command, step));
  if (count > 0) writeAtomically(file, lines.join(''));
  else fs.rmSync(file, { force: true });
}
