import { errors, jwtVerify } from 'jose';
import type { Catalog } from '../../catalog.ts';
import { missingScopes } from '../../scopes.ts';
import type { Caller } from '../../tool.ts';
import type { Auth } from '../auth.ts';
import { issuerKeys, KeysUnavailable } from '../oauth/keys.ts';
import { readOAuthSettings } from '../oauth/settings.ts';
import { toCaller } from '../oauth/token.ts';
import { Refusal } from '../refusal.ts';
import { declaredScopes, readHierarchy } from '../scopes.ts';

const METADATA_PATH = '/.well-known/oauth-protected-resource';
/** An issuer whose clock is a little ahead gives out tokens that are not valid yet. */
const CLOCK_SKEW_S = 30;

/** Admits the clients that have an access token from the issuer, made out to this server. */
export function createAuth(catalog: Catalog): Auth {
  const settings = readOAuthSettings();
  const { issuer, audience, resource } = settings;
  const keys = issuerKeys(settings);
  const withImplied = readHierarchy();
  const { origin, pathname } = new URL(resource);
  const metadataPath = METADATA_PATH + pathname.replace(/\/$/, '');

  /** Tells a client where to get a token, and which scopes to ask for (RFC 6750 and 9728). */
  function challenge(error: string | undefined, message: string, scopes: string[]): Refusal {
    const fields = { error, scope: scopes.join(' '), resource_metadata: origin + metadataPath };
    const pairs = Object.entries(fields).flatMap(([key, value]) =>
      value ? `${key}="${value}"` : [],
    );
    const status = error === 'insufficient_scope' ? 403 : 401;
    const headers = { 'www-authenticate': `Bearer ${pairs.join(', ')}` };
    return new Refusal(status, error ?? 'unauthorized', message, headers);
  }

  /** Names all that the request needs, so that one more sign-in is enough. */
  function forbid(missing: string[], needed: string[]): Refusal {
    const all = [...new Set([...settings.scopes, ...needed])];
    return challenge('insufficient_scope', `The token lacks: ${missing.join(' ')}.`, all);
  }

  async function verify(token: string): Promise<Caller> {
    try {
      const options = { issuer, audience, requiredClaims: ['exp'], clockTolerance: CLOCK_SKEW_S };
      return toCaller(await jwtVerify(token, keys, options));
    } catch (error) {
      if (error instanceof errors.JOSEError) {
        throw challenge('invalid_token', `Bad token: ${error.message}.`, settings.scopes);
      }
      if (!(error instanceof KeysUnavailable)) throw error;
      // Not a 401, which would make clients throw good tokens away.
      const message = 'Tokens cannot be checked just now. Try again.';
      throw new Refusal(503, 'temporarily_unavailable', message, { 'retry-after': '5' });
    }
  }

  return {
    async authenticate(token) {
      if (!token) throw challenge(undefined, 'Sign in to use this server.', settings.scopes);
      const caller = await verify(token);
      const granted = withImplied(caller.scopes);
      const missing = missingScopes(settings.scopes, granted);
      if (missing.length > 0) throw forbid(missing, []);
      return { caller: { ...caller, scopes: [...granted] }, granted };
    },

    forbid,

    document(path) {
      if (path !== metadataPath && path !== METADATA_PATH) return undefined;
      const scopes = [...new Set([...settings.scopes, ...declaredScopes(catalog)])];
      return {
        resource,
        resource_name: catalog.identity.name,
        authorization_servers: [issuer],
        bearer_methods_supported: ['header'],
        scopes_supported: scopes.length > 0 ? scopes : undefined,
      };
    },
  };
}
