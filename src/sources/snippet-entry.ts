import { isObject } from '../config/tree.ts';
import type { Json, JsonObject } from '../config/types.ts';
import type { Host } from '../core/host.ts';
import type { ServerSpec } from '../core/server.ts';
import { parseValue, type Value } from '../core/values.ts';
import { isSecretName } from '../secrets/detect.ts';
import { variableName } from './names.ts';
import { transportOf } from './server.ts';
import { badSnippet } from './snippet-text.ts';
import type { SourceRequest } from './types.ts';

export interface Pasted {
  spec: ServerSpec;
  notes: string[];
}

/** A README rarely says whose dialect it shows, and often mixes them, so every spelling counts. */
const SPELLINGS = {
  command: ['command', 'cmd'],
  args: ['args'],
  env: ['env', 'environment', 'envs'],
  cwd: ['cwd'],
  url: ['url', 'httpUrl', 'serverUrl', 'uri'],
  headers: ['headers', 'http_headers'],
  type: ['type', 'transport', 'transportType'],
  bearer: ['bearer_token_env_var'],
  passed: ['env_vars', 'env_keys'],
  timeout: ['timeout'],
  timeoutSeconds: ['tool_timeout_sec'],
  startupSeconds: ['startup_timeout_sec'],
};
const READ = new Set([...Object.values(SPELLINGS).flat(), 'name', 'description', 'source']);

const OTHER_REFERENCES = /\$\{(env|input):([\w.-]+)\}|\{env:(\w+)\}|\$\{\{ *secrets\.(\w+) *\}\}/g;
const PLACEHOLDER = /^<[^<>]+>$|(^|[\W_])your[-_ ]|[-_ ]here$|x{6}|\.{3}$|^\/path\/to\//i;

type Fields = Partial<Record<keyof typeof SPELLINGS, Json>>;

/** Cline nests an entry in `transport`, and older Zed in `command`. */
function flattened(entry: JsonObject): JsonObject {
  const { transport, command } = entry;
  if (isObject(transport)) return { ...entry, transport: null, ...transport };
  if (!isObject(command)) return entry;
  const { path = null, ...rest } = command;
  return { ...entry, ...rest, command: path };
}

function fieldsOf(entry: JsonObject): Fields {
  const flat = flattened(entry);
  const found = (names: string[]): Json | undefined =>
    names.map((it) => flat[it]).find((it) => it != null);
  return Object.fromEntries(
    Object.entries(SPELLINGS).map(([field, names]) => [field, found(names)]),
  );
}

export function isEntry(value: Json | undefined): value is JsonObject {
  const { command, url } = isObject(value) ? fieldsOf(value) : ({} as Fields);
  return typeof command === 'string' || Array.isArray(command) || typeof url === 'string';
}

export function readEntry(
  name: string,
  entry: JsonObject,
  request: SourceRequest,
  host: Host,
): Pasted {
  const fields = fieldsOf(entry);
  if (!isEntry(entry)) throw badSnippet(`${name} has neither a command nor a url.`);
  const reader = new EntryReader(name || 'server', request, host);
  const { timeout, timeoutSeconds, startupSeconds } = fields;
  // Under 1000 it could be in either unit.
  const timeoutMs = typeof timeout === 'number' && timeout >= 1000 ? timeout : inMs(timeoutSeconds);
  const spec: ServerSpec = {
    ...(fields.command === undefined ? reader.remote(fields) : reader.program(fields)),
    ...(timeoutMs && { timeoutMs }),
    ...(inMs(startupSeconds) && { startupTimeoutMs: inMs(startupSeconds) }),
  };
  const unread = Object.keys(flattened(entry)).filter(
    (key) => !READ.has(key) || (key === 'timeout' && !timeoutMs),
  );
  if (unread.length > 0)
    reader.notes.push(`Left out of ${name}, as agents differ on them: ${unread.join(', ')}.`);
  return { spec, notes: reader.notes };
}

function inMs(seconds: Json | undefined): number | undefined {
  return typeof seconds === 'number' && seconds > 0 ? seconds * 1000 : undefined;
}

class EntryReader {
  readonly notes: string[] = [];

  constructor(
    private readonly name: string,
    private readonly request: SourceRequest,
    private readonly host: Host,
  ) {}

