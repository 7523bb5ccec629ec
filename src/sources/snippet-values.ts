import { FOLDER_VARIABLE } from '../agents/folder-variables.ts';
import { AGENTS } from '../agents/registry.ts';
import { syntaxAt } from '../agents/syntax.ts';
import type { Agent, Place } from '../agents/types.ts';
import { variableName } from '../core/names.ts';
import { mapValues } from '../core/objects.ts';
import {
  type OAuthClient,
  type RemoteTransport,
  type ServerSpec,
  type StdioTransport,
  splitCommand,
} from '../core/server.ts';
import { joinParts, parseValue, partsOf, showValue, type Value } from '../core/values.ts';
import { transportOf } from './server.ts';
import type { Placeholders } from './snippet-placeholders.ts';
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

/** Reads what READMEs put in an entry's values: placeholders, any references, whole command lines. */
export class ValueReader {
  constructor(
    private readonly name: string,
    private readonly agent: Agent,
    private readonly request: SourceRequest,
    private readonly placeholders: Placeholders,
  ) {}

  program(spec: StdioTransport<Value>): ServerSpec {
    const [first = '', ...more] = [spec.command, ...spec.args].map(showValue);
    const words = [...splitCommand(first), ...more];
    // The receiving agent's definition says when Windows needs this wrapper.
    const [command, ...args] = words[0] === 'cmd' && words[1] === '/c' ? words.slice(2) : words;
    if (!command) throw badSnippet(`"command" of ${this.name} is empty.`);
    const filled = this.placeholders.inProgram(
      this.value(command.trim(), 'command'),
      args.map((word) => this.value(word, 'args')),
      mapValues(spec.env, (text) => this.value(text, 'env')),
    );
    return { ...spec, ...filled };
  }

  remote(spec: RemoteTransport<Value>, type: string): ServerSpec {
    const url = showValue(spec.url).trim();
    if (!/^(https?:\/\/|\$\{)/i.test(url))
      throw badSnippet(`"url" of ${this.name} must begin with http:// or https://.`);
    const declared = /^sse$/i.test(type) ? 'sse' : /http/i.test(type) ? 'http' : undefined;
    return {
      ...spec,
      transport: this.request.transport ?? declared ?? transportOf(url),
      ...this.placeholders.inRemote(
        this.value(url, 'url'),
        mapValues(spec.headers, (text) => this.value(text, 'headers')),
      ),
      ...(spec.oauth && { oauth: this.client(spec.oauth) }),
    };
  }

  private client(client: OAuthClient<Value>): OAuthClient<Value> {
    const read = { ...client };
    for (const [part, words] of [
      ['clientId', 'client id'],
      ['clientSecret', 'client secret'],
    ] as const) {
      const text = client[part];
      const variable = variableName(this.name, words);
      if (text)
        read[part] = this.placeholders.inSetting(this.value(text, 'headers'), part, variable);
    }
    return read;
  }

  private value(text: Value, place: Place): Value {
    if (typeof text !== 'string') return text;
    return readReferences(text, syntaxAt(this.agent, place)?.pattern);
  }
}

function readReferences(text: string, own?: RegExp): Value {
  let parts = partsOf(text);
  for (const pattern of own ? [...REFERENCES, own] : REFERENCES) {
    parts = parts.flatMap((it) => (typeof it === 'string' ? parseValue(it, pattern) : it));
  }
  // `${workspaceFolder}` has the shape of a reference, and is none.
  const isFolder = (it: Value): boolean => showValue(it).search(FOLDER_VARIABLE) === 0;
  return joinParts(parts.map((it) => (isFolder([it]) ? showValue([it]) : it)));
}
