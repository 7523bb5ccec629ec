import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { exportJWK, generateKeyPair, type JWTPayload, SignJWT } from 'jose';

/** The public URL that the server under test is given. Nothing connects to it. */
export const RESOURCE = 'https://mcp.example.com/mcp';

export interface Issuer {
  url: string;
  /** The settings that make a server trust this issuer. */
  env: Record<string, string>;
  /** A good token, unless `claims` spoil it. */
  token(claims?: JWTPayload, type?: string): Promise<string>;
  stop(): void;
}

/** Just enough of an authorization server, on loopback: metadata, a key, and tokens on demand. */
export async function startIssuer(): Promise<Issuer> {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const documents: Record<string, object> = {
    '/.well-known/openid-configuration': { issuer: url, jwks_uri: `${url}/keys` },
    '/keys': { keys: [await exportJWK(publicKey)] },
  };
  server.on('request', (request, response) => {
    const document = documents[request.url ?? ''];
    response.writeHead(document ? 200 : 404).end(JSON.stringify(document));
  });

  return {
    url,
    env: { MCP_OAUTH_ISSUER: url, MCP_OAUTH_RESOURCE: RESOURCE },
    token(claims, typ) {
      const exp = Math.floor(Date.now() / 1000) + 600;
      return new SignJWT({ iss: url, aud: RESOURCE, sub: 'user-1', exp, ...claims })
        .setProtectedHeader({ alg: 'ES256', typ })
        .sign(privateKey);
    },
    stop: () => server.close().closeAllConnections(),
  };
}
