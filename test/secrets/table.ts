import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ServerSpec } from '../../src/core/server.ts';
import { parseValue } from '../../src/core/values.ts';

// settings.jsonl is model-labelled: settings in the forms of real READMEs, with made-up values.
// `<hex:32>` and its kin stand for random text, so that no row looks like a live key.

const [LOWER, DIGITS] = ['abcdefghijklmnopqrstuvwxyz', '0123456789'];
const ALNUM = LOWER + LOWER.toUpperCase() + DIGITS;
const ALPHABETS: Record<string, string> = {
  hex: `${DIGITS}abcdef`,
  HEX: `${DIGITS}ABCDEF`,
  alnum: ALNUM,
  lower: LOWER + DIGITS,
  upper: LOWER.toUpperCase() + DIGITS,
  digits: DIGITS,
  b64: `${ALNUM}+/`,
  b64url: `${ALNUM}-_`,
};

export function expand(line: string, seed: string) {
  return line.replace(
    /<(?:(hex|HEX|alnum|lower|upper|digits|b64|b64url):(\d+)|uuid)>/g,
    (whole, kind = 'hex', length = 32) => {
      const alphabet = ALPHABETS[kind]!;
      const bytes = createHash('shake256', { outputLength: Number(length) })
        .update(seed + whole)
        .digest();
      const text = [...bytes].map((byte) => alphabet[byte % alphabet.length]).join('');
      return whole === '<uuid>' ? text.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-') : text;
    },
  );
}

const values = (map: Record<string, string> = {}) =>
  Object.fromEntries(Object.entries(map).map(([name, text]) => [name, parseValue(text)]));

export function specOf({ env, args = [], url, header }: any): ServerSpec {
  return url || header
    ? { transport: 'http', url: parseValue(url ?? 'https://a.test/mcp'), headers: values(header) }
    : {
        transport: 'stdio',
        command: 'server',
        args: args.map((it: string) => parseValue(it)),
        env: values(env),
      };
}

/** Every third row is held out: rules are tuned without looking at those. */
export function rowsOf(seed: number) {
  const lines = readFileSync(join(import.meta.dirname, 'settings.jsonl'), 'utf8')
    .trim()
    .split('\n');
  return lines.map((line, index) => {
    const row = JSON.parse(expand(line, `${seed} ${index}`));
    return {
      line,
      spec: specOf(row),
      secret: row.secret as string | null,
      isHeldOut: index % 3 === 2,
    };
  });
}
