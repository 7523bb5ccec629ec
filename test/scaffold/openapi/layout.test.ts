import { expect, test } from 'vitest';
import { layoutQuestion } from '../../../src/scaffold/openapi/questions.ts';
import { described, memoryProject } from './support.ts';

const SEARCH = ['shop_find_operations', 'shop_describe_operation', 'shop_call_operation'];
const failure = (code: string) => expect.objectContaining({ code });
const many = (length: number, item: object = { get: {} }) => ({
  paths: Object.fromEntries(Array.from({ length }, (_, n) => [`/a/${n}`, item])),
});
const wordy = { type: 'string', format: 'date', description: 'Long words here. '.repeat(20) };
const nested = (depth: number): object =>
  depth === 0
    ? wordy
    : { properties: { a: nested(depth - 1), b: nested(depth - 1), day: wordy }, required: ['a'] };
const heavy = many(10, {
  post: { requestBody: { required: true, content: { 'application/json': { schema: nested(5) } } } },
});
const writes = { allowWrites: true };

function searched(files: Map<string, string>) {
  return files
    .get('src/apis/shop.operations.txt')!
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).label);
}

test.for([
  [100, {}, 100],
  [101, {}, 3],
  [101, { force: true }, 101],
  [1, { layout: 'search' }, 3],
] as const)('%i operations with %j give %i tools', ([length, options, count]) => {
  const { add, tools } = memoryProject();
  expect(add(many(length), options).report).toMatch(
    new RegExp(`about [\\d,]+ tokens for ${count} tools`),
  );
  expect(tools()).toHaveLength(count);
});

test.for([20_000, 8000])(
  'schemas are trimmed to %i tokens, and the cost told is that of the files',
  (limit) => {
    const { add, tool, tools } = memoryProject();
    const { tokens, report } = add(heavy, {
      ...writes,
      maxTokens: limit === 20_000 ? undefined : String(limit),
    });
    const listing = tools()
      .map(tool)
      .map(({ name, description, input }) => ({ name, description, inputSchema: input }));
    expect(listing).toHaveLength(10);
    expect(Math.abs(JSON.stringify(listing).length / 4 / tokens - 1)).toBeLessThan(0.02);
    expect(tokens).toBeLessThanOrEqual(limit);
    expect(report).toMatch(/Untrimmed, the listed tools would cost [\d,]+ tokens/);
    expect(listing[0]!.inputSchema.properties.day.description).toMatch(/Format: date\.$/);
    expect(JSON.stringify(listing)).toContain('Fields: a (required), b, day.');
    expect(add(heavy, { refresh: true }).tokens).toBe(tokens);
  },
);

test('what cannot be trimmed to fit is searched, unless tools were asked for', () => {
  const { add, tools } = memoryProject();
  const options = { ...writes, maxTokens: '1000' };
  expect(() => add(heavy, { ...options, layout: 'tools' })).toThrow(failure('openapi-too-many'));
  expect(add(heavy, options).report).toContain('the limit is 1,000 tokens');
  expect(tools()).toEqual(SEARCH);
});

test('a listed API does not turn into a searched one unasked', () => {
  const { add, tools } = memoryProject();
  add(many(101), { include: ['/a/1'] });
  expect(() => add(many(101))).toThrow(failure('openapi-too-many'));
  add(many(101), { layout: 'search' });
  expect(tools()).toEqual(['get_a_1', ...SEARCH]);
});

test('the search tools follow the read-only rule, and --exclude takes operations out', () => {
  const { add, files } = memoryProject();
  const document = many(1, { get: {}, delete: {} });
  const caller = () => files.get('src/tools/shop_call_operation.ts');
  add(document, { layout: 'search' });
  expect(searched(files)).toEqual(['GET /a/0']);
  expect(caller()).toMatch(/readOnlyHint: true.*allowWrites: false/s);
  add(document, writes);
  add(document);
  expect(searched(files)).toEqual(['GET /a/0', 'DELETE /a/0']);
  expect(caller()).toMatch(/readOnlyHint: false.*idempotentHint: false.*allowWrites: true/s);
  add(document, { exclude: ['DELETE *'] });
  expect(searched(files)).toEqual(['GET /a/0']);
  expect(caller()).toContain('allowWrites: false');
});

test('on a terminal, both costs are shown before anything is written', () => {
  const [question] = layoutQuestion(described(heavy), writes) as any;
  expect(question.choices.map(({ label }: any) => label).join()).toMatch(
    /about 1\d,\d+ tokens.*about \d+ tokens/,
  );
  expect([...layoutQuestion(described(many(3)), {})]).toEqual([]);
});

test.for([
  { layout: 'list' },
  { maxTokens: '20k' },
  { maxTokens: '9', force: true },
  { refresh: true },
])('%j is wrong usage', (options) => {
  expect(() => memoryProject().add(many(1), options)).toThrow(/layout|--max-tokens|refresh/);
});
