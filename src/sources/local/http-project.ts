import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { readEnvFile } from '../../core/env-file.ts';
import { asCodedError, CodedError, cancelled } from '../../core/errors.ts';
import type { Context, Environment } from '../../core/host.ts';
import { BUILT_ENTRY, type Project } from '../../core/project.ts';
import type { ServerSpec } from '../../core/server.ts';
import { expandValue, showValue, type Value } from '../../core/values.ts';
import { buildProject } from '../../releases/build.ts';
import { OutputTail } from '../../system/output-tail.ts';
import { startProcess } from '../../system/process.ts';
import { lastingNode } from '../lasting-paths.ts';
import { checkName, deriveName, ownVariable } from '../names.ts';
import { withRequest } from '../server.ts';
import type { Adapt, Provisioned, SourcedServer, SourceRequest } from '../types.ts';

const START_MS = 30_000;
const HEALTH_MS = 2000;
const LOOPBACK_NAMES = ['localhost', '127.0.0.1', '[::1]'];

/** An HTTP project is not deployed: agents get its URL, and connect whenever it runs. */
export function fromHttpProject(project: Project, request: SourceRequest): SourcedServer {
  const { root } = project;
  const name = checkName(request.name ?? deriveName(project.name));
  const file = join(root, '.env');
  const settings = readEnvFile(file);
  // Port 0 is any free one, which does for a trial and for no agent.
  const anyPort = request.trial && settings.PORT === '0';
  const url = urlOf(anyPort ? {} : settings, file);
  const notes = [`Agents reach ${name} while it runs: npm start, in ${root}.`];

  const given = Object.keys(request.headers ?? {}).some((it) => /^authorization$/i.test(it));
  const signsIn = project.addons.includes('oauth') && Boolean(settings.MCP_OAUTH_ISSUER);
  const key = settings.MCP_API_KEY || undefined;
  const variable = ownVariable(name, 'API_KEY');
  const headers: Record<string, Value> = {};
  if (!given && !signsIn && (request.scope === 'project' || (request.trial && !key))) {
    headers.Authorization = ['Bearer ', { variable }];
    notes.push(
      `Set ${variable} to the MCP_API_KEY in ${file} where the agent starts: export ${variable}=...`,
    );
  } else if (!given && !signsIn) {
    if (!key) throw missingKey(file);
    headers.Authorization = `Bearer ${key}`;
  }

  // Clients refuse to sign in at any other address than the one in the server's metadata.
  const address = (signsIn && settings.MCP_OAUTH_RESOURCE) || url;

  return {
    name,
    spec: withRequest({ transport: 'http', url: address, headers }, request),
    signsIn: signsIn && !given,
    notes,
    async provision(context, { verify } = {}): Promise<Provisioned> {
      if (!verify) {
        // `npm start` does not build.
        if (!existsSync(join(root, BUILT_ENTRY))) await buildProject(root, context);
        return { notes: [] };
      }
      const running = !anyPort && (await isRunning(url));
      // A fresh clone has no key yet, and a server that we start can take any.
      const trialKey = key ?? context.host.env[variable] ?? randomBytes(32).toString('hex');
      const at =
        (local: string): Adapt =>
        (spec): ServerSpec =>
          withKey(
            { ...spec, ...(spec.transport !== 'stdio' && { url: local }) },
            variable,
            trialKey,
          );
      if (running) await verify(at(url)).catch((error) => blamePort(error, url, file));
      else await whileStarted(root, settings, trialKey, context, (local) => verify(at(local)));
      return { notes: [] };
    },
  };
}

function urlOf({ HOST, PORT, MCP_ALLOWED_HOSTS = '' }: Environment, file: string): string {
  const bound = !HOST || HOST === '0.0.0.0' || HOST === '::' ? '127.0.0.1' : HOST.toLowerCase();
  const host = bound.includes(':') ? `[${bound}]` : bound;
  const url = `http://${host}:${PORT || 3202}/mcp`;
  if (!URL.canParse(url) || !(Number(PORT || 1) > 0)) {
    const message = `HOST and PORT in ${file} give no address to register: ${url}`;
    throw new CodedError('bad-project', message, { hint: 'Set PORT to a number from 1 to 65535.' });
  }
  const allowed = MCP_ALLOWED_HOSTS.toLowerCase().split(/(?::\d+)?(?:[\s,]+|$)/);
  if ([...LOOPBACK_NAMES, ...allowed].includes(host)) return url;
  throw new CodedError('bad-project', `The server would refuse agents at ${url} with 403.`, {
    hint: `Add ${host} to MCP_ALLOWED_HOSTS in ${file}.`,
  });
}

function missingKey(file: string): CodedError {
  return new CodedError(
    'missing-key',
    `${file} has no MCP_API_KEY, which agents need to connect.`,
    {
      hint: 'Copy .env.example to .env and set a long random key there.',
    },
  );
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

function blamePort(error: unknown, url: string, file: string): never {
  const { code, message, hint, kind } = asCodedError(error);
  throw new CodedError(code, message, {
    hint: `Something already listens at ${url}. If it is another server, set a free PORT in ${file}. Otherwise: ${hint}`,
    kind,
    cause: error,
  });
}

/** Runs the server on a free loopback port, so that it cannot collide with one started meanwhile. */
async function whileStarted(
  root: string,
  settings: Environment,
  key: string,
  context: Context,
  work: (url: string) => Promise<unknown>,
): Promise<void> {
  const { host, signal } = context;
  await buildProject(root, context);
  context.onProgress?.('Starting the server for a moment');
  const env = { ...host.env, ...settings, HOST: '127.0.0.1', PORT: '0', MCP_API_KEY: key };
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
      if (!url) {
        output.add(`${line}\n`);
        continue;
      }
      clearTimeout(timer);
      await work(url);
      return;
    }
    if (signal?.aborted) throw cancelled();
    throw new CodedError('start-failed', `The server in ${root} did not start:\n${output.text()}`, {
      hint: 'Fix the problem shown above, until npm start works there.',
    });
  } finally {
    clearTimeout(timer);
    tree.kill();
  }
}
