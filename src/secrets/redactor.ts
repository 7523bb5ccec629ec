import { readEnvFile } from '../core/env-file.ts';
import type { Environment } from '../core/host.ts';
import { isObject, mapValues } from '../core/objects.ts';
import { shellWord } from '../core/printable.ts';
import { type Launch, type ServerSpec, settingsOf, valuesIn } from '../core/server.ts';
import { referencesIn, showValue, type Value } from '../core/values.ts';
import { secretsIn, secretsOf } from './detect.ts';
import { spellingsOf } from './hide-stored.ts';
import { isSecretName } from './names.ts';
import { isPlainSetting } from './settings.ts';
import { ISSUED_TOKEN } from './shapes.ts';
import { nameBefore } from './structures.ts';

const MASK = '***';
/** Shorter text turns up in ordinary words, and hiding it there would give it away. */
const SHORTEST_HIDDEN = 4;
const LONGEST_WORD = 120;
/** What the agents call a map of variables or headers. */
const SETTINGS_MAP = /^(?:envs?|environment|(?:http_)?headers)$/;
/** Hiding such a credential in the words that it is part of would reveal it. */
const PLAIN_WORD = /^[a-z]{1,12}$/;
const URL_LOGIN = /(?<=:\/\/)[^\s/@]+(?=@)/g;

/** A server as people read it: references as `${NAME}`, credentials hidden. */
export type ShownServer = Launch &
  Pick<ServerSpec, 'timeoutMs' | 'startupTimeoutMs' | 'tools' | 'lazy' | 'log'>;

export interface RedactorOptions {
  /** What the server's references resolve to. */
  env?: Environment;
  /** Variables that are known to be credentials, whatever they look like. */
  declared?: readonly string[];
  /** Settings that the user has just typed: `entry` and `server` show them, unless credentials. */
  shown?: Record<string, Value>;
}

/** Hides one server's credentials in everything that is shown of it. */
export interface Redactor {
  /** Text from elsewhere, such as the server's stderr or an installer's output. */
  text(text: string): string;
  /** Our own words. A credential that is a plain word stays: hiding it there would reveal it. */
  prose(text: string): string;
  /** A copy of any JSON value, such as an agent's entry or a tool's error. */
  entry<T>(json: T): T;
  /** Each field is judged alone, so in a question of trust one field cannot hide another. */
  server(): ShownServer;
  /** The command or URL on one line, with credentials hidden wherever they are repeated. */
  summary(): string;
  /** Also knows what the server really starts with, inherited variables included. */
  forLaunch(launch: Launch): Redactor;
}

const NO_SERVER: ServerSpec = { transport: 'stdio', command: '', args: [], env: {} };

/** Without a server, it hides what is a credential by its name or shape. */
export function createRedactor(spec = NO_SERVER, options: RedactorOptions = {}): Redactor {
  return redactorFor(spec, options, []);
}

function redactorFor(spec: ServerSpec, options: RedactorOptions, launches: Launch[]): Redactor {
  const { env = {}, declared = [], shown = {} } = options;
  let found: { certain: string[]; possible: string[] } | undefined;

  /** Only on demand, as a listing of thousands of servers needs none of it. */
  function known(): NonNullable<typeof found> {
    found ??= {
      certain: [
        ...[spec, ...launches].flatMap((it) => secretsOf(it, declared)).map((it) => it.value),
        ...launches.flatMap(({ secrets = [] }) => secrets.flatMap(spellingsOf)),
      ],
      possible: possibleSecrets(spec, env, launches),
    };
    // A sign-in gets its tokens as it is used.
    const tokens = launches.flatMap((it) => ('signIn' in it && it.signIn?.given()) || []);
    return tokens.length > 0 ? { ...found, certain: [...found.certain, ...tokens] } : found;
  }

  return {
    text(text): string {
      const { certain, possible } = known();
      return hideInText(text, [...certain, ...possible]).replace(URL_LOGIN, MASK);
    },
    prose(text): string {
      const { certain, possible } = known();
      const unlikeWords = [...certain, ...possible].filter((it) => !PLAIN_WORD.test(it));
      return hideInText(text, unlikeWords).replace(URL_LOGIN, MASK);
    },
    entry<T>(json: T): T {
      const { certain, possible } = known();
      const typed = new Set(Object.values(shown));
      const untyped = possible.filter((value) => !typed.has(value));
      return hideInJson(hideSettings(json, shown), [...certain, ...untyped]);
    },
    server(): ShownServer {
      const settings = settingsOf(spec);
      const values = declared.map((name) => settings[name]).filter((it) => typeof it === 'string');
      return hideInJson(hideSettings(withReferencesSpelt(spec), shown), values.filter(Boolean));
    },
    summary(): string {
      const unlikeWords = known().certain.filter((it) => !PLAIN_WORD.test(it));
      return summarise(hideInJson(withReferencesSpelt(spec), unlikeWords));
    },
    forLaunch: (launch) => redactorFor(spec, options, [...launches, launch]),
  };
}

