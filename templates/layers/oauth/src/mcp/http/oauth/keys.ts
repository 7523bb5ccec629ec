import { createLocalJWKSet, createRemoteJWKSet, errors, type JWTVerifyGetKey } from 'jose';
import { log } from '../../log.ts';
import { isSecureUrl, type OAuthSettings } from './settings.ts';

const DISCOVERY_TIMEOUT_MS = 5000;
/** Keys are fetched again at this age, so that one that is withdrawn stops working. */
const FRESH_MS = 10 * 60_000;
/** While the issuer is down, keys serve until this age. */
const USABLE_MS = 6 * 60 * 60_000;
/** Anyone can send a token that names an unknown key, and each must not cost a fetch. */
const COOLDOWN_MS = 30_000;
const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 60_000;

/** The issuer's keys cannot be had, so a token is neither good nor bad. */
export class KeysUnavailable extends Error {}

/**
 * Finds a token's signing key. Nothing is fetched before the first token, so the server starts
 * while the issuer is down. The cache in `jose` would drop its keys then, and fetch for every call.
 */
export function issuerKeys(settings: OAuthSettings): JWTVerifyGetKey {
  let known: { find: JWTVerifyGetKey; at: number } | undefined;
  let fetching: Promise<void> | undefined;
  let failures = 0;
  let nextFetchAt = 0;

  async function fetchAndKeep(): Promise<void> {
    try {
      known = { find: await fetchKeys(settings), at: Date.now() };
      failures = 0;
      nextFetchAt = Date.now() + COOLDOWN_MS;
    } catch (cause) {
      nextFetchAt = Date.now() + Math.min(FIRST_PAUSE_MS * 2 ** failures++, LONGEST_PAUSE_MS);
      const { issuer } = settings;
      log('error', 'oauth_keys_unavailable', { issuer, error: (cause as Error).message });
    }
    fetching = undefined;
  }

  function refresh(): Promise<void> | undefined {
    if (Date.now() >= nextFetchAt) fetching ??= fetchAndKeep();
    return fetching;
  }

  const age = (): number => Date.now() - (known?.at ?? 0);
  const find: JWTVerifyGetKey = (header, token) => {
    if (!known || age() > USABLE_MS) throw new KeysUnavailable();
    return known.find(header, token);
  };

  return async (header, token) => {
    if (age() > FRESH_MS) {
      const refreshed = refresh();
      // An issuer that is known to be down keeps no call waiting that the old keys can serve.
      if (failures === 0 || age() > USABLE_MS) await refreshed;
    }
    try {
      return await find(header, token);
    } catch (error) {
      if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
      await refresh();
      if (failures > 0) throw new KeysUnavailable();
      return find(header, token);
    }
  };
}

async function fetchKeys({ issuer, jwksUrl }: OAuthSettings): Promise<JWTVerifyGetKey> {
  const remote = createRemoteJWKSet(new URL(jwksUrl ?? (await discoverJwksUrl(issuer))));
  await remote.reload();
  return createLocalJWKSet(remote.jwks() ?? { keys: [] });
}

async function discoverJwksUrl(issuer: string): Promise<string> {
  const { origin, pathname } = new URL(issuer);
  const path = pathname.replace(/\/$/, '');
  const candidates = new Set([
    `${origin}/.well-known/oauth-authorization-server${path}`,
    `${origin}/.well-known/openid-configuration${path}`,
    `${origin}${path}/.well-known/openid-configuration`,
  ]);
  let fault = `${issuer} publishes no metadata. Set MCP_OAUTH_JWKS_URL.`;
  for (const url of candidates) {
    const metadata = await fetchMetadata(url);
    if (!metadata) continue;
    if (metadata.issuer !== issuer) fault = `Set MCP_OAUTH_ISSUER to exactly ${metadata.issuer}.`;
    else if (isSecureUrl(metadata.jwks_uri)) return metadata.jwks_uri;
    else fault = `${url} has no https jwks_uri. Set MCP_OAUTH_JWKS_URL.`;
  }
  throw new Error(fault);
}

async function fetchMetadata(url: string): Promise<Record<string, unknown> | undefined> {
  const signal = AbortSignal.timeout(DISCOVERY_TIMEOUT_MS);
  const response = await fetch(url, { signal, redirect: 'manual' });
  // Some issuers answer every path with their sign-in page.
  const metadata = (await response.json().catch(() => undefined)) as Record<string, unknown>;
  return response.ok && metadata?.issuer ? metadata : undefined;
}
