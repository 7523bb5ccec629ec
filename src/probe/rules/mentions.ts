import { isObject } from '../../core/objects.ts';
import type { Fields, Tool } from '../protocol.ts';
import { choicesOf, nodesOf, propertiesOf } from '../schema.ts';

/** Agents cut a description long before this. */
const LONGEST_READ = 8000;

const NAME = '[a-z][A-Za-z0-9_]{0,63}';
/** Prose has neither backticks nor snake_case, so a word in either is meant as a name. */
const SNAKE = '(?<![\\w./$@:-])`?([a-z][a-z0-9]*(?:_[a-z0-9]+)+)`?(?![\\w/(-]|\\.\\w)';
const TICKED = `\`(${NAME})\``;
const CODE = `(?:${TICKED}|${SNAKE})`;
const QUOTED = `(?:${CODE}|["'](${NAME})["']|\\b([a-z]+[A-Z]\\w*)\\b)`;
const ARTICLE = '(?:(?:an?|the|its|optional) ){0,2}';

const all = (source: string): RegExp => new RegExp(source, 'g');
const AS_PARAMETER = [
  all(`${QUOTED} (?:parameter|param|argument)\\b`),
  all(`\\b(?:[Pp]arameter|[Aa]rgument)s?:? ${QUOTED}`),
  all(
    `\\b(?:[Pp]ass|[Ss]et|[Gg]ive|[Pp]rovide|[Ss]pecify|[Ss]upply|[Tt]akes|[Aa]ccepts) ${ARTICLE}${CODE}`,
  ),
  all(`\\b(?:by|for|given|[Rr]equires) ${ARTICLE}${SNAKE}`),
  all(`\\b(?:by|[Uu]se) ${TICKED}(?= to |[.,]|$)`),
  all(`[:@]param (${NAME})`),
];
const AS_FIELD = [all(CODE), all(`[{,] ?"(${NAME})" ?:`)];
/** A list in braces, such as `{total, currency}`. */
const SHAPE = /\{([^{}]{1,400})\}/g;
const SHAPE_KEY = all(`(?:^|,) ?(${NAME})\\??(?= ?(?:[:,]|$))`);
const LISTED = new RegExp(`^\\s*(?:[-*] +)?\`?(${NAME})\`?(?: \\([^)]*\\))?:`);
const HEADING = /^\W*(args|arguments|parameters|params|returns|output)\W*$/i;
const RETURNS = /\b(?:returns?|(?:result|output|response) (?:has|holds|includes|contains))\b/i;
const RUNS_ON = /\b(?:if|when|unless|error|fails|use|call|see)\b/i;

/** Words for values, and for the parts of a failed result, which no output schema need hold. */
const GENERAL = new Set(
  'true false null error code message retryable isError structuredContent snake_case'.split(' '),
);

type Mentions = Record<'input' | 'output', string[]>;

/** The names that a description gives as parameters or output fields, and the schemas lack. */
export function unknownMentions(
  description: string,
  tool: Tool,
  tools: ReadonlyMap<string, Tool>,
): Mentions {
  const text = description.slice(0, LONGEST_READ);
  const { input, output } = mentionsIn(text);
  if (input.length + output.length === 0) return { input, output };
  // A description may explain its tool by way of another.
  const related = [...new Set(text.match(/[\w-]+/g))].flatMap((word) => tools.get(word) ?? []);
  const others = related.filter((other) => other !== tool);
  const known = namesIn([tool, ...others].flatMap((one) => [one.inputSchema, one.outputSchema]));
  const unknown = (names: string[]): string[] =>
    [...new Set(names)].filter(
      (name) => !known.has(name) && !tools.has(name) && !GENERAL.has(name),
    );
  return { input: unknown(input), output: isClosed(tool.outputSchema) ? unknown(output) : [] };
}

function mentionsIn(text: string): Mentions {
  const input = AS_PARAMETER.flatMap((pattern) => namesBy(pattern, text));
  const found: Mentions = { input, output: [] };
  let section: string[] | undefined;
  for (const line of text.split('\n')) {
    const heading = HEADING.exec(line)?.[1];
    if (heading) section = /^(returns|output)$/i.test(heading) ? found.output : found.input;
    else if (/^\s*$|^\s*[A-Z][\w ]*:/.test(line)) section = undefined;
    else section?.push(...(LISTED.exec(line)?.slice(1) ?? []));
  }
  for (const sentence of text.split(/[.;]\s|\n\s*\n/)) {
    const promise = sentence.split(RETURNS, 2)[1]?.split(RUNS_ON, 1)[0] ?? '';
    const shapes = namesBy(SHAPE, promise).flatMap((shape) => namesBy(SHAPE_KEY, shape));
    found.output.push(...shapes, ...AS_FIELD.flatMap((pattern) => namesBy(pattern, promise)));
  }
  return found;
}

function namesBy(pattern: RegExp, text: string): string[] {
  return [...text.matchAll(pattern)].flatMap((match) => match.slice(1).find(Boolean) ?? []);
}

/** Property names at any depth, and the values that the schemas name. */
function namesIn(schemas: unknown[]): Set<unknown> {
  const names = schemas.flatMap(nodesOf).flatMap(({ schema }) => {
    return [Object.keys(propertiesOf(schema)), choicesOf(schema), schema.default, schema.examples];
  });
  return new Set(names.flat());
}

/** Whether an output schema spells out its fields, so that one can be said to be missing. */
function isClosed(outputSchema: unknown): boolean {
  const nodes = nodesOf(outputSchema).map(({ schema }) => schema);
  const isFreeForm = ({ type, properties, additionalProperties }: Fields): boolean =>
    type === 'object' && !isObject(properties) && additionalProperties !== false;
  return nodes.length > 0 && !nodes.some(isFreeForm);
}
