import { CodedError } from '../core/errors.ts';
import type { Environment } from '../core/host.ts';
import type { ServerSpec } from '../core/server.ts';
import { joinValue, parseValue, partsOf, referencesIn, type Value } from '../core/values.ts';
import { folderVariablesIn } from './folder-variables.ts';
import { selfExpanded } from './mcp-remote.ts';
import type { Agent, Location, Place, VariableSyntax } from './types.ts';

const PLACE_NAMES: Record<Place, string> = {
  command: 'the command',
  args: 'an argument',
  env: "a server's environment",
  url: 'the URL',
  headers: 'a header',
};

/** The agent's syntax, if it applies to this part of an entry. */
export function syntaxAt({ syntax }: Agent, place: Place): VariableSyntax | undefined {
  return syntax && (!syntax.places || syntax.places.includes(place)) ? syntax : undefined;
}

export function readText(agent: Agent, place: Place, text: string): Value {
  const syntax = syntaxAt(agent, place);
  const first = syntax ? text.search(syntax.pattern) : -1;
  const expands = syntax?.onlyAtStartIn?.includes(place) ? first === 0 : first >= 0;
  return syntax && expands ? parseValue(text, syntax.pattern) : text;
}

/** The first piece of the value, references and `verbatim` aside, that the agent would rewrite or run. */
export function specialText(
  agent: Agent,
  place: Place,
  value: Value,
  verbatim: string[] = [],
): string | undefined {
  const text = verbatim.reduce(
    (rest, piece) => rest.replaceAll(piece, 'x'),
    joinValue(value, () => 'x'),
  );
  return syntaxAt(agent, place)?.special?.exec(text)?.[0];
}

/** Text of the server's that looks like the agent's syntax, and is meant to be written as it is. */
export function verbatimPieces({ syntax }: Agent, spec: ServerSpec): string[] {
  const folders = syntax?.folders && spec.folderVariables ? folderVariablesIn(spec) : [];
  return [...new Set([...folders, ...selfExpanded(spec)])].map((name) => `\${${name}}`);
}

/** Whether the agent expands references here. */
export function expandsAt({ agent, scope }: Location, place: Place): boolean {
  return Boolean(syntaxAt(agent, place)) && !agent.syntax?.ignoredIn?.includes(scope);
}

export interface EntryField {
  place: Place;
  /** The name of the variable or header. Errors show this, never the value. */
  name?: string;
}

/** Text that the agent reads back as exactly this value. Throws where there is none. */
export function writeText(
  location: Location,
  target: EntryField,
  value: Value,
  verbatim?: string[],
): string {
  const { agent, scope } = location;
  const { place } = target;
  const syntax = syntaxAt(agent, place);
  const what = target.name ?? PLACE_NAMES[place];

  const text = joinValue(value, ({ variable, fallback }) => {
    const isPassedOn = place === 'env' && passesOn(agent);
    if (
      fallback !== undefined &&
      !syntax?.fallbacks &&
      (isPassedOn || expandsAt(location, place))
    ) {
      const message = `${agent.name} has no fallback for an unset ${variable}.`;
      throw new CodedError('no-references', message, {
        hint: `Refer to it as \${${variable}}, without ":-".`,
      });
    }
    if (!syntax || !expandsAt(location, place)) {
      const nowhere = syntax ? `in ${scope} scope` : `in ${PLACE_NAMES[place]}`;
      const where = isPassedOn ? `in the value of ${what}` : nowhere;
      throw new CodedError('no-references', `${agent.name} cannot refer to ${variable} ${where}.`, {
        hint: referenceHint(agent, place),
      });
    }
    return syntax.write(fallback === undefined ? variable : `${variable}:-${fallback}`);
  });

  if (
    referencesIn(value).length > 0 &&
    typeof readText(agent, place, text) === 'string' &&
    syntax?.onlyAtStartIn?.includes(place)
  ) {
    throw new CodedError(
      'no-references',
      `${agent.name} expands ${what} only if it begins with a reference.`,
      {
        hint: 'Put the whole value in one variable, and refer to that.',
      },
    );
  }
  const fallbacks = referencesIn(value).map(({ fallback = '' }) => fallback);
  const isRewritten = [value, ...fallbacks].some((part) =>
    specialText(agent, place, part, verbatim),
  );
  if (isRewritten || !isSameValue(readText(agent, place, text), value)) {
    const message = `${agent.name} would expand or run part of ${what}, and has no way to escape it.`;
    throw new CodedError('unsafe-value', message, {
      hint: 'Change that value, or have the server read it from a file.',
    });
  }
  return text;
}

/** Rejects a reference whose current value the agent would corrupt. */
export function checkReferenced(agent: Agent, place: Place, value: Value, env: Environment): void {
  const fragile = syntaxAt(agent, place)?.fragile;
  if (!fragile || (fragile.places && !fragile.places.includes(place))) return;
  for (const { variable } of referencesIn(value)) {
    if (!fragile.pattern.test(env[variable] ?? '')) continue;
    const message = `${agent.name} cannot pass on what ${variable} holds: ${fragile.effect}.`;
    throw new CodedError('unsafe-value', message, {
      hint: `Give ${variable} a value without such characters, or have the server read it from a file.`,
    });
  }
}

/** Compares meaning, however the text is split into parts. */
export function isSameValue(left: Value, right: Value): boolean {
  if (typeof left === 'string' && typeof right === 'string') return left === right;
  const outline = (value: Value): string =>
    JSON.stringify([
      joinValue(value, () => '\0'),
      referencesIn(value).map(({ variable, fallback }) => [variable, fallback]),
    ]);
  return outline(left) === outline(right);
}

/** The variable, if the value is `prefix` and then one reference without a fallback. */
export function soleVariable(value: Value, prefix = ''): string | undefined {
  const last = partsOf(value).at(-1);
  if (typeof last !== 'object') return undefined;
  return isSameValue(value, [prefix, { variable: last.variable }]) ? last.variable : undefined;
}

/** Whether a server can get a variable under its own name, with no reference in any text. */
export function passesOn({ dialect, inherits }: Agent): boolean {
  return Boolean(dialect.naming?.passed) || inherits === 'all';
}

function referenceHint(agent: Agent, place: Place): string {
  const { naming } = agent.dialect;
  const otherwise = `store the value with mcp-install secret set KEY, and give \${secret:KEY}.`;
  if (place === 'env' && passesOn(agent)) {
    return `Pass the variable under its own name (--env NAME), or ${otherwise}`;
  }
  if (place === 'headers' && naming?.bearer) {
    return `Use the form 'Authorization: Bearer \${NAME}', or ${otherwise}`;
  }
  return `Leave this agent out, or ${otherwise}`;
}
