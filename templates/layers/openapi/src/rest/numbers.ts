// JavaScript, and so most agents, round a number of more than about 15 digits. Such a number
// travels as a string between the model and this server, and as a number to and from the API.

import { apiError } from './errors.ts';

export const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;
export const LOST_DIGITS = 'is above 2^53, so it may have lost digits on its way here';
export const UNTYPED_FORM = '{"$number": "DIGITS"}';
/** A string, to be skipped, or a number. */
const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const MAY_BE_LONG = /[\d.]{16}|\d[eE]/;

/** A number as its digits. Where no schema says "number", a caller writes this form itself. */
export class ExactNumber {
  readonly $number: string;

  constructor(digits: string) {
    this.$number = digits;
  }

  toString(): string {
    return this.$number;
  }
}

export function isExactNumber(value: unknown): value is ExactNumber {
  const digits = (value as Partial<ExactNumber> | null | undefined)?.$number;
  return (
    typeof digits === 'string' &&
    JSON_NUMBER.test(digits) &&
    Object.keys(value as object).length === 1
  );
}

export function isTooLarge(value: unknown): boolean {
  return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;
}

/** Whether a JSON number has the same value once it is parsed and written again. */
export function survivesParsing(text: string): boolean {
  const value = Number(text);
  return !isTooLarge(value) && significantDigits(String(value)) === significantDigits(text);
}

function significantDigits(text: string): string {
  const digits = text.replace(/[eE].*|\D/g, '');
  return /[1-9](.*[1-9])?/.exec(digits)?.[0] ?? '';
}

/** Like `JSON.parse`, but a number that would be rounded becomes a string. */
export function parseExactly(text: string): { value: unknown; hasQuoted: boolean } {
  const quote = (token: string): string =>
    JSON_NUMBER.test(token) && !survivesParsing(token) ? `"${token}"` : token;
  const quoted = MAY_BE_LONG.test(text) ? text.replace(JSON_TOKEN, quote) : text;
  return { value: JSON.parse(quoted), hasQuoted: quoted.length > text.length };
}

/** Like `JSON.stringify`, but it writes an `ExactNumber` bare, and refuses a rounded number. */
export function stringifyExactly(value: unknown): string {
  const json = JSON.stringify(value, (key, part: unknown) => {
    if (!isTooLarge(part)) return part;
    throw apiError(
      'BAD_ARGUMENT',
      `The number${key && ` in "${key}"`} ${LOST_DIGITS}. Nothing was sent. ` +
        `Give it as a string or, in a field with no declared type, as ${UNTYPED_FORM}.`,
    );
  });
  // Inside a string these quotes would be escaped, so only the object itself can match.
  return json.replace(/\{"\$number":"([\d.eE+-]+)"\}/g, (whole, digits: string) =>
    JSON_NUMBER.test(digits) ? digits : whole,
  );
}
