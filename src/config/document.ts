import { isUtf8 } from 'node:buffer';
import { CodedError, messageOf } from '../core/errors.ts';
import { type Scan, scanJson } from './formats/json-scan.ts';
import { ConfigSyntaxError, type Parsed, type Syntax } from './formats/syntax.ts';
import { tooLarge } from './snapshot.ts';
import { isObject } from './tree.ts';
import type { ConfigFile, ConfigView, Format, JsonObject, KeyPath } from './types.ts';

const SYNTAXES: Record<Format, () => Promise<{ syntax: Syntax }>> = {
  json: () => import('./formats/json.ts'),
  toml: () => import('./formats/toml.ts'),
  yaml: () => import('./formats/yaml.ts'),
};

/** TOML and YAML become objects whole, at some seventy times their size. This is 25,000 servers. */
const LARGEST_PARSED_MB = 4;

const BYTE_ORDER_MARK = Buffer.from('\ufeff');

/** Stands for members that we leave as bytes. No UTF-8 file can hold its lone surrogate. */
export const FOLDED = '"\ud800":0';

/** A file's text, in which the parts that nobody asked for are folded away. */
export interface Document {
  file: ConfigFile;
  syntax: Syntax;
  text: string;
  parsed: Parsed;
  value: JsonObject;
  quirks: ConfigView['quirks'];
  /** The bytes for `text`, or for a start or an edit of it. */
  unfold(text: string): Buffer[];
}

export async function openDocument(
  file: ConfigFile,
  bytes: Buffer,
  paths: readonly KeyPath[],
): Promise<Document> {
  if (file.format !== 'json' && bytes.length > LARGEST_PARSED_MB * 1e6) {
    throw tooLarge(file.path, LARGEST_PARSED_MB);
  }
  if (!isUtf8(bytes)) {
    throw new CodedError('bad-encoding', `${file.path} is not UTF-8 text.`, {
      hint: 'Save it as UTF-8, which is what agents read, then run the command again.',
    });
  }
  const { syntax } = await SYNTAXES[file.format]();
  const byteOrderMark = BYTE_ORDER_MARK.equals(bytes.subarray(0, BYTE_ORDER_MARK.length));
  const mark = bytes.subarray(0, byteOrderMark ? BYTE_ORDER_MARK.length : 0);
  const body = bytes.subarray(mark.length);
  try {
    const { unwanted, comments, trailingCommas }: Scan =
      file.format === 'json'
        ? scanJson(body, paths)
        : { unwanted: [], comments: false, trailingCommas: false };
    const text = [...unwanted, { start: body.length }]
      .map(({ start }, index) => body.toString('utf8', unwanted[index - 1]?.end ?? 0, start))
      .join(FOLDED);
    const parsed = syntax.parse(text);
    if (!isObject(parsed.value)) throw new ConfigSyntaxError('expected a map of settings', 1, 1);

    const folds = [mark, ...unwanted.map(({ start, end }) => body.subarray(start, end))];
    const unfold = (edited: string): Buffer[] =>
      edited.split(FOLDED).flatMap((piece, index) => [folds[index] as Buffer, Buffer.from(piece)]);
    const quirks = { byteOrderMark, comments, trailingCommas };
    return { file, syntax, text, parsed, value: parsed.value, quirks, unfold };
  } catch (cause) {
    const place = cause instanceof ConfigSyntaxError ? `:${cause.line}:${cause.column}` : '';
    const reason = cause instanceof RangeError ? 'it is nested too deeply' : messageOf(cause);
    const message = `${file.path}${place} is not valid ${file.format.toUpperCase()}: ${reason}.`;
    throw new CodedError('bad-config', message, {
      hint: 'The file was left as it is. Correct it, then run the command again.',
    });
  }
}

/** Spares one command from parsing a file again when it plans an edit and then makes it. */
export class DocumentCache {
  private readonly byPath = new Map<
    string,
    { bytes: Buffer; paths: Set<string>; document: Document }
  >();

  async open(file: ConfigFile, bytes: Buffer, paths: readonly KeyPath[]): Promise<Document> {
    const keys = paths.map((path) => JSON.stringify(path));
    const known = this.byPath.get(file.path);
    if (known && keys.every((key) => known.paths.has(key)) && known.bytes.equals(bytes))
      return known.document;
    const document = await openDocument(file, bytes, paths);
    this.byPath.set(file.path, { bytes, paths: new Set(keys), document });
    return document;
  }
}
