import { statSync, utimesSync } from 'node:fs';
import { CodedError, ignoreExpected } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { isObject, mapValues } from '../core/objects.ts';
import { expandValue, parseOwnValue, showValue, type Value } from '../core/values.ts';
import { spellingsOf } from '../secrets/hide-stored.ts';
import { type Journal, journalFiles, readJournalRecord, shortenRecord } from './journal.ts';
import { secretStore } from './secrets.ts';
import type { JournalStep } from './types.ts';

// A credential that moves from an entry into the store must leave the journal too. A mark stands
// in its place there, and `undo` fills that in from the store.

/** A variable, header or URL that was written out, and that now refers to a secret. */
export interface Moved {
  /** Absent for a URL. */
  name?: string;
  text: string;
  value: Value;
}

/** No entry holds a NUL, so text that begins with one is ours. */
const MARK = '\0';

/**
 * Keeps out of this command's record, and takes out of earlier ones, each text that the store can
 * give back. False if one cannot be: a new credential took its place, and `undo` needs the old.
 */
export async function conceal(all: Moved[], journal: Journal, host: Host): Promise<boolean> {
  const values = all.map(({ value }) => value);
  const secrets = await secretStore(host).valuesFor(values).catch(ignoreExpected);
  const moved = all.filter(({ text, value }) => secrets && expandValue(value, secrets) === text);
  const earlier = journal.conceal;
  journal.conceal = (step): JournalStep => withMarks(earlier(step), moved);
  await markEarlierRecords(moved, host, journal);
  return moved.length === all.length;
}

function withMarks(step: JournalStep, moved: Moved[]): JournalStep {
  let [hasMarks, isMentioned] = [step.hasMarks, false];
  const marked = mapStrings(step, (text, key) => {
    const found = moved.find((it) => it.text === text && (it.name ?? key) === key);
    if (found) hasMarks = true;
    // A patch spans the entries that lie between those that it changed.
    isMentioned ||= moved.some((it) => spellingsOf(it.text).some((one) => text.includes(one)));
    return found ? MARK + showValue(found.value) : text;
  });
  if (!isMentioned) return step;
  // The file's own text, which restores it to the byte, spells the credential in its own way.
  const { config, state } = marked;
  const entryAlone = <T>(it: T): T => (isObject(it) && it.entry ? ({ entry: it.entry } as T) : it);
  return {
    ...marked,
    hasMarks,
    config: config && {
      ...config,
      patch: undefined,
      entries: config.entries.map(({ source, ...entry }) => entry),
    },
    state: state?.map((it) => ({
      ...it,
      before: entryAlone(it.before),
      value: entryAlone(it.value),
    })),
  };
}

async function markEarlierRecords(moved: Moved[], host: Host, current: Journal): Promise<void> {
  for (const file of journalFiles(host).slice(current.isEmpty ? 0 : 1)) {
    const record = await readJournalRecord(file, host).catch(ignoreExpected);
    const steps = record?.steps.map((step) => withMarks(step, moved)) ?? [];
    if (!record || steps.every((step, at) => step === record.steps[at])) continue;
    // A record's time says when its other credentials expire.
    const { atime, mtime } = statSync(file);
    shortenRecord({ ...record, steps }, Infinity);
    utimesSync(file, atime, mtime);
  }
}

/** The step as it can be undone. A secret that was rotated since gives its new value. */
export async function withoutMarks(step: JournalStep, host: Host): Promise<JournalStep> {
  const values: Value[] = [];
  const fill = (convert: (value: Value) => string): JournalStep =>
    mapStrings(step, (text) =>
      text.startsWith(MARK) ? convert(parseOwnValue(text.slice(MARK.length))) : text,
    );
  fill((value) => String(values.push(value)));
  const secrets = await secretStore(host)
    .valuesFor(values)
    .catch((error) => {
      if (!(error instanceof CodedError)) throw error;
      const hint = `Nothing was undone. mcp-install undo --skip passes over this command. ${error.hint}`;
      throw new CodedError(error.code, error.message, { hint });
    });
  return fill((value) => expandValue(value, secrets));
}

function mapStrings<T>(json: T, convert: (text: string, key: string) => string, key = ''): T {
  if (typeof json === 'string') return convert(json, key) as T;
  if (Array.isArray(json)) return json.map((item) => mapStrings(item, convert, key)) as T;
  if (!isObject(json) || json instanceof Error) return json;
  return mapValues(json, (item, name) => mapStrings(item, convert, name)) as T;
}
