import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import type { Json } from '../config/types.ts';
import { CodedError, messageOf } from '../core/errors.ts';

const FENCED = /^[ \t>]*(`{3,}|~{3,})[^\n]*\n(.*?)(?:^[ \t>]*\1|(?!.))/gms;

/** The code blocks of some Markdown, or else the whole text. */
export function blocksOf(text: string): string[] {
  const plain = text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  // Blank lines in place of the prose keep an error's line number true.
  let [line, end] = [0, 0];
  const blocks = [...plain.matchAll(FENCED)].map(({ 2: code = '', index }) => {
    line += plain.slice(end, index).split('\n').length - 1;
    end = index;
    return { code, line: line + 1 };
  });
  const mentioning = blocks.filter(({ code }) => /command|cmd|url|uri/i.test(code)).slice(0, 200);
  return blocks.length > 0 ? mentioning.map((it) => '\n'.repeat(it.line) + it.code) : [plain];
}

/** Reads JSON as READMEs show it, or a Codex, Goose or Continue snippet. */
export async function parseBlock(block: string, origin: string): Promise<Json> {
  const start = block.replace(/^(?:\s*(?:\/\/|#).*\n)*\s*/, '');
  if (/^\[\s*mcp_servers/m.test(block) || /^mcp_servers[.\s]/.test(start)) {
    return parseWith((await import('smol-toml')).parse, block, origin);
  }
  if (/^(?:- +)?[\w.-]+:(?:\s|$)/.test(start) && !/^\s*[{"]/m.test(block)) {
    return parseWith((await import('./snippet-yaml.ts')).parseYaml, block, origin);
  }
  try {
    return parseJson(block, origin);
  } catch (error) {
    throw error instanceof RangeError ? badSnippet(`${origin} is nested too deeply.`) : error;
  }
}

function parseWith(read: (text: string) => unknown, text: string, origin: string): Json {
  try {
    return read(text) as Json;
  } catch (cause) {
    // The rest of the message quotes the text, which may hold a credential.
    throw badSnippet(`Cannot read ${origin}: ${messageOf(cause).split('\n')[0]}`);
  }
}

function parseJson(block: string, origin: string): Json {
  const straight = block.includes('"') ? block : block.replace(/[“”]/g, '"');
  // Outside strings: spaces that a web page leaves, and the dots that stand for other servers.
  const text = straight.replace(
    /("(?:[^"\\\n]|\\.)*")|[\u00a0\u200b\ufeff]|(?:\.{3}|…),?/g,
    (match, string) => string ?? ' '.repeat(match.length),
  );
  const isFragment = /^(?:\s*\/\/.*\n)*\s*"/.test(text);
  const errors: ParseError[] = [];
  const value = parse(isFragment ? `{${text}\n}` : text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (!first) return value;
  const lines = text.slice(0, first.offset - Number(isFragment)).split('\n');
  const problem = printParseErrorCode(first.error)
    .replace(/\B[A-Z]/g, ' $&')
    .toLowerCase();
  throw badSnippet(
    `${origin}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1} is not valid JSON: ${problem}.`,
  );
}

export function badSnippet(message: string): CodedError {
  return new CodedError('bad-snippet', message, {
    hint: 'Paste the whole snippet, such as {"mcpServers": {"NAME": {"command": "npx", "args": []}}}.',
  });
}
