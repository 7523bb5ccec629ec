import { timingSafeEqual } from 'node:crypto';
import type { Catalog } from '../../catalog.ts';
import { ConfigError } from '../../errors.ts';
import { log } from '../../log.ts';
import { type Granted, missingScopes } from '../../scopes.ts';
import type { Auth } from '../auth.ts';
import { Refusal } from '../refusal.ts';
import { declaredScopes, readHierarchy, scopeSetting } from '../scopes.ts';
import { setting } from '../settings.ts';

const EXAMPLE_KEY = 'replace-me-with-a-long-random-key';
const SHORTEST_KEY = 32;

/** Admits the clients that know `MCP_API_KEY`. */
export function createAuth(catalog: Catalog): Auth {
  const key = Buffer.from(readKey());
  const access = { caller: undefined, granted: readGranted() };
  return {
    authenticate(token = '') {
      const given = Buffer.from(token);
      const sameLength = given.length === key.length;
      // A token of the wrong length costs the same comparison, so the length does not show either.
      if (timingSafeEqual(sameLength ? given : key, key) && sameLength) return access;
      throw new Refusal(401, 'invalid_token', 'Send the header "Authorization: Bearer <key>".', {
        'www-authenticate': 'Bearer',
      });
    },
    // No challenge, which would send a client looking for a sign-in that does not exist.
    forbid: (missing) => new Refusal(403, 'insufficient_scope', advice(missing)),
    onListening() {
      const lacking = missingScopes(declaredScopes(catalog), access.granted);
      if (lacking.length > 0) log('warn', 'key_lacks_scopes', { advice: advice(lacking) });
    },
  };
}

function readGranted(): Granted {
  const granted = readHierarchy()(scopeSetting('MCP_API_KEY_SCOPES'));
  return granted.has('*') ? { has: () => true } : granted;
}

function advice(missing: string[]): string {
  return `The key lacks: ${missing.join(' ')}. The server grants scopes in MCP_API_KEY_SCOPES.`;
}

function readKey(): string {
  const key = setting('MCP_API_KEY') ?? '';
  const fault = faultIn(key);
  if (!fault) return key;
  throw new ConfigError(
    `MCP_API_KEY ${fault}. Set it, in .env or the environment, to the output of: openssl rand -hex 32`,
  );
}

function faultIn(key: string): string | undefined {
  if (key === '') return 'is not set';
  if (key === EXAMPLE_KEY) return 'is still the example value';
  if (key.length < SHORTEST_KEY) return `is shorter than ${SHORTEST_KEY} characters`;
  if (/[^!-~]/.test(key)) return 'has spaces or other characters that a header cannot carry';
  return undefined;
}