  program({ command, args = [], env, cwd, passed }: Fields): ServerSpec {
    if (!Array.isArray(args)) throw badSnippet(`"args" of ${this.name} must be a list.`);
    const whole = typeof command === 'string' && args.length === 0 && /^[\w.-]+ /.test(command);
    const typed = whole ? wordsOf(command) : [command, ...args].flat();
    const words = typed.map((word) => this.text(word, 'args'));
    // The agent's own record says when Windows needs this wrapper.
    const [program, ...rest] = words[0] === 'cmd' && words[1] === '/c' ? words.slice(2) : words;
    if (!program) throw badSnippet(`"command" of ${this.name} is empty.`);
    const unfilled = rest.filter((word) => PLACEHOLDER.test(word));
    if (unfilled.length > 0) {
      this.notes.push(
        `${this.name} seems to have a placeholder among its arguments. Fill it in, then register again.`,
      );
    }
    const names = Array.isArray(passed) ? passed.map(String) : [];
    return {
      transport: 'stdio',
      command: this.value(program.trim()),
      args: rest.map((word) => this.value(word)),
      env: {
        ...Object.fromEntries(names.map((variable) => [variable, [{ variable }]])),
        ...this.settings(env, 'env', (key) => key),
      },
      ...(typeof cwd === 'string' && { cwd: this.inFolders(cwd) }),
    };
  }

  remote({ url, type, headers, bearer }: Fields): ServerSpec {
    const address = this.text(url, 'url').trim();
    if (!/^(https?:\/\/|\$\{)/i.test(address))
      throw badSnippet(`"url" of ${this.name} must begin with http:// or https://.`);
    const declared = /^sse$/i.test(String(type))
      ? 'sse'
      : /http/i.test(String(type))
        ? 'http'
        : undefined;
    return {
      transport: this.request.transport ?? declared ?? transportOf(address),
      url: this.value(address),
      headers: {
        ...(typeof bearer === 'string' && { Authorization: ['Bearer ', { variable: bearer }] }),
        ...this.settings(headers, 'headers', (key) =>
          variableName(this.name, /^authorization$/i.test(key) ? 'token' : key.replace(/^x-/i, '')),
        ),
      },
    };
  }

  /** A placeholder would be sent as if it were the credential, so it becomes a reference. */
  private settings(
    given: Json | undefined,
    field: 'env' | 'headers',
    variableFor: (key: string) => string,
  ): Record<string, Value> {
    if (given !== undefined && !isObject(given))
      throw badSnippet(`"${field}" of ${this.name} must be a map.`);
    const entries = Object.entries(given ?? {}).map(([key, raw]): [string, Value] => {
      const text = this.text(raw, field);
      const [, scheme = '', rest = text] = /^((?:Bearer|Basic|Token) )(.*)$/i.exec(text) ?? [];
      const value = this.value(text);
      const unfilled =
        typeof value === 'string' && (PLACEHOLDER.test(rest) || (!rest && isSecretName(key)));
      if (!unfilled || this.request[field]?.[key] !== undefined) return [key, value];
      const variable = variableFor(key);
      this.notes.push(
        `${key} of ${this.name} was a placeholder, so it now refers to the variable ${variable}.`,
      );
      return [key, scheme ? [scheme, { variable }] : [{ variable }]];
    });
    return Object.fromEntries(entries);
  }

  private text(value: Json | undefined, field: string): string {
    if (typeof value === 'object' || value === undefined)
      throw badSnippet(`"${field}" of ${this.name} must hold only text.`);
    return String(value);
  }

  private value(text: string): Value {
    const uniform = this.inFolders(text).replace(
      OTHER_REFERENCES,
      (_, kind, named, braced, secret) => {
        const variable = kind === 'input' ? variableName(named) : (named ?? braced ?? secret);
        if (kind === 'input')
          this.notes.push(`${this.name} reads its input "${named}" from the variable ${variable}.`);
        return `\${${variable}}`;
      },
    );
    return parseValue(uniform);
  }

  private inFolders(text: string): string {
    const shared = this.request.scope === 'project';
    return text
      .replace(/\$\{workspaceFolder\}/g, () => (shared ? '.' : this.host.cwd))
      .replace(/\$\{userHome\}/g, () => (shared ? `\${HOME}` : this.host.home));
  }
}

/** For a whole command line given as `command`. */
function wordsOf(line: string): string[] {
  const words = line.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}
