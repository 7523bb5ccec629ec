import { beforeAll, expect, test } from 'vitest';
import { useMockApi } from './mock-api.ts';
import { useServer } from './server.ts';

type Calls = Record<string, [method: string, args: Record<string, unknown>]>;

interface ApiTools {
  baseUrlVariable: string;
  credentialVariables: string[];
  /** By the name of the tool. */
  calls: Calls;
  /** The tool that calls an operation by its name, and calls by that name. */
  search?: { tool: string; calls: Calls };
}

/** Calls each tool of an API on the built server, with a mock in place of the API. */
export async function testApiTools(api: ApiTools): Promise<void> {
  const mock = await useMockApi();
  const credentials = api.credentialVariables.map((name) => [name, 'test-credential']);
  const env = { ...Object.fromEntries(credentials), [api.baseUrlVariable]: mock.url };
  const server = useServer({ env });

  const requestsAtStart = mock.received;
  let offered: string[] = [];
  beforeAll(async () => {
    offered = (await server.tools()).map(({ name }) => name);
  });

  test('the server starts without calling the API', () => {
    expect(requestsAtStart).toEqual([]);
  });

  const listed = Object.entries(api.calls).map(([name, [method, args]]) => ({
    name,
    tool: name,
    method,
    args,
  }));
  const searched = Object.entries(api.search?.calls ?? {}).map(([name, [method, args]]) => ({
    name,
    tool: api.search?.tool ?? '',
    method,
    args: { operation: name, arguments: args },
  }));
  test.for([...listed, ...searched])(
    '$name calls the API',
    async ({ tool, method, args }, { skip }) => {
      skip(!offered.includes(tool), 'the tool has been removed');
      const { error, data } = await server.call(tool, args);
      expect(error).toBeUndefined();
      expect(data.status).toBe(200);
      expect(mock.received).toMatchObject([{ method }]);
    },
  );
}
