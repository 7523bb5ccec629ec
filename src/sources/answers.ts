import { CodedError, usageError } from '../core/errors.ts';
import type { Variable } from '../core/project.ts';
import { partsOf, referencesIn, type Value } from '../core/values.ts';
import { variableName } from './names.ts';
import type { SourceRequest } from './types.ts';

/** Something that a `server.json` or a bundle asks its user for. */
export interface Question extends Variable {
  /** The names by which `--env` answers it. The first is the one that we suggest. */
  names: string[];
}

/** Fills in what a source asks for from the request's `env`, and keeps track of what that used up. */
export class Answers {
  readonly notes: string[] = [];
  /** The `settings` that hold a default or a reference, for want of an answer. */
  readonly unchosen: string[] = [];
  private readonly used = new Set<string>();
  private readonly counts = { asked: 0, answered: 0 };

  constructor(private readonly request: SourceRequest) {}

  /** Nothing for an optional question that has no answer and no default. */
  to(question: Question): Value | undefined {
    const { env = {}, scope } = this.request;
    const wanted = question.names.map((name) => variableName(name));
    const key = Object.keys(env).find((it) => wanted.includes(variableName(it)));
    const given = key === undefined ? undefined : env[key];
    this.counts.asked += 1;
    if (key === undefined || given === undefined)
      return question.default ?? this.unanswered(question);

    if (question.secret && scope === 'project' && referencesIn(given).length === 0) {
      throw new CodedError(
        'secret-in-project',
        `${key} is a credential, and a project file is for committing.`,
        {
          hint: `Give --env ${key} alone, which writes the reference \${${key}}.`,
        },
      );
    }
    this.used.add(key);
    this.counts.answered += 1;
    return given;
  }

  /** Variables or headers, each filled in by `answer`. One that is left blank is not set. */
  settings<T>(
    wanted: readonly (readonly [string, T])[],
    answer: (item: T, name: string) => Value | undefined,
  ): Record<string, Value> {
    const filled = wanted.flatMap(([name, item]) => {
      const { asked, answered } = this.counts;
      const value = answer(item, name);
      const isUnchosen = this.counts.asked > asked && this.counts.answered === answered;
      if (isUnchosen) this.unchosen.push(name);
      return value === undefined || (isUnchosen && value === '') ? [] : [[name, value] as const];
    });
    return Object.fromEntries(filled);
  }

  /** The request without the variables that were answers. */
  rest(): SourceRequest {
    const env = Object.entries(this.request.env ?? {}).filter(([key]) => !this.used.has(key));
    return { ...this.request, env: Object.fromEntries(env) };
  }

  private unanswered({
    names: [name = ''],
    required,
    secret,
    description,
  }: Question): Value | undefined {
    if (!required) return undefined;
    const variable = variableName(name);
    const says = description && variableName(description) !== variable;
    const what = says ? `${variable} (${description})` : variable;
    if (!secret)
      throw usageError(
        'missing-setting',
        `This server needs ${what}.`,
        `Give it with --env ${variable}=VALUE.`,
      );
    this.notes.push(
      `Unless you gave it before, set ${what} where the agent starts, or register again with --env ${variable}=VALUE.`,
    );
    return [{ variable }];
  }
}

/** Replaces each match of `pattern`, whose one group is a name. Nothing if any has no value. */
export function fill(
  template: string,
  pattern: RegExp,
  lookUp: (name: string) => Value | undefined,
): Value | undefined {
  const pieces = template.split(pattern).map((piece, index) => (index % 2 ? lookUp(piece) : piece));
  return pieces.every((piece) => piece !== undefined) ? concatenate(pieces) : undefined;
}

export function concatenate(values: readonly Value[]): Value {
  const parts = values.flatMap(partsOf).filter((part) => part !== '');
  return parts.every((part) => typeof part === 'string') ? parts.join('') : parts;
}
