import { hasFeature, type Project } from '../../core/project.ts';
import type { GeneratedFile } from '../files.ts';
import { type Engine, type Schema, schemaSource, toolImports } from '../schema-source.ts';
import { indent, literal, objectSource } from '../source.ts';
import {
  type Component,
  OUTPUT_DESCRIPTION,
  type Parameter,
  sampleArguments,
} from './component.ts';

const OUTPUT: Schema = {
  type: 'object',
  properties: { message: { type: 'string', description: OUTPUT_DESCRIPTION } },
  required: ['message'],
};

function inputOf(parameters: Parameter[]): Schema {
  const fields = parameters.map(({ name, type, list, choices, description }) => {
    const item: Schema = { type, enum: choices };
    return [name, { ...(list ? { type: 'array', items: item } : item), description }];
  });
  const required = parameters.filter(({ optional }) => !optional).map(({ name }) => name);
  return { type: 'object', properties: Object.fromEntries(fields), required };
}

/** A `define…` call: the fields that every kind has, its own, and then its one method. */
function definition(
  define: string,
  { name, title, description }: Component,
  fields: [string, string | undefined][],
  method: string[],
): string {
  const gap = description.length > 80 ? '\n  ' : ' ';
  const lines = [
    `name: ${literal(name)},`,
    `title: ${literal(title)},`,
    `description:${gap}${literal(description)},`,
    ...fields.flatMap(([key, value]) => (value ? `${key}: ${value},` : [])),
    method[0],
    ...method.slice(1).map(indent),
    '},',
  ];
  return `export default ${define}({\n${indent(lines.join('\n'))}\n});\n`;
}

export function testFile(tests: [title: string, ...body: string[]][]): string {
  return [
    "import { expect, test } from 'vitest';\nimport { useServer } from '../support/server.ts';\n",
    'const server = useServer();\n',
    ...tests.map(
      ([title, ...body]) =>
        `test(${literal(title)}, async () => {\n${indent(body.join('\n'))}\n});\n`,
    ),
  ].join('\n');
}

function tool(component: Component, engine: Engine): [module: string, test: string] {
  const { name, parameters, effect } = component;
  const annotations = objectSource([
    ['readOnlyHint', String(effect === 'read-only')],
    ['destructiveHint', String(effect === 'destructive')],
  ]);
  const fields: [string, string][] = [
    ['input', schemaSource(inputOf(parameters), engine)],
    ['output', schemaSource(OUTPUT, engine)],
    ['annotations', annotations],
  ];
  const source = definition('defineTool', component, fields, [
    'run(args) {',
    '// Do the work here. For a failure that the model can act on, throw a ToolError.',
    `return { message: \`${name} received \${JSON.stringify(args)}.\` };`,
  ]);
  const sample = sampleArguments(parameters);
  const call = (args: object): string => `await server.call(${literal(name)}, ${literal(args)});`;
  const test = testFile([
    [
      'answers with a message',
      `const { isError, data } = ${call(sample)}`,
      'expect(isError).toBe(false);',
      `expect(data.message).toContain(${literal(`${name} received`)});`,
    ],
    [
      'refuses an argument that it does not declare',
      `const { isError, text } = ${call({ ...sample, 'not-declared': true })}`,
      'expect(isError).toBe(true);',
      "expect(text).toContain('not-declared');",
    ],
  ]);
  return [`${toolImports(engine)}\n\n${source}`, test];
}

function resource(component: Component): [module: string, test: string] {
  const uri = literal(component.uri);
  const text = literal(`The text of ${component.name}.`);
  const fields: [string, string][] = [
    ['uri', uri],
    ['mimeType', "'text/plain'"],
  ];
  const source = definition('defineResource', component, fields, [
    'read() {',
    '// Return the real content here: text, or bytes.',
    `return ${text};`,
  ]);
  const test = testFile([
    [
      'gives its text',
      `const { contents } = await server.client.readResource({ uri: ${uri} });`,
      `expect(contents).toMatchObject([{ text: ${text} }]);`,
    ],
  ]);
  return [`import { defineResource } from '../mcp/index.ts';\n\n${source}`, test];
}

function prompt(component: Component): [module: string, test: string] {
  const { name, title, parameters } = component;
  const takesInput = parameters.length > 0;
  const input = takesInput ? schemaSource(inputOf(parameters), 'sdk') : undefined;
  const opening = `Help me with this: ${title}.`;
  const source = definition(
    'definePrompt',
    component,
    [['input', input]],
    [
      takesInput ? 'get(args) {' : 'get() {',
      '// Write what the user would otherwise have to type.',
      takesInput
        ? `return \`${opening} Details: \${JSON.stringify(args)}\`;`
        : `return '${opening}';`,
    ],
  );
  const request = literal({ name, arguments: sampleArguments(parameters) });
  const test = testFile([
    [
      'gives a message from the user',
      `const { messages } = await server.client.getPrompt(${request});`,
      `const text = expect.stringContaining('${opening}');`,
      "expect(messages).toMatchObject([{ role: 'user', content: { text } }]);",
    ],
  ]);
  const zod = takesInput ? "import * as z from 'zod';\n" : '';
  return [`${zod}import { definePrompt } from '../mcp/index.ts';\n\n${source}`, test];
}

export function typescriptFiles(component: Component, project: Project): GeneratedFile[] {
  const { kind, name } = component;
  const engine = hasFeature(project, 'sdk') ? 'sdk' : 'raw';
  const [source, test] = { tool, resource, prompt }[kind](component, engine);
  return [
    { path: `src/${kind}s/${name}.ts`, content: source },
    { path: `test/${kind}s/${name}.test.ts`, content: test },
  ];
}
