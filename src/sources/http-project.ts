import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readEnvFile } from '../core/env-file.ts';
import { CodedError } from '../core/errors.ts';
import type { Environment } from '../core/host.ts';
import { checkName, deriveName, ownVariable } from '../core/names.ts';
import { BUILT_ENTRY, type Project } from '../core/project.ts';
import type { Value } from '../core/values.ts';
import { withRequest } from './server.ts';
import type { Source, SourceRequest } from './types.ts';

const LOOPBACK_NAMES = ['localhost', '127.0.0.1', '[::1]'];

/** An HTTP project is not deployed: agents get its URL, and connect whenever it runs. */
export function fromHttpProject(project: Project, request: SourceRequest): Source {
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
    kind: 'folder',
    id: root,
    name,
    ownArgs: 0,
    spec: withRequest({ transport: 'http', url: address, headers }, request),
    signsIn: signsIn && !given,
    notes,
    http: { root, url: anyPort ? undefined : url, keyVariable: variable },
    // `npm start` does not build.
    build: existsSync(join(root, BUILT_ENTRY))
      ? undefined
      : { kind: 'generated', root, entry: BUILT_ENTRY },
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
