import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { loadDescription } from '../../../src/scaffold/openapi/load.ts';
import { pickerFor } from '../../../src/scaffold/openapi/questions.ts';
import { SHARED } from '../../support/sandbox.ts';
import { described, LIBRARY, memoryProject } from './support.ts';

const load = (file: string) =>
  loadDescription(file, { host: { home: '', cwd: '', env: {}, platform: 'linux' } });
const library = await load(LIBRARY);
const text = { type: 'string' };
const failure = (code: string) => expect.objectContaining({ code });
const get = (operationId: string, rest = {}) => ({ get: { operationId, ...rest } });

function toolsOf(document: object, options = {}) {
  const project = memoryProject();
  project.add(document, options);
  return project.tools();
}

describe('selection', () => {
  test('only reading operations by default, and the rest are mentioned', () => {
    const project = memoryProject();
    expect(project.add(library).report).toMatch(/Left out 6 operations.*--allow-writes/);
    expect(project.tools()).toEqual(['list_books', 'get_book', 'get_shelf']);
  });

  test.for([
    [{ include: ['BOOKS'] }, 'list_books get_book'],
    [
      { include: ['/books'], allowWrites: true, exclude: ['DELETE *'] },
      'list_books add_book get_book',
    ],
    [{ include: ['getShelf', 'list_books'] }, 'list_books get_shelf'],
    [{ include: ['GET /books'] }, 'list_books'],
    [{ exclude: ['/books/*'] }, 'list_books get_shelf'],
  ] as const)('%j gives %s', ([options, names]) => {
    expect(toolsOf(library, options).join(' ')).toBe(names);
  });

  test('naming a write does not import it without --allow-writes', () => {
    expect(() => toolsOf(library, { include: ['removeBook'] })).toThrow(
      failure('openapi-only-writes'),
    );
  });

  test('a mistyped selector is refused with a suggestion', () => {
    expect(() => toolsOf(library, { exclude: ['loanz'] })).toThrow(
      expect.objectContaining({ hint: 'Did you mean loans?' }),
    );
  });

  test('the picker starts at the reads, and asks before a write', () => {
    const options: { include?: string[] } = {};
    const questions = pickerFor(library, options)[Symbol.iterator]();
    expect(questions.next().value.initial).toEqual([
      'GET /books',
      'GET /books/{isbn}',
      'GET /shelves/{row}/{spot}',
    ]);
    options.include = ['POST /loans'];
    expect(questions.next().value).toMatchObject({ flag: 'allow-writes', kind: 'confirm' });
  });
});

describe('tools', () => {
  const project = memoryProject();
  const { report, variables } = project.add(library, { allowWrites: true });

  test.for([
    ['list_books', true, false, true],
    ['add_book', false, true, false],
    ['pay_fine', false, true, false],
    ['remove_book', false, true, true],
  ] as const)(
    'the annotations of %s follow its method',
    ([name, readOnlyHint, destructiveHint, idempotentHint]) => {
      expect(project.tool(name).annotations).toEqual({
        readOnlyHint,
        destructiveHint,
        idempotentHint,
        openWorldHint: true,
      });
    },
  );

  test('what cannot be expressed is listed', () => {
    expect(report).toContain('Skipped PUT /books/{isbn}/cover: its body is image/png');
    expect(report).toContain('In review: the field "photo" is a file upload');
    expect(report).toContain('In add_book: a schema contains itself');
  });

  test('credentials are secret variables, and none is required at start-up', () => {
    expect(variables?.API_LENDING_LIBRARY_HEADER_KEY).toEqual({
      description: expect.any(String),
      secret: true,
    });
    expect(Object.values(variables!).some(({ required }) => required)).toBe(false);
  });

  test('names are snake_case, unique, and fit once an agent prefixes them', () => {
    const long = 'veryLongOperationName'.repeat(5);
    const ids = [
      'getHTTPStatus',
      'get-http-status',
      `${long}A`,
      `${long}B`,
      '2fa',
      'nul',
      'calculator',
      '一覧',
      '../../evil',
    ];
    const names = toolsOf({
      paths: Object.fromEntries(ids.map((id, n) => [`/p${n}/{id}`, get(id)])),
    });
    expect(names.filter((name) => !name.startsWith('very'))).toEqual([
      'get_http_status',
      'get_http_status_2',
      'get_2fa',
      'get_nul',
      'calculator_2',
      'get_p7_by_id',
      'evil',
    ]);
    expect(names).toHaveLength(ids.length);
    for (const name of names) expect(`mcp__shop__${name}`).toMatch(/^[a-z\d_]{1,64}$/);
  });

  test('parameters and fields that share a name stay apart', () => {
    const own = memoryProject();
    const parameters = ['path', 'query'].map((place) => ({ name: 'id', in: place, schema: text }));
    const requestBody = {
      required: true,
      content: { 'application/json': { schema: { properties: { id: text } } } },
    };
    own.add({ paths: { '/a/{id}': { put: { parameters, requestBody } } } }, { allowWrites: true });
    expect(own.tool('put_a_by_id').run({ id: 'p', id_2: 'q', body: { id: 'b' } })).toMatchObject({
      parameters: [
        { in: 'path', value: 'p' },
        { in: 'query', value: 'q' },
      ],
      body: { value: { id: 'b' } },
    });
  });

  test('Swagger 2 hosts, collection formats and forms are read', () => {
    const own = memoryProject();
    const list = (name: string, place: string, collectionFormat?: string) => ({
      name,
      in: place,
      type: 'array',
      items: text,
      collectionFormat,
    });
    const parameters = [
      list('a', 'query'),
      list('b', 'query', 'multi'),
      list('c', 'formData', 'pipes'),
    ];
    const document = {
      openapi: undefined,
      swagger: '2.0',
      host: 'shop.invalid',
      basePath: '/v1',
      paths: { '/x': { post: { parameters } } },
    };
    expect(own.add(document, { allowWrites: true }).report).toContain('https://shop.invalid/v1');
    const { parameters: sent, body } = own.tool('post_x').run({ c: ['1'] });
    expect(sent.map(({ explode }: any) => explode)).toEqual([false, undefined]);
    expect(body).toEqual({
      type: 'application/x-www-form-urlencoded',
      value: { c: ['1'] },
      encoding: { c: { style: 'pipeDelimited' } },
    });
  });

  test('an operation with a remote parameter or an unknown sign-in is skipped', () => {
    const { report } = memoryProject().add({
      components: { securitySchemes: { tls: { type: 'mutualTLS' } } },
      paths: {
        '/a': get('a'),
        '/b': get('b', { parameters: [{ $ref: 'other.yaml#/p' }] }),
        '/c': get('c', { security: [{ tls: [] }] }),
      },
    });
    expect(report).toMatch(/Skipped GET \/b: .*never fetched.*\nSkipped GET \/c: .*\(tls\)/);
  });

  test('text from the description stays text', () => {
    const pieces = fc.constantFrom(
      "'",
      '"',
      '`',
      '${x}',
      '{{x}}',
      '*/',
      '\\',
      '\n',
      '\u2028',
      '\u202e',
      '\0',
      'é😀',
      ' ',
      'a',
      "');throw 1;//",
    );
    const words = fc.array(pieces, { minLength: 1, maxLength: 8 }).map((parts) => parts.join(''));
    const property = fc.property(words, (word) => {
      const own = memoryProject();
      const schema = {
        properties: { [word]: { enum: [word], description: word } },
        required: [word],
      };
      const post = {
        operationId: 'op',
        summary: word,
        description: word,
        parameters: [{ name: `q${word}`, in: 'query', schema: { pattern: word, ...text } }],
        requestBody: { required: true, content: { 'application/json': { schema } } },
      };
      own.add({ info: { title: word }, paths: { '/a': { post } } }, { allowWrites: true });
      const tool = own.tool('op');
      const { parameters, body } = tool.run({});
      expect([parameters[0].name, ...Object.keys(body.value)]).toEqual([`q${word}`, word]);
      expect(tool.input.properties[tool.input.required[0]].enum).toEqual([word]);
      expect(tool.description).not.toMatch(/\p{C}/u);
    });
    fc.assert(property, { seed: 7, numRuns: 200 });
  });
});

