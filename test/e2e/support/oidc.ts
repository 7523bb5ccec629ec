import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { exportJWK, generateKeyPair } from 'jose';
import Provider from 'oidc-provider';

export const REDIRECT_URL = 'http://127.0.0.1/callback';
export const MACHINE = { clientId: 'machine', clientSecret: 'a secret for tests' };

/**
 * A real authorization server on loopback, which issues JWTs for any resource. Clients register
 * with the first scope, and may ask for the others later.
 */
export async function startProvider(scopes: string[], { features, ...settings }: any = {}) {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const { privateKey } = await generateKeyPair('RS256', { extractable: true });
  const provider = new Provider(issuer, {
    jwks: { keys: [await exportJWK(privateKey)] },
    scopes: ['openid', 'offline_access', scopes[0]],
    clients: [
      {
        client_id: MACHINE.clientId,
        client_secret: MACHINE.clientSecret,
        grant_types: ['client_credentials'],
        response_types: [],
      },
    ],
    ...settings,
    features: {
      registration: { enabled: true },
      clientCredentials: { enabled: true },
      resourceIndicators: {
        enabled: true,
        getResourceServerInfo: () => ({ scope: scopes.join(' '), accessTokenFormat: 'jwt' }),
      },
      ...features,
    },
  });
  server.on('request', (request, response) => provider.callback()(request, response));
  return { issuer, provider, stop: () => server.close().closeAllConnections() };
}

/** Plays the browser: signs in as `user`, consents, and returns what the redirect carries. */
export async function signIn(authorizationUrl: URL, user: string) {
  return (await browse(authorizationUrl, user)).searchParams;
}

/** Submits each of the provider's forms. It gives the address at which it left, or found no more. */
export async function browse(authorizationUrl: URL, user: string) {
  const cookies = new Map<string, string>();
  let url = authorizationUrl;
  let body: URLSearchParams | undefined;
  while (url.origin === authorizationUrl.origin) {
    const headers = { cookie: [...cookies.values()].join('; ') };
    const response = await fetch(url, {
      method: body ? 'POST' : 'GET',
      body,
      headers,
      redirect: 'manual',
    });
    for (const cookie of response.headers.getSetCookie()) {
      cookies.set(cookie.split('=')[0]!, cookie.split(';')[0]!);
    }
    const page = await response.text();
    const location = response.headers.get('location');
    if (response.status >= 400)
      throw new Error(`The provider answered ${response.status}: ${page}`);
    const hidden = [...page.matchAll(/type="hidden" name="(\w+)" value="([^"]*)"/g)];
    if (!location && hidden.length === 0) break;
    const fields = Object.fromEntries(hidden.map(([, name, value]) => [name, value]));
    body = location ? undefined : new URLSearchParams({ ...fields, login: user, password: 'any' });
    url = new URL(location ?? /<form[^>]* action="([^"]+)"/.exec(page)![1]!, url);
  }
  return url;
}
