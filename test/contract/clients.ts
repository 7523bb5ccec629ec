import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as OldClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as OldStdio } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as OldHttp } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';

export const MODERN = '2026-07-28';
const INFO = { name: 'contract', version: '1.2.3' };

export interface Program {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd?: string;
}

interface Remote {
  url: string;
  key: string;
  log: string[];
  /** A program that serves it on stdio, for the client to use in place of the URL. */
  bridge?: Program;
  stop(): Promise<unknown>;
}

/** A server under test: a program to start, or a running HTTP server. */
export type Target = (env: Record<string, string>) => Program | Promise<Remote>;

export const CLIENTS = [
  { label: '1.x client', major: 1, era: 'legacy' },
  { label: '2.x client with a handshake', major: 2, era: 'legacy' },
  { label: `2.x client on ${MODERN}`, major: 2, era: 'modern' },
] as const;
export type ClientKind = (typeof CLIENTS)[number];

interface ConnectOptions {
  env?: Record<string, string>;
  /** Declares elicitation, and answers with this. */
  elicit?: (message: string) => any;
}

export type Session = Awaited<ReturnType<typeof connect>>;

/** One face for both official clients. */
export async function connect(target: Target, kind: ClientKind, options: ConnectOptions = {}) {
  const { env = {}, elicit } = options;
  const old = kind.major === 1;
  const place = await target(env);
  let stderr = '';
  let transport: any;
  if ('url' in place && !place.bridge) {
    const requestInit = { headers: { authorization: `Bearer ${place.key}` } };
    const Http = old ? OldHttp : StreamableHTTPClientTransport;
    transport = new Http(new URL(place.url), { requestInit });
  } else {
    const program = 'url' in place ? place.bridge! : place;
    transport = new (old ? OldStdio : StdioClientTransport)({ ...program, stderr: 'pipe' });
    transport.stderr.on('data', (chunk: Buffer) => {
      stderr += chunk;
    });
  }

  const capabilities = elicit ? { elicitation: { form: {} } } : {};
  const mode = kind.era === 'modern' ? { pin: MODERN } : 'legacy';
  const client: any = old
    ? new OldClient(INFO, { capabilities })
    : new Client(INFO, { capabilities, versionNegotiation: { mode } });
  if (elicit) {
    const method = old ? ElicitRequestSchema : 'elicitation/create';
    client.setRequestHandler(method, ({ params }: any) => elicit(params.message));
  }
  await client.connect(transport);
  // Only after listing do the clients check results against the output schemas.
  const { tools } = await client.listTools();

  return {
    client: client as Client,
    tools: tools as any[],
    call: (name: string, args: object = {}, callOptions: object = {}): Promise<any> =>
      client.callTool({ name, arguments: args }, ...(old ? [undefined] : []), callOptions),
    stderr: () => ('url' in place ? place.log.join('\n') : stderr),
    async close() {
      await client.close();
      if ('url' in place) await place.stop();
    },
  };
}
