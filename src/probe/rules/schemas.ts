import { isObject, itemsOf } from '../../core/objects.ts';
import { errorFinding, type Finding, quote, quotedList, warningFinding } from '../findings.ts';
import { HEADER_KEYWORD, headerParameters, isHeaderName } from '../header-parameters.ts';
import { type Fields, fieldsOf, type Tool } from '../protocol.ts';
import { nodesOf, propertiesOf, requiredOf, resolveReference, type SchemaNode } from '../schema.ts';

const RULE = 'schema';
const TYPES = ['string', 'number', 'integer', 'boolean', 'object', 'array', 'null'];

type Test = (value: unknown) => boolean;
const isString: Test = (value) => typeof value === 'string';
const isBoolean: Test = (value) => typeof value === 'boolean';
const isCount: Test = (value) => Number.isInteger(value) && (value as number) >= 0;
const isFilledList: Test = (value) => itemsOf(value).length > 0;
const isTypes: Test = (value) => [value].flat().every((type) => TYPES.includes(type as string));
const isNames: Test = (value) => Array.isArray(value) && value.every(isString);
const isSchema: Test = (value) => isObject(value) || isBoolean(value);
const isSchemaList: Test = (value) => isFilledList(value) && itemsOf(value).every(isSchema);
const isSchemaMap: Test = (value) => isObject(value) && Object.values(value).every(isSchema);
const isItems: Test = (value) => [value].flat().every(isSchema);

/** What JSON Schema asks of each keyword's value. Cheaper than loading a validator, and clearer. */
const SHAPES: [keywords: string, wanted: string, test: Test][] = [
  ['type', `one of ${TYPES.join(', ')}`, isTypes],
  ['required', 'a list of names', isNames],
  ['enum', 'a list of values', isFilledList],
  ['examples', 'a list', Array.isArray],
  ['title description format pattern $ref', 'a string', isString],
  ['allOf anyOf oneOf prefixItems', 'a list of schemas', isSchemaList],
  ['items', 'a schema', isItems],
  ['additionalProperties propertyNames contains not if then else', 'a schema', isSchema],
  ['properties patternProperties $defs definitions', 'an object of schemas', isSchemaMap],
  ['minimum maximum exclusiveMinimum exclusiveMaximum multipleOf', 'a number', Number.isFinite],
  ['minLength maxLength minItems maxItems minProperties maxProperties', 'a count', isCount],
  ['uniqueItems readOnly writeOnly deprecated', 'true or false', isBoolean],
];
const SHAPE_OF = new Map(
  SHAPES.flatMap(([keywords, wanted, test]) =>
    keywords.split(' ').map((keyword) => [keyword, { wanted, test }] as const),
  ),
);

export function schemaFindings(tool: Tool, remote: boolean): Finding[] {
  const { inputSchema, outputSchema } = tool;
  const [input, output] = [nodesOf(inputSchema), nodesOf(outputSchema)];
  const findings: Finding[] = [];
  const report = (
    make: typeof errorFinding,
    problem: string,
    hint: string,
    evidence: string[],
  ): void => {
    if (evidence.length === 0) return;
    findings.push(make(RULE, `${quote(tool.name)} ${problem}.`, hint, evidence.slice(0, 5)));
  };

  const inBoth = (find: (node: SchemaNode, root: unknown) => string[]): string[] => [
    ...located('inputSchema', input, (node) => find(node, inputSchema)),
    ...located('outputSchema', output, (node) => find(node, outputSchema)),
  ];
  report(
    errorFinding,
    'has an invalid schema',
    'Make it valid JSON Schema 2020-12.',
    inBoth(validityProblems),
  );
  report(
    errorFinding,
    'requires a name that is not among its properties',
    'Declare it under "properties", or take it out of "required".',
    inBoth(undeclared),
  );
  report(
    warningFinding,
    'has a schema that some agents or models reject',
    'Keep to one plain object whose parameters each have one type.',
    located('inputSchema', input, portabilityProblems),
  );
  report(
    remote ? errorFinding : warningFinding,
    `misuses ${HEADER_KEYWORD}, so agents drop it over HTTP`,
    'Mark only string, integer and boolean properties, each with a header name of its own.',
    headerProblems(inputSchema, input),
  );
  return [...findings, ...annotationFindings(tool)];
}

