import { selfExpanded } from '../agents/mcp-remote.ts';
import { mapTexts } from '../agents/texts.ts';
import { ignoreExpected, usageError } from '../core/errors.ts';
import type { Context, Host } from '../core/host.ts';
import { type ServerSpec, settingsOf } from '../core/server.ts';
import {
  joinParts,
  partsOf,
  referencesIn,
  secretReference,
  showValue,
  type Value,
} from '../core/values.ts';
import { secretsIn } from '../secrets/detect.ts';
import { isSecretName } from '../secrets/names.ts';
import { checkSecretPlaces } from '../secrets/placement.ts';
import { holdsPlaceholder } from '../secrets/shapes.ts';
import { askSecret } from '../sources/ask-secret.ts';
import { PROJECT_VARIABLE } from './own-code.ts';
import type { TeamServer } from './team-list.ts';

/** This user's value for each variable: text, or a reference to a stored secret. */
export type Answers = Record<string, Value>;

interface Use {
  variable: string;
  hasFallback: boolean;
  /** It stands where a credential goes, whatever it is called. */
  isCredential: boolean;
}

/** A variable whose value is `YOUR_KEY_HERE` is the user's to give. */
function withOpenPlaceholders(spec: ServerSpec): ServerSpec {
  if (spec.transport !== 'stdio') return spec;
  const open = (value: Value, variable: string): Value =>
    typeof value === 'string' && holdsPlaceholder(value) ? [{ variable }] : value;
  const env = Object.entries(spec.env).map(([name, value]) => [name, open(value, name)]);
  return { ...spec, env: Object.fromEntries(env) };
}

function usesIn({ copy }: TeamServer): Use[] {
  const spec = withOpenPlaceholders(copy.spec);
  const leftToProgram = selfExpanded(spec);
  const uses: Use[] = [];
  const guarded = Object.entries(settingsOf(spec))
    .filter(([name]) => isSecretName(name))
    .map(([, value]) => value);
  mapTexts<Value, unknown>(spec, (value, place) => {
    for (const { variable, fallback } of referencesIn(value)) {
      if (variable === PROJECT_VARIABLE || (place === 'args' && leftToProgram.includes(variable)))
        continue;
      const hasFallback = fallback !== undefined;
      uses.push({ variable, hasFallback, isCredential: guarded.includes(value) });
    }
  });
  return uses;
}

export function variablesOf(server: TeamServer): string[] {
  return [...new Set(usesIn(server).map(({ variable }) => variable))];
}

/** Those that have no value here: no answer, no fallback, and none in the environment. */
export function missingVariables(server: TeamServer, answers: Answers, { env }: Host): string[] {
  const open = usesIn(server).filter(
    ({ variable, hasFallback }) =>
      !hasFallback && !Object.hasOwn(answers, variable) && !Object.hasOwn(env, variable),
  );
  return [...new Set(open.map(({ variable }) => variable))];
}

/** The server with the answers in it. The very same object where they change nothing. */
export function withAnswers({ copy }: TeamServer, answers: Answers, { env }: Host): ServerSpec {
  const open = withOpenPlaceholders(copy.spec);
  const leftToProgram = selfExpanded(open);
  const filled = mapTexts<Value, Value>(open, (value, place) =>
    joinParts(
      partsOf(value).flatMap((part) => {
        const name = typeof part === 'string' ? '' : part.variable;
        const isOurs =
          Object.hasOwn(answers, name) && !(place === 'args' && leftToProgram.includes(name));
        return isOurs ? partsOf(answers[name] as Value) : [part];
      }),
    ),
  ) as ServerSpec;
  if (filled.transport === 'stdio' && copy.spec.transport === 'stdio') {
    for (const [name, value] of Object.entries(copy.spec.env)) {
      const isUnfilled = !Object.hasOwn(answers, name) && !Object.hasOwn(env, name);
      if (typeof value === 'string' && isUnfilled) filled.env[name] = value;
    }
  }
  const text = (spec: ServerSpec): string => JSON.stringify(mapTexts(spec, showValue));
  return text(filled) === text(copy.spec) ? copy.spec : filled;
}

function isCredential(server: TeamServer, variable: string, value = ''): boolean {
  return (
    Boolean(server.code?.variables?.[variable]?.secret) ||
    isSecretName(variable) ||
    secretsIn(variable, value).length > 0 ||
    usesIn(server).some((use) => use.variable === variable && use.isCredential)
  );
}

/** Earlier answers that still apply, under those of `--env`, where a bare name withdraws one. */
export function knownAnswers(server: TeamServer, earlier: Answers, given: Answers): Answers {
  const answers: Answers = {};
  for (const variable of server.copy.obstacle ? [] : variablesOf(server)) {
    const value = [given, earlier].find((it) => Object.hasOwn(it, variable))?.[variable];
    if (value === undefined || showValue(value) === `\${${variable}}`) continue;
    if (
      value === given[variable] &&
      typeof value === 'string' &&
      isCredential(server, variable, value)
    ) {
      const hint = `Run mcp-install secret set KEY, and pass --env '${variable}=\${secret:KEY}'.`;
      throw usageError('secret-in-project', `${variable} is a credential.`, hint);
    }
    answers[variable] = value;
  }
  return answers;
}

/** Not in an argument, for one: that is left to the user's environment. */
function canTakeSecret(
  server: TeamServer,
  answers: Answers,
  variable: string,
  host: Host,
): boolean {
  try {
    const spec = withAnswers(server, { ...answers, [variable]: [secretReference(variable)] }, host);
    checkSecretPlaces(server.name, spec);
    return true;
  } catch (cause) {
    return ignoreExpected(cause) ?? false;
  }
}

/** Asks for what is missing. A credential goes to the secret store, and nowhere else. */
export async function askMissing(
  server: TeamServer,
  answers: Answers,
  /** What was typed for other servers. Only a credential is asked for again. */
  typed: Map<string, string>,
  context: Context,
): Promise<Answers> {
  const { name, code, copy } = server;
  const { ask, host } = context;
  const more = new Map<string, Value>();
  for (const variable of ask && !copy.obstacle ? missingVariables(server, answers, host) : []) {
    const description = code?.variables?.[variable]?.description;
    const question = `${name} needs ${variable}${description ? ` (${description})` : ''}`;
    const text = isCredential(server, variable)
      ? undefined
      : (typed.get(variable) ?? (await ask?.(question, { secret: false, optional: true })));
    let value: Value | undefined = text;
    if (isCredential(server, variable, text)) {
      if (!canTakeSecret(server, { ...answers, ...Object.fromEntries(more) }, variable, host))
        continue;
      // An address may turn out to hold a password.
      const asking = text ? { ...context, ask: async (): Promise<string> => text } : context;
      value = await askSecret({ name, variable, description }, asking);
    } else typed.set(variable, text ?? '');
    if (value) more.set(variable, value);
  }
  return { ...answers, ...Object.fromEntries(more) };
}
