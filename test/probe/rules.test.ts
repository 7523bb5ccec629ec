import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { contractFindings } from '../../src/probe/rules/contract.ts';
import { descriptionFindings } from '../../src/probe/rules/descriptions.ts';
import { nameFindings } from '../../src/probe/rules/names.ts';
import { resultFindings } from '../../src/probe/rules/results.ts';
import { schemaFindings } from '../../src/probe/rules/schemas.ts';
import { isLocal } from '../../src/probe/rules/start.ts';
import { text, tool } from './support/server.mjs';

const object = (properties = {}, more = {}) => ({ type: 'object', properties, ...more });
const string = { type: 'string', description: 'Some text.' };
const number = { type: 'number' };
const lines = (findings: any[]) =>
  findings.map((f) => `${f.severity} ${f.rule}: ${f.message} ${f.evidence ?? ''}`);

/** No pattern means no finding; otherwise exactly one. */
function expectFinding(findings: any[], pattern?: RegExp) {
  expect(lines(findings)).toEqual(pattern ? [expect.stringMatching(pattern)] : []);
}

describe('tool-name', () => {
  test.for([
    [['get_order', 'get-order', 'GetOrder']],
    [['a'.repeat(53)]],
    [['a'.repeat(54)], /^error.*over 64/],
    [['a', 'b', 'a'], /^error.*More than one tool is named "a"/],
    [['get order'], /^error.*not a name/],
    [['orders/get'], /^error.*not a name/],
    [[''], /^error.*not a name/],
    [['orders.get'], /^warning.*dot/],
  ] as [string[], RegExp?][])('%j', ([names, pattern]) => {
    const tools = names.map((name) => tool(name));
    expectFinding(nameFindings(tools, 'shop'), pattern);
  });
});

describe('description', () => {
  const judge = (changes: object) => {
    const tools = [
      tool('find', changes),
      tool('list_orders', { inputSchema: object({ page_size: string }) }),
    ];
    return descriptionFindings(tools[0], new Map(tools.map((one) => [one.name, one])));
  };
  const outputSchema = object({ order_total: number, status: { enum: ['in_transit'] } });

  test.for([
    ['Finds a product. Pass `sku`, as list_orders gives it.'],
    ['Finds a product. Use `list_orders` and set page_size there.'],
    ['Finds an order. Returns order_total and a status such as in_transit.'],
    ['Finds an order. Returns { order_total, status }, or an error with not_found.'],
    ['Runs `git` on files such as my_file.txt, for https://example.com/a_b.'],
    ['Finds a product.\n\nArgs:\n  sku (str): the code\n\nnote: it may be slow'],
    ['查找商品并返回库存'],
    ['Finds a family 👨‍👩‍👧 in 🏴󠁧󠁢󠁳󠁣󠁴󠁿, or می‌خواهم.'],
    [undefined, /^warning.*no description/],
    ['Finds.', /^warning.*thin/],
    ['Finds a product. Pass `region` to narrow it.', /"region", which its input/],
    ['Finds the products of a customer by customer_id.', /"customer_id", which its input/],
    ['Finds a product. The "limit" parameter caps it.', /"limit", which its input/],
    [
      'Finds a product.\n\nArgs:\n  sku: a code\n  - limit (int): a cap',
      /"limit", which its input/,
    ],
    ['Finds an order. Returns order_total and refund_amount.', /"refund_amount", which its output/],
    ['Finds an order. Returns {order_total, currency}.', /"currency", which its output/],
    ['Finds a product in the shop.\u200b', /U\+200B/],
    ['Finds a product in the shop.\u{e0041}\u{e0042}', /U\+E0041/],
    ['Finds a product \x1b[8min the shop.', /U\+001B/],
  ] as [unknown, RegExp?][])('%j', ([description, pattern]) => {
    expectFinding(judge({ description, outputSchema }), pattern);
  });

  test('a parameter may be described where its reference points', () => {
    const properties = { a: { $ref: '#/$defs/A' }, b: number };
    const inputSchema = object(properties, { $defs: { A: string } });
    expectFinding(judge({ inputSchema }), /does not describe "b"\./);
  });

  test('hidden characters are found in a schema too', () => {
    const inputSchema = object({ a: { ...string, description: 'Text\u202e' } });
    expectFinding(judge({ inputSchema }), /U\+202E/);
  });
});

