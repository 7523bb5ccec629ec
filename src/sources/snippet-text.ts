import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { ConfigSyntaxError, syntaxErrorAfter } from '../config/formats/syntax.ts';
import type { Format, Json } from '../config/types.ts';
import { CodedError, messageOf } from '../core/errors.ts';

const FENCED = /^[ \t>]*(`{3,}|~{3,})[^\n]*\n(.*?)(?:^[ \t>]*\1|(?!.))/gms;
/** A README with no server in this many likely blocks has none. */
const MOST_BLOCKS = 200;

export interface CodeBlock {
  code: string;
  /** How many lines of the pasted text come before it. */
  offset: number;
}

/** The code blocks of some Markdown that could hold a server, or else the whole text. */
export function codeBlocksOf(text: string): CodeBlock[] {
  const plain = text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  let [line, end] = [0, 0];
  const blocks = [...plain.matchAll(FENCED)].map(({ 2: code = '', index }) => {
    line += plain.slice(end, index).split('\n').length - 1;
    end = index;
    return { code, offset: line + 1 };
  });
  if (blocks.length === 0) return [{ code: plain, offset: 0 }];
  return blocks.filter(({ code }) => /command|cmd|url|uri/i.test(code)).slice(0, MOST_BLOCKS);
}

/** TOML and YAML are read as an agent's file is. JSON is read as READMEs show it. */
export async function parseBlock({ code, offset }: CodeBlock, origin: string): Promise<Json> {
  const format = formatOf(code);
  try {
    if (format === 'json') return parseLooseJson(code);
    const { syntax } = await (format === 'toml'
      ? import('../config/formats/toml.ts')
      : import('../config/formats/yaml.ts'));
    return syntax.parse(code).value;
  } catch (cause) {
    if (cause instanceof RangeError) throw badSnippet(`${origin} is nested too deeply.`);
    const place =
      cause instanceof ConfigSyntaxError ? `:${offset + cause.line}:${cause.column}` : '';
    throw badSnippet(
      `${origin}${place} is not valid ${format.toUpperCase()}: ${messageOf(cause)}.`,
    );
  }
}

function formatOf(code: string): Format {
  const lines = code.split('\n').map((line) => line.trim());
  const first = lines.find((line) => !/^(?:$|\/\/|#|---$)/.test(line)) ?? '';
  const has = (pattern: RegExp): boolean => lines.some((line) => pattern.test(line));
  if (has(/^\[\s*mcp_servers/) || /^mcp_servers(?:\.|\s*=)/.test(first)) return 'toml';
  return /^(?:- +)?[\w.-]+:(?:\s|$)/.test(first) && !has(/^[{"]/) ? 'yaml' : 'json';
}

function parseLooseJson(code: string): Json {
  const straight = code.includes('"') ? code : code.replace(/[“”]/g, '"');
  // Outside strings: spaces that a web page leaves, and the dots that stand for other servers.
  const spaced = straight.replace(
    /("(?:[^"\\\n]|\\.)*")|[\u00a0\u200b\ufeff]|(?:\.{3}|…),?/g,
    (match, string) => string ?? ' '.repeat(match.length),
  );
  // A number that would be written back otherwise is text, such as 3.10. A timeout stays a number.
  const text = spaced.replace(
    /"[^"\n]*timeout\w*"\s*:\s*[\d.]+|"(?:[^"\\\n]|\\.)*"|(?<=[\s,:[])(-?\d[\d.e+]*)(?=\s*[,\]}])/gi,
    (match, number) => (number && String(Number(number)) !== number ? `"${number}"` : match),
  );
  const isFragment = /^(?:\s*\/\/.*\n)*\s*"/.test(text);
  const errors: ParseError[] = [];
  const value = parse(isFragment ? `{${text}\n}` : text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (!first) return value;
  const problem = printParseErrorCode(first.error).replace(/\B[A-Z]/g, ' $&');
  throw syntaxErrorAfter(text.slice(0, first.offset - Number(isFragment)), problem.toLowerCase());
}

export function badSnippet(message: string): CodedError {
  return new CodedError('bad-snippet', message, {
    hint: 'Paste the whole snippet, such as {"mcpServers": {"NAME": {"command": "npx", "args": []}}}.',
  });
}
