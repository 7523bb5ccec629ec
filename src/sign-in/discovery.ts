import {
  type AuthorizationServerMetadata,
  discoverOAuthServerInfo,
  extractWWWAuthenticateParams,
  type FetchLike,
  type OAuthClientProvider,
  selectResourceURL,
} from '@modelcontextprotocol/client';
import { CodedError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import type { RemoteTransport } from '../core/server.ts';
import { Endpoint, type Request } from '../probe/channels/endpoint.ts';
import { POST_HEADERS } from '../probe/channels/http.ts';
import { asFailure, errorOf } from '../probe/findings.ts';
import { type Fields, fieldsOf, parseJson, stringOf } from '../probe/protocol.ts';
import { allowedAddress } from './addresses.ts';
import { send } from './requests.ts';

const CHALLENGE_MS = 30_000;
const PING = '{"jsonrpc":"2.0","id":1,"method":"ping"}';

/** The authorization server of one MCP server. Its addresses have been checked. */
export interface Provider {
  url: string;
  metadata: AuthorizationServerMetadata;
  deviceEndpoint?: string;
  revocationEndpoint?: string;
  /** The audience to ask for, as the server spells it. */
  resource?: string;
  /** What the server asks for. */
  scopes: string[];
  fetch: FetchLike;
}

export async function discover(
  server: RemoteTransport<string>,
  context: Context,
): Promise<Provider> {
  const { resourceMetadataUrl, scope } = await challengeOf(server, context);
  if (resourceMetadataUrl) allowedAddress(resourceMetadataUrl.href, server.url);
  // The official client drops the device and revocation endpoints of an OpenID provider.
  let whole: Fields = {};
  const fetchFn = fetchFor(server, context, (json) => {
    if (json.token_endpoint) whole = json;
  });
  const found = await discoverOAuthServerInfo(server.url, { resourceMetadataUrl, fetchFn });
  const { authorizationServerMetadata: metadata, resourceMetadata } = found;
  if (!metadata) {
    throw new CodedError('no-sign-in', 'The server offers no OAuth sign-in.', {
      hint: `If it takes a key, register it with -H 'Authorization: Bearer \${secret:KEY}'.`,
    });
  }
  // Throws if the server claims to be another, whose tokens it would then get.
  await selectResourceURL(server.url, {} as OAuthClientProvider, resourceMetadata);
  const checked = (address: unknown): string | undefined =>
    address ? allowedAddress(stringOf(address), server.url) : undefined;
  checked(metadata.authorization_endpoint);
  checked(metadata.token_endpoint);
  return {
    url: found.authorizationServerUrl,
    metadata,
    deviceEndpoint: checked(whole.device_authorization_endpoint),
    revocationEndpoint: checked(whole.revocation_endpoint),
    resource: resourceMetadata?.resource,
    scopes: scope?.split(' ') ?? resourceMetadata?.scopes_supported ?? [],
    fetch: fetchFn,
  };
}

/** What the server says to a request with no token. A ping opens no session. */
async function challengeOf(
  { transport, url, headers }: RemoteTransport<string>,
  { host, signal }: Context,
): Promise<ReturnType<typeof extractWWWAuthenticateParams>> {
  const endpoint = new Endpoint({ transport, url, headers }, host.env);
  const limits = AbortSignal.any([AbortSignal.timeout(CHALLENGE_MS), ...(signal ? [signal] : [])]);
  const request =
    transport === 'sse' ? { method: 'GET' as const } : { method: 'POST' as const, body: PING };
  try {
    const { stream } = await endpoint.fetch({ ...request, headers: POST_HEADERS, signal: limits });
    // The official client reads a challenge only where it comes first.
    const challenge = /\bBearer .*/i.exec(stream.headers['www-authenticate'] ?? '')?.[0] ?? '';
    return extractWWWAuthenticateParams(
      new Response(null, { headers: { 'www-authenticate': challenge } }),
    );
  } catch (error) {
    signal?.throwIfAborted();
    throw errorOf(asFailure(error).finding);
  } finally {
    endpoint.close();
  }
}

/** A `fetch` for the official client that keeps to allowed addresses and to the user's proxy. */
function fetchFor(
  server: RemoteTransport<string>,
  { host, signal }: Context,
  onJson: (json: Fields) => void,
): FetchLike {
  return async (address, { method = 'GET', headers, body } = {}) => {
    const url = allowedAddress(String(address), server.url);
    // A gateway may want the configured headers for the metadata too.
    const configured = new URL(url).origin === new URL(server.url).origin ? server.headers : {};
    const request: Request = {
      method: method as Request['method'],
      headers: { ...configured, ...Object.fromEntries(new Headers(headers)) },
      body: body ? String(body) : undefined,
      signal,
    };
    const {
      status,
      headers: { location },
      body: text,
    } = await send(url, request, host.env);
    onJson(fieldsOf(parseJson(text)));
    return new Response(text || null, {
      status,
      headers: location ? { location: String(location) } : {},
    });
  };
}
