import { projectKey } from '../agents/project-root.ts';
import { usageError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { variableName } from '../core/names.ts';
import type { ServerSpec } from '../core/server.ts';
import { referencesIn, secretKeyOf, showValue, type Value } from '../core/values.ts';
import { secretsIn } from '../secrets/detect.ts';
import type { Installation, Origin } from '../state/types.ts';
import { Answers, type Question } from './answers.ts';
import { absolute, relativePathIn } from './lasting-paths.ts';
import type { SourceRequest } from './types.ts';

type Kept = NonNullable<Origin['answers']>;

/**
 * Answers that outlast a version. An earlier one stands in for the default, so a value that the
 * user has edited in an entry since still wins. A credential is never kept: its entry has it.
 */
export class KeptAnswers extends Answers {
  /** What to keep for the next version. */
  readonly kept: Kept = {};
  private readonly inEntries: Question[] = [];

  constructor(
    private readonly asked: SourceRequest,
    server: string,
    private readonly host: Host,
    private readonly earlier: Kept = {},
  ) {
    super(asked, server);
  }

  /** Whether the user sets it, now or before. */
  has(name: string): boolean {
    const given = [...Object.keys(this.asked.env ?? {}), ...Object.keys(this.earlier)];
    return given.some((it) => variableName(it) === variableName(name));
  }

  override to(question: Question): Value | undefined {
    const variable = variableName(question.names[0] ?? '');
    const answer = super.to({ ...question, required: false, default: undefined });
    if (answer !== undefined) {
      this.kept[variable] = isCredential(variable, answer, question) ? null : this.anchored(answer);
      return answer;
    }
    const earlier = this.earlier[variable];
    if (earlier === undefined) return super.to(question);
    this.kept[variable] = earlier;
    if (earlier !== null) return earlier;
    const credential = { ...question, secret: true, default: undefined };
    this.inEntries.push(credential);
    // Registering may add an agent, which has no entry yet. An update never does.
    const isUpdate = this.asked.version !== undefined;
    return (isUpdate ? undefined : super.to(credential)) ?? [{ variable }];
  }

  /** The next version may be installed from any folder. */
  private anchored(answer: Value): Value {
    if (typeof answer !== 'string' || this.asked.scope === 'project') return answer;
    const isRelative = (word: string): boolean =>
      /^\.\.?([\\/]|$)/.test(word) || relativePathIn(word, this.host) === word;
    const words = answer.split(',').map((it) => (isRelative(it) ? absolute(it, this.host) : it));
    return words.join(',');
  }

  /** A credential in an argument or a URL is written anew each time, so it must be given again. */
  askAgainFor(spec: ServerSpec, canAsk: boolean): void {
    const words = spec.transport === 'stdio' ? spec.args : [spec.url];
    const open = words.flatMap(referencesIn).map(({ variable }) => variable);
    for (const question of this.inEntries) {
      const variable = variableName(question.names[0] ?? '');
      if (!open.includes(variable)) continue;
      super.to({ ...question, required: true });
      if (canAsk) continue;
      throw usageError(
        'missing-setting',
        `${variable} is a credential in this server's ${spec.transport === 'stdio' ? 'arguments' : 'URL'}, so we keep no copy of it.`,
        `Register the server again, with --env ${variable}=VALUE.`,
      );
    }
  }
}

function isCredential(variable: string, answer: Value, { secret }: Question): boolean {
  if (referencesIn(answer).some(secretKeyOf)) return true;
  const isReference = /^\$\{\w+\}$/.test(showValue(answer)) && typeof answer !== 'string';
  return !isReference && (Boolean(secret) || secretsIn(variable, showValue(answer)).length > 0);
}

/** What we know of the server that has this name in the request's scope. */
export function earlierInstallations(
  name: string,
  { installations, scope, projectRoot }: SourceRequest,
  host: Host,
): Installation[] {
  const projects = scope === 'user' ? [undefined] : [projectRoot, projectKey(host)];
  return installations?.named(name).filter(({ project }) => projects.includes(project)) ?? [];
}

/** What was chosen when this name was last registered, if that was from the same place. */
export function earlierOrigin(
  name: string,
  { source, registry }: Origin,
  request: SourceRequest,
  host: Host,
): Origin | undefined {
  return earlierInstallations(name, request, host)
    .flatMap(({ source, entries }) => (entries ? [source?.current, ...Object.values(entries)] : []))
    .map((record) => record?.origin)
    .find((origin) => origin?.source === source && origin.registry === registry);
}