/** A shown server on one line: its command or its URL. Inline code is cut short. */
export function summarise(server: ShownServer): string {
  if (server.transport !== 'stdio') return server.url;
  const shorten = (word: string): string =>
    word.length > LONGEST_WORD && /[\s(]/.test(word) ? `${word.slice(0, 24)}…` : word;
  const quote = (word: string): string => (/^[^\s'"]+$/.test(word) ? word : shellWord(word));
  return [server.command, ...server.args].map(shorten).map(quote).join(' ').replaceAll('\n', ' ');
}

/** What could be a credential in a server's settings, its env file, or the variables that it refers to. */
function possibleSecrets(spec: ServerSpec, env: Environment, launches: Launch[]): string[] {
  const inFiles = launches.flatMap((it) =>
    it.transport === 'stdio' && it.envFile ? Object.entries(readEnvFile(it.envFile)) : [],
  );
  const referenced = valuesIn(spec)
    .flatMap(referencesIn)
    .map(({ variable }) => [variable, env[variable] ?? ''] as const);
  return [...referenced, ...inFiles, ...Object.entries(settingsOf(spec))].flatMap(
    ([name, text]) => {
      if (typeof text !== 'string') return [];
      const found = secretsIn(name, text).map(({ value }) => value);
      return found.length > 0 || isPlainSetting(name, text) ? found : [text];
    },
  );
}

function withReferencesSpelt(spec: ServerSpec): ShownServer {
  const settings = mapValues(settingsOf(spec), showValue);
  if (spec.transport === 'stdio') {
    return {
      ...spec,
      command: showValue(spec.command),
      args: spec.args.map(showValue),
      env: settings,
    };
  }
  const { oauth, ...rest } = spec;
  const remote = { ...rest, url: showValue(spec.url), headers: settings };
  if (!oauth) return remote;
  const [clientId, clientSecret] = [oauth.clientId, oauth.clientSecret].map(
    (it) => it && showValue(it),
  );
  return { ...remote, oauth: { ...oauth, clientId, clientSecret } };
}

function hideInText(text: string, known: readonly string[]): string {
  const spellings = known
    // A log is read line by line, and a key may span several.
    .flatMap((secret) => (secret.includes('\n') ? [secret, ...secret.split(/\r?\n/)] : secret))
    .filter((secret) => secret.length >= SHORTEST_HIDDEN)
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]);
  return hideEach(text, spellings).replace(ISSUED_TOKEN, MASK);
}

function hideEach(text: string, secrets: readonly string[]): string {
  return secrets
    .toSorted((one, other) => other.length - one.length)
    .reduce((rest, secret) => rest.replaceAll(secret, MASK), text);
}

/** A copy of a JSON value without what is certainly a credential. */
export function hideCredentials<T>(json: T): T {
  return hideInJson(json, []);
}

function hideInJson<T>(value: T, known: readonly string[], name = ''): T {
  if (typeof value === 'string') {
    if (known.includes(value)) return MASK as T;
    const found = secretsIn(name, value).map((secret) => secret.value);
    if (found.length + known.length === 0) return value;
    if (found.some((it) => PLAIN_WORD.test(it) && value.split(it).length > 2)) return MASK as T;
    return hideInText(hideEach(value, found), known) as T;
  }
  if (typeof value === 'number') return (value > 99_999 && isSecretName(name) ? MASK : value) as T;
  if (Array.isArray(value)) {
    const hide = (item: unknown, index: number): unknown =>
      hideInJson(item, known, nameBefore(value, index) || (isSecretName(name) ? name : ''));
    return value.map(hide) as T;
  }
  if (!value || typeof value !== 'object') return value;
  return mapValues(value as Record<string, T>, (item, key) => hideInJson(item, known, key)) as T;
}

/** Any variable or header may be a credential, so only those that plainly are not stay. */
function hideSettings<T>(value: T, shown: Record<string, Value>): T {
  if (!isObject(value)) return value;
  const hide = (item: unknown, name: string): unknown =>
    shown[name] === item || isPlainSetting(name, String(item)) ? item : MASK;
  return mapValues(value, (item, key) =>
    SETTINGS_MAP.test(key) && isObject(item) ? mapValues(item, hide) : hideSettings(item, shown),
  ) as T;
}