function located(
  root: string,
  nodes: SchemaNode[],
  find: (node: SchemaNode) => string[],
): string[] {
  return nodes.flatMap((node) =>
    find(node).map((problem) => `${root}${node.path && `.${node.path}`}: ${problem}`),
  );
}

function validityProblems({ schema }: SchemaNode, root: unknown): string[] {
  const problems = Object.entries(schema).flatMap(([keyword, value]) => {
    const shape = SHAPE_OF.get(keyword);
    if (!shape || shape.test(value)) return [];
    return `"${keyword}" must be ${shape.wanted}, not ${JSON.stringify(value)}`;
  });
  const { $ref, pattern } = schema;
  if (typeof $ref === 'string' && /^#\//.test($ref) && !isSchema(resolveReference($ref, root))) {
    problems.push(`"$ref" points at nothing: ${$ref}`);
  }
  if (typeof pattern === 'string' && !isPattern(pattern)) {
    problems.push(`"pattern" is not a regular expression: ${pattern}`);
  }
  return problems;
}

function isPattern(pattern: string): boolean {
  // Groups such as Python's (?P<name>) and (?i) are valid where the server checks them.
  const common = pattern.replace(/\(\?P</g, '(?<').replace(/\(\?[a-z]+\)/g, '');
  return ['', 'u'].some((flags) => {
    try {
      return Boolean(new RegExp(common, flags));
    } catch {
      return false;
    }
  });
}

function undeclared({ schema, partial, path }: SchemaNode): string[] {
  const elsewhere = ['$ref', 'allOf', 'anyOf', 'oneOf', 'patternProperties'];
  if (partial || elsewhere.some((keyword) => keyword in schema)) return [];
  // A map may insist on keys that it does not list one by one.
  if (isObject(schema.additionalProperties) || (path && !schema.properties)) return [];
  const missing = requiredOf(schema).filter((name) => !Object.hasOwn(propertiesOf(schema), name));
  return missing.length > 0 ? [`requires ${quotedList(missing)}`] : [];
}

function portabilityProblems({ schema, path, partial }: SchemaNode): string[] {
  const { type, items, $ref } = schema;
  const properties = Object.entries(propertiesOf(schema));
  const combinator = ['anyOf', 'oneOf', 'allOf'].find((keyword) => keyword in schema);
  const bare = properties.filter(([, child]) => typeof child === 'boolean').map(([name]) => name);
  return [
    !path && combinator && `"${combinator}" at the top level`,
    path && bare.length > 0 && `${quotedList(bare)} is a bare true or false, not a schema object`,
    type === 'array' && !partial && !items && !schema.prefixItems && 'an array without "items"',
    Array.isArray(items) && '"items" as a list, which is "prefixItems" since 2020-12',
    Array.isArray(type) && type.filter((name) => name !== 'null').length > 1 && 'several types',
    typeof $ref === 'string' && !$ref.startsWith('#') && `"$ref" is never fetched: ${$ref}`,
  ].filter((problem): problem is string => Boolean(problem));
}

function headerProblems(inputSchema: unknown, nodes: SchemaNode[]): string[] {
  const marked = nodes.filter(({ schema }) => HEADER_KEYWORD in schema);
  if (marked.length === 0) return [];
  const reachable = new Set<Fields>(headerParameters(inputSchema).map(({ schema }) => schema));
  const taken = new Set<string>();
  return located('inputSchema', marked, ({ schema }) => {
    const name = schema[HEADER_KEYWORD];
    if (!isHeaderName(name)) return [`${JSON.stringify(name)} is not a header name`];
    if (taken.has(name.toLowerCase())) return [`${quote(name)} is used twice`];
    taken.add(name.toLowerCase());
    if (!reachable.has(schema)) return ['it is not reached through "properties" alone'];
    const fits = ['string', 'integer', 'boolean'].includes(schema.type as string);
    return fits ? [] : ['it is not a string, integer or boolean'];
  });
}

function annotationFindings({ name, annotations }: Tool): Finding[] {
  const { readOnlyHint, destructiveHint } = fieldsOf(annotations);
  if (readOnlyHint !== undefined || destructiveHint !== undefined) return [];
  const message = `${quote(name)} has no annotations that say whether it changes anything.`;
  const hint = 'Set readOnlyHint, and destructiveHint if it writes: agents assume the worst.';
  return [warningFinding(RULE, message, hint)];
}
