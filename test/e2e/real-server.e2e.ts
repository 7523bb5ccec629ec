// The manual's examples that need more packages, run as they are printed.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { startIssuer } from '../../templates/layers/oauth/test/support/issuer.ts';
import { CLIENTS, connect } from '../contract/clients.ts';
import { documentedFiles, exampleFiles } from '../contract/fixtures.ts';
import { PATIENTLY } from '../contract/shared-cases.ts';
import {
  call,
  httpClient,
  MULTIPLY,
  startHttpServer,
  withHeaders,
} from '../support/http-server.ts';
import { projectAt } from '../support/projects.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { packed } from './support/packed.ts';
import { startPostgres } from './support/postgres.ts';

async function create(flags: string[], packages: string[], files: Record<string, string>) {
  const sandbox = testSandbox(packed({ installs: true }));
  await sandbox.createMcpServer(['shop', '--no-git', '--no-install', ...flags], { reject: true });
  const project = projectAt(sandbox, 'shop');
  await sandbox.run('npm', ['install', ...packages], { cwd: project.root, reject: true });
  for (const [file, source] of Object.entries(files)) project.write(file, source);
  return { sandbox, project };
}

const countingTool = (save: number) => `
import * as z from 'zod';
import { defineTool } from '../mcp/index.ts';
import { postgres } from '../postgres.ts';
import calculator from './calculator.ts';

export default defineTool({
  ...calculator,
  name: 'clients',
  input: z.strictObject({}),
  output: undefined,
  async run() {
    const query = "SELECT count(*)::int FROM pg_stat_activity WHERE backend_type = 'client backend'";
    return { save: ${save}, ...(await (await postgres.get()).query(query)).rows[0] };
  },
});`;

test('a PostgreSQL pool survives 20 saves under dev, and a database that is down', async () => {
  const files = { ...exampleFiles('postgres'), 'src/tools/clients.ts': countingTool(0) };
  const { sandbox, project } = await create([], ['pg@8', '@types/pg@8'], files);
  await project.script('typecheck');
  const database = await startPostgres(sandbox, 5);
  project.write('.env', `DATABASE_URL=${database.url}\n`);
  const args = [project.at('scripts/run.mjs'), 'dev'];
  const session = await connect(
    () => ({ command: process.execPath, args, env: sandbox.env, cwd: sandbox.home }),
    CLIENTS[1],
  );
  onTestFinished(session.close);
  const clients = async () => (await session.call('clients')).structuredContent;

  await database.stop();
  expect((await clients()).error.message).toContain('postgres could not start (ECONNREFUSED)');
  await database.start();
  for (let save = 1; save <= 20; save++) {
    project.write('src/tools/clients.ts', countingTool(save));
    await expect.poll(clients, PATIENTLY).toEqual({ save, count: 1 });
  }
  expect(session.stderr()).not.toContain('too many clients');

  await database.stop();
  await database.start();
  await expect.poll(clients, PATIENTLY).toEqual({ save: 20, count: 1 });
});

test('the middleware examples log, authorize and trace', async () => {
  const packages = ['api', 'sdk-trace-node', 'exporter-trace-otlp-http'];
  const { sandbox, project } = await create(
    ['-t', 'http', '--with', 'oauth'],
    packages.map((name) => `@opentelemetry/${name}`),
    { ...exampleFiles('middleware'), ...documentedFiles('http') },
  );
  for (const script of ['lint', 'typecheck', 'build']) await project.script(script);

  const spans: any[] = [];
  const collector = createServer(async (request, response) => {
    const { resourceSpans } = (await json(request)) as any;
    spans.push(...resourceSpans[0].scopeSpans[0].spans);
    response.end('{}');
  }).listen(0, '127.0.0.1');
  await once(collector, 'listening');
  const issuer = await startIssuer();
  const server = await startHttpServer(sandbox, project, {
    ...issuer.env,
    EDITORS: 'ada',
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${(collector.address() as AddressInfo).port}`,
  });
  onTestFinished(async () => {
    await Promise.all([server.stop(), issuer.stop()]);
    collector.close().closeAllConnections();
  });
  const send = async (sub: string, sent: object) =>
    (await httpClient(server.url, await issuer.token({ sub })).send(sent)).json.result;

  const [inMeta, inHeader] = ['a'.repeat(32), 'b'.repeat(32)];
  const traceparent = (id: string) => ({ traceparent: `00-${id}-${'1'.repeat(16)}-01` });
  const add = call('cart_add', { sku: 'MUG' }, { _meta: traceparent(inMeta) });
  expect((await send('ada', add)).structuredContent.items).toEqual(['MUG']);
  expect((await send('bob', add)).structuredContent.error.code).toBe('FORBIDDEN');
  const read = await send('bob', withHeaders(MULTIPLY, traceparent(inHeader)));
  expect(read.structuredContent.result).toBe(56);

  expect(await server.stop('SIGTERM')).toBe(0);
  expect(spans.map(({ name, traceId, status }) => [name, traceId, status.code])).toEqual([
    ['tools/call cart_add', inMeta, 0],
    ['tools/call cart_add', inMeta, 2],
    ['tools/call calculator', inHeader, 0],
  ]);
  const logged = server.log.map((line) => JSON.parse(line)).filter(({ event }) => event === 'call');
  expect(logged).toMatchObject([
    { name: 'cart_add', user: 'ada', ok: true },
    { name: 'cart_add', user: 'bob', ok: false },
    { name: 'calculator', user: 'bob', ok: true },
  ]);
});
