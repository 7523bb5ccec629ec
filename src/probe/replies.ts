import { isObject } from '../core/objects.ts';
import {
  errorFinding,
  type Finding,
  ProbeFailure,
  quotedList,
  warningFinding,
} from './findings.ts';
import {
  DEEPEST_NESTING,
  type Fields,
  type Message,
  nestsTooDeeply,
  stringOf,
} from './protocol.ts';

const RULE = 'bad-result';

export type Reply =
  { result: Fields; error?: undefined; bytes: number } | { result?: undefined; error: Fields };

export const UNSOLICITED_REPLY = warningFinding(
  RULE,
  'The server sends a reply that has no id, which agents log as an error.',
  'Answer only requests: a notification has no id, and gets no reply.',
);

export function replyIn({ result, error }: Message, method: string, bytes: number): Reply | Error {
  const bad = (problem: string, hint: string): Error =>
    new ProbeFailure(errorFinding(RULE, `The reply to ${method} ${problem}.`, hint));
  if (nestsTooDeeply([result, error])) {
    return bad(`nests more than ${DEEPEST_NESTING} levels deep`, 'Flatten the data.');
  }
  if (error) return { error: isObject(error) ? error : { message: JSON.stringify(error) } };
  return isObject(result) ? { result, bytes } : bad('is not an object', 'Return a JSON object.');
}

/** What makes a client pass over a reply that we can still read, and wait for another. */
export function framingFinding(reply: Message): Finding | undefined {
  const known = ['jsonrpc', 'id', reply.error ? 'error' : 'result'];
  const extra = Object.keys(reply).filter((field) => !known.includes(field));
  if (extra.length > 0) {
    const message = 'A reply has more fields than JSON-RPC allows, so agents never see it.';
    const hint = 'Send "jsonrpc", "id" and one of "result" and "error", with the other left out.';
    return errorFinding(RULE, message, hint, [`also has ${quotedList(extra)}`]);
  }
  if (typeof reply.id !== 'string') return undefined;
  const message = 'A reply has its id as a string, where the request had a number.';
  return warningFinding(RULE, message, 'Send the id back as it came: not every agent converts it.');
}

export function describeError({ code, message }: Fields): string[] {
  const text = `${JSON.stringify(code) ?? 'error'}: ${stringOf(message)}`;
  return text.split(/\r?\n/, 6);
}
