import { expect, test } from 'vitest';
import { encodeBody, expandPath, pairsOf } from '../../src/rest/encode.ts';
import { exactNumbers } from '../../src/rest/input.ts';
import { parseExactly, stringifyExactly } from '../../src/rest/numbers.ts';
import { validatorFor } from '../../src/rest/search/validator.ts';

const ID = '1234567890123456789';
const ROUNDED = Number(ID);
const integer = { type: 'integer' };
const small = { type: 'integer', maximum: 9 };
const { validate } = exactNumbers(
  validatorFor({
    type: 'object',
    properties: {
      id: { anyOf: [integer, { type: 'string', pattern: '^-?[0-9]+$' }] },
      rows: { type: 'array', items: { type: 'object', additionalProperties: integer } },
      price: { type: 'number' },
      label: { anyOf: [integer, { type: 'string' }] },
      small,
      any: {},
    },
  }),
)['~standard'];

test.for([
  ID,
  '-9007199254740992',
  '12345678901234567.89',
  '0.123456789012345678',
  '1e400',
  '1e-400',
])('%s is shown as a string, and is sent back as it came', async (digits) => {
  const text = `{"price":${digits}}`;
  const { value } = parseExactly(text);
  expect(value).toEqual({ price: digits });
  const checked = await validate(value);
  expect(checked.issues ?? stringifyExactly(checked.value)).toBe(text);
});

test('any other number, and digits in a string, are left alone', () => {
  const text = `[9007199254740991, 0.30000000000000004, 1.50, 2e3, -0.0, "a\\" ${ID}"]`;
  expect(parseExactly(text)).toEqual({ value: JSON.parse(text), hasQuoted: false });
});

test.for<[object, string]>([
  [{ id: ID }, `{"id":${ID}}`],
  [{ id: '7' }, '{"id":7}'],
  [{ rows: [{ a: ID }] }, `{"rows":[{"a":${ID}}]}`],
  [{ label: ID }, `{"label":"${ID}"}`],
  [{ any: [ID, { $number: ID }] }, `{"any":["${ID}",${ID}]}`],
  [{ any: { $number: '1-2' } }, '{"any":{"$number":"1-2"}}'],
  [{ any: '{"$number":"1"}' }, '{"any":"{\\"$number\\":\\"1\\"}"}'],
])('%j is sent as %s', async ([args, json]) => {
  const checked = await validate(args);
  expect(checked.issues ?? stringifyExactly(checked.value)).toBe(json);
});

test.for([{ id: ROUNDED }, { price: ROUNDED }, { small: ID }, { rows: [{ a: '1.5' }] }])(
  '%j is refused',
  async (args) => {
    expect((await validate(args)).issues).toHaveLength(1);
  },
);

test.for<[string, (value: unknown) => string]>([
  ['JSON', (id) => String(encodeBody({ type: 'application/json', value: { a: [{ id }] } }))],
  [
    'a form',
    (id) => String(encodeBody({ type: 'application/x-www-form-urlencoded', value: { id } })),
  ],
  ['a nested query', (id) => pairsOf('a', { id }, { style: 'deepObject' }).join()],
  ['JSON in a query', (id) => pairsOf('a', { id }, { style: 'json' }).join()],
  ['a path', (value) => expandPath('/{id}', [{ in: 'path', name: 'id', value }])],
])('%s gets every digit, or nothing', ([, encode]) => {
  expect(encode({ $number: ID })).toBe(encode(987).replace('987', ID));
  expect(() => encode(ROUNDED)).toThrow(expect.objectContaining({ code: 'BAD_ARGUMENT' }));
});
