// An API that is too large to list: three tools over a file of its operations.

import { CodedError } from '../../core/errors.ts';
import { counted, listOf } from '../../core/text.ts';
import { type Engine, jsonSchemaOf, type Schema } from '../schema-source.ts';
import { literal } from '../source.ts';
import type { Api } from './api.ts';
import type { Listed } from './budget.ts';
import { groupOf } from './select.ts';
import { annotationsFor, apiImport, definitionSource, HEADER, importsSource } from './sources.ts';
import type { ToolPlan } from './tool.ts';
import { prose } from './words.ts';

export const SEARCH_STEPS = ['find_operations', 'describe_operation', 'call_operation'];
/** A model reads such a schema a part at a time, so it can be larger than a listed one. */
export const MOST_SEARCHED_NODES = 2500;
/** Such an operation is named only in an argument. */
export const LONGEST_SEARCHED_NAME = 120;
const MOST_TOPICS = 40;
const LOOKS_UP = {
  ...annotationsFor({ isReading: true, isRepeatable: true }),
  openWorldHint: false,
};
const OPERATION: Schema = { type: 'string', description: 'The name of the operation.' };

export interface SearchTool extends Listed {
  source: string;
}

export function operationsPath(api: string): string {
  return `src/apis/${api}.operations.txt`;
}

export function loaderSource(api: string): string {
  return `${HEADER}
import { Operations } from '../rest/search/index.ts';

export const operations: Operations = new Operations(() => import('./${api}.operations.txt'));
`;
}

/** A line of JSON for each operation, in the form that `src/rest/search` reads. */
export function operationsSource(plans: ToolPlan[]): string {
  const lines = plans.map((plan) => {
    const { name, title, description, operation, input, path, server, body, continuation } = plan;
    const { method, label, tags, isReading } = operation;
    const from = body?.from instanceof Map ? Object.fromEntries(body.from) : body?.from;
    const request = {
      method,
      path,
      server,
      parameters: plan.parameters.map(({ schema: _, required: __, ...parameter }) => parameter),
      body: body && { type: body.type, encoding: body.encoding, from },
      accept: plan.accept,
      security: plan.security,
      repeatable: operation.isRepeatable,
    };
    const facts = { label, name, readOnly: isReading, title, description, tags };
    return `${JSON.stringify({ ...facts, request, continuation, input: jsonSchemaOf(input) })}\n`;
  });
  return lines.join('');
}

/** Whether each operation in such a file only reads, by its label. */
export function readOperations(path: string, text: string): Map<string, boolean> {
  try {
    const lines = text.split('\n').filter((line) => line.trim());
    return new Map(lines.map((line) => JSON.parse(line)).map((one) => [one.label, one.readOnly]));
  } catch (cause) {
    throw new CodedError('openapi-ledger', `${path} has a line that is not an operation.`, {
      hint: 'Restore it from version control, or delete it to import afresh.',
      cause,
    });
  }
}

export function searchTools(
  api: Api,
  plans: ToolPlan[],
  names: string[],
  engine: Engine,
): SearchTool[] {
  const [find = '', describe = '', call = ''] = names;
  const allowWrites = plans.some(({ operation }) => !operation.isReading);
  const tool = (
    listed: Listed & { title: string },
    annotations: object,
    [entry, result, run]: [entry: string, result: string, run: string],
  ): SearchTool => {
    const isCall = listed.name === call;
    const fromApis = [`import { operations } from '../apis/${api.name}.operations.ts';`];
    const imports = importsSource(engine, isCall ? [...fromApis, apiImport(api)] : fromApis, [
      isCall
        ? `import { ${entry} } from '../rest/search/index.ts';\nimport type { ${result} } from '../rest/types.ts';`
        : `import { type ${result}, ${entry} } from '../rest/search/index.ts';`,
    ]);
    const code = `(args${isCall ? ', context' : ''}): Promise<${result}> =>\n  ${entry}(${run})`;
    const definition = definitionSource(listed, engine, annotations, code, { exact: false });
    return { ...listed, source: `${HEADER}\n${imports}\n\n${definition}` };
  };
  const object = (properties: Record<string, Schema>, ...required: string[]): Schema => ({
    type: 'object',
    properties,
    required,
  });
  return [
    tool(
      {
        name: find,
        title: `Find an operation of ${api.title}`,
        description: `Searches the ${counted(plans.length, 'operation')} of ${api.title}, and returns the best matches. Start here, then use ${describe} and ${call}. Topics: ${topicsOf(plans)}.`,
        input: object({
          query: {
            type: 'string',
            description: 'A few words, such as an action and a thing. Without it, all are listed.',
          },
          offset: {
            type: 'integer',
            minimum: 0,
            maximum: 1_000_000,
            description: 'How many matches to skip.',
          },
        }),
      },
      LOOKS_UP,
      ['findOperations', 'Found', 'operations, args'],
    ),
    tool(
      {
        name: describe,
        title: `Describe an operation of ${api.title}`,
        description: `Returns what an operation of ${api.title} does, and the JSON Schema of its arguments. Use it before ${call}.`,
        input: object(
          {
            operation: OPERATION,
            field: {
              type: 'string',
              description: 'Shows one folded argument in full. Nested names take dots.',
            },
          },
          'operation',
        ),
      },
      LOOKS_UP,
      ['describeOperation', 'Described', 'operations, args'],
    ),
    tool(
      {
        name: call,
        title: `Call an operation of ${api.title}`,
        description: `Calls an operation of ${api.title}. ${allowWrites ? 'Some change or delete data' : 'All of them only read'}. Returns the status, headers and body of the response, cut when it is long.`,
        input: object(
          {
            operation: OPERATION,
            arguments: {
              type: 'object',
              additionalProperties: true,
              description: `As ${describe} gives them.`,
            },
          },
          'operation',
        ),
      },
      annotationsFor({ isReading: !allowWrites, isRepeatable: !allowWrites }),
      [
        'callOperation',
        'ApiResult',
        `{ api, operations, allowWrites: ${literal(allowWrites)} }, args, context`,
      ],
    ),
  ];
}

/** The largest groups, so that a model knows what is worth searching for. */
function topicsOf(plans: ToolPlan[]): string {
  const counts = new Map<string, number>();
  for (const { operation } of plans) {
    const path = operation.path.replace(/^(\/(api|v\d[\w.]*|[\d.-]+))+(?=\/)/, '');
    const topic = prose(groupOf({ ...operation, path }), 40)
      .replace(/^\//, '')
      .replaceAll('_', ' ');
    counts.set(topic, (counts.get(topic) ?? 0) + 1);
  }
  const topics = [...counts].sort((a, b) => b[1] - a[1]).map(([topic]) => topic);
  return listOf(topics, MOST_TOPICS);
}
