import { type Engine, schemaSource, toolImports } from '../schema-source.ts';
import { group, literal, objectSource } from '../source.ts';
import type { Api } from './api.ts';
import { takesNumbers } from './input.ts';
import type { Operation } from './operations.ts';
import { sampleOf } from './sample.ts';
import type { ToolPlan } from './tool.ts';

// The files of an import. Text from the description enters them only through `literal`.

export const HEADER =
  '// Imported from an API description. Importing again replaces this file unless you edit it.';
export const WITHDRAWN = `${HEADER}
// Its operation can change data, so it is no longer a tool. You can delete this file.
export {};
`;
const LONGEST_PIECE = 88;
const MOST_SEARCHED_TESTS = 20;

type Effects = Pick<Operation, 'isReading' | 'isRepeatable'>;

export function annotationsFor({ isReading, isRepeatable }: Effects): object {
  return {
    readOnlyHint: isReading,
    // A POST may only add, but it may as well cancel, merge or send.
    destructiveHint: !isReading,
    idempotentHint: isRepeatable,
    openWorldHint: true,
  };
}

export function apiSource({ baseUrl, baseUrlVariable, credentials }: Api): string {
  const api = literal({ baseUrl, baseUrlVariable, credentials: Object.fromEntries(credentials) });
  return `${HEADER}
import type { Api } from '../rest/types.ts';

export const api: Api = ${api};
`;
}

export function toolSource(tool: ToolPlan, api: Api, engine: Engine): string {
  const usesArguments = Object.keys(tool.input.properties ?? {}).length > 0;
  const call = `callApi(api, context, ${requestSource(tool)})`.replaceAll('\n', '\n  ');
  const run = `(${usesArguments ? 'args' : '_args'}, context): Promise<ApiResult> =>\n  ${call}`;
  const exact = takesNumbers(tool.input);
  const imports = importsSource(
    engine,
    [apiImport(api)],
    [
      "import { callApi } from '../rest/call.ts';",
      ...(exact ? ["import { exactNumbers } from '../rest/input.ts';"] : []),
      "import type { ApiResult } from '../rest/types.ts';",
    ],
  );
  const definition = definitionSource(tool, engine, annotationsFor(tool.operation), run, { exact });
  return `${HEADER}\n${imports}\n\n${definition}`;
}

/** The lines that import from `src/apis` and `src/rest`, in order among a tool's usual ones. */
export function importsSource(engine: Engine, fromApis: string[], fromRest: string[]): string {
  const imports = toolImports(engine).split('\n');
  imports.splice(-1, 0, ...fromApis);
  return [...imports, ...fromRest].join('\n');
}

export function apiImport({ name }: Api): string {
  return `import { api } from '../apis/${name}.ts';`;
}

export function definitionSource(
  tool: Pick<ToolPlan, 'name' | 'title' | 'description' | 'input'>,
  engine: Engine,
  annotations: object,
  run: string,
  { exact }: { exact: boolean },
): string {
  const input = schemaSource(tool.input, engine);
  const definition = objectSource([
    ['name', literal(tool.name)],
    ['title', literal(tool.title)],
    ['description', wrapped(tool.description)],
    ['input', exact ? group('exactNumbers(', [input], ')') : input],
    ['annotations', literal(annotations)],
    ['run', run],
  ]);
  return `export default defineTool(${definition.replace('description: \n', 'description:\n')});\n`;
}

/** A long text as strings that fit the page. */
function wrapped(text: string): string {
  const pieces = text.match(new RegExp(`.{1,${LONGEST_PIECE}}(?: |$)|\\S+ ?`, 'gsu')) ?? [];
  return `\n  ${pieces.map(literal).join(' +\n  ')}`;
}

function requestSource({
  operation,
  path,
  server,
  parameters,
  body,
  accept,
  security,
  continuation,
}: ToolPlan): string {
  const { method, isRepeatable } = operation;
  const isUsual = isRepeatable === (method !== 'POST' && method !== 'PATCH');
  const optional = (value: unknown): string | undefined =>
    value === undefined ? undefined : literal(value);
  const listed = parameters.map(({ in: place, name, argument, style, explode }) =>
    objectSource([
      ['in', literal(place)],
      ['name', literal(name)],
      ['value', `args.${argument}`],
      ['style', optional(style)],
      ['explode', optional(explode)],
    ]),
  );
  const sent =
    body &&
    objectSource([
      ['type', literal(body.type)],
      ['value', valueSource(body.from)],
      ['encoding', Object.keys(body.encoding).length > 0 ? literal(body.encoding) : undefined],
    ]);
  return objectSource(
    [
      ['method', literal(method)],
      ['path', literal(path)],
      ['server', optional(server)],
      ['parameters', listed.length > 0 ? group('[', listed, ']') : undefined],
      ['body', sent],
      ['accept', optional(accept)],
      ['security', security.length > 0 ? literal(security) : undefined],
      ['repeatable', isUsual ? undefined : literal(isRepeatable)],
      ['continueAt', continuation && `args.${continuation}`],
    ],
    true,
  );
}

function valueSource(from: string | Map<string, string>): string {
  if (typeof from === 'string') return `args.${from}`;
  return objectSource([...from].map(([field, argument]) => [field, `args.${argument}`]));
}

/** Every listed tool is called, and a spread of the operations that `caller` reaches. */
export function testSource(
  api: Api,
  tools: ToolPlan[],
  caller: string | undefined,
  searched: ToolPlan[],
): string {
  const callsOf = (plans: ToolPlan[]): object =>
    Object.fromEntries(
      plans.flatMap(({ name, operation, input }) => {
        const sample = sampleOf(input);
        return sample === undefined ? [] : [[name, [operation.method, sample]]];
      }),
    );
  const step = Math.ceil(searched.length / MOST_SEARCHED_TESTS);
  const spread = searched.filter((_, index) => index % step === 0);
  const variables = [...new Set([...api.credentials.values()].map(({ variable }) => variable))];
  const settings = {
    baseUrlVariable: api.baseUrlVariable,
    credentialVariables: variables,
    calls: callsOf(tools),
    search: caller && { tool: caller, calls: callsOf(spread) },
  };
  return `${HEADER}
import { testApiTools } from '../support/api-tools.ts';

await testApiTools(${literal(settings)});
`;
}
