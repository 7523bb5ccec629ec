import type { ServerSpec } from '../core/server.ts';
import { partsOf, showValue, type Value } from '../core/values.ts';

/** A credential that is written out, as opposed to referred to. */
export interface Secret {
  place: 'env' | 'header' | 'argument' | 'url';
  /** The variable, header, flag or query parameter that holds it; empty if it stands alone. */
  name: string;
  value: string;
}

const SECRET_WORD =
  /(token|secret|passw(or)?d|passphrase|credential|authorization|cookie|(api|access|private|secret|auth)key)s?\d*(_|$)|(^|_)(key|keys|pat|pass|auth|bearer|jwt|sig|signature)(_|$)|_pwd$/;
/** Names such as TOKEN_URL and MAX_TOKENS describe a credential, or something else altogether. */
const DESCRIBING_WORD =
  /_(file|path|dir|directory|folder|url|uri|endpoint|host|port|name|id|type|mode|method|provider|header|scheme|scopes?|env|var|limit|count|size|length|budget|ttl|timeout|expiry|enabled|required|prefix|issuer|audience|region|user|username|email|domain|algorithm|format)$|(^|_)(max|min|num|use|no|skip|enable|disable|require)_|(input|output|context|budget)_tokens$|^env_keys$|(^|_)(public|publishable|project|sort|cache|primary|partition|idempotency)_keys?$/;

export const ISSUED_TOKEN = new RegExp(
  `(?<![\\w-])(?:${[
    'gh[pousr]_\\w{20,}',
    'github_pat_\\w{20,}',
    '(?:sk|glpat|pplx|xai|tvly|pypi|xox[abeprs]|xapp)-(?=[\\w-]*\\d)[\\w-]{16,}',
    '(?:[sr]k_(?:live|test)|whsec|lin_api|ntn|sbp|hf|npm|gsk|figd|dop_v1|shpat)_[A-Za-z\\d]{20,}[\\w-]*',
    '(?:AKIA|ASIA)[A-Z\\d]{16}',
    'AIza[\\w-]{30,}',
    'eyJ[\\w-]{8,}\\.[\\w-]{8,}\\.[\\w-]*',
    '-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]+',
  ].join('|')})`,
  'g',
);
/** Every agent's way to name a variable, so that raw entries can be read as well as specs. */
export const REFERENCE = /\$\{\{[^{}]*\}\}|\$\{[^{}]*\}|\{env:\w+\}|^\$[A-Z_][A-Z\d_]*$/g;
const AUTH_SCHEME = /^(?:bearer|basic|token|apikey)(?: +|$)/i;
export const FILE_PATH =
  /^(?:~|\.{1,2}|[A-Za-z]:)[\\/]|^\/[a-z\d._-]+\/|^\/(?:Users|Library|Volumes)\//;
