import { expect, test } from 'vitest';
import { readResult } from '../../src/rest/response.ts';
import type { ApiRequest, ApiResult } from '../../src/rest/types.ts';

const CURSOR = 'page-two';
const rows = Array.from({ length: 100 }, (_, id) => ({ id, text: 'x'.repeat(900) }));

function read(body: unknown, request: Partial<ApiRequest> = {}): Promise<ApiResult> {
  const headers = { link: `</?cursor=${CURSOR}>; rel="next"`, 'x-next-cursor': CURSOR };
  const response = Response.json(body, { headers });
  return readResult(response, String, { method: 'GET', path: '/rows', ...request });
}

/** Follows `continue_at` to the end, as a model would. */
async function readAll(body: unknown): Promise<ApiResult[]> {
  const results = [await read(body, { continueAt: undefined })];
  for (let next = results[0]?.continue_at; next; next = results.at(-1)?.continue_at) {
    results.push(await read(body, { continueAt: next }));
  }
  return results;
}

function expectCursorOnlyAtTheEnd(results: ApiResult[]): void {
  expect(JSON.stringify(results.slice(0, -1))).not.toContain(CURSOR);
  expect(results.at(-1)?.headers['x-next-cursor']).toBe(CURSOR);
}

test.for<[string, (items: unknown) => unknown]>([
  ['a bare list', (items) => items],
  ['a cursor', (items) => ({ next_cursor: CURSOR, items, has_more: false })],
  ['a nested cursor', (items) => ({ metadata: { continue: CURSOR }, items })],
  ['a nested list', (items) => ({ data: { hits: items }, '@odata.nextLink': CURSOR })],
])('a page with %s shows each row once, and only then leads on', async ([, page]) => {
  const results = await readAll(page(rows));
  const ids = JSON.stringify(results).match(/(?<="id":)\d+/g);
  expect(ids?.map(Number)).toEqual(rows.map(({ id }) => id));
  expectCursorOnlyAtTheEnd(results);
  expect(results.map(({ truncated }) => truncated)).toEqual([true, true, true, false]);
  expect(results.at(-1)?.body).toEqual(page(rows.slice(96)));
  for (const { body } of results) expect(JSON.stringify(body).length).toBeLessThanOrEqual(30_000);
});

test('a field that can be sent back in the query waits for the last piece too', async () => {
  const parameters = [{ in: 'query' as const, name: 'sync', value: undefined }];
  const { body } = await read({ sync: CURSOR, total: 100, rows }, { parameters });
  expect(Object.keys(body as object)).toEqual(['total', 'rows']);
});

test('what cannot be cut between items comes as text, with nothing lost', async () => {
  const body = { next: CURSOR, items: [{ text: '😀'.repeat(40_000) }, 1] };
  const results = await readAll(body);
  expect(JSON.parse(results.map((result) => result.body).join(''))).toEqual(body);
  expectCursorOnlyAtTheEnd(results);
});

test.for<[string, unknown, Partial<ApiRequest>]>([
  ['another page', rows, { parameters: [{ in: 'query', name: 'page', value: 2 }] }],
  ['rows that have moved', rows.slice(1), {}],
])('continuing into %s starts over, and says so', async ([, body, request]) => {
  const { continue_at: continueAt } = await read(rows, { continueAt: undefined });
  const { note } = await read(body, { ...request, continueAt });
  expect(note).toMatch(/from the beginning.*items 1 to 32/);
});

test('a tool that cannot continue gives no way to skip rows either', async () => {
  const result = await read({ total: 900, rows, nextPageToken: CURSOR });
  expect(JSON.stringify(result)).not.toContain(CURSOR);
  expect(result).toMatchObject({
    body: { total: 900 },
    note: expect.stringContaining('smaller page'),
  });
  expect((await read(rows, { method: 'POST' })).note).toContain('was carried out');
});
