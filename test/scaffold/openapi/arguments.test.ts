import { expect, test } from 'vitest';
import { memoryProject } from './support.ts';

const text = { type: 'string' };
const query = (name: string, rest = {}) => ({ name, in: 'query', schema: text, ...rest });
const bodyOf = (type: string, schema: object) => ({
  required: true,
  content: { [type]: { schema } },
});

function imported(operation: object, document = {}) {
  const project = memoryProject();
  const paths = { '/a': { patch: { operationId: 'op', ...operation } } };
  const output = project.add({ paths, ...document }, { allowWrites: true });
  return { ...output, ...project, ...project.tool('op') };
}

test('parameters that differ by a sign can be told apart', () => {
  const names = ['DateSent', 'DateSent<', 'DateSent>', 'DateSent[]'];
  const { input, run } = imported({
    parameters: names.map((name) => query(name, { description: 'A date' })),
  });
  expect(Object.entries<any>(input.properties).map(([name, it]) => [name, it.description])).toEqual(
    [
      ['DateSent', 'A date.'],
      ['DateSent_lt', 'The DateSent< query parameter. A date.'],
      ['DateSent_gt', 'The DateSent> query parameter. A date.'],
      ['DateSent_2', 'The DateSent[] query parameter. A date.'],
    ],
  );
  expect(run({ DateSent_gt: 'x' }).parameters[2]).toMatchObject({ name: 'DateSent>', value: 'x' });
});

test('a JSON Patch takes a list of steps, though it is described as an object', () => {
  const { input } = imported({
    requestBody: bodyOf('application/json-patch+json', { type: 'object' }),
  });
  expect(input.properties.body).toMatchObject({
    type: 'array',
    items: { required: ['op', 'path'] },
  });
});

test('an integer that may be long lists its string form', () => {
  const integer = { type: 'integer' };
  const properties = {
    owner_id: integer,
    nanos: { ...integer, format: 'int64' },
    count: integer,
    shelf_id: { ...integer, format: 'int32' },
    kind_id: { ...integer, enum: [2 ** 63], maximum: 9 },
  };
  const { input } = imported({ requestBody: bodyOf('application/json', { properties }) });
  const widened = Object.keys(properties).filter((name) => input.properties[name].anyOf);
  expect(widened).toEqual(['owner_id', 'nanos']);
  expect(input.properties.kind_id.enum).toBeUndefined();
});

const signedBy = (securitySchemes: object) => ({
  components: { securitySchemes },
  security: Object.keys(securitySchemes).map((name) => ({ [name]: [] })),
});

test('a token that the credential stands for is no argument, and any other is', () => {
  const document = signedBy({ oauth: { type: 'oauth2' } });
  const argumentsWith = (description: string, about: object = document) => {
    const schema = {
      properties: { access_token: { ...text, description }, name: text },
      required: ['access_token'],
    };
    const operation = {
      parameters: [query('token', { description, required: true })],
      requestBody: bodyOf('application/json', schema),
    };
    return imported(operation, about).input.required ?? [];
  };
  expect(argumentsWith('Authentication token. Requires scope: none')).toEqual([]);
  expect(argumentsWith('The token of a card')).toEqual(['token', 'access_token']);
  expect(argumentsWith('Authentication token', {})).toEqual(['token', 'access_token']);
});

test('one token under two schemes is one variable, and each keeps its own as an override', () => {
  const { variables, files } = imported(
    {},
    signedBy({ oauth: { type: 'oauth2' }, pat: { type: 'http', scheme: 'bearer' } }),
  );
  expect(Object.keys(variables)).toEqual(['API_SHOP_BASE_URL', 'API_SHOP_TOKEN']);
  expect(files.get('src/apis/shop.ts')).toContain("override: 'API_SHOP_PAT'");
});

test('of credentials that are alternatives, one is asked for', () => {
  const scheme = (name: string) => ({ type: 'http', scheme: name });
  const { report } = imported({}, signedBy({ a: scheme('basic'), b: scheme('bearer') }));
  expect(report).toContain('any one of API_SHOP_A, API_SHOP_B');
});

test('two schemes that fill one header are not both needed', () => {
  const key = (name: string) => ({ type: 'apiKey', in: 'header', name });
  const schemes = { oauth: { type: 'oauth2' }, raw: key('Authorization'), app: key('X-App') };
  const { run } = imported({ security: [{ oauth: [], raw: [], app: [] }] }, signedBy(schemes));
  expect(run({}).security).toEqual([
    ['oauth', 'app'],
    ['raw', 'app'],
  ]);
});

test.for([
  ['Your API key', []],
  ['The key of the record', ['key']],
] as const)(
  'a field named as the API key, and described as "%s", leaves %j',
  ([description, names]) => {
    const schema = { properties: { key: { ...text, description } } };
    const document = signedBy({ key: { type: 'apiKey', in: 'query', name: 'key' } });
    const { input } = imported({ requestBody: bodyOf('application/json', schema) }, document);
    expect(Object.keys(input.properties)).toEqual(names);
  },
);
