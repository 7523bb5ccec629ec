import { isDeepStrictEqual } from 'node:util';
import { itemsOf } from '../../core/objects.ts';
import { errorFinding, type Finding, warningFinding } from '../findings.ts';
import { type Fields, parseJson, type ToolResult, textBlocksOf } from '../protocol.ts';

const RULE = 'result-halves';
const HINT =
  'Make each half complete, such as by sending the same JSON as text: Claude Code and Codex show the model only structuredContent, Gemini CLI only the text.';
const TOKEN = /\d+(?:,\d{3}(?!\d))*(?:\.\d+)?(?:e[-+]\d+)?|\p{L}+/gu;
const NUMBER = /^\d/;
/** A sentence may wrap the data in this many longer words of its own. */
const MOST_FILLER_WORDS = 3;
const SHORTEST_WORD = 4;

/** Every string, number, boolean and null in a value. */
export function leavesOf(value: unknown, leaves: unknown[] = []): unknown[] {
  if (typeof value !== 'object' || value === null) leaves.push(value);
  else for (const item of Object.values(value)) leavesOf(item, leaves);
  return leaves;
}

/** Lower-case words, and numbers in one spelling. */
function tokensOf(text: string): string[] {
  const words = text.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ').toLowerCase();
  return (words.match(TOKEN) ?? []).map((token) =>
    NUMBER.test(token) ? String(Number(token.replaceAll(',', ''))) : token,
  );
}

/** A number as prose may give it: exact, rounded, or as a percentage. */
function spellingsOf(value: number): string[] {
  const size = Math.abs(value);
  const rounded = Number.isInteger(size) ? [] : [0, 1, 2, 3, 4].map((n) => size.toFixed(n));
  return [size, (size * 100).toFixed(2), ...rounded].map((spelling) => String(Number(spelling)));
}

/** All that a value could be said to state: its keys, its values and the lengths of its lists. */
function vocabularyOf(value: unknown, words = new Set<string>()): Set<string> {
  if (typeof value === 'number') for (const spelling of spellingsOf(value)) words.add(spelling);
  else if (typeof value !== 'object' || value === null) {
    for (const token of saidIn(String(value))) words.add(token);
  } else {
    if (Array.isArray(value)) for (let n = 0; n <= value.length; n++) words.add(String(n));
    else vocabularyOf(Object.keys(value).join(' '), words);
    for (const item of Object.values(value)) vocabularyOf(item, words);
  }
  return words;
}

export function textVsStructuredFindings(
  name: string,
  result: ToolResult,
  args: Fields,
): Finding[] {
  const { content, structuredContent: data } = result;
  if (data === undefined) return [];
  const blocks = textBlocksOf(result);
  // An image or a file cannot be compared with words.
  if (blocks.length < itemsOf(content).length) return [];
  const text = blocks.join('\n');
  if (!text.trim()) {
    return [errorFinding(RULE, `${name} returns structuredContent and no text.`, HINT)];
  }
  if (isDeepStrictEqual(parseJson(text), data)) return [];

  const findings: Finding[] = [];
  const onlyData = missingFromText(data, text, args);
  if (onlyData.length > 0) {
    const message = `The text from ${name} lacks what its structuredContent says.`;
    findings.push(
      warningFinding(RULE, message, HINT, [`only in structuredContent: ${onlyData.join(', ')}`]),
    );
  }
  const onlyText = missingFromData(unescaped(text), vocabularyOf([data, args, name]));
  if (onlyText) {
    const message = `The structuredContent from ${name} lacks what its text says.`;
    findings.push(warningFinding(RULE, message, HINT, [`only in the text: ${onlyText}`]));
  }
  return findings;
}

/** JSON within text, as its reader takes it. */
function unescaped(text: string): string {
  return text.replace(/\\(?:u[\da-fA-F]{4}|[\\bfnrt])/g, (code) => JSON.parse(`"${code}"`));
}

/** A backslash may be an escape or just a backslash, so both readings count as said. */
function saidIn(text: string): string[] {
  return tokensOf(text.includes('\\') ? `${text} ${unescaped(text)}` : text);
}

/** The caller knows its own arguments, so the text need not repeat them. */
function missingFromText(data: unknown, text: string, args: Fields): string[] {
  const said = new Set(saidIn(text));
  const given = new Set(leavesOf(args));
  const isSaid = (leaf: unknown): boolean =>
    typeof leaf === 'number'
      ? spellingsOf(leaf).some((spelling) => said.has(spelling))
      : typeof leaf !== 'string' || tokensOf(leaf).every((token) => said.has(token));
  const missing = [...new Set(leavesOf(data))].filter((leaf) => !given.has(leaf) && !isSaid(leaf));
  return missing.slice(0, 5).map((leaf) => JSON.stringify(leaf));
}

/** The first sentence with a number that the data lacks, or made mostly of other words. */
function missingFromData(text: string, known: Set<string>): string | undefined {
  return text.split(/\n|(?<=[.!?])\s/).find((sentence) => {
    const tokens = tokensOf(sentence);
    if (tokens.some((token) => NUMBER.test(token) && !known.has(token))) return true;
    const words = tokens.filter((token) => token.length >= SHORTEST_WORD);
    const unknown = words.filter((word) => !known.has(word)).length;
    return unknown > MOST_FILLER_WORDS && unknown > words.length / 2;
  });
}
