import { join } from 'node:path';
import { sha256 } from '../core/hash.ts';
import type { Host } from '../core/host.ts';
import type { SecretStore } from '../secrets/store.ts';
import { stateFolder } from '../state/folder.ts';
import { withLock } from '../system/lock.ts';
import type { Choices } from './types.ts';

/** The installation that a sign-in belongs to. Two names for one URL can be two accounts. */
export interface Owner {
  name: string;
  project?: string;
  /** What to give `login`, where that is not the name. */
  target?: string;
}

export interface Client {
  id: string;
  secret?: string;
  /** As `token_endpoint_auth_method`. */
  authentication: string;
}

export interface Tokens {
  access: string;
  refresh?: string;
  /** Milliseconds since 1970. Both are absent where the provider states no lifetime. */
  expiresAt?: number;
  refreshAt?: number;
}

/** All that a refresh needs, so that no later discovery can send the tokens elsewhere. */
export interface SignInRecord {
  /** The only server that gets the tokens, by `addressOf`. */
  address: string;
  issuer: string;
  tokenEndpoint: string;
  revocationEndpoint?: string;
  resource?: string;
  client: Client;
  scopes: string[];
  choices: Choices;
  /** Absent once the provider has refused to refresh them. */
  tokens?: Tokens;
}

/** The name of a sign-in in the secret store. */
export function recordKey({ name, project }: Owner): string {
  const identity = JSON.stringify([name, project]);
  return `oauth:${sha256().update(identity).digest('hex').slice(0, 32)}`;
}

/** Equal for the URLs of one server. A query only sets its options. */
export function addressOf(url: string): string {
  const { origin, pathname } = URL.parse(url) ?? { origin: url, pathname: '' };
  return origin + pathname.replace(/\/$/, '');
}

export async function readRecord(
  store: SecretStore,
  key: string,
): Promise<SignInRecord | undefined> {
  const text = await store.get(key);
  return text === undefined ? undefined : JSON.parse(text);
}

/** Held by whoever changes a record. A provider ends a sign-in whose refresh token it sees twice. */
export function withRecordLock<T>(key: string, host: Host, work: () => Promise<T>): Promise<T> {
  return withLock(join(stateFolder(host), 'secrets', key.replace(':', '-')), work);
}
