import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { linkModules } from '../../support/projects.ts';
import { releasedDist } from '../../support/released.ts';
import { testSandbox } from '../../support/test-sandbox.ts';
import { releasedProject, upgrade } from '../upgrade/support.ts';

const dist = await releasedDist();
const ID = '1234567890123456789';
const schema = { properties: { id: { type: 'integer' }, extra: { type: 'object' } } };
const DESCRIPTION = {
  openapi: '3.0.3',
  info: { title: 'Chat' },
  security: [{ oauth: [] }, { pat: [] }],
  components: {
    securitySchemes: { oauth: { type: 'oauth2' }, pat: { type: 'http', scheme: 'bearer' } },
  },
  paths: {
    '/auth.revoke': { get: { operationId: 'auth_revoke', description: 'Revokes a token.' } },
    '/rows': {
      get: { operationId: 'rows' },
      post: { operationId: 'save', requestBody: { content: { 'application/json': { schema } } } },
    },
  },
};

async function startApi() {
  const received: string[] = [];
  const rows = Array.from({ length: 100 }, (_, id) => ({ id, text: 'x'.repeat(900) }));
  const server = createServer(async (request, response) => {
    const body = await text(request);
    received.push(`${request.headers.authorization} ${body}`);
    response
      .setHeader('content-type', 'application/json')
      .end(body || JSON.stringify({ rows, next_cursor: 'c2' }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { received, url: `http://127.0.0.1:${(server.address() as any).port}` };
}

test.skipIf(!dist).for(['sdk', 'raw'])(
  'tools that 0.1.0 imported into %s work after an upgrade, and --refresh brings the rest',
  async (template) => {
    const [sandbox, api] = [testSandbox(), await startApi()];
    const file = sandbox.at('chat.json');
    sandbox.write(file, JSON.stringify(DESCRIPTION));
    const flags = ['-t', template, '--no-install', '--with', 'openapi', '--openapi', file];
    const project = await releasedProject(sandbox, dist!, [...flags, '--allow-writes']);
    linkModules(project.root);
    const record = () => JSON.parse(project.read('src/apis/imports.json'));
    const before = record();
    async function connect() {
      await project.build();
      const env = { ...sandbox.env, API_CHAT_BASE_URL: api.url, API_CHAT_PAT: 'dummy' };
      const client = new Client({ name: 'test', version: '1' });
      await client.connect(
        new StdioClientTransport({ command: process.execPath, args: [project.entry], env }),
      );
      onTestFinished(() => client.close());
      return {
        tools: (await client.listTools()).tools.map(({ name }) => name),
        call: async (name: string, args = {}): Promise<any> =>
          (await client.callTool({ name, arguments: args })).structuredContent,
      };
    }

    const { changes } = await upgrade(sandbox, '--no-install');
    expect(changes).toContainEqual(
      expect.stringMatching(/^Security.*--refresh.*: src\/tools\/auth_revoke\.ts\.$/),
    );
    expect(record()).toEqual({ ...before, version: 1 });
    const old = await connect();
    expect((await old.call('save', { id: 7 })).body).toEqual({ id: 7 });
    expect((await old.call('save', { extra: { id: Number(ID) } })).error.code).toBe('BAD_ARGUMENT');
    expect(Object.keys((await old.call('rows')).body)).toEqual(['rows']);

    await sandbox.createMcpServer(['add', 'openapi', file, '--refresh'], {
      cwd: project.root,
      reject: true,
    });
    expect(record().apis.chat.tools).toEqual(before.apis.chat.tools);
    const { tools, call } = await connect();
    expect(tools).toEqual(old.tools.filter((name) => name !== 'auth_revoke'));
    const { body } = await call('save', { id: ID, extra: { id: { $number: ID } } });
    expect(body).toEqual({ id: ID, extra: { id: ID } });
    expect(api.received.at(-1)).toBe(`Bearer dummy {"id":${ID},"extra":{"id":${ID}}}`);
    const { continue_at } = await call('rows');
    expect((await call('rows', { continue_at })).body.rows[0].id).toBe(32);
  },
);
