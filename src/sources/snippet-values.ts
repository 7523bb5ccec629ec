import { AGENTS } from '../agents/registry.ts';
import { syntaxAt } from '../agents/syntax.ts';
import type { Agent, Place } from '../agents/types.ts';
import type { Host } from '../core/host.ts';
import { mapValues } from '../core/objects.ts';
import type { RemoteTransport, ServerSpec, StdioTransport } from '../core/server.ts';
import { parseValue, partsOf, showValue, type Value } from '../core/values.ts';
import { isSecretName } from '../secrets/detect.ts';
import { variableName } from './names.ts';
import { transportOf } from './server.ts';
import { badSnippet } from './snippet-text.ts';
import type { SourceRequest } from './types.ts';

/**
 * Every agent's references, the longest form first, as `${env:A}` holds `{env:A}`. A bare `$A` is
 * not among them: it may be part of a password, unless the entry's own agent expands it.
 */
const REFERENCES = new Set(
  AGENTS.flatMap(({ syntax }) => syntax ?? [])
    .filter(({ pattern }) => '$A'.search(pattern) < 0)
    .sort((one, other) => other.write('').length - one.write('').length)
    .map(({ pattern }) => pattern),
);
const PLACEHOLDER = /^<[^<>]+>$|(^|[\W_])your[-_ ]|[-_ ]here$|x{6}|\.{3}$|^\/path\/to\//i;

/** Reads what READMEs put in an entry's values: placeholders, any references, whole command lines. */
export class ValueReader {
  readonly notes: string[] = [];

  constructor(
    private readonly name: string,
    private readonly agent: Agent,
    private readonly request: SourceRequest,
    private readonly host: Host,
  ) {}

  program(spec: StdioTransport<Value>): ServerSpec {
    const [first = '', ...more] = [spec.command, ...spec.args].map(showValue);
    const words =
      more.length === 0 && /^[\w.-]+ /.test(first) ? splitWords(first) : [first, ...more];
    // The receiving agent's definition says when Windows needs this wrapper.
    const [command, ...args] = words[0] === 'cmd' && words[1] === '/c' ? words.slice(2) : words;
    if (!command) throw badSnippet(`"command" of ${this.name} is empty.`);
    if (args.some((word) => PLACEHOLDER.test(word))) {
      this.notes.push(
        `${this.name} seems to have a placeholder among its arguments. Fill it in, then register again.`,
      );
    }
    const env = this.withoutPlaceholders(spec.env, 'env', (key) => key);
    const cwd = spec.cwd !== undefined && { cwd: this.inFolders(spec.cwd) };
    return { ...spec, command: command.trim(), args, env, ...cwd };
  }

  remote(spec: RemoteTransport<Value>, type: string): ServerSpec {
    const url = showValue(spec.url).trim();
    if (!/^(https?:\/\/|\$\{)/i.test(url))
      throw badSnippet(`"url" of ${this.name} must begin with http:// or https://.`);
    const declared = /^sse$/i.test(type) ? 'sse' : /http/i.test(type) ? 'http' : undefined;
    const headers = this.withoutPlaceholders(spec.headers, 'headers', (key) =>
      variableName(this.name, /^authorization$/i.test(key) ? 'token' : key.replace(/^x-/i, '')),
    );
    return {
      ...spec,
      transport: this.request.transport ?? declared ?? transportOf(url),
      url,
      headers,
    };
  }

  value(text: Value, place: Place): Value {
    if (typeof text !== 'string') return text;
    const uniform = this.inFolders(text).replace(/\$\{input:([\w.-]+)\}/g, (_, id) => {
      const variable = variableName(id);
      this.notes.push(`${this.name} reads its input "${id}" from the variable ${variable}.`);
      return `\${${variable}}`;
    });
    return readReferences(uniform, syntaxAt(this.agent, place)?.pattern);
  }

  /** A placeholder would be sent as if it were the credential, so it becomes a reference. */
  private withoutPlaceholders(
    settings: Record<string, Value>,
    place: 'env' | 'headers',
    variableFor: (key: string) => string,
  ): Record<string, Value> {
    return mapValues(settings, (text, key) => {
      if (typeof text !== 'string' || this.request[place]?.[key] !== undefined) return text;
      const [, scheme = '', rest = text] = /^((?:Bearer|Basic|Token) )(.*)$/i.exec(text) ?? [];
      const isUnfilled = PLACEHOLDER.test(rest) || (!rest && isSecretName(key));
      if (!isUnfilled) return text;
      const value = this.value(text, place);
      if (typeof value !== 'string') return value;
      const variable = variableFor(key);
      this.notes.push(
        `${key} of ${this.name} was a placeholder, so it now refers to the variable ${variable}.`,
      );
      return scheme ? [scheme, { variable }] : [{ variable }];
    });
  }

  private inFolders(text: string): string {
    const shared = this.request.scope === 'project';
    return text
      .replace(/\$\{workspaceFolder\}/g, () => (shared ? '.' : this.host.cwd))
      .replace(/\$\{userHome\}/g, () => (shared ? `\${HOME}` : this.host.home));
  }
}

function readReferences(text: string, own?: RegExp): Value {
  let parts = partsOf(text);
  for (const pattern of own ? [...REFERENCES, own] : REFERENCES) {
    parts = parts.flatMap((it) => (typeof it === 'string' ? parseValue(it, pattern) : it));
  }
  return parts.some((it) => typeof it !== 'string') ? parts : text;
}

/** For a whole command line given as `command`. */
function splitWords(line: string): string[] {
  const words = line.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}
