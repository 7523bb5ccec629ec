import { expect, test } from 'vitest';
import {
  call,
  type HttpServer,
  MULTIPLY,
  modern,
  type Sent,
  withHeaders,
} from '../support/http-server.ts';
import { legacy } from './support.ts';

export const HIERARCHY = 'admin=orders:write, orders:write=orders:read orders:read=orders:read';

/** A client that holds these scopes, by key or token, at a server that has HIERARCHY. */
export type Holding = (scopes: string) => Promise<Pick<HttpServer, 'send'>>;

const bothEras = (method: string, params: any): Sent[] => [
  withHeaders(modern(method, params), { 'mcp-name': params.uri ?? params.name }),
  { body: legacy(method, params) },
  { body: [legacy('ping', {}, 2), legacy(method, params)] },
];

/** `fixture_scoped` needs `orders:write`. */
export function toolScopeCases(holding: Holding) {
  test.each(['', 'orders:read', 'orders', 'orders:*'])(
    'refuses a tool to the scopes "%s"',
    async (scopes) => {
      const { send } = await holding(scopes);
      for (const sent of bothEras('tools/call', { name: 'fixture_scoped' })) {
        expect(await send(sent)).toMatchObject({
          status: 403,
          json: { error: 'insufficient_scope' },
        });
      }
      expect((await send(MULTIPLY)).status).toBe(200);
    },
  );

  test.each(['orders:write', 'other admin'])('runs a tool for the scopes "%s"', async (scopes) => {
    const { json } = await (await holding(scopes)).send(call('fixture_scoped'));
    expect(json.result.isError).toBeFalsy();
  });
}

/** `private://{id}`, `ledger://all` and the prompt `private` need `orders:read`, and give `subject`. */
export function resourceScopeCases(holding: Holding, subject: string, ledger = 'LEDGER://all') {
  const ref = { type: 'ref/resource', uri: 'private://{id}' };
  const READS = [
    ...bothEras('resources/read', { uri: 'private://a' }),
    ...bothEras('resources/read', { uri: ledger }),
    ...bothEras('prompts/get', { name: 'private' }),
  ];
  const COMPLETIONS = bothEras('completion/complete', { ref, argument: { name: 'id', value: '' } });

  test('refuses resources, prompts and completions alike, and lists only what is open', async () => {
    const { send } = await holding('');
    for (const sent of [...READS, ...COMPLETIONS]) expect((await send(sent)).status).toBe(403);
    const { text } = await send(modern('resources/list'));
    expect(text).toContain('products://by-sku/MUG');
    expect(text).not.toContain('private://mine');
  });

  test('serves them to a scope that implies theirs in two steps', async () => {
    const { send } = await holding('admin');
    for (const sent of READS) expect((await send(sent)).text).toContain(`"text":"${subject}"`);
    for (const sent of [...COMPLETIONS, modern('resources/list')]) {
      expect((await send(sent)).text).toContain('"mine"');
    }
  });
}
