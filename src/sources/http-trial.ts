import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { readEnvFile } from '../core/env-file.ts';
import { CodedError, cancelled } from '../core/errors.ts';
import type { Context, Environment } from '../core/host.ts';
import { BUILT_ENTRY } from '../core/project.ts';
import type { ServerSpec } from '../core/server.ts';
import { expandValue, showValue } from '../core/values.ts';
import { buildProject } from '../releases/build.ts';
import { OutputTail } from '../system/output-tail.ts';
import { startProcess } from '../system/process.ts';
import { lastingNode } from './lasting-paths.ts';
import type { HttpProject, Trial } from './types.ts';

const START_MS = 30_000;
const HEALTH_MS = 2000;

/** Tries an HTTP project where it already listens, or else starts it for a moment. */
export async function startHttpTrial(
  { root, url, keyVariable }: HttpProject,
  context: Context,
  env: Environment,
): Promise<Trial> {
  const file = join(root, '.env');
  const settings = readEnvFile(file);
  // A fresh clone has no key yet, and a server that we start can take any.
  const key =
    settings.MCP_API_KEY || (context.host.env[keyVariable] ?? randomBytes(32).toString('hex'));
  const at =
    (local: string): Trial['adapt'] =>
    (spec): ServerSpec =>
      spec.transport === 'stdio' ? spec : withKey({ ...spec, url: local }, keyVariable, key);
  if (url && (await isRunning(url))) {
    const advice = `Something already listens at ${url}. If it is another server, set a free PORT in ${file}.`;
    return { adapt: at(url), advice, stop(): void {} };
  }
  const started = await start(root, { ...settings, ...env, MCP_API_KEY: key }, context);
  return { adapt: at(started.url), stop: started.stop };
}

function withKey(spec: ServerSpec, variable: string, key: string): ServerSpec {
  if (spec.transport === 'stdio') return spec;
  const { Authorization } = spec.headers;
  if (!Authorization || !showValue(Authorization).includes(`{${variable}}`)) return spec;
  const filled = expandValue(Authorization, { [variable]: key });
  return { ...spec, headers: { ...spec.headers, Authorization: filled } };
}

async function isRunning(url: string): Promise<boolean> {
  const options = {
    signal: AbortSignal.timeout(HEALTH_MS),
    redirect: 'manual',
    method: 'HEAD',
  } as const;
  return fetch(new URL('/health', url), options).then(
    () => true,
    () => false,
  );
}

/** Runs the server on a free loopback port, so that it cannot collide with one started meanwhile. */
async function start(
  root: string,
  settings: Environment,
  context: Context,
): Promise<{ url: string; stop: () => void }> {
  const { host, signal } = context;
  await buildProject(root, context);
  context.onProgress?.('Starting the server for a moment');
  const env = { ...host.env, ...settings, HOST: '127.0.0.1', PORT: '0' };
  const { child, tree } = startProcess([lastingNode(host), join(root, BUILT_ENTRY)], {
    cwd: root,
    env,
    signal,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const timer = setTimeout(tree.kill, START_MS);
  const output = new OutputTail(env);
  child.on('error', ({ message }) => output.add(message));
  try {
    for await (const line of createInterface({ input: child.stderr as Readable })) {
      const url = /"event":"listening".*"url":"([^"]+)"/.exec(line)?.[1];
      if (url) return { url, stop: tree.kill };
      output.add(`${line}\n`);
    }
  } finally {
    clearTimeout(timer);
    // Its request log must not fill the pipe.
    child.stderr?.resume();
  }
  tree.kill();
  if (signal?.aborted) throw cancelled();
  throw new CodedError('start-failed', `The server in ${root} did not start:\n${output.text()}`, {
    hint: 'Fix the problem shown above, until npm start works there.',
  });
}
