import { expect, test } from 'vitest';
import { encodeBody, expandPath, pairsOf } from '../../src/rest/encode.ts';
import type { Encoding } from '../../src/rest/types.ts';

const list = ['a', 'b,c'];
const object = { x: 1, y: 'z' };

const pathWith = (value: unknown, encoding: Encoding = {}) =>
  expandPath('/pets/{id}/toys', [{ in: 'path', name: 'id', value, ...encoding }]);

test.for<[unknown, Encoding, string]>([
  ['a&b=c', {}, 'id=a%26b%3Dc'],
  [undefined, {}, ''],
  [false, {}, 'id=false'],
  [list, {}, 'id=a&id=b%2Cc'],
  [list, { explode: false }, 'id=a,b%2Cc'],
  [list, { style: 'spaceDelimited' }, 'id=a%20b%2Cc'],
  [list, { style: 'pipeDelimited' }, 'id=a%7Cb%2Cc'],
  [object, {}, 'x=1&y=z'],
  [object, { explode: false }, 'id=x,1,y,z'],
  [object, { style: 'deepObject' }, 'id%5Bx%5D=1&id%5By%5D=z'],
  [{ x: 1 }, { style: 'json' }, 'id=%7B%22x%22%3A1%7D'],
])('the query value %j with %j is %s', ([value, encoding, query]) => {
  expect(pairsOf('id', value, encoding).join('&')).toBe(query);
});

test.for<[unknown, Encoding, string]>([
  ['a/b?c#d%2e', {}, 'a%2Fb%3Fc%23d%252e'],
  [list, {}, 'a,b%2Cc'],
  [object, { explode: true }, 'x=1,y=z'],
  [list, { style: 'label' }, '.a,b%2Cc'],
  [object, { style: 'label', explode: true }, '.x=1.y=z'],
  [5, { style: 'matrix' }, ';id=5'],
  [list, { style: 'matrix', explode: true }, ';id=a;id=b%2Cc'],
])('the path value %j with %j is %s', ([value, encoding, segment]) => {
  expect(pathWith(value, encoding)).toBe(`/pets/${segment}/toys`);
});

test.for(['', '.', '..', '../admin', 'a/../b', '..\\admin', '..;', 2 ** 60])(
  'the path value %j is refused',
  (value) => {
    expect(() => pathWith(value)).toThrow(expect.objectContaining({ code: 'BAD_ARGUMENT' }));
  },
);

test('a JSON body keeps null and leaves out what was not given', () => {
  const value = { name: 'Rex', tag: null, age: undefined };
  expect(encodeBody({ type: 'application/json', value })).toBe('{"name":"Rex","tag":null}');
});

test('a form body follows the encoding of each field', () => {
  const body = encodeBody({
    type: 'application/x-www-form-urlencoded',
    value: { name: 'a b', tags: ['x', 'y'] },
    encoding: { tags: { explode: false } },
  });
  expect(body).toBe('name=a%20b&tags=x%2Cy');
});

test.for(['application/x-www-form-urlencoded', 'multipart/form-data'])(
  'a deep object is spelt out with brackets in %s',
  (type) => {
    const value = { lines: [{ name: 'a+b c' }] };
    const body = encodeBody({ type, value, encoding: { lines: { style: 'deepObject' } } });
    const fields = typeof body === 'string' ? new URLSearchParams(body) : body;
    expect([...fields]).toEqual([['lines[0][name]', 'a+b c']]);
  },
);

test('a list that a form cannot clear is refused, not dropped', () => {
  const encoding = { item: { style: 'deepObject' as const } };
  const body = {
    type: 'application/x-www-form-urlencoded',
    value: { item: { taxes: [] } },
    encoding,
  };
  expect(() => encodeBody(body)).toThrow('Leave item.taxes out');
});