describe('importing again', () => {
  const version = (summary: string) => ({
    paths: { '/a': get('a', { summary }), '/b': get('b', { summary }) },
  });

  test('refreshes untouched files, even with CRLF, and keeps edited ones every time', () => {
    const { add, files } = memoryProject();
    add(version('One'));
    const edited = `${files.get('src/tools/a.ts')}// mine\n`;
    files.set('src/tools/a.ts', edited);
    files.set('src/tools/b.ts', files.get('src/tools/b.ts')!.replaceAll('\n', '\r\n'));
    for (const summary of ['Two', 'Three']) {
      expect(add(version(summary)).report).toContain('Kept src/tools/a.ts');
      expect(files.get('src/tools/a.ts')).toBe(edited);
      expect(files.get('src/tools/b.ts')).toContain(summary);
    }
  });

  test("never replaces the user's own tool of the same name", () => {
    const { add, files } = memoryProject();
    files.set('src/tools/a.ts', 'mine');
    add(version('One'));
    add(version('Two'));
    expect(files.get('src/tools/a.ts')).toBe('mine');
  });

  test('keeps the names and base URL, and reports an operation that has gone', () => {
    const { add, files, tools } = memoryProject();
    add(version('One'), { baseUrl: 'http://staging.invalid/' });
    const { report } = add({
      servers: [{ url: 'https://live.invalid' }],
      paths: { '/a': get('renamed') },
    });
    expect(tools()).toEqual(['a', 'b']);
    expect(files.get('src/apis/shop.ts')).toContain('http://staging.invalid');
    expect(report).toContain('GET /b is no longer described');
  });

  test("a second API takes neither the first one's names nor its module", () => {
    const { add, tools } = memoryProject();
    add(version('One'));
    const other = { ...version('Other'), info: { title: 'Shop API for admins' } };
    expect(() => add(other)).toThrow(failure('api-name-taken'));
    add(other, { apiName: 'admin' });
    expect(tools()).toEqual(['a', 'b', 'a_2', 'b_2']);
  });

  test('excluding a tool that is already there says that it remains', () => {
    const { add } = memoryProject();
    add(version('One'));
    expect(add(version('One'), { exclude: ['b'] }).report).toContain(
      'Delete src/tools/b.ts to exclude it',
    );
  });

  test('a record from a newer release is refused', () => {
    const { add, files } = memoryProject();
    files.set('src/apis/imports.json', '{"version": 3}');
    expect(() => add(described(version('One')))).toThrow(failure('openapi-ledger'));
  });
});

test.skipIf(!SHARED).for([
  ['petstore-expanded.yaml', 'find_pets add_pet find_pet_by_id delete_pet'],
  ['swagger2-petstore.json', 'list_pets create_pets show_pet_by_id'],
  ['tictactoe.yaml', 'get_board get_square put_square'],
  ['uspto.json', 'list_data_sets list_searchable_fields perform_search'],
] as const)('the sample %s gives %s', async ([file, names]) => {
  const description = await load(join(SHARED!, 'openapi', file));
  expect(toolsOf(description, { allowWrites: true }).join(' ')).toBe(names);
});
