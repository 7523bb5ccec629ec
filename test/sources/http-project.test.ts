import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { expandValue } from '../../src/core/values.ts';
import { registerServer } from '../../src/install/register.ts';
import { withTrial } from '../../src/sources/trial.ts';
import { resolveOne } from '../releases/support.ts';
import { startHttpServer } from '../support/http-server.ts';
import { builtProject, linkedProject, type TestProject } from '../support/projects.ts';
import { createSandbox } from '../support/sandbox.ts';

const KEY = 'k'.repeat(40);
const sandbox = createSandbox();
let project: TestProject;

beforeAll(async () => {
  project = await builtProject(sandbox, { template: 'raw-http', directory: 'my-shop' });
});
afterAll(sandbox.remove);

function withSettings(text: string, request = {}) {
  project.write('.env', text);
  return resolveOne(sandbox, { source: 'my-shop', ...request });
}

/** The URL that verification is given, and the status of an authorised request to it. */
async function verification(server: Awaited<ReturnType<typeof withSettings>>) {
  return withTrial(server, { host: sandbox.host }, async ({ adapt }) => {
    const { url, headers } = adapt(server.spec);
    const sent = { authorization: expandValue(headers.Authorization, {}) };
    return { url, status: (await fetch(url, { headers: sent })).status };
  });
}

test('user scope gets the address and key from .env, however it was saved', async () => {
  const { spec, deployment } = await withSettings(
    `\ufeffHOST=x\r\n \r\n  PORT=4100\r\nHOST=0.0.0.0\r\nMCP_API_KEY="${KEY}"\r\n`,
  );
  const headers = { Authorization: `Bearer ${KEY}` };
  expect(spec).toEqual({ transport: 'http', url: 'http://127.0.0.1:4100/mcp', headers });
  expect(deployment).toBeUndefined();
  await expect(withSettings('')).rejects.toMatchObject({ code: 'missing-key' });
});

test('project scope gets a reference, and a server that is not running is started for a moment', async () => {
  const server = await withSettings('PORT=1', { scope: 'project' });
  expect(server.spec.headers).toEqual({
    Authorization: ['Bearer ', { variable: 'MY_SHOP_MCP_API_KEY' }],
  });
  expect(server.notes.join()).toContain('export MY_SHOP_MCP_API_KEY=');
  const { url, status } = await verification(server);
  expect(status).toBe(405);
  await expect
    .poll(() =>
      fetch(url).then(
        () => 'up',
        () => 'down',
      ),
    )
    .toBe('down');
});

test('a HOST that the server itself would refuse is not registered', async () => {
  const settings = `MCP_API_KEY=${KEY}\nHOST=Box.test\n`;
  await expect(withSettings(settings)).rejects.toMatchObject({
    hint: expect.stringContaining('Add box.test to MCP_ALLOWED_HOSTS'),
  });
  const { spec } = await withSettings(`${settings}MCP_ALLOWED_HOSTS=a.test, box.test:3202`);
  expect(spec.url).toBe('http://box.test:3202/mcp');
});

test('a move to OAuth takes the key out, and agents get the address that tokens are for', async () => {
  const { write } = await linkedProject(sandbox, { template: 'raw-http', addons: ['oauth'] });
  write('dist/index.js', '');
  const register = (scope: 'user' | 'project') =>
    registerServer(
      { source: 'shop', agents: ['cursor', 'codex'], scope, verify: false },
      { host: sandbox.host },
    );
  const files = ['~/.cursor/mcp.json', '~/.codex/config.toml', '.codex/config.toml'];
  const withKeys = async () => {
    await register('user');
    await register('project');
    return files.filter((file) => /bearer/i.test(sandbox.read(file)));
  };
  expect(await withKeys()).toEqual(files);
  const oauth = 'MCP_OAUTH_ISSUER=http://localhost:1\nMCP_OAUTH_RESOURCE=';
  write('.env', `${oauth}http://127.0.0.1:3202/mcp`);
  expect(await withKeys()).toEqual([]);
  write('.env', `${oauth}http://localhost:3202/mcp`);
  expect((await resolveOne(sandbox, { source: 'shop' })).spec.url).toBe(
    'http://localhost:3202/mcp',
  );
});

test('a running server is the one verified', async () => {
  project.write('.env', `MCP_API_KEY=${KEY}`);
  const running = await startHttpServer(sandbox, project);
  onTestFinished(() => void running.stop());
  const server = await withSettings(`MCP_API_KEY=${KEY}\nPORT=${new URL(running.url).port}`);
  expect(await verification(server)).toEqual({ url: String(running.url), status: 405 });
});

test('a server that does not start shows why', async () => {
  const failure = { code: 'start-failed', message: expect.stringContaining('MCP_API_KEY') };
  await expect(verification(await withSettings('PORT=1\nMCP_API_KEY=tiny'))).rejects.toMatchObject(
    failure,
  );
});
