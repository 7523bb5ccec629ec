import { isObject } from '../config/tree.ts';
import type { Json, JsonObject } from '../config/types.ts';
import { variableName } from '../core/names.ts';
import { partsOf, type Value } from '../core/values.ts';
import { isSecretName } from '../secrets/names.ts';
import { EMBEDDED_PLACEHOLDER, holdsPlaceholder, isPlaceholder } from '../secrets/shapes.ts';
import { nameBefore } from '../secrets/structures.ts';
import { type Answers, concatenate, fill } from './answers.ts';
import type { SourceRequest } from './types.ts';

/** VS Code asks its user for these itself. */
const INPUT = /\$\{input:([\w.-]+)\}/;
const SCHEME = /^(?:Bearer|Basic|Token) /i;
/** As a README writes where a key goes: `--api-key=SHOP_SECRET_KEY`. */
const VARIABLE_NAME = /^[A-Z]+(?:_[A-Z]+)+$/;
/** As in `--db=VALUE`, `-Dstore.path=VALUE` and a container's `NAME=VALUE`. */
const ASSIGNMENT = /^((--?[\w.-]+|[A-Z][A-Z\d_]*)=)(.*)$/s;
const SHELL_VARIABLE = /^\$([A-Z][A-Z\d_]*)$/;

/** Turns what a README leaves for its reader to fill in into questions. */
export class Placeholders {
  constructor(
    private readonly server: string,
    private readonly request: SourceRequest,
    private readonly answers: Answers,
    /** VS Code's `inputs`, which say whether each is a password and what it is by default. */
    private readonly inputs: Json[] = [],
  ) {}

  inProgram(
    command: Value,
    args: Value[],
    env: Record<string, Value>,
  ): { command: Value; args: Value[]; env: Record<string, Value> } {
    return {
      command: this.inArgument(command, '--command'),
      args: args.map((word, index) => this.inArgument(word, nameBefore(args, index))),
      env: this.answers.settings(Object.entries(env), (value, key) =>
        this.inSetting(value, key, key),
      ),
    };
  }

  inRemote(
    url: Value,
    headers: Record<string, Value>,
  ): { url: Value; headers: Record<string, Value> } {
    const given = Object.keys(this.request.headers ?? {}).map((name) => name.toLowerCase());
    const open = Object.entries(headers).filter(([name]) => !given.includes(name.toLowerCase()));
    const filled = this.answers.settings(open, (value, key) => {
      const what = /^authorization$/i.test(key) ? 'token' : key.replace(/^x-/i, '');
      return this.inSetting(value, key, this.ownName(what));
    });
    return { url: this.inParts(url), headers: { ...headers, ...filled } };
  }

  /** A placeholder anywhere in a variable or header makes all of it a question. */
  inSetting(value: Value, key: string, variable: string): Value {
    if (typeof value !== 'string') return this.inParts(value);
    const scheme = SCHEME.exec(value)?.[0] ?? '';
    const text = value.slice(scheme.length);
    const named = SHELL_VARIABLE.exec(text)?.[1];
    if (named) return concatenate([scheme, [{ variable: named }]]);
    // A variable cannot be made of a scheme and of itself.
    const name = scheme && variable === key ? this.ownName('token') : variable;
    const isSecret = Boolean(scheme) || isSecretName(key);
    const [input, id = ''] = INPUT.exec(text) ?? [];
    if (input === text) return concatenate([scheme, this.askInput(name, id, isSecret)]);
    const isOpen =
      holdsPlaceholder(text) || (isSecretName(key) && (!text || VARIABLE_NAME.test(text)));
    if (!isOpen) return this.inParts(value);
    const secret = isSecret || /pass|token|secret|key/i.test(text);
    return concatenate([scheme, this.ask(name, text, secret)]);
  }

  private inArgument(word: Value, flagBefore: string): Value {
    if (typeof word !== 'string') return this.inParts(word);
    const [, lead = '', flag = flagBefore, text = word] = ASSIGNMENT.exec(word) ?? [];
    const named = SHELL_VARIABLE.exec(text)?.[1];
    if (named) return concatenate([lead, [{ variable: named }]]);
    const secret = isSecretName(flag);
    if (secret && VARIABLE_NAME.test(text)) return concatenate([lead, this.ask(text, text, true)]);
    const outside = text.replace(/<[^<>]*>/g, '');
    // As a mount has, of which only the first is the reader's.
    const hasFields = /[:,=]/.test(outside) && text.search(EMBEDDED_PLACEHOLDER) >= 0;
    if (!isPlaceholder(text) || /\s|:\/\//.test(outside) || hasFields) return this.inParts(word);
    const name = flag.length > 2 ? flag.replace(/^-+(?:.*\.)?/, '') : nameIn(text);
    return concatenate([
      lead,
      this.ask(secret ? this.ownName(name) : name, text, secret || isSecretName(name)),
    ]);
  }

  /** Placeholders that are parts of a longer value, each asked for by the name that it shows. */
  private inParts(value: Value): Value {
    const filled = partsOf(value).map((part): Value => {
      if (typeof part !== 'string') return [part];
      const withInputs = fill(part, INPUT, (id) => this.askInput(this.ownName(id), id, false));
      if (withInputs !== part) return withInputs ?? part;
      // Code and JSON have braces of their own.
      if (/["'();]/.test(part)) return part;
      return (
        fill(part, EMBEDDED_PLACEHOLDER, (text) => {
          const name = nameIn(text);
          const secret = isSecretName(name);
          return this.ask(secret ? this.ownName(name) : name, text, secret);
        }) ?? part
      );
    });
    return concatenate(filled);
  }

  /** An input that the snippet does not declare may be a password. */
  private askInput(name: string, id: string, isSecret: boolean): Value {
    const input = this.inputs.find((it): it is JsonObject => isObject(it) && it.id === id);
    const secret = isSecret || !input || input.password === true || isSecretName(id);
    const fallback = !secret && typeof input.default === 'string' ? input.default : undefined;
    return this.ask(name, id, secret, fallback);
  }

  private ask(name: string, shown: string, secret: boolean, fallback?: string): Value {
    const description = shown && `the snippet has ${shown}`;
    const question = { names: [name], description, required: true, secret, default: fallback };
    return this.answers.to(question) as Value;
  }

  /** Named after the server, so that it is never given a key that is meant for another. */
  private ownName(what: string): string {
    const [server, name] = [variableName(this.server), variableName(what)];
    return name.startsWith(`${server}_`) ? name : variableName(server, name);
  }
}

/** `<YOUR_API_KEY>` gives `API_KEY`, and `/path/to/data` gives `data`. */
function nameIn(placeholder: string): string {
  const words = placeholder.replace(
    /^.*path[\\/]to[\\/](?:your[\\/])?|your[-_ ]|[-_ ]here|x{6,}/gi,
    '',
  );
  return variableName(words).replace(/_+$/, '') || 'VALUE';
}
