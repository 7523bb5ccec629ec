import { connect } from 'node:net';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import type { GenerateOptions } from '../../src/scaffold/generate.ts';
import { fixtureFiles } from '../contract/fixtures.ts';
import { call, type HttpServer, startHttpServer } from '../support/http-server.ts';
import { linkedProject, type TestProject } from '../support/projects.ts';
import { createSandbox, type Sandbox } from '../support/sandbox.ts';

const FILES = {
  'src/tools/mirror.ts': `import { fixture, object } from './_fixture.ts';
    const input = {
      text: { type: 'string', 'x-mcp-header': 'Text' },
      count: { type: 'integer', 'x-mcp-header': 'Count' },
      inner: { type: 'object', properties: { on: { type: 'boolean', 'x-mcp-header': 'On' } } },
    };
    export default fixture('mirror', { input }, (args) => args);`,
  'src/tools/flood.ts': `import { fixture } from './_fixture.ts';
    const input = { events: { type: 'number' }, megabytes: { type: 'number' } };
    export default fixture('flood', { input }, async ({ events, megabytes }, { progress }) => {
      for (let done = 1; done <= events; done++) {
        progress(done, events, 'x'.repeat(100_000));
        await new Promise(setImmediate);
      }
      console.error('{"event":"flooded"}');
      return 'x'.repeat(megabytes * 2 ** 20);
    });`,
  'src/tools/variables.ts': `import { fixture } from './_fixture.ts';
    export default fixture('variables', {}, () => ({ names: Object.keys(process.env) }));`,
  'src/tools/block.ts': `import { setTimeout as sleep } from 'node:timers/promises';
    import { fixture } from './_fixture.ts';
    export default fixture('block', { input: { ms: { type: 'number' } } }, async ({ ms }, { progress }) => {
      progress(1);
      await sleep(10);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
      await sleep(50);
      return { waited: ms };
    });`,
  'src/tools/compute.ts': `import { counts, fixture } from './_fixture.ts';
    export default fixture('compute', { input: { ms: { type: 'number' } } }, ({ ms }) => {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
      return { started: ++counts.started };
    });`,
  'src/tools/scoped.ts': `import { fixture } from './_fixture.ts';
    const tool = fixture('scoped', {}, (_, { caller }) => ({ caller }));
    export default { ...tool, scopes: ['orders:write'] };`,
};

/** Each needs the scope `orders:read`, and gives the subject of its caller. */
const SDK_FILES = {
  'src/resources/private.ts': `import { defineResource } from '../mcp/index.ts';
    export default defineResource({
      name: 'private', uri: 'private://{id}', title: 'Private', description: 'Private.',
      scopes: ['orders:read'],
      list: () => [{ name: 'mine', uri: 'private://mine' }],
      complete: { id: () => ['mine'] },
      read: (_, { caller }) => String(caller?.subject),
    });`,
  'src/resources/ledger.ts': `import { defineResource } from '../mcp/index.ts';
    export default defineResource({
      name: 'ledger', uri: 'ledger://all', title: 'Ledger', description: 'Ledger.',
      scopes: ['orders:read'],
      read: (_, { caller }) => String(caller?.subject),
    });`,
  'src/prompts/private.ts': `import { definePrompt } from '../mcp/index.ts';
    export default definePrompt({
      name: 'private', title: 'Private', description: 'Private.',
      scopes: ['orders:read'],
      get: (_, { caller }) => String(caller?.subject),
    });`,
};

export interface Setup {
  sandbox: Sandbox;
  project: TestProject;
  /** The program that serves the project, and its arguments. */
  command: [string, string[]];
  /** Shared by the tests of one block. */
  server: HttpServer;
  /** A server that ends with the running test. */
  start(env?: Record<string, string>): Promise<HttpServer>;
}

/**
 * A built project with the contract suite's fixture tools and a few more, and a server of it.
 * TEST_LIMITS replaces limits, so that reaching one is quick.
 */
export function useHttpProject(
  options: Partial<GenerateOptions> & { template: 'http' | 'raw-http' },
  env: Record<string, string> = {},
) {
  const setup = {} as Setup;
  beforeAll(async () => {
    const sandbox = createSandbox();
    const project = await linkedProject(sandbox, options);
    const files = {
      ...fixtureFiles(options.template),
      ...FILES,
      ...(options.template === 'http' && SDK_FILES),
    };
    for (const [file, text] of Object.entries(files)) {
      project.write(file, text);
    }
    const file = 'src/mcp/http/limits.ts';
    const override = "Object.assign(LIMITS, JSON.parse(process.env.TEST_LIMITS ?? '{}'));";
    project.write(file, project.read(file) + override);
    await project.script('build');
    async function start(env?: Record<string, string>) {
      const server = await startHttpServer(sandbox, project, env);
      onTestFinished(async () => void (await server.stop()));
      return server;
    }
    Object.assign(setup, { sandbox, project, start, command: [process.execPath, [project.entry]] });
    setup.server = await startHttpServer(sandbox, project, env);
  });
  afterAll(async () => {
    await setup.server?.stop();
    setup.sandbox?.remove();
  });
  return setup;
}

/** A call that streams one progress event at once, and its result after `ms`. */
export const wait = (ms: number) => call('fixture_wait', { ms }, { _meta: { progressToken: 1 } });

export const legacy = (method: string, params?: object, id: string | number = 1) => ({
  jsonrpc: '2.0',
  id,
  method,
  params,
});

export function rawSocket({ url }: HttpServer, data: string) {
  const socket = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {});
  socket.write(data);
  return socket;
}

export function rawPost({ key }: HttpServer, message: object, extra = '') {
  const body = JSON.stringify(message);
  return (
    `POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${key}\r\n${extra}` +
    'Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n' +
    `Content-Length: ${body.length}\r\n\r\n${body}`
  );
}

export const HEALTH = { method: 'GET', path: '/health' };

export async function counts(server: HttpServer) {
  return (await server.send(call('fixture_counts'))).json.result.structuredContent;
}

export const POLL = { timeout: 30_000, interval: 20 };
