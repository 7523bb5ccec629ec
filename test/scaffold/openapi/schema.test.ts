import fc from 'fast-check';
import { expect, test } from 'vitest';
import { inputSchema } from '../../../src/scaffold/openapi/schema.ts';
import { described } from './support.ts';

const ref = (name: string) => ({ $ref: `#/components/schemas/${name}` });
const text = { type: 'string' };

function read(source: unknown, schemas: object = {}) {
  const notes = new Set<string>();
  const schema = inputSchema(described({ components: { schemas } }), source, notes);
  return { schema: JSON.parse(JSON.stringify(schema)), notes: [...notes].join('\n') };
}

test.for([
  [
    { type: 'string', nullable: true },
    { type: 'string', nullable: true },
  ],
  [
    { type: 'string', 'x-nullable': true },
    { type: 'string', nullable: true },
  ],
  [{ type: ['string', 'null'] }, { type: 'string', nullable: true }],
  [{ anyOf: [text, { type: 'null' }] }, { type: 'string', nullable: true }],
  [
    { allOf: [text], nullable: true },
    { type: 'string', nullable: true },
  ],
  [{ enum: ['a', null] }, { type: 'string', enum: ['a'], nullable: true }],
  [{ type: ['string', 'integer'] }, { anyOf: [text, { type: 'integer' }] }],
  [
    { type: 'string', enum: [1, true] },
    { type: 'string', enum: ['1', 'true'] },
  ],
  [
    { type: 'object', minProperties: 1 },
    expect.objectContaining({ description: 'Give at least 1 field.' }),
  ],
  [{ type: 'string', contentEncoding: 'binary' }, expect.objectContaining({ isFile: true })],
  [{ const: 3 }, { type: 'number', enum: [3] }],
  [
    { type: 'number', minimum: 0, exclusiveMinimum: true },
    { type: 'number', exclusiveMinimum: 0 },
  ],
  [{ type: 'integer', maximum: 2 ** 63 }, { type: 'integer' }],
  [
    {
      allOf: [
        { type: 'number', maximum: 9 },
        { type: 'integer', maximum: 5 },
      ],
    },
    { type: 'integer', maximum: 5 },
  ],
  [
    { type: 'boolean', default: true },
    { type: 'boolean', description: 'Default: true.' },
  ],
  [
    { type: 'string', pattern: '^(a+)+$' },
    { type: 'string', description: 'Matches /^(a+)+$/.' },
  ],
  [
    { type: 'string', pattern: '(?i)a' },
    { type: 'string', description: 'Matches /(?i)a/.' },
  ],
  [
    { type: 'object' },
    { type: 'object', properties: {}, required: [], additionalProperties: true },
  ],
])('%j is read as %j', ([source, expected]) => {
  expect(read(source).schema).toEqual(expected);
});

test('allOf becomes one strict object, without the fields that the server sets', () => {
  const Base = { required: ['id', 'name'], properties: { id: ref('Id'), name: text } };
  const own = {
    required: ['age'],
    properties: { age: { type: 'integer' }, name: { maxLength: 5 } },
  };
  const { schema } = read({ allOf: [ref('Base'), own] }, { Base, Id: { ...text, readOnly: true } });
  expect(schema).toEqual({
    type: 'object',
    properties: { age: { type: 'integer' }, name: { type: 'string', maxLength: 5 } },
    required: expect.toSatisfy((names) => names.toSorted().join() === 'age,name'),
    additionalProperties: false,
  });
});

test("each oneOf branch gets its parent's fields and its discriminator value", () => {
  const schemas = {
    Pet: {
      properties: { kind: text },
      oneOf: [ref('Cat'), ref('Dog')],
      discriminator: { propertyName: 'kind', mapping: { cat: ref('Cat').$ref } },
    },
    Cat: { allOf: [ref('Pet'), { properties: { lives: text } }] },
    Dog: { allOf: [ref('Pet'), { properties: { bark: text } }] },
  };
  expect(read(ref('Pet'), schemas).schema.anyOf).toMatchObject([
    { properties: { kind: { enum: ['cat'] }, lives: text }, required: ['kind'] },
    { properties: { kind: { enum: ['Dog'] }, bark: text }, required: ['kind'] },
  ]);
  expect(Object.keys(read(ref('Cat'), schemas).schema.properties).sort()).toEqual([
    'kind',
    'lives',
  ]);
});

