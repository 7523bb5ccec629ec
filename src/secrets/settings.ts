import type { Environment } from '../core/host.ts';
import type { ServerSpec } from '../core/server.ts';
import { referencesIn, showValue, type Value } from '../core/values.ts';
import { FILE_PATH, MASK, REFERENCE, SWITCH, secretsIn, wordsOf } from './detect.ts';

// A server's settings are its variables and headers. Any of them may be a credential that neither
// its name nor its shape gives away, so only those that plainly are not get shown.

/** What the agents call a map of them. */
const SETTINGS_MAP = /^(?:envs?|environment|(?:http_)?headers)$/;
const PLAIN_NAME =
  /(?:^|_)(?:level|mode|env|host|port|region|timeout|ms|limit|size|format|version|type|transport|model|locale|lang|tz|accept)$|(?:^|_)(?:max|min)_/;
const PLAIN_WORD = /^[\w./-]{1,40}$/;
const BARE_ORIGIN = /^https?:\/\/[\w.-]+(?::\d+)?\/?$/;

function isPlain(name: string, text: string): boolean {
  if (text === '' || text.search(REFERENCE) >= 0) return true;
  if (SWITCH.test(text) || FILE_PATH.test(text) || BARE_ORIGIN.test(text)) return true;
  return PLAIN_WORD.test(text) && PLAIN_NAME.test(wordsOf(name));
}

export function settingsOf(spec: ServerSpec): Record<string, Value> {
  return spec.transport === 'stdio' ? spec.env : spec.headers;
}

/** The names of the settings that could be credentials. */
export function opaqueSettings(spec: ServerSpec): string[] {
  return Object.entries(settingsOf(spec))
    .filter(([name, value]) => !isPlain(name, showValue(value)))
    .map(([name]) => name);
}

/** An entry or a shown server with those settings hidden, less any that the user has just `given`. */
export function maskSettings<T>(value: T, given: Record<string, Value> = {}): T {
  if (!value || typeof value !== 'object' || Array.isArray(value)) return value;
  const mask = ([name, item]: [string, unknown]): [string, unknown] => [
    name,
    given[name] === item || isPlain(name, String(item)) ? item : MASK,
  ];
  const fields = Object.entries(value).map(([key, item]) =>
    SETTINGS_MAP.test(key) && item && typeof item === 'object' && !Array.isArray(item)
      ? [key, Object.fromEntries(Object.entries(item).map(mask))]
      : [key, maskSettings(item, given)],
  );
  return Object.fromEntries(fields) as T;
}

export function valuesIn(spec: ServerSpec): Value[] {
  const words = spec.transport === 'stdio' ? [spec.command, ...spec.args] : [spec.url];
  return [...words, ...Object.values(settingsOf(spec))];
}

/** What could be a credential in an entry's settings, or in the variables that it refers to. */
export function secretsBehind(spec: ServerSpec, env: Environment): string[] {
  const referenced = valuesIn(spec)
    .flatMap(referencesIn)
    .map(({ variable }) => [variable, env[variable] ?? ''] as const);
  return [...referenced, ...Object.entries(settingsOf(spec))].flatMap(([name, text]) => {
    if (typeof text !== 'string') return [];
    const found = secretsIn(name, text).map(({ value }) => value);
    return found.length > 0 || isPlain(name, text) ? found : [text];
  });
}
