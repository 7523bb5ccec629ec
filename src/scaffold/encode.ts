import { unicodeEscape } from '../core/printable.ts';

/** Characters that JSON leaves bare, and that YAML, TOML or a reviewer would misread. */
const UNSEEN = /[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufeff\ufffe\uffff]/g;

/** A double-quoted string that JSON, YAML, TOML, JavaScript and Python all read alike. */
export function quoted(text: string): string {
  return JSON.stringify(text).replace(UNSEEN, unicodeEscape);
}

/** A TypeScript string in the quotes that generated projects use. */
export function typescript(text: string): string {
  const body = quoted(text).slice(1, -1).replaceAll('\\"', '"').replaceAll("'", "\\'");
  // A linter takes a bare `${` for a template literal in the wrong quotes.
  return `'${body.replaceAll('${', '\\u0024{')}'`;
}

/** One line of Markdown that shows exactly this text. */
export function markdown(text: string): string {
  return text
    .replace(/\s+/g, ' ')
    .replace(/[\\`*[\]<>&|~$#]|(?<![^\W_])_|_(?![^\W_])/g, '\\$&')
    .replace(/^[-+=]/, '\\$&')
    .replace(/^(\d+)([.)])(?= |$)/, '$1\\$2');
}
