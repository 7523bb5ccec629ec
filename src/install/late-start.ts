import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type AnswerRecord, answersFile, answersFolder, writeRecord } from '../launcher/answers.ts';
import { namesIn } from '../system/files.ts';
import type { Session } from './session.ts';

/** How long the answers of a replaced release wait for an `undo`. */
const KEPT_MS = 30 * 24 * 3_600_000;

/** Stores what verification recorded, by fingerprint, now that each server's release is known. */
export function storeAnswers(
  recorded: ReadonlyMap<string, AnswerRecord>,
  { installations, host }: Session,
): void {
  const inUse = new Map<string, AnswerRecord | undefined>();
  for (const installation of installations.all) {
    for (const launched of Object.values(installation.launched ?? {})) {
      inUse.set(answersFile(installation, launched, host), recorded.get(launched.fingerprint));
    }
  }
  for (const [file, record] of inUse) if (record) writeRecord(file, record);
  for (const file of namesIn(answersFolder(host)).map((it) => join(answersFolder(host), it))) {
    const { mtimeMs = Date.now() } = statSync(file, { throwIfNoEntry: false }) ?? {};
    if (!inUse.has(file) && Date.now() - mtimeMs > KEPT_MS) rmSync(file, { force: true });
  }
}
