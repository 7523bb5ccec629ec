import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { freePort } from '../../support/http-server.ts';
import { testSandbox } from '../../support/test-sandbox.ts';
import { startPostgres } from './postgres.ts';
import { installOnce } from './tools.ts';

const MODULE = 'github.com/modelcontextprotocol/registry';
const VERSION = 'v1.8.23';
const SCHEMA = 'https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json';
export const ANONYMOUS = 'io.modelcontextprotocol.anonymous';

/** Builds the MCP registry's own server, which takes Go 1.26. Gives its program and its source. */
async function installRegistry() {
  const folder = await installOnce(
    `go-registry-${VERSION}`,
    (folder, run) =>
      run('env', [
        ...[`GOPATH=${folder}`, 'GOFLAGS=-modcacherw', 'GOTOOLCHAIN=local', 'CGO_ENABLED=0'],
        'GOPROXY=https://proxy.golang.org',
        ...['go', 'install', `${MODULE}/cmd/registry@${VERSION}`],
      ]),
    ['/usr/local/go/bin'],
  );
  return {
    program: join(folder, 'bin/registry'),
    source: join(folder, `pkg/mod/${MODULE}@${VERSION}`),
  };
}

/** The real registry and its PostgreSQL on loopback, with the entries that its authors seed it with. */
export async function startRealRegistry() {
  const { program, source } = await installRegistry();
  const sandbox = testSandbox();
  const database = await startPostgres(sandbox, 50);
  const port = await freePort();
  const settings = {
    SERVER_ADDRESS: `127.0.0.1:${port}`,
    DATABASE_URL: `${database.url}?sslmode=disable`,
    JWT_PRIVATE_KEY: randomBytes(32).toString('hex'),
    SEED_FROM: join(source, 'data/seed.json'),
    ENABLE_REGISTRY_VALIDATION: 'false',
    MALWARE_CHECK_MODE: 'off',
    ENABLE_ANONYMOUS_AUTH: 'true',
  };
  const env = Object.entries(settings).map(([name, value]) => [`MCP_REGISTRY_${name}`, value]);
  const server = sandbox.run(program, [], { env: Object.fromEntries(env) });
  const url = `http://127.0.0.1:${port}`;
  async function close() {
    server.kill();
    await server;
  }
  onTestFinished(close);
  async function send(method: string, path: string, body?: object, token?: string) {
    const response = await fetch(`${url}/v0.1${path}`, {
      method,
      headers: { 'content-type': 'application/json', authorization: `Bearer ${token}` },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response.json();
  }
  const signedIn = async (method: string, path: string, body: object) =>
    send(method, path, body, (await send('POST', '/auth/none')).registry_token);
  await vi
    .waitFor(() => send('GET', '/ping'), { timeout: 120_000, interval: 250 })
    .catch(async (error) => {
      await close();
      throw new Error((await server).stderr, { cause: error });
    });

  return {
    url,
    source,
    close,
    /** Its name must begin with `ANONYMOUS`. */
    publish: (entry: object) => signedIn('POST', '/publish', { $schema: SCHEMA, ...entry }),
    mark: (name: string, version: string, status: string, statusMessage?: string) =>
      signedIn('PATCH', `/servers/${encodeURIComponent(name)}/versions/${version}/status`, {
        status,
        statusMessage,
      }),
  };
}
