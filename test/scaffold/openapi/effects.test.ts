import { expect, test } from 'vitest';
import { wronglyReadOnly } from '../../../src/scaffold/openapi/effects.ts';
import { memoryProject } from './support.ts';

function imported(method: string, path: string, operation: object, options = {}) {
  const project = memoryProject();
  project.add({ paths: { [path]: { [method]: operation } } }, { allowWrites: true, ...options });
  const [name] = project.tools();
  return { ...project.tool(name!), source: project.files.get(`src/tools/${name}.ts`)! };
}

test.for<[string, object]>([
  ['/apps.uninstall', { operationId: 'apps_uninstall', description: 'Uninstalls your app.' }],
  ['/auth.revoke', {}],
  ['/views.open', { description: 'Open a view for a user.' }],
  ['/oauth.access', { description: 'Exchanges a code for an access token.' }],
  ['/a', { description: 'This endpoint will delete everything.' }],
  ['/a', { summary: 'Generate a new API key' }],
  ['/a', { operationId: 'deleteUser', summary: 'Get a user' }],
  ['/tx/{hex}', { operationId: 'getSendTx' }],
  ['/user/log-out', {}],
  ['/meetings/{id}/start', { summary: 'Start meeting', description: 'Returns a URL.' }],
  ['/pods/{name}/exec', { operationId: 'connectGetPodExec', description: 'connect GET requests' }],
])('GET %s with %j is a write', ([path, operation]) => {
  const tool = imported('get', path, operation);
  expect(tool.annotations).toMatchObject({ readOnlyHint: false, idempotentHint: false });
  expect(tool.run({})).toEqual(expect.objectContaining({ repeatable: false }));
  expect(tool.input.properties).not.toHaveProperty('continue_at');
  expect(() => imported('get', path, operation, { allowWrites: false })).toThrow('can change data');
  const { source } = imported('get', path, operation, { reads: [path] });
  expect(wronglyReadOnly(source)).toBe(true);
});

test.for<[string, object]>([
  ['/users', {}],
  ['/transfers/{id}', { summary: 'Transfer details' }],
  ['/sms/send-status', { summary: 'Get the status of a message' }],
  ['/deleted_items', {}],
  ['/charges', { operationId: 'GetCharges' }],
  ['/schedule', { summary: 'Schedule' }],
  ['/reports/pay', { summary: 'Runs the pay report' }],
])('GET %s with %j is a read', ([path, operation]) => {
  const { annotations, source } = imported('get', path, operation, { allowWrites: false });
  expect([annotations.readOnlyHint, wronglyReadOnly(source)]).toEqual([true, false]);
});

test('a PUT whose effects add up is not idempotent', () => {
  expect(imported('put', '/a', { summary: 'Replace a key' }).annotations.idempotentHint).toBe(true);
  const tool = imported('put', '/a', { summary: 'Rotate a key' });
  expect([tool.annotations.idempotentHint, tool.run({}).repeatable]).toEqual([false, false]);
});

test('--reads admits a search, is remembered, and cannot name a DELETE', () => {
  const { add, tool, tools } = memoryProject();
  const document = { paths: { '/search': { post: {} }, '/a': { post: {}, delete: {} } } };
  add(document, { reads: ['/search'] });
  add(document);
  expect(tools()).toEqual(['post_search']);
  expect(tool('post_search').annotations.readOnlyHint).toBe(true);
  expect(() => add(document, { reads: ['/a'] })).toThrow('DELETE /a');
});

test.for([undefined, 'search'])(
  'a read that turns out to write is withdrawn (layout: %s)',
  (layout) => {
    const { add, files } = memoryProject();
    const version = (summary: string) => ({
      paths: { '/a': { get: { summary } }, '/b': { get: {} } },
    });
    const isOffered = () =>
      files.get(layout ? 'src/apis/shop.operations.txt' : 'src/tools/get_a.ts')!.includes('GET /a');
    add(version('Show it'), { layout });
    expect(isOffered()).toBe(true);
    expect(add(version('Delete it'), { refresh: true }).report).toMatch(
      /GET \/a can change data, so/,
    );
    add(version('Delete it'));
    expect(isOffered()).toBe(false);
    add(version('Delete it'), { allowWrites: true });
    expect(isOffered()).toBe(true);
  },
);
