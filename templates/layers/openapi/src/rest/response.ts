import { parseExactly, UNTYPED_FORM } from './numbers.ts';
import { isPagingName, type Piece, pieceOf } from './pieces.ts';
import type { ApiRequest, ApiResult } from './types.ts';

const MOST_MEGABYTES = 16;
const MOST_BYTES = MOST_MEGABYTES * 2 ** 20;
/** Besides those that lead to the next page, such as `link`. */
const USEFUL_HEADERS = ['content-type', 'location', 'etag', 'retry-after', 'x-total-count'];
const BINARY_TYPE = /^(image(?!\/svg)|audio|video|font)\/|^application\/(pdf|(x-)?g?zip)/i;
const QUOTED =
  'Numbers too long for JavaScript are shown as strings. Pass one back as that string or, in a ' +
  `field with no declared type, as ${UNTYPED_FORM}.`;

/** Reads a response into a result of bounded size, with a note on whatever it lacks. */
export async function readResult(
  response: Response,
  mask: (text: string) => string,
  request: ApiRequest,
): Promise<ApiResult> {
  const headersWhere = (isShown: (name: string) => boolean): Record<string, string> =>
    Object.fromEntries(
      [...response.headers].filter(([name]) => isShown(name)).map(([name, v]) => [name, mask(v)]),
    );
  const headers = headersWhere((name) => USEFUL_HEADERS.includes(name));
  const partial = { status: response.status, headers, body: null, truncated: true };
  const whole = {
    ...partial,
    headers: { ...headers, ...headersWhere(isPagingName) },
    truncated: false,
  };
  const type = headers['content-type'] ?? '';
  const bytes = await readBytes(response);
  if (bytes.length === 0) return whole;
  if (BINARY_TYPE.test(type) || bytes.includes(0)) {
    return { ...partial, note: 'The body is not text, so it is left out.' };
  }

  const text = mask(decode(bytes, type));
  const { value, hasQuoted } = type.includes('json') ? parseJson(text) : asText(text);
  const piece = pieceOf(value, request);
  const isOverlong = bytes.length > MOST_BYTES;
  const notes = [
    isOverlong && `Only the first ${MOST_MEGABYTES} MB of the response were read.`,
    ...(piece ? aboutPiece(piece, request) : []),
    hasQuoted && QUOTED,
  ].filter(Boolean);
  return {
    ...(piece?.next || isOverlong ? partial : whole),
    body: piece ? piece.body : value,
    ...(notes.length > 0 && { note: notes.join(' ') }),
    ...(piece?.next && 'continueAt' in request && { continue_at: piece.next }),
  };
}

function aboutPiece(piece: Piece, request: ApiRequest): (string | false)[] {
  const { summary, next, withheld, isRestarted } = piece;
  if (!next) return [`This is the end of the response: ${summary}.`];
  return [
    isRestarted && 'The arguments or the data have changed, so this starts from the beginning.',
    `The response is cut to ${summary}.`,
    'Do not go on to the next page or offset, which would skip the rest.',
    withheld.length > 0 && `Left out for that reason: ${[...new Set(withheld)].join(', ')}.`,
    adviceFor(request, next),
  ];
}

function adviceFor(request: ApiRequest, next: string): string {
  if ('continueAt' in request) {
    return `For the rest, call again with continue_at "${next}" among the same arguments.`;
  }
  return request.method === 'GET' && request.repeatable !== false
    ? 'Ask again for a smaller page that starts at the same item, or use a filter.'
    : 'The request was carried out. Repeat it, asking for less, only if it changes nothing.';
}

async function readBytes({ body }: Response): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MOST_BYTES) break;
  }
  return Buffer.concat(chunks);
}

function decode(bytes: Buffer, type: string): string {
  try {
    return new TextDecoder(/charset="?([\w-]+)/i.exec(type)?.[1]).decode(bytes);
  } catch {
    return bytes.toString();
  }
}

function asText(value: string): ReturnType<typeof parseExactly> {
  return { value, hasQuoted: false };
}

function parseJson(text: string): ReturnType<typeof parseExactly> {
  try {
    return parseExactly(text);
  } catch {
    return asText(text);
  }
}
