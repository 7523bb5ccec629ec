// Where values lie in text that is known to be valid JSON. Parsing a message and writing it again
// would round its big integers, and jsonc-parser would be a third of the launcher.

export type Span = [from: number, to: number];

const STRUCTURE = /["[\]{}]/g;
const END_OF_WORD = /[\s,\]}]|$/g;
const NEXT_VALUE = /[^\s,:]|$/g;

function seek(pattern: RegExp, text: string, from: number): number {
  pattern.lastIndex = from;
  return pattern.exec(text)?.index ?? text.length;
}

function endOfString(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return at + 1;
  }
  return text.length;
}

function endOfValue(text: string, start: number): number {
  if (!'"[{'.includes(text.charAt(start))) return seek(END_OF_WORD, text, start + 1);
  let [at, depth] = [start, 0];
  do {
    at = seek(STRUCTURE, text, at);
    const char = text.charAt(at);
    if (char !== '"') depth += char === '[' || char === '{' ? 1 : -1;
    at = char === '"' ? endOfString(text, at) : at + 1;
  } while (depth > 0 && at < text.length);
  return at;
}

/** The items of the list that opens at `start`. For an object, its keys and values in turn. */
export function itemSpans(text: string, start: number): Span[] {
  const spans: Span[] = [];
  let at = seek(NEXT_VALUE, text, start + 1);
  while (!']}'.includes(text.charAt(at))) {
    const end = endOfValue(text, at);
    spans.push([at, end]);
    at = seek(NEXT_VALUE, text, end);
  }
  return spans;
}

/** Of two members with one key, it finds the later, as `JSON.parse` does. */
export function spanAt(text: string, path: string[]): Span | undefined {
  let span: Span | undefined = [seek(NEXT_VALUE, text, 0), text.length];
  for (const key of path) {
    if (!span || text[span[0]] !== '{') return undefined;
    const members = itemSpans(text, span[0]);
    const at = members.findLastIndex(
      (member, index) => index % 2 === 0 && JSON.parse(text.slice(...member)) === key,
    );
    span = at < 0 ? undefined : members[at + 1];
  }
  return span;
}
