import { UUID } from './shapes.ts';

/** A part of a longer value, with the name that its place gives it. */
export interface Field {
  name: string;
  value: string;
  /** Its place is that of a password. */
  isPassword?: boolean;
}

/** Up to the last `@` before the host, as people do not escape `@`, `/` or `#` in a password. */
const URL_LOGIN = /:\/\/([^\s/:?#]*):(?!\d{1,5}(?:[/?#,]|$))(\S{0,256})@(?=[^\s@]*(?:\s|$))/g;
const URL_USER = /:\/\/([^\s/:@?#]+):?@/g;
/** Go's `user:password@tcp(host)/db`, and Oracle's `user/password@host:1521/service`. */
const BARE_LOGIN = [
  /^[\w.-]+:(\S+)@(?:tcp|unix)?\(/,
  /^[\w.-]+:(?!\/\/)([^\s@]+)@[\w.-]+(?::\d+|\/)/,
  /^(?:jdbc:oracle:\w+:)?\w+\/([^\s/]+)@(?:\/\/|\(|[\w.-]+:\d+[/:])/,
];
/** A quote ends a URL within other text. In one that stands alone, it may be part of a password. */
const URL = /^[a-z][\w+.:-]{0,40}:\/\/\S+$|[a-z][\w+.:-]{0,40}:\/\/[^\s"']+/gi;
/** Services whose address is the credential, and the part of it that is secret. */
const WEBHOOK =
  /^https:\/\/(?:hooks\.slack\.com\/\w+\/\w+\/\w+|hooks\.zapier\.com\/hooks\/\w+\/\w+|discord(?:app)?\.com\/api\/webhooks\/\d+|hook\.[\w.]*make\.com)\/([\w-]{5,})/;
/** Path words after which comes the id of a document, and not a key. */
const BEFORE_ID =
  /^(?:d|commit|commits|blob|tree|raw|accounts?|zones|pages?|databases?|folders|file|projects?|workspaces?|spaces|tenants?|orgs?|apps|gists?|ipfs|v\d+\/ai)$/;
const HEADER_LINE = /^([A-Za-z][\w-]*): *(?!\/\/)(.+)$/s;
const ASSIGNMENT = /^-{0,2}([A-Za-z][\w. -]{0,63})=(.*)$/s;
const JSON_MEMBER = /\\?"([\w.-]{1,64})\\?"\s*:\s*\\?"((?:[^"\\]|\\[^"])+)/g;
const SHELL_WORD = /(?:"[^"]*"|'[^']*'|[^\s"'])+/g;

/** The parts of a URL, a connection string, JSON, a header or a command line. None for a plain word. */
export function fieldsOf(text: string): Field[] {
  if (/^[\s"']*[[{]/.test(text)) {
    return [...text.matchAll(JSON_MEMBER)].map(([, name = '', value = '']) => ({ name, value }));
  }
  const [, key, value] = ASSIGNMENT.exec(text) ?? [];
  const isList = /[;,&\n]\s*[A-Za-z][\w. -]*=/.test(value ?? '') && !/^-|^\w+=\w+:\/\//.test(text);
  if (isList) return pairsIn(text);
  const isLine = /\s(?:-{1,2}[a-z]|[\w.]+=)/i.test(text);
  if (key && value !== undefined && !isLine && /[^=]/.test(value))
    return [{ name: key, value: unquoted(value) }];
  if (isLine) return fieldsOfWords((text.match(SHELL_WORD) ?? []).map(unquoted));
  const [, header, content] = HEADER_LINE.exec(text) ?? [];
  const login = BARE_LOGIN.map((pattern) => pattern.exec(text)?.[1]).find(Boolean);
  if (login) return [{ name: '', value: login, isPassword: true }];
  const urls = [...text.matchAll(URL)].flatMap(([url]) => fieldsOfUrl(url));
  if (urls.length > 0 && !text.includes(': ')) return urls;
  const headers = header ? text.split(/[,\n] *(?=[A-Za-z][\w-]{0,63}:)/) : [];
  if (headers.length > 1) return headers.map((value) => ({ name: '', value }));
  if (header && content) return [{ name: header, value: content }];
  return /[;,][\w. ]+=/.test(text) ? pairsIn(text) : [];
}

function unquoted(text: string): string {
  return text.replace(/"([^"]*)"|'([^']*)'/g, '$1$2');
}

/** `a=1;b=2`, where a value ends only at a separator that another name follows. */
function pairsIn(text: string): Field[] {
  return text.split(/[;,&\n]\s*(?=[A-Za-z][\w. -]{0,63}=)|;$/).flatMap((pair) => {
    const [, name, value] = ASSIGNMENT.exec(pair) ?? [];
    return name && value ? [{ name, value: unquoted(value).replace(/^\{(.*)\}$/s, '$1') }] : [];
  });
}

function fieldsOfUrl(url: string): Field[] {
  const passwords = [...url.matchAll(URL_LOGIN)].map(([, , value = '']) => value);
  const hook = WEBHOOK.exec(url)?.[1];
  const rest = passwords.reduce((left, password) => left.replace(`:${password}@`, '@'), url);
  const [address = '', ...parameters] = rest.replace(/#.*/s, '').split(/[?&;]/);
  // Whoever knows such an address may use it, so a UUID in it is its key.
  const isEndpoint = /mcp|hook|\/sse\b/.test(address);
  const segments = address.split('/').slice(3);
  return [
    ...[...passwords, ...(hook ? [hook] : [])].map((value) => ({
      name: '',
      value,
      isPassword: true,
    })),
    ...[...url.matchAll(URL_USER)].map(([, value = '']) => ({ name: '', value })),
    ...segments
      .filter((_, at) => !BEFORE_ID.test(segments[at - 1] ?? ''))
      .map((value) => ({ name: '', value, isPassword: isEndpoint && UUID.test(value) })),
    ...parameters.flatMap(pairsIn),
  ];
}

/** Each word of a command line, under the flag or header name that comes before it. */
export function fieldsOfWords(words: readonly string[]): Field[] {
  return words.map((value, index) => ({ name: nameBefore(words, index), value }));
}

export function nameBefore(words: readonly unknown[], index: number): string {
  const [earlier, last, word] = [words[index - 2], words[index - 1], words[index]];
  if (typeof last !== 'string' || /^--/.test(`${word}`)) return '';
  const isFlag = /^--?[\w.-]+$/.test(last);
  // As in `--headers X-API-Key KEY` and `-e TOKEN value`.
  const isHeaderName = /^(?:-H|--headers?)$/.test(`${earlier}`) && /^[\w-]+$/.test(last);
  return isFlag || isHeaderName ? last : '';
}
