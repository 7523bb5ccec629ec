import type { IncomingMessage } from 'node:http';
import type { Eventually } from '../call.ts';
import type { Catalog } from '../catalog.ts';
import type { Granted } from '../scopes.ts';
import { refuseSettings } from '../settings.ts';
import type { Caller } from '../tool.ts';
import { createAuth as createKeyAuth } from './auth/api-key.ts';
import type { Refusal } from './refusal.ts';
import { setting } from './settings.ts';

const OAUTH_SETTINGS = ['ISSUER', 'RESOURCE', 'SCOPES', 'AUDIENCE', 'JWKS_URL'].map(
  (name) => `MCP_OAUTH_${name}`,
);

/** What a credential proves. */
export interface Access {
  /** A shared key admits a client without saying who it is. */
  caller: Caller | undefined;
  granted: Granted;
}

/** A way to tell who may use the server. */
export interface Auth {
  /** Runs before the body is read. Throws a Refusal. */
  authenticate(token: string | undefined): Eventually<Access>;
  /** The answer to a client that has only some of the scopes that its request needs. */
  forbid(missing: string[], needed: string[]): Refusal;
  /** Logs what the operator should know. */
  onListening?(): void;
  /** A public JSON document at this path, which tells clients how to sign in. */
  document?(path: string): object | undefined;
}

interface Scheme {
  createAuth(catalog: Catalog): Auth;
}

export async function loadAuth(catalog: Catalog): Promise<Auth> {
  const wantsOAuth = OAUTH_SETTINGS.some(setting);
  const oauth = wantsOAuth ? await loadScheme('oauth') : undefined;
  if (!oauth) refuseSettings(OAUTH_SETTINGS, 'oauth');
  return oauth && setting('MCP_OAUTH_ISSUER') ? oauth.createAuth(catalog) : createKeyAuth(catalog);
}

async function loadScheme(name: string): Promise<Scheme | undefined> {
  try {
    // The build bundles every file in this folder, where the OAuth add-on puts its own.
    return await import(`./auth/${name}.ts`);
  } catch (error) {
    if (String(error).includes('Module not found in bundle')) return undefined;
    throw error;
  }
}

/** The only place a credential is taken from. URLs end up in logs and browser histories. */
export function bearerToken({ headers }: IncomingMessage): string | undefined {
  return /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
}
