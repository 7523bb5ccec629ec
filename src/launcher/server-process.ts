import { once } from 'node:events';
import { existsSync } from 'node:fs';
import type { Readable, Writable } from 'node:stream';
import { CodedError, systemCode } from '../core/errors.ts';
import type { StdioTransport } from '../core/server.ts';
import { startProcess } from '../system/process.ts';
import type { Upstream } from './upstream.ts';

const KILL_AFTER_MS = 2000;

/**
 * A launcher that gets a SIGKILL can do nothing more, so a shell waits for the end of a pipe from
 * it, and then ends the server's process group. On Windows, Node's job object ends the child alone.
 */
const WATCHDOG = `read group || exit; read _
kill -s TERM -- "-$group" && sleep ${KILL_AFTER_MS / 1000} && kill -s KILL -- "-$group"`;

export async function startServer(
  { command, args, env, cwd }: StdioTransport<string>,
  { readsErrors }: { readsErrors: boolean },
): Promise<Upstream> {
  const watchdog =
    process.platform === 'win32'
      ? undefined
      : startProcess(['/bin/sh', '-c', WATCHDOG], {
          cwd: '/',
          env: { PATH: `/usr/bin:/bin:${env.PATH}` },
          stdio: ['pipe', 'ignore', 'ignore'],
        }).child;
  watchdog?.on('error', () => {}).stdin?.on('error', () => {});
  const { child, tree } = startProcess([command, ...args], {
    cwd,
    env,
    stdio: ['pipe', 'pipe', readsErrors ? 'pipe' : 'inherit'],
  });
  if (child.pid) watchdog?.stdin?.write(`${child.pid}\n`);
  child.once('close', () => watchdog?.kill('SIGKILL'));
  await once(child, 'spawn').catch((cause) => {
    throw startError(cause, command, cwd);
  });

  const [input, output] = [child.stdin as Writable, child.stdout as Readable];
  // That a server has closed its input shows when it exits.
  input.on('error', () => {});
  let timer: NodeJS.Timeout | undefined;
  child.once('exit', () => {
    clearTimeout(timer);
    tree.kill();
    // A daemon that it left behind may hold the pipes open.
    timer = setInterval(() => {
      if (!output.isPaused()) for (const pipe of child.stdio) pipe?.destroy();
    }, 500);
  });
  const upstream: Upstream = {
    input,
    output,
    errors: child.stderr ?? undefined,
    closed: new Promise((resolve) => {
      child.on('error', ({ message }) => resolve(`could not be started: ${message}`));
      child.once('close', (code, signal) => {
        clearInterval(timer);
        upstream.exitCode = code ?? 1;
        resolve(signal ? `was ended by ${signal}` : `exited with code ${code}`);
      });
    }),
    stop(): void {
      if (timer) return;
      tree.terminate();
      timer = setTimeout(tree.kill, KILL_AFTER_MS);
    },
  };
  return upstream;
}

function startError(cause: unknown, command: string, cwd = '.'): CodedError {
  const code = systemCode(cause);
  const problem = !existsSync(cwd)
    ? `its folder, ${cwd}, does not exist`
    : code === 'ENOENT'
      ? `${command} was not found`
      : `${command} cannot be run (${code})`;
  return new CodedError('start-failed', `The server cannot start: ${problem}.`, {
    hint: 'Run mcp-install doctor.',
    cause,
  });
}
