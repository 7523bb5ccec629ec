import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import type { Program } from '../../contract/clients.ts';
import type { Setup } from '../../http/support.ts';
import { httpClient, modern, startHttpServer } from '../../support/http-server.ts';
import { projectAt, type TestProject } from '../../support/projects.ts';
import { createSandbox, type Sandbox } from '../../support/sandbox.ts';
import { packed } from '../support/packed.ts';
import { pypiTool } from '../support/tools.ts';

const PATIENTLY = { timeout: 60_000 };

/** Starts the project's server in another folder. It is killed when the test ends. */
export function startPython(
  sandbox: Sandbox,
  project: TestProject,
  env: Record<string, string> = {},
  args: string[] = [],
) {
  const child = spawn(project.at('.venv/bin/python'), ['-m', 'shop_mcp', ...args], {
    cwd: sandbox.home,
    env: { ...sandbox.env, PORT: '0', ...env },
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const exited = once(child, 'close').then(([code]) => code as number | null);
  let log = '';
  child.stderr.on('data', (text) => {
    log += text;
  });
  const waiting = new Map<number, (reply: any) => void>();
  createInterface(child.stdout).on('line', (line) => {
    const reply = JSON.parse(line);
    waiting.get(reply.id)?.(reply);
  });

  function send(method: string, params: object = {}) {
    const id = waiting.size;
    child.stdin.write(`${JSON.stringify({ ...modern(method, params).body, id })}\n`);
    return new Promise<any>((resolve, reject) => {
      waiting.set(id, resolve);
      exited.then(() => reject(new Error(`The server exited:\n${log}`)));
    });
  }
  const logged = (text: string) => expect.poll(() => log, PATIENTLY).toContain(text);
  return {
    child,
    exited,
    send,
    logged,
    log: () => log,
    events: () => [...log.matchAll(/event: ([a-z ]+)/g)].map((match) => match[1]),
    tool: async (name: string, args: object = {}, _meta: object = {}) =>
      (await send('tools/call', { name, arguments: args, _meta })).result.structuredContent,
    end() {
      child.stdin.end();
      return exited;
    },
    async client(key?: string) {
      await logged('"listening"');
      return httpClient(/"url":"(.+?)"/.exec(log)![1]!, key);
    },
  };
}

/** An installed project with the fixtures, for all the tests of the enclosing block. */
export function usePythonProject(sharedEnv: Record<string, string> = {}) {
  const setup = {} as Setup;
  const python = () => setup.project.at('.venv/bin/python');
  const overHttp = (env: Record<string, string> = {}, flags: string[] = []) =>
    startHttpServer(setup.sandbox, setup.project, env, [...setup.command[1], ...flags], python());
  const onStdio = (env: Record<string, string> = {}, flags: string[] = []): Program => ({
    command: python(),
    args: ['-m', 'shop_mcp', ...flags],
    env: { ...setup.sandbox.env, ...env },
    cwd: setup.sandbox.home,
  });
  setup.start = async (env) => {
    const server = await overHttp(env);
    onTestFinished(async () => void (await server.stop()));
    return server;
  };

  beforeAll(async () => {
    setup.sandbox = createSandbox(packed({ installs: true, path: [await pypiTool('uv==0.14.0')] }));
    await setup.sandbox.createMcpServer(['shop', '-t', 'python'], { reject: true });
    setup.project = projectAt(setup.sandbox, 'shop');
    setup.command = [python(), ['-m', 'shop_mcp', '--http']];
    const fixture = (name: string) => readFileSync(join(import.meta.dirname, name));
    setup.project.write('src/shop_mcp/tools/fixtures.py', fixture('fixtures.py'));
    setup.project.write('src/shop_mcp/server.py', fixture('server_with_provider.py'));
    setup.server = await overHttp(sharedEnv);
  });
  afterAll(async () => {
    await setup.server?.stop();
    setup.sandbox?.remove();
  });
  return { setup, overHttp, onStdio };
}
