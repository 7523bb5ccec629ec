import { ConfigError } from '../../errors.ts';
import { isLoopback } from '../guards.ts';
import { scopeSetting } from '../scopes.ts';
import { setting } from '../settings.ts';

export interface OAuthSettings {
  /** As typed: the `iss` claim is compared with it character by character. */
  issuer: string;
  /** The URL at which clients reach this server. */
  resource: string;
  audience: string;
  /** Found through the issuer's metadata when unset. */
  jwksUrl: string | undefined;
  /** Every request needs these. */
  scopes: string[];
}

export function readOAuthSettings(): OAuthSettings {
  const issuer = requiredUrl('MCP_OAUTH_ISSUER', 'https://login.example.com');
  const resource = requiredUrl('MCP_OAUTH_RESOURCE', 'https://mcp.example.com/mcp');
  return {
    issuer,
    resource,
    audience: setting('MCP_OAUTH_AUDIENCE') ?? resource,
    jwksUrl: optionalUrl('MCP_OAUTH_JWKS_URL'),
    scopes: scopeSetting('MCP_OAUTH_SCOPES'),
  };
}

/** Keys and tokens that cross a network in the clear can be replaced or stolen. */
export function isSecureUrl(text: unknown): text is string {
  if (typeof text !== 'string' || !URL.canParse(text)) return false;
  const { protocol, hostname } = new URL(text);
  return protocol === 'https:' || (protocol === 'http:' && isLoopback(hostname));
}

function optionalUrl(name: string): string | undefined {
  const text = setting(name);
  if (text === undefined || isSecureUrl(text)) return text;
  throw new ConfigError(`${name} must be an https URL, or an http URL on localhost.`);
}

function requiredUrl(name: string, example: string): string {
  const text = optionalUrl(name);
  if (text && !/[?#]/.test(text)) return text;
  throw new ConfigError(`Set ${name} to a URL without query or fragment, such as ${example}.`);
}