describe('schema', () => {
  const judge = (changes: object) => schemaFindings(tool('find', changes), true);
  const header = (name: string, type = 'string') => ({ type, 'x-mcp-header': name });

  test.for([
    [{ type: 'object' }],
    [object({ type: string, required: string, properties: object({ enum: string }) })],
    [object({ a: { type: ['string', 'null'], default: { type: 'nonsense' } } })],
    [object({ a: object({ b: string }, { anyOf: [{ required: ['b'] }] }) })],
    [object({ a: { $ref: '#/$defs/a~1b' }, self: { $ref: '#' } }, { $defs: { 'a/b': string } })],
    [object({ a: { ...string, pattern: '(?i)(?P<x>a)' }, b: header('Region') })],
    [object({ a: { type: 'text' } }), /^error.*properties\.a: "type" must be/],
    [object({ a: { ...string, required: true } }), /^error.*"required" must be a list/],
    [object({ a: 'string' }), /^error.*"properties" must be/],
    [object({ a: { $ref: '#/$defs/gone' } }), /^error.*points at nothing/],
    [object({ a: { ...string, pattern: '(' } }), /^error.*not a regular expression/],
    [object({ a: string }, { required: ['b'] }), /^error.*not among its properties.*"b"/],
    [object({}, { required: ['toString'] }), /^error.*not among its properties/],
    [object({}, { oneOf: [object()] }), /^warning.*"oneOf" at the top/],
    [object({ a: { type: 'array' } }), /^warning.*without "items"/],
    [object({ a: object({ b: true }) }), /^warning.*bare true/],
    [object({ a: { $ref: 'https://example.com/a' } }), /^warning.*never fetched/],
    [object({ a: header('A', 'number') }), /^error.*x-mcp-header.*not a string, integer/],
    [object({ a: header('A'), b: header('a') }), /^error.*twice/],
    [object({ a: { type: 'array', items: header('A') } }), /^error.*not reached/],
  ] as [unknown, RegExp?][])('%j', ([inputSchema, pattern]) => {
    expectFinding(judge({ inputSchema }), pattern);
  });

  test('annotations', () => {
    expectFinding(judge({ annotations: { title: 'Find' } }), /^warning.*no annotations/);
  });

  test('calls a keyword invalid just when the meta-schema does', () => {
    const ajv = new Ajv2020();
    const keyword = fc.constantFrom('required', 'minimum', 'maxLength', 'title', 'uniqueItems');
    const value = fc.constantFrom(true, 0, -1, 1.5, 'a', ['a'], [1], {}, null);
    const property = fc.property(keyword, value, (name, held) => {
      const inputSchema = object({ a: { [name]: held } });
      expect(judge({ inputSchema }).length === 0).toBe(ajv.validateSchema(inputSchema));
    });
    fc.assert(property, { seed: 5 });
  });
});

describe('results', () => {
  const outputSchema = object({ total: number }, { required: ['total'] });
  const both = (prose: string, structuredContent: unknown) => text(prose, { structuredContent });
  const failure = (prose: string) => text(prose, { isError: true });
  const judge = (result: any, changes = {}, args = {}) =>
    resultFindings(tool('find', changes), args, { result, bytes: 0 }, 'legacy');

  test.for([
    [text('Fine.')],
    [both('{"b": "caf\\u00e9", "a": 1}', { a: 1, b: 'café' })],
    [both('The total is 1,280.50 EUR.', { total: 1280.5, currency: 'EUR' })],
    [both('Found 2 names:\n1. Ada\n2. Bo', { names: ['Ada', 'Bo'], more: false })],
    [both('About 33.3% full', { share: 0.333 })],
    [both('{\n  "a": "x\\ny"\n}', { content: '{\n  "a": "x\\ny"\n}' })],
    [failure('Order ORD-1 was not found. See https://example.com/app/orders.')],
    [{ total: 3 }, /^error bad-result.*no "content"/],
    [{ content: [{ type: 'text', text: 3 }] }, /^error bad-result.*content block/],
    [{ content: [] }, /^warning bad-result.*empty/],
    [text(' '), /^warning bad-result.*empty/],
    [failure('GET /app/installations/3 failed with status 404.')],
    [both('[1]', [1]), /^error bad-result.*not an object/],
    [failure('Error: no\n    at run (/srv/a.js:3:9)'), /bad-result.*stack trace/],
    [failure('Traceback (most recent call last):'), /bad-result.*stack trace/],
    [failure("ENOENT: open '/home/ci/db.json'"), /bad-result.*internal path/],
    [{ content: [], structuredContent: { a: 1 } }, /^error result-halves.*no text/],
    [both('Done.', { total: 384 }), /result-halves.*only in structuredContent: 384/],
    [both('Refunded 384 in all.', { ok: true }), /result-halves.*only in the text: Refunded 384/],
    [both('{"a":1,"b":7}', { a: 1 }), /result-halves.*only in the text/],
    [both('Sent. The customer must return the parcel first.', { ok: true }), /must return/],
  ] as [unknown, RegExp?][])('%j', async ([result, pattern]) => {
    expectFinding(await judge(result), pattern);
  });

  test.for([
    [both('3', { total: 3 })],
    [failure('No.')],
    [text('3'), /^error.*no structuredContent/],
    [both('three', { total: 'three' }), /^error.*structuredContent\.total must be number/],
    [{ ...both('gone', { error: 'gone' }), isError: true }, /^error.*required property 'total'/],
  ] as [unknown, RegExp?][])('against an output schema: %j', async ([result, pattern]) => {
    expectFinding(await judge(result, { outputSchema }), pattern);
  });

  test("the caller's own path is no leak, and its arguments need not be repeated", async () => {
    expectFinding(await judge(failure('No file /tmp/a.txt'), {}, { path: '/tmp/a.txt' }));
    expectFinding(await judge(both('56', { op: 'times', result: 56 }), {}, { op: 'times' }));
  });

  test('any data agrees with its own JSON, even in a sentence', async () => {
    const data = fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 3 }));
    const property = fc.asyncProperty(data, async (value) => {
      const json = JSON.stringify(value, null, 1);
      expectFinding(await judge(both(`Result: ${json}`, JSON.parse(json))));
    });
    await fc.assert(property, { seed: 5, numRuns: 300 });
  });
});

