import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { browse, startProvider } from '../e2e/support/oidc.ts';

export type Service = Awaited<ReturnType<typeof startService>>;

/**
 * A server on the official SDK, behind oidc-provider. The provider rotates refresh tokens, and ends
 * a sign-in when it sees one twice. `whoami` names the account, and `pay` needs a further scope.
 */
export async function startService(settings: object = {}, whoami = 'whoami') {
  const state = {
    lifetimeSeconds: 3600,
    /** Tokens that the server treats as expired. */
    expired: new Set<string>(),
    seen: new Set<string>(),
    refused: [] as string[],
    refusesAll: false,
    providerIsDown: false,
    /** Holds each answer of the token endpoint back. */
    beforeToken: async () => {},
    onCall: (_account: string) => {},
    grants: [] as string[],
  };
  const { issuer, provider, stop } = await startProvider(['mcp', 'pay'], {
    rotateRefreshToken: true,
    ttl: { AccessToken: () => state.lifetimeSeconds },
    ...settings,
    features: {
      deviceFlow: { enabled: true },
      revocation: { enabled: true },
      resourceIndicators: {
        enabled: true,
        getResourceServerInfo: () => ({ scope: 'mcp pay', accessTokenFormat: 'opaque' }),
      },
      ...(settings as any).features,
    },
  });
  provider.use(async (context: any, next: () => Promise<void>) => {
    if (state.providerIsDown) {
      context.status = 503;
      return;
    }
    await next();
    if (context.path !== '/token') return;
    state.grants.push(`${context.oidc.params.grant_type} ${context.status}`);
    await state.beforeToken();
  });

  const handler = createMcpHandler(({ authInfo }) => {
    const server = new McpServer({ name: 'bank', version: '1.0.0' });
    const tool = (name: string, answer: unknown) =>
      server.registerTool(name, { description: `Gives the caller's ${name}.` }, () => ({
        content: [{ type: 'text', text: String(answer) }],
      }));
    tool(whoami, `account ${authInfo?.extra?.account}`);
    tool('token', authInfo?.token);
    tool('pay', 'paid');
    return server;
  });

  const server = createServer(async (request, response) => {
    if (request.url!.startsWith('/.well-known/oauth-protected-resource')) {
      const metadata = {
        resource: url,
        authorization_servers: [issuer],
        scopes_supported: ['mcp'],
      };
      return void response.end(JSON.stringify(metadata));
    }
    const body = await text(request);
    const token = request.headers.authorization?.replace('Bearer ', '') ?? '';
    const found = token && (await provider.AccessToken.find(token));
    const refuse = (status: number, more = '') => {
      state.refused.push(token);
      const metadata = new URL('/.well-known/oauth-protected-resource/mcp', url);
      response
        .writeHead(status, { 'www-authenticate': `Bearer ${more}resource_metadata="${metadata}"` })
        .end();
    };
    if (
      !found ||
      found.isExpired ||
      found.aud !== url ||
      state.expired.has(token) ||
      state.refusesAll
    )
      return refuse(401);
    state.seen.add(token);
    if (body.includes('"tools/call"')) state.onCall(found.accountId);
    const scopes = found.scope.split(' ');
    if (body.includes('"name":"pay"') && !scopes.includes('pay'))
      return refuse(403, 'error="insufficient_scope", scope="pay", ');
    const init = {
      method: request.method,
      headers: request.headers as any,
      body: body || undefined,
    };
    const authInfo = {
      token,
      clientId: found.clientId,
      scopes,
      extra: { account: found.accountId },
    };
    const answer = await handler.fetch(new Request(url, init), { authInfo });
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    for await (const chunk of answer.body ?? []) response.write(chunk);
    response.end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url: string = `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;

  return Object.assign(state, {
    url,
    issuer,
    provider,
    /** The server no longer takes any token that it has seen. */
    expire() {
      for (const token of state.seen) state.expired.add(token);
    },
    refreshes: () => state.grants.filter((grant) => grant.startsWith('refresh_token')),
    stop() {
      stop();
      server.close().closeAllConnections();
    },
  });
}

/** A browser on this machine, whose user signs in and agrees. */
export async function signInAs(user: string, address: string) {
  const end = await browse(new URL(address), user);
  if (end.pathname === '/callback') await fetch(end);
}
