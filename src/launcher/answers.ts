import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Host } from '../core/host.ts';
import { type Era, fieldsOf, METHOD_NOT_FOUND } from '../probe/protocol.ts';
import { makePrivateFolder, stateFolder } from '../state/folder.ts';
import type { Installation, Launched } from '../state/types.ts';
import { writeAtomically } from '../system/atomic-write.ts';
import type { Message } from './message.ts';

// What a server said to the handshake and the lists, kept so that it need not run to say it again.

export const HANDSHAKES = ['initialize', 'server/discover'];
/** Each list's method, with the capability that offers it. */
export const LISTS = new Map([
  ['tools/list', 'tools'],
  ['prompts/list', 'prompts'],
  ['resources/list', 'resources'],
  ['resources/templates/list', 'resources'],
]);
const MOST_LEARNT = 16;

/** All that a server may fit its lists to. */
export interface Client {
  era: Era;
  version: unknown;
  /** Absent where the server was seen to answer alike whatever they are. */
  capabilities?: unknown;
  /** Its name and working folder, for what was learnt from one client alone. */
  identity?: unknown[];
}

/** By method, the text of the reply's `"result":…` or `"error":…`. Null if only the server can answer. */
export type Answers = Record<string, string | null>;
/** By `keyOf` a client, the oldest first. */
export type AnswerRecord = Record<string, Answers>;

export function keyOf({ era, version, capabilities, identity }: Client): string {
  return JSON.stringify({ era, version, capabilities, identity });
}

export function answersFolder(host: Host): string {
  return join(stateFolder(host), 'answers');
}

/** One file for each release of a server, so that an update or an undo finds the right one. */
export function answersFile({ source }: Installation, launched: Launched, host: Host): string {
  const { release, version } = source?.current ?? {};
  const name = `${launched.fingerprint}-${release ?? version ?? ''}`.replace(/[^\w.-]/g, '_');
  return join(answersFolder(host), `${name}.json`);
}

/** The reply as it can be given again. A cursor means nothing to another process. */
export function answerIn(reply: Message, method: string, secrets: Set<string>): string | null {
  const { result, error } = reply.json;
  const isLasting = error
    ? method === 'server/discover' || fieldsOf(error).code === METHOD_NOT_FOUND
    : result && !fieldsOf(result).nextCursor && fieldsOf(result).resultType !== 'input_required';
  const member = error ? 'error' : 'result';
  const text = `"${member}":${reply.textAt([member])}`;
  // Written anew, so that a secret is found however the server escapes it.
  const plain = secrets.size > 0 ? JSON.stringify(reply.json) : '';
  const isSecret = [...secrets].some((it) => it && plain.includes(JSON.stringify(it).slice(1, -1)));
  return isLasting && !isSecret ? text : null;
}

export function writeRecord(file: string, record: AnswerRecord): void {
  makePrivateFolder(dirname(file));
  writeAtomically(file, JSON.stringify(record), { mode: 0o600 });
}

/** The record is only a cache: without it, or with a damaged one, the server answers. */
export class AnswerFile {
  private record: AnswerRecord;

  constructor(private readonly file: string) {
    this.record = this.read();
  }

  find(client: Client, method: string): string | undefined {
    const { era, version, capabilities } = client;
    const found = [client, { era, version, capabilities }, { era, version }]
      .map((one) => fieldsOf(this.record[keyOf(one)])[method])
      .find((answer) => answer !== undefined);
    return typeof found === 'string' ? found : undefined;
  }

  /** Keeps what the running server told this client, if that is not what we would have. */
  learn(client: Client, method: string, answer: string | null): void {
    if ((this.find(client, method) ?? null) === answer) return;
    const { [keyOf(client)]: earlier, ...others } = this.read();
    const learnt = Object.keys(others).filter((key) => key.includes('"identity":'));
    for (const key of learnt.slice(0, 1 - MOST_LEARNT)) delete others[key];
    this.record = { ...others, [keyOf(client)]: { ...earlier, [method]: answer } };
    try {
      writeRecord(this.file, this.record);
    } catch {
      // A full disk must not stop the server.
    }
  }

  private read(): AnswerRecord {
    try {
      return fieldsOf(JSON.parse(readFileSync(this.file, 'utf8'))) as AnswerRecord;
    } catch {
      return {};
    }
  }
}