test('a value may mix the fields of anyOf branches', () => {
  const { schema } = read({ anyOf: [{ properties: { a: text } }, { properties: { b: text } }] });
  expect(schema.anyOf).toMatchObject([
    { additionalProperties: true },
    { additionalProperties: true },
  ]);
});

test('a choice of required fields is told in words', () => {
  const { schema } = read({
    properties: { a: text, b: text },
    oneOf: [{ required: ['a'] }, { required: ['b'] }],
  });
  expect(schema).toMatchObject({ type: 'object', description: 'Give a, or b.' });
});

test('a circular reference is spelt out once, then stays open, and is listed', () => {
  const children = { type: 'array', items: ref('Tree') };
  const Tree = {
    required: ['id', 'name'],
    properties: { id: { readOnly: true }, name: text, children },
  };
  const { schema, notes } = read(ref('Tree'), { Tree });
  expect(schema.properties.children.items).toEqual({
    type: 'object',
    properties: {
      name: text,
      children: { type: 'array', description: expect.stringContaining('same shape') },
    },
    required: ['name'],
    additionalProperties: false,
  });
  expect(notes).toContain('contains itself');
});

test('a schema used twice side by side is not taken for a circle', () => {
  const { schema, notes } = read(
    { properties: { a: ref('P'), b: ref('P') } },
    { P: { properties: { x: text } } },
  );
  expect(schema.properties.b.properties).toEqual({ x: text });
  expect(notes).toBe('');
});

test('references that multiply give a small schema', () => {
  const level = (n: number) => ({
    properties: Object.fromEntries([...'abcdefghij'].map((key) => [key, ref(`L${n + 1}`)])),
  });
  const schemas = Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`L${n}`, level(n)]));
  const { schema, notes } = read(ref('L0'), schemas);
  expect(JSON.stringify(schema).length).toBeLessThan(50_000);
  expect(notes).toContain('deepest fields');
});

test('a field that every object inherits is accepted without being declared', () => {
  const { schema } = read({ properties: { constructor: text, driver: text } });
  expect(Object.keys(schema.properties)).toEqual(['driver']);
  expect(schema).toMatchObject({
    additionalProperties: true,
    description: 'Also takes constructor.',
  });
});

test('a limit may be quoted, and an impossible one is ignored', () => {
  expect(read({ ...text, minLength: -1, maxLength: '5' }).schema).toEqual({
    ...text,
    maxLength: 5,
  });
});

test('a remote reference takes any value, and is listed', () => {
  expect(read({ $ref: 'other.yaml#/Pet' })).toEqual({
    schema: {},
    notes: expect.stringContaining('never fetched'),
  });
});

test('any tangle of keywords is read without a crash', () => {
  const { node } = fc.letrec((tie) => ({
    node: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(
        ref('A'),
        ref('B'),
        ref('missing'),
        'string',
        'object',
        'array',
        null,
        true,
        1,
      ),
      fc.array(tie('node'), { maxLength: 3 }),
      fc.dictionary(
        fc.constantFrom(
          'type',
          'allOf',
          'oneOf',
          'anyOf',
          'properties',
          'items',
          'required',
          'enum',
          'default',
          'additionalProperties',
          'discriminator',
          'pattern',
          '__proto__',
        ),
        tie('node'),
        { maxKeys: 4 },
      ),
    ),
  }));
  const property = fc.property(node, node, (A, B) => {
    expect(read(ref('A'), { A, B }).schema).toBeTypeOf('object');
  });
  fc.assert(property, { seed: 7, numRuns: 1000 });
});