describe('contract-changed', () => {
  const judge = (side: string, before: unknown, after: unknown) =>
    contractFindings(
      [tool('find', { [side]: before, description: undefined })],
      [tool('find', { [side]: after })],
    );
  const tree = (value: object) =>
    object({ value, children: { type: 'array', items: { $ref: '#' } } });

  test('a removed tool breaks it, and a new one does not', () => {
    expectFinding(contractFindings([tool('a')], [tool('b')]), /^error.*"a" was removed/);
  });

  test.for([
    [{ type: 'integer' }, number],
    [string, { type: ['string', 'null'], description: 'Reworded.' }],
    [{ type: ['string', 'null'] }, { anyOf: [string, { type: 'null' }] }],
    [
      { type: 'string', enum: ['a'] },
      { type: 'string', enum: ['a', 'b'] },
    ],
    [
      { ...number, maximum: 5 },
      { ...number, maximum: 9 },
    ],
    [object(), object({ b: string })],
    [number, { type: 'integer' }, /argument "a" changed from number to integer/],
    [{ type: ['string', 'null'] }, string, /from string \| null to string/],
    [{ enum: ['a', 'b'] }, { enum: ['a'] }, /from "a" \| "b" to "a"/],
    [string, { type: 'string', enum: ['a'] }, /from string to "a"/],
    [{ ...number, maximum: 9 }, { ...number, maximum: 5 }, /narrowed to maximum 5, from 9/],
    [string, { ...string, minLength: 1 }, /narrowed to minLength 1/],
    [object(), object({ b: string }, { required: ['b'] }), /"a\.b" is now required/],
    [object({ b: string }), object(), /"a\.b" was removed/],
    [{ type: 'array', items: number }, { type: 'array', items: string }, /"a\[\]" changed/],
  ] as [object, object, RegExp?][])('input %j to %j', ([before, after, pattern]) => {
    expectFinding(judge('inputSchema', object({ a: before }), object({ a: after })), pattern);
  });

  test.for([
    [undefined, object({ a: number })],
    [object({ a: number }), undefined, /^error.*no longer has a schema/],
    [object({ a: number }), object(), /^error.*output field "a" was removed/],
    [object({ a: string }), object({ a: { type: ['string', 'null'] } }), /^error.*changed/],
    [object({ a: number }, { required: ['a'] }), object({ a: number }), /^error.*absent/],
    [object(), object({ a: number }), /^warning.*is new/],
  ] as [object, object, RegExp?][])('output %j to %j', ([before, after, pattern]) => {
    expectFinding(judge('outputSchema', before, after), pattern);
  });

  test('circular references end', () => {
    expect(lines(judge('inputSchema', tree(number), tree(string)))[0]).toContain('"value" changed');
    const loop = (description: string) => object({ a: { $ref: '#/properties/a', description } });
    expectFinding(judge('inputSchema', loop('Old.'), loop('New.')));
  });
});

test('no rule throws, whatever a server puts in a definition', () => {
  const keyword = fc.constantFrom(
    ...'type properties required items enum const anyOf allOf $ref description a'.split(' '),
  );
  const { junk } = fc.letrec((tie) => ({
    junk: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, true, 1, 'object', 'array', '#', '#/a', '#/%'),
      fc.array(tie('junk'), { maxLength: 3 }),
      fc.dictionary(keyword, tie('junk'), { maxKeys: 4 }),
    ),
  }));
  const property = fc.property(junk, junk, (one, other) => {
    const [a, b] = [one, other].map((x) => tool('a', { inputSchema: x, outputSchema: x }));
    const findings = [
      ...schemaFindings(a, 'legacy', true),
      ...descriptionFindings({ ...a, description: 'Pass `x`. Returns `y`.' }, new Map()),
      ...contractFindings([a], [b]),
    ];
    expect(findings.every(({ message, hint }) => message && hint)).toBe(true);
  });
  fc.assert(property, { seed: 5, numRuns: 500 });
});

test.each([
  ['http://localhost:3202/mcp', true],
  ['http://127.1/mcp', true],
  ['http://[::1]/mcp', true],
  ['http://localhost.example.com/mcp', false],
  ['https://example.com/mcp', false],
])('whether %s is local, and so is sent a foreign Origin', (url, local) => {
  expect(isLocal(url)).toBe(local);
});
