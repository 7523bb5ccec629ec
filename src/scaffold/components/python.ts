import { usageError } from '../../core/errors.ts';
import { quoted } from '../encode.ts';
import type { GeneratedFile } from '../files.ts';
import {
  type Component,
  OUTPUT_DESCRIPTION,
  type Parameter,
  sampleArguments,
} from './component.ts';

const TYPES = { string: 'str', integer: 'int', number: 'float', boolean: 'bool' };
const KEYWORDS =
  'False None True and as assert async await break class continue def del elif else except ' +
  'finally for from global if import in is lambda nonlocal not or pass raise return try while ' +
  'with yield';
/** Also what the generated module uses, what Pydantic keeps, and what Ruff finds ambiguous. */
const NOT_FOR_PARAMETERS = new Set(`${KEYWORDS} Result model_config l I O`.split(' '));
const NOT_FOR_FUNCTIONS = new Set(`${KEYWORDS} server list str int float bool l`.split(' '));

function literal(value: unknown): string {
  if (typeof value === 'string') return quoted(value);
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  return Array.isArray(value) ? `[${value.map(literal).join(', ')}]` : String(value);
}

function declaration({ name, type, list, choices, optional, description }: Parameter): string {
  if (NOT_FOR_PARAMETERS.has(name)) {
    const message = `${name} cannot name a parameter in Python.`;
    throw usageError('bad-parameter', message, `Try ${name.toLowerCase()}_value.`);
  }
  const item = choices ? `Literal[${choices.map(quoted).join(', ')}]` : TYPES[type];
  const whole = (list ? `list[${item}]` : item) + (optional ? ' | None' : '');
  const field = `Field(description=${quoted(description)})`;
  return `    ${name}: Annotated[${whole}, ${field}]${optional ? ' = None' : ''},\n`;
}

/** Import groups in the order that Ruff wants. */
function imports({ kind, parameters }: Component): string {
  const typing = ['Annotated', ...(parameters.some(({ choices }) => choices) ? ['Literal'] : [])];
  const libraries =
    kind === 'tool'
      ? 'from mcp.types import ToolAnnotations\nfrom pydantic import BaseModel, Field'
      : parameters.length > 0 && 'from pydantic import Field';
  return [
    parameters.length > 0 && `from typing import ${typing.join(', ')}`,
    libraries,
    'from ..server import server',
  ]
    .filter(Boolean)
    .join('\n\n');
}

function decorated(
  component: Component,
  options: string[],
  returns: string,
  body: string[],
): string {
  const { kind, name, title, description, parameters } = component;
  const functionName = NOT_FOR_FUNCTIONS.has(name) ? `${name}_${kind}` : name;
  const all = [
    ...(functionName === name ? [] : [`name=${quoted(name)}`]),
    `title=${quoted(title)}`,
    `description=${quoted(description)}`,
    ...options,
  ];
  // Python wants the parameters with a default last.
  const signature = parameters
    .toSorted((a, b) => Number(a.optional) - Number(b.optional))
    .map(declaration)
    .join('');
  return [
    `@server.${kind}(`,
    ...all.map((option) => `    ${option},`),
    ')',
    `def ${functionName}(${signature && `\n${signature}`}) -> ${returns}:`,
    ...body.map((line) => `    ${line}`),
  ].join('\n');
}

/** A string that shows the arguments after `opening`. */
function echo(opening: string, parameters: Parameter[]): string {
  const shown = parameters.map(({ name }) => `{${name}=}`).join(', ');
  return shown ? `f"${opening} ${shown}."` : `"${opening} nothing."`;
}

function test(name: string, action: string, checks: string[]): string {
  const asserts = checks.map((check) => `    assert ${check}`).join('\n');
  return `async def test_${name}(client: Client) -> None:\n    result = await client.${action}\n\n${asserts}`;
}

function testOpening({ kind, parameters }: Component): string {
  const opening = 'from mcp import Client';
  if (kind === 'resource') return opening;
  const lines = Object.entries(sampleArguments(parameters))
    .map(([name, value]) => `    ${quoted(name)}: ${literal(value)},\n`)
    .join('');
  const type = `dict[str, ${kind === 'tool' ? 'object' : 'str'}]`;
  return `${opening}\n\nARGUMENTS: ${type} = {${lines && `\n${lines}`}}`;
}

type Parts = { source: string[]; tests: string[] };

function tool(component: Component): Parts {
  const { name, parameters, effect } = component;
  const readOnly = literal(effect === 'read-only');
  const hints = `read_only_hint=${readOnly}, destructive_hint=${literal(effect === 'destructive')}`;
  const call = (args: string): string => `call_tool(${quoted(name)}, ${args})`;
  return {
    source: [
      `class Result(BaseModel):\n    message: str = Field(description=${quoted(OUTPUT_DESCRIPTION)})`,
      decorated(component, [`annotations=ToolAnnotations(${hints})`], 'Result', [
        '# Do the work here. For a failure that the model can act on, raise a ToolError.',
        `return Result(message=${echo(`${name} received`, parameters)})`,
      ]),
    ],
    tests: [
      test('answers_with_a_message', call('ARGUMENTS'), [
        'not result.is_error',
        `"${name} received" in result.structured_content["message"]`,
      ]),
      test(
        'refuses_an_argument_that_it_does_not_declare',
        call('{**ARGUMENTS, "not-declared": True}'),
        ['result.is_error', '"not-declared" in result.structured_content["error"]["message"]'],
      ),
    ],
  };
}

function resource(component: Component): Parts {
  const uri = quoted(component.uri);
  const text = quoted(`The text of ${component.name}.`);
  const body = ['# Return the real content here: text, or bytes.', `return ${text}`];
  const check = `result.contents[0].model_dump()["text"] == ${text}`;
  return {
    source: [decorated(component, [`uri=${uri}`, 'mime_type="text/plain"'], 'str', body)],
    tests: [test('gives_its_text', `read_resource(${uri})`, [check])],
  };
}

function prompt(component: Component): Parts {
  const { name, title, parameters } = component;
  const opening = `Help me with this: ${title}.`;
  const text = parameters.length > 0 ? echo(`${opening} Details:`, parameters) : quoted(opening);
  const body = ['# Write what the user would otherwise have to type.', `return ${text}`];
  const request = `get_prompt(${quoted(name)}, ARGUMENTS)`;
  const check = `${quoted(opening)} in result.messages[0].content.model_dump()["text"]`;
  return {
    source: [decorated(component, [], 'str', body)],
    tests: [test('gives_a_message_from_the_user', request, [check])],
  };
}

export function pythonFiles(component: Component, module: string): GeneratedFile[] {
  const { kind, name } = component;
  const { source, tests } = { tool, resource, prompt }[kind](component);
  const file = (blocks: string[]): string => `${blocks.join('\n\n\n')}\n`;
  const testName = kind === 'tool' ? name : `${name}_${kind}`;
  return [
    { path: `src/${module}/${kind}s/${name}.py`, content: file([imports(component), ...source]) },
    { path: `tests/test_${testName}.py`, content: file([testOpening(component), ...tests]) },
  ];
}
