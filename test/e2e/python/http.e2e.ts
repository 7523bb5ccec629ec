import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { httpCases, SITES } from '../../http/all-cases.ts';
import { settingCases } from '../../http/guard-cases.ts';
import { HIERARCHY, resourceScopeCases } from '../../http/scope-cases.ts';
import { HEALTH, POLL } from '../../http/support.ts';
import { call, httpClient, MULTIPLY, withHeaders } from '../../support/http-server.ts';
import { usePythonProject } from './support.ts';

const { setup } = usePythonProject(SITES);

httpCases(setup, 'ledger://all');

describe('settings', () => {
  const folder = 'src/shop_mcp/mcp_support';
  settingCases(setup, () =>
    readdirSync(setup.project.at(folder), { recursive: true, encoding: 'utf8' })
      .filter((file) => file.endsWith('.py'))
      .map((file) => setup.project.read(`${folder}/${file}`))
      .join(),
  );
});

test('a tool cannot read a resource that its caller may not', async () => {
  const { json } = await setup.server.send(call('fixture_read', { uri: 'private://a' }));
  expect(json.result.structuredContent.error.code).toBe('FORBIDDEN');
});

test('answers health and calls while 40 plain functions never return', async () => {
  const server = await setup.start();
  for (let count = 0; count < 40; count++) server.send(call('fixture_stuck')).catch(() => {});
  const threads = async () =>
    (await server.send(call('fixture_threads'))).json.result.structuredContent.threads;
  await expect.poll(threads, POLL).toBeGreaterThan(42);
  expect((await server.send(HEALTH)).status).toBe(200);
});

test('a tool may print after the reader of the log has gone', async () => {
  const server = await setup.start();
  server.child.stderr.destroy();
  const { json } = await server.send(call('fixture_flood', { events: 0, megabytes: 1 }));
  expect(json.result.isError).toBe(false);
  expect(await server.stop('SIGTERM')).toBe(0);
});

describe('with a token verifier', () => {
  const start = (env = {}) =>
    setup.start({ TEST_TOKENS: '1', MCP_SCOPE_HIERARCHY: `${HIERARCHY} admin=mcp`, ...env });

  resourceScopeCases(
    async (scopes) => httpClient((await start()).url, `ann,${scopes || 'mcp'}`),
    'ann',
    'ledger://all',
  );

  test('names the scopes to get, and limits each subject apart', async () => {
    const { url, send } = await start({ MCP_RATE_LIMIT: '1', MCP_API_KEY_SCOPES: '*' });
    const { status, headers } = await httpClient(url, 'ann,mcp,*').send(call('fixture_scoped'));
    expect([status, headers['www-authenticate']]).toEqual([
      403,
      'Bearer error="insufficient_scope", scope="mcp orders:write", ' +
        'resource_metadata="https://shop.example.test/.well-known/oauth-protected-resource/mcp"',
    ]);
    const path = '/.well-known/oauth-protected-resource/mcp';
    const { json } = await send({ method: 'GET', path });
    expect(json.scopes_supported).toEqual(['mcp', 'orders:write', 'orders:read']);

    const statusAs = async (token: string) =>
      (await send(withHeaders(MULTIPLY, { authorization: `Bearer ${token}` }))).status;
    expect(await statusAs('ann,orders:write')).toBe(403);
    await expect.poll(() => statusAs('ann,mcp'), POLL).toBe(429);
    expect(await statusAs('bob,mcp')).toBe(200);
  });
});
