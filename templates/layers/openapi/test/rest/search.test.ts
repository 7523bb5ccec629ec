import { expect, test } from 'vitest';
import {
  callOperation,
  describeOperation,
  findOperations,
  Operations,
} from '../../src/rest/search/index.ts';
import type { Operation } from '../../src/rest/search/operations.ts';
import type { JsonSchema } from '../../src/rest/types.ts';
import { useMockApi } from '../support/mock-api.ts';

const mock = await useMockApi();
const api = { baseUrl: mock.url, baseUrlVariable: 'TEST_BASE_URL', credentials: {} };
const object = (properties: Record<string, JsonSchema>): JsonSchema => ({
  type: 'object',
  properties,
  additionalProperties: false,
});
const long = { type: 'string', description: 'word '.repeat(1500) };

function operation(name: string, method: string, title: string): Operation {
  const parameters = [{ in: 'query' as const, name: 'page[size]', argument: 'size' }];
  const request = { method, path: '/pets', parameters };
  const input = object({
    size: { type: 'integer' },
    owner: object({ home: object({ long, longer: long }) }),
  });
  return { name, title, description: title, tags: [], readOnly: method === 'GET', input, request };
}

const all = [
  operation('list_toys', 'GET', 'List the toys of a pet'),
  operation('list_pets', 'GET', 'List pets'),
  operation('delete_pets', 'DELETE', 'Delete pets'),
  ...Array.from({ length: 20 }, (_, n) => operation(`other_${n}`, 'GET', 'Another')),
];
const text = all.map((one) => JSON.stringify(one)).join('\r\n');
const operations = new Operations(async () => ({ default: text }));
const call = (name: string, args: Record<string, unknown>, allowWrites = false) =>
  callOperation(
    { api, operations, allowWrites },
    { operation: name, arguments: args },
    new AbortController(),
  );

test.for([
  ['list all pets', 'list_pets'],
  ['remove a pet', 'delete_pets'],
  ['toy', 'list_toys'],
])('"%s" finds %s first', async ([query, name]) => {
  expect((await findOperations(operations, { query })).operations[0]?.name).toBe(name);
});

test('without words, the pages hold every operation', async () => {
  const pages = await Promise.all(
    [0, 10, 20].map((offset) => findOperations(operations, { offset })),
  );
  expect(pages.flatMap((page) => page.operations)).toMatchObject(all.map(({ name }) => ({ name })));
  expect(pages.map(({ note }) => note?.match(/\d+/)?.[0])).toEqual(['10', '20', undefined]);
});

test('a large schema is folded, and opens by field', async () => {
  const describe = (field?: string) =>
    describeOperation(operations, { operation: 'list_pets', field });
  const { schema, note } = await describe();
  expect(schema.properties?.owner?.properties?.home).toEqual({ type: 'object', folded: true });
  expect(note).toContain('field');
  expect(JSON.stringify(await describe('owner.home')).length).toBeLessThan(1000);
  expect((await describe('owner.home.long')).schema).toEqual(long);
  await expect(describe('owner.car')).rejects.toThrow('It has: home.');
});

test('a call is checked, and sent under the names of the API', async () => {
  await expect(call('list_pets', { sise: 2 })).rejects.toMatchObject({ code: 'INVALID_INPUT' });
  await expect(call('list_cats', {})).rejects.toMatchObject({ code: 'UNKNOWN_OPERATION' });
  await call('list_pets', { size: 2 });
  expect(mock.received).toMatchObject([{ method: 'GET', url: '/pets?page%5Bsize%5D=2' }]);
});

test('a read-only tool makes no write, even one that it finds', async () => {
  await expect(call('delete_pets', {})).rejects.toMatchObject({ code: 'WRITE_NOT_ALLOWED' });
  await call('delete_pets', {}, true);
  expect(mock.received).toMatchObject([{ method: 'DELETE' }]);
});
