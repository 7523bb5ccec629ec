import { usageError } from '../../core/errors.ts';
import { choose } from '../catalog.ts';
import { holdsControl, oneLine, slug } from '../identity.ts';
import { snakeCase } from '../snake-case.ts';

export const COMPONENT_KINDS = ['tool', 'resource', 'prompt'] as const;
export type ComponentKind = (typeof COMPONENT_KINDS)[number];

export const SCALAR_TYPES = ['string', 'integer', 'number', 'boolean'] as const;
type ScalarType = (typeof SCALAR_TYPES)[number];

/** `destructive` is what a client must assume of a tool that says nothing. */
export type Effect = 'read-only' | 'additive' | 'destructive';

export interface Parameter {
  name: string;
  type: ScalarType;
  list: boolean;
  /** The only strings that it takes. */
  choices?: string[];
  optional: boolean;
  description: string;
}

/** A tool, resource or prompt, in no language yet. */
export interface Component {
  kind: ComponentKind;
  name: string;
  title: string;
  description: string;
  parameters: Parameter[];
  effect: Effect;
  /** Where a resource is read. */
  uri: string;
}

export const OUTPUT_DESCRIPTION = 'What was done.';

const LONGEST_NAME = 64;
const LONGEST_DESCRIPTION = 1000;
const PARAMETER = /^([^:?]*)(\?)?(?::([^:]*?)(\[\])?(\?)?(?::(.*))?)?$/s;
const PARAMETER_FORM = 'Write NAME[?]:TYPE[:DESCRIPTION], such as "limit?:integer:Most rows".';
/** Every JavaScript object has these already, so validators misread them. */
const INHERITED = new Set(Object.getOwnPropertyNames(Object.prototype));

export function componentNameProblem(name: string): string | undefined {
  if (/^[a-z][a-z\d]*(_[a-z\d]+)*$/.test(name) && name.length <= LONGEST_NAME) return undefined;
  return `A name is snake_case, begins with a letter and has at most ${LONGEST_NAME} characters.`;
}

export function parameterNameProblem(name: string): string | undefined {
  if (INHERITED.has(name)) return `${name} cannot be a parameter's name.`;
  if (/^[A-Za-z]\w*$/.test(name) && name.length <= LONGEST_NAME) return undefined;
  return "A parameter's name is a letter, then letters, digits and underscores.";
}

export function textProblem(text: string): string | undefined {
  if (holdsControl(oneLine(text))) return 'A description cannot hold control characters.';
  if (text.length <= LONGEST_DESCRIPTION) return undefined;
  return `A description has at most ${LONGEST_DESCRIPTION} characters.`;
}

function words(name: string): string {
  return snakeCase(name).replaceAll('_', ' ');
}

export function titleOf(name: string): string {
  return words(name).replace(/^./, (first) => first.toUpperCase());
}

/** Reads one `--param`. */
export function parseParameter(text: string): Parameter {
  const match = PARAMETER.exec(text);
  const [, name = '', early, typed = 'string', list, late, description = ''] = match ?? [];
  const problem = match
    ? (parameterNameProblem(name) ?? textProblem(text))
    : 'It has no such form.';
  if (problem) throw usageError('bad-parameter', `--param "${text}": ${problem}`, PARAMETER_FORM);
  const choices = typed.includes('|')
    ? [...new Set(typed.split('|').map(oneLine))].filter(Boolean)
    : undefined;
  if (choices?.length === 0) {
    throw usageError('bad-parameter', `--param "${text}" lists no choice.`, 'Write them as a|b|c.');
  }
  return {
    name,
    type: choices ? 'string' : choose('parameter type', typed, SCALAR_TYPES),
    list: Boolean(list),
    choices,
    optional: Boolean(early ?? late),
    description: oneLine(description) || `The ${words(name)} to use.`,
  };
}

/** Arguments that the parameters accept, for the generated test. */
export function sampleArguments(parameters: Parameter[]): Record<string, unknown> {
  const samples = { string: 'example', integer: 2, number: 1.5, boolean: true };
  return Object.fromEntries(
    parameters.map(({ name, type, list, choices }) => {
      const value = choices?.[0] ?? samples[type];
      return [name, list ? [value] : value];
    }),
  );
}

export function starterText(kind: ComponentKind, name: string): string {
  return {
    tool: `Runs the ${words(name)} operation. Use it when the user asks for that. Returns a message that says what was done.`,
    resource: `The ${words(name)} document, as plain text.`,
    prompt: `Starts a conversation about ${words(name)}.`,
  }[kind];
}

export interface ComponentOptions {
  kind: ComponentKind;
  name: string;
  description?: string;
  /** Each as `--param` takes it. */
  parameters?: string[];
  effect?: Effect;
}

export function componentFor(options: ComponentOptions, server: string): Component {
  const { kind, name, effect = 'destructive' } = options;
  const badName = componentNameProblem(name);
  if (badName) {
    const hint = `Try ${
      snakeCase(name)
        .replace(/^[\d_]+/, '')
        .slice(0, LONGEST_NAME) || 'orders_find'
    }.`;
    throw usageError('bad-name', `"${name}" cannot name a ${kind}. ${badName}`, hint);
  }
  const description = oneLine(options.description ?? '') || starterText(kind, name);
  const badText = textProblem(description);
  if (badText) throw usageError('bad-description', badText, 'Give another --description.');

  const parameters = (options.parameters ?? []).map(parseParameter);
  const names = parameters.map((parameter) => parameter.name);
  const twice = names.find((name, index) => names.indexOf(name) !== index);
  if (twice)
    throw usageError('bad-parameter', `${twice} is given twice.`, 'Keep one --param for it.');
  if (kind === 'resource' && parameters.length > 0) {
    throw usageError('bad-parameter', 'A resource takes no parameters.', 'Leave --param out.');
  }
  if (kind === 'prompt' && parameters.some(({ type, list }) => type !== 'string' || list)) {
    const message = "The protocol passes a prompt's arguments as strings.";
    throw usageError('bad-parameter', message, 'Use the type string, or choices such as a|b.');
  }
  const title = titleOf(name);
  // A scheme begins with a letter and has no underscore.
  const scheme = slug(server)
    .replaceAll('_', '-')
    .replace(/^(?![a-z])|^(?=(https?|wss?|ftp|file)$)/, 'mcp-');
  return { kind, name, title, description, parameters, effect, uri: `${scheme}://${name}` };
}