const KEY_FILE = /\.(?:pem|key|crt|json|p12|pfx|txt|env)$/;
export const SWITCH = /^(?:true|false|yes|no|on|off|none|null|auto|oauth2?|\d{1,2})$/i;
const OPAQUE = /^[\w+=-]{24,}$/;
const URL_USER = /:\/\/([^\s/:@]*)(?::([^\s/]*))?@/g;
const URL_SEGMENT = /(?<=\/)[\w=-]{24,}(?=[/?#]|$)/g;
/** What leads up to a value in longer text (`a=`, `"a": "`, `--a `), and then the value. */
const PAIRS = [
  [/(?<![\w.-])-{0,2}([A-Za-z][\w.-]{0,63})=["']?/g, /[^&;#\s"']+/y],
  [/"([\w.-]{1,64})": ?"/g, /[^"]+/y],
  [/(?<=\s)(--[\w-]{1,64}) +["']?(?!-)/g, /[^\s"']+/y],
] as const;
/** Most values have neither the punctuation nor the length to hold a credential within them. */
const MAY_EMBED = /[=:\s]|[\w.-]{19}/;
/** A value with more credentials than this is hidden whole, which keeps the work linear. */
const MOST_IN_ONE_VALUE = 32;
const HEADER_LINE = /^(?:--[\w-]+=)?([A-Za-z][\w-]*): *(?!\/\/)(.+)$/s;

export function wordsOf(name: string): string {
  if (/^[a-z_]*$/.test(name)) return name;
  return name
    .replace(/^-+/, '')
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .replace(/[-. ]/g, '_')
    .toLowerCase();
}

function describes(name: string): boolean {
  return DESCRIBING_WORD.test(wordsOf(name));
}

/** Whether a variable, header, flag or query parameter of this name holds a credential. */
export function isSecretName(name: string): boolean {
  return name !== '' && SECRET_WORD.test(wordsOf(name)) && !describes(name);
}

/** The credential in a value that its name says is one: not a reference, a path or a switch. */
function credentialIn(text: string): string | undefined {
  const value = text.replace(AUTH_SCHEME, '');
  const literal = value.replace(REFERENCE, '');
  if (literal !== value) {
    const fallback = /\$\{\w+:-([^{}]+)\}/.exec(value)?.[1];
    if (fallback) return credentialIn(fallback);
    return /[A-Za-z\d]{8}/.test(literal) && !value.includes('/') ? value : undefined;
  }
  const harmless = FILE_PATH.test(value) || KEY_FILE.test(value) || SWITCH.test(value);
  return harmless ? undefined : value.trim() || undefined;
}

/** Names and versions change between digits, capitals and small letters far less often. */
function looksRandom(text: string): boolean {
  const runs = text.match(/\d+|[A-Z]?[a-z]+|[A-Z]+/g)?.length ?? 0;
  return /[a-z]/.test(text) && /[A-Z]/.test(text) && /\d/.test(text) && runs > text.length / 3;
}

export function isShapedLikeSecret(text: string): boolean {
  return text.search(ISSUED_TOKEN) >= 0 || (OPAQUE.test(text) && looksRandom(text));
}

type Found = Pick<Secret, 'name' | 'value'>;

/** The values of secret names. Other values are searched too, as in `--env=TOKEN=...`. */
function* secretPairs(text: string): Generator<Found> {
  for (const [lead, rest] of PAIRS) {
    let end = 0;
    for (const { 0: whole, 1: name = '', index } of text.matchAll(lead)) {
      if (index < end || !isSecretName(name)) continue;
      rest.lastIndex = index + whole.length;
      const value = rest.exec(text)?.[0] ?? '';
      end = index + whole.length + value.length;
      yield { name, value };
    }
  }
}

/** Credentials in one value: by the name that it goes under, and by its own shape. */
export function secretsIn(name: string, text: string): Found[] {
  const found: Found[] = [];
  const add = (name: string, value: string | undefined): void => {
    if (!value || found.length > MOST_IN_ONE_VALUE) return;
    if (!found.some((known) => known.value.includes(value))) found.push({ name, value });
  };
  const isBareKey = name && OPAQUE.test(text) && looksRandom(text) && !describes(name);
  if (isSecretName(name) || isBareKey || /^bearer /i.test(text)) add(name, credentialIn(text));
  if (found[0]?.value === text || !MAY_EMBED.test(text)) return found;

  const [, header = '', headerValue = ''] = HEADER_LINE.exec(text) ?? [];
  if (isSecretName(header)) add(header, credentialIn(headerValue));
  for (const pair of secretPairs(text)) add(pair.name, credentialIn(pair.value));
  for (const [, user = '', password] of text.matchAll(URL_USER)) {
    add(name, credentialIn(password || (user.length >= 20 ? user : '')));
  }
  for (const [token] of text.matchAll(ISSUED_TOKEN)) add(name, token);
  for (const [segment] of /^https?:/.test(text) ? text.matchAll(URL_SEGMENT) : []) {
    if (looksRandom(segment)) add(name, segment);
  }
  return found.length > MOST_IN_ONE_VALUE ? [{ name, value: text }] : found;
}

/** The flag that the word at `index` is the value of, if any. */
export function flagBefore(words: readonly unknown[], index: number): string {
  const [flag, word] = [words[index - 1], words[index]];
  const takesIt = typeof flag === 'string' && /^--?[\w-]+$/.test(flag) && !/^--/.test(`${word}`);
  return takesIt ? flag : '';
}

/** The credentials written out in a spec or a launch. `declared` names variables known to be one. */
export function secretsOf(spec: ServerSpec, declared: readonly string[] = []): Secret[] {
  const inValue = (place: Secret['place'], name: string, value: Value): Secret[] => {
    const text = showValue(value);
    const literal = partsOf(value).every((part) => typeof part === 'string');
    if (text && literal && declared.includes(name)) return [{ place, name, value: text }];
    return secretsIn(name, text).map((found) => ({ place, ...found }));
  };
  const inMap = (place: Secret['place'], map: Record<string, Value>): Secret[] =>
    Object.entries(map).flatMap(([name, value]) => inValue(place, name, value));
  if (spec.transport !== 'stdio') {
    return [...inValue('url', '', spec.url), ...inMap('header', spec.headers)];
  }
  const words = [spec.command, ...spec.args];
  return [
    ...inMap('env', spec.env),
    ...words.flatMap((word, index) => inValue('argument', flagBefore(words, index), word)),
  ];
}
