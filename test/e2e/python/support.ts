import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect, onTestFinished } from 'vitest';
import { httpClient, modern } from '../../support/http-server.ts';
import type { TestProject } from '../../support/projects.ts';
import type { Sandbox } from '../../support/sandbox.ts';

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
      return httpClient(/"url": "(.+?)"/.exec(log)![1]!, key);
    },
  };
}
