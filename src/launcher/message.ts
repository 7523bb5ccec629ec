import { type Fields, fieldsOf } from '../probe/protocol.ts';
import { itemSpans, spanAt } from './json-spans.ts';

export const INTERNAL_ERROR = -32603;

/** One line of JSON-RPC. It is passed on as the bytes that it came in, and parsed only on demand. */
export class Message {
  private decoded?: string;
  private parsed?: Fields;

  /** `line` ends with its line break. */
  constructor(readonly line: Buffer | string) {}

  static of(json: Fields): Message {
    return new Message(`${JSON.stringify({ jsonrpc: '2.0', ...json })}\n`);
  }

  get text(): string {
    this.decoded ??= this.line.toString();
    return this.decoded;
  }

  /** Empty for what is no JSON object. Its big integers are rounded, so it is only for reading. */
  get json(): Fields {
    this.parsed ??= fieldsOf(parse(this.text));
    return this.parsed;
  }

  get method(): string | undefined {
    const { method } = this.json;
    return typeof method === 'string' ? method : undefined;
  }

  get params(): Fields {
    return fieldsOf(this.json.params);
  }

  /** As JSON text. */
  get id(): string | undefined {
    return this.idAt(this.json.id, ['id']);
  }

  /** For `notifications/cancelled`: the `id` of the request. */
  get cancelledId(): string | undefined {
    if (this.method !== 'notifications/cancelled') return undefined;
    return this.idAt(this.params.requestId, ['params', 'requestId']);
  }

  /** The messages of a batch. Absent for any other line. */
  get batch(): Message[] | undefined {
    const { text } = this;
    if (!/^\s*\[/.test(text) || parse(text) === undefined) return undefined;
    return itemSpans(text, text.indexOf('[')).map(
      ([from, to]) => new Message(`${text.slice(from, to)}\n`),
    );
  }

  /** The JSON text of a member, as it was sent. */
  textAt(path: string[]): string | undefined {
    const span = spanAt(this.text, path);
    return span && this.text.slice(...span);
  }

  /** The message with other JSON text for one member that it has. */
  with(path: string[], value: string): Message {
    const { text } = this;
    const span = spanAt(text, path);
    return span ? new Message(text.slice(0, span[0]) + value + text.slice(span[1])) : this;
  }

  private idAt(id: unknown, path: string[]): string | undefined {
    return typeof id === 'number' && !Number.isSafeInteger(id)
      ? this.textAt(path)
      : JSON.stringify(id);
  }
}

function parse(text: string): unknown {
  try {
    // Some servers read past a byte-order mark, so a filter must too.
    return JSON.parse(text.trimStart());
  } catch {
    return undefined;
  }
}

/** `answer` is the text of a reply's one member: `"result":…` or `"error":…`. */
export function replyTo({ id = 'null' }: Pick<Message, 'id'>, answer: string): Message {
  return new Message(`{"jsonrpc":"2.0","id":${id},${answer}}\n`);
}

export function resultFor(request: Pick<Message, 'id'>, result: Fields): Message {
  return replyTo(request, `"result":${JSON.stringify(result)}`);
}

export function errorFor(request: Pick<Message, 'id'>, code: number, message: string): Message {
  return replyTo(request, `"error":${JSON.stringify({ code, message })}`);
}

/** The message less some items of one list. The text of all else stays as it was. */
export function keepItems(
  message: Message,
  path: string[],
  isKept: (item: Fields) => boolean,
): Message {
  const items = path.reduce((parent: unknown, key) => fieldsOf(parent)[key], message.json);
  if (!Array.isArray(items)) return message;
  const list = message.textAt(path) as string;
  const kept = itemSpans(list, 0).filter((_, at) => isKept(fieldsOf(items[at])));
  if (kept.length === items.length) return message;
  return message.with(path, `[${kept.map((span) => list.slice(...span)).join(',')}]`);
}
