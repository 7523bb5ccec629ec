import { leftToProgram } from '../agents/mcp-remote.ts';
import { CodedError, usageError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { variableName } from '../core/names.ts';
import type { Variable } from '../core/project.ts';
import { listOf } from '../core/text.ts';
import { partsOf, referencesIn, type Value } from '../core/values.ts';
import { hasFixedOrigin } from '../secrets/placement.ts';
import type { OpenQuestion, Source, SourceRequest } from './types.ts';

const WRITTEN_OUT =
  "The server takes it where no stored secret can go, so it is written in your agents' files.";

/** Something that a snippet, a `server.json` or a bundle asks its user for. */
export interface Question extends Variable {
  /** The names by which `--env` answers it. The first is the one that we suggest. */
  names: string[];
}

/** Fills in what a source asks for from the request's `env`, and keeps track of what that used up. */
export class Answers {
  readonly notes: string[] = [];
  /** The `settings` that hold a default or a reference, for want of an answer. */
  readonly unchosen: string[] = [];
  readonly questions: OpenQuestion[] = [];
  readonly used = new Set<string>();
  private readonly counts = { asked: 0, answered: 0 };

  constructor(
    private readonly request: SourceRequest,
    private readonly server: string,
  ) {}

  /** Nothing for an optional question that has no answer and no default. */
  to(question: Question): Value | undefined {
    const { env = {}, scope } = this.request;
    const wanted = question.names.map((name) => variableName(name));
    const key = Object.keys(env).find((it) => wanted.includes(variableName(it)));
    const given = key === undefined ? undefined : env[key];
    this.counts.asked += 1;
    const typed = this.request.answers?.get(this.keyOf(question));
    if (typed) this.counts.answered += 1;
    if (key === undefined || given === undefined)
      return typed || (question.default ?? this.unanswered(question));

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

  /** What a `Source` says of its questions. */
  outcome(): Pick<Source, 'unchosen' | 'questions'> {
    return { unchosen: this.unchosen, questions: this.questions };
  }

  private keyOf({ names: [name = ''] }: Question): string {
    return `${this.server} ${variableName(name)}`;
  }

  private unanswered(question: Question): Value | undefined {
    const {
      names: [name = ''],
      required,
      secret = false,
      description: said,
    } = question;
    if (!required) return undefined;
    const variable = variableName(name);
    const description = said && variableName(said) !== variable ? said : undefined;
    const open = { key: this.keyOf(question), server: this.server, variable, description, secret };
    this.questions.push(open);
    if (secret) {
      this.notes.push(
        `Unless you gave it before, set ${describe(open)} where the agent starts, or register again with --env ${variable}=VALUE, which may be \${secret:KEY}.`,
      );
    }
    return [{ variable }];
  }
}

function describe({ variable, description }: OpenQuestion): string {
  return description ? `${variable} (${description})` : variable;
}

/**
 * Asks for what the servers need. Where nobody can be asked, a secret stays a reference, and
 * anything else is an error. A project's file takes no secret, so none is asked for it.
 * A secret goes in the store, unless the server is only being tried or needs it written out.
 */
export async function askOpenQuestions(
  sources: Source[],
  { scope, trial, dryRun }: SourceRequest,
  context: Context,
): Promise<Map<string, Value>> {
  const { ask } = context;
  const open = new Map(
    sources.flatMap(({ questions = [] }) => questions).map((it) => [it.key, it]),
  );
  const needed = [...open.values()].filter(({ secret }) => !secret);
  if (!ask && needed[0]) {
    const flags = listOf(needed.map(({ variable }) => `--env ${variable}=VALUE`));
    const who = sources.length > 1 ? needed[0].server : 'This server';
    throw usageError(
      'missing-setting',
      `${who} needs ${describe(needed[0])}.`,
      `Give ${needed.length > 1 ? 'what is missing' : 'it'} with ${flags}.`,
    );
  }
  const answers = new Map<string, Value>();
  for (const question of ask ? open.values() : []) {
    const { key, server, secret } = question;
    if (secret && scope === 'project') continue;
    const { askSecret, questionFor } = await import('./ask-secret.ts');
    const source = sources.find(({ questions }) => questions?.includes(question)) as Source;
    const asked = { ...question, name: source.name, dryRun };
    const answer = !secret
      ? await ask?.(`${server} needs ${describe(question)}`, { secret })
      : trial
        ? await ask?.(questionFor(asked), { secret })
        : canBeStored(question, source)
          ? await askSecret(asked, context)
          : await ask?.(`${questionFor(asked)}\n${WRITTEN_OUT}`, { secret });
    if (answer) answers.set(key, answer);
  }
  return answers;
}

/** An open question stands in its server as a reference to its variable. */
function canBeStored({ variable }: OpenQuestion, source: Source): boolean {
  const spec = leftToProgram(source.spec);
  const words = spec.transport === 'stdio' ? [spec.command, ...spec.args] : [];
  const isInArgument = words.flatMap(referencesIn).some((it) => it.variable === variable);
  return !isInArgument && (spec.transport === 'stdio' || hasFixedOrigin(spec.url));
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
