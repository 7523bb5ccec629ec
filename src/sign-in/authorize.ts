import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  RegistrationRejectedError,
  registerClient,
  selectClientAuthMethod,
  startAuthorization,
  validateAuthorizationResponseIssuer,
} from '@modelcontextprotocol/client';
import { formatDuration } from '../core/duration.ts';
import { CodedError, messageOf, usageError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import type { RemoteTransport } from '../core/server.ts';
import { clip } from '../probe/findings.ts';
import { stringOf } from '../probe/protocol.ts';
import { allowedAddress } from './addresses.ts';
import { openCallback } from './callback.ts';
import { discover, type Provider } from './discovery.ts';
import { addressOf, type Client, type SignInRecord } from './record.ts';
import { type FormReply, postForm, refusedByProvider, tokensIn } from './requests.ts';
import type { AuthorizeOptions } from './types.ts';

const DEVICE_GRANT = 'urn:ietf:params:oauth:grant-type:device_code';
const WAIT_MS = 10 * 60_000;
/** The device grant's own default interval, and its step for slowing down. */
const POLL_SECONDS = 5;

interface Flow extends AuthorizeOptions {
  server: RemoteTransport<string>;
  provider: Provider;
  scope?: string;
  context: Context & { signal: AbortSignal };
}

/** Runs the OAuth flow for a server, and stores nothing. */
export async function authorize(
  server: RemoteTransport<string>,
  options: AuthorizeOptions,
  outer: Context,
): Promise<SignInRecord> {
  const { choices, timeoutMs = WAIT_MS } = options;
  const [done, timeout] = [new AbortController(), AbortSignal.timeout(timeoutMs)];
  const signal = AbortSignal.any([done.signal, timeout, ...(outer.signal ? [outer.signal] : [])]);
  const context = { ...outer, signal };
  try {
    const provider = await discover(server, context);
    const { metadata, resource, revocationEndpoint } = provider;
    if (options.issuer && options.issuer !== metadata.issuer) {
      throw new CodedError(
        'provider-changed',
        `The server's provider is no longer ${options.issuer}.`,
        {
          hint: 'If you expect that, run mcp-install logout, then sign in with a client of the new one.',
        },
      );
    }
    const scopes = choices.scopes ?? provider.scopes;
    // Alone, it would take the place of the provider's default scopes.
    const lasts = scopes.length > 0 && metadata.scopes_supported?.includes('offline_access');
    const scope = [...new Set([...scopes, ...(lasts ? ['offline_access'] : [])])].join(' ');
    const flow = { ...options, server, provider, scope: scope || undefined, context };
    const { client, reply } = await (options.device ? byDevice(flow) : byRedirect(flow));
    const tokens = tokensIn(reply.fields);
    if (!tokens) throw refusedByProvider(reply.error ?? 'no token', reply.fields.error_description);
    return {
      address: addressOf(server.url),
      issuer: metadata.issuer,
      tokenEndpoint: metadata.token_endpoint,
      revocationEndpoint,
      resource,
      client,
      scopes: stringOf(reply.fields.scope).match(/[^\s,]+/g) ?? scopes,
      choices,
      tokens,
    };
  } catch (error) {
    outer.signal?.throwIfAborted();
    throw timeout.aborted ? notFinished(timeoutMs) : explained(error);
  } finally {
    done.abort();
  }
}

async function byRedirect(flow: Flow): Promise<{ client: Client; reply: FormReply }> {
  const { provider, scope, choices, context } = flow;
  const { metadata, resource } = provider;
  const { host, signal } = context;
  const callback = await openCallback(choices.callbackPort);
  try {
    const client = await clientFor(flow, 'authorization_code', [callback.url]);
    const { authorizationUrl, codeVerifier } = await startAuthorization(provider.url, {
      metadata,
      clientInformation: { client_id: client.id },
      redirectUrl: callback.url,
      state: callback.state,
      scope,
      resource,
    });
    signal.throwIfAborted();
    const stopped = once(signal, 'abort').then(() => undefined);
    const offersDevice = Boolean(provider.deviceEndpoint);
    await flow.onPrompt({
      url: authorizationUrl.href,
      offersDevice,
      complete: callback.accept,
      signal,
    });
    const query = await Promise.race([callback.query, stopped]);
    if (!query) throw signal.reason;
    validateAuthorizationResponseIssuer({
      iss: query.get('iss') ?? undefined,
      expectedIssuer: metadata.issuer,
      issParameterSupported: metadata.authorization_response_iss_parameter_supported === true,
    });
    const code = query.get('code');
    if (!code)
      throw refusedByProvider(query.get('error') ?? 'no code', query.get('error_description'));
    const form = {
      grant_type: 'authorization_code',
      code,
      code_verifier: codeVerifier,
      redirect_uri: callback.url,
      resource,
    };
    return {
      client,
      reply: await postForm(metadata.token_endpoint, form, client, host.env, signal),
    };
  } finally {
    callback.close();
  }
}

/** RFC 8628, which the official client lacks. */
async function byDevice(flow: Flow): Promise<{ client: Client; reply: FormReply }> {
  const { provider, scope, context } = flow;
  const { deviceEndpoint, metadata, resource } = provider;
  const { host, signal } = context;
  if (!deviceEndpoint) {
    const hint = 'Leave out --device: the address that it prints opens on any machine.';
    throw usageError('no-device-grant', 'The provider has no sign-in by device code.', hint);
  }
  const client = await clientFor(flow, DEVICE_GRANT, []);
  const { fields, error } = await postForm(
    deviceEndpoint,
    { scope, resource },
    client,
    host.env,
    signal,
  );
  if (error) throw refusedByProvider(error, fields.error_description);
  const url = allowedAddress(
    stringOf(fields.verification_uri_complete ?? fields.verification_uri),
    flow.server.url,
  );
  await flow.onPrompt({
    url: new URL(url).href,
    code: stringOf(fields.user_code),
    offersDevice: true,
    signal,
  });

  const form = { grant_type: DEVICE_GRANT, device_code: stringOf(fields.device_code), resource };
  for (let seconds = Math.max(Number(fields.interval) || POLL_SECONDS, 1); ; ) {
    await sleep(seconds * 1000, undefined, { signal });
    const reply = await postForm(metadata.token_endpoint, form, client, host.env, signal);
    if (reply.error === 'slow_down') seconds += POLL_SECONDS;
    else if (reply.error !== 'authorization_pending') return { client, reply };
  }
}

/**
 * The user's own client, or else a new one. An earlier one is not reused: its redirect port is
 * gone, and if the provider has dropped it, only the browser would be told.
 */
async function clientFor(
  { provider, choices, scope }: Flow,
  grant: string,
  redirects: string[],
): Promise<Client> {
  const { metadata, url, fetch: fetchFn } = provider;
  const methods = metadata.token_endpoint_auth_methods_supported ?? [];
  if (!choices.clientId && !metadata.registration_endpoint) {
    throw new CodedError(
      'needs-client',
      'The provider takes only clients that were registered with it beforehand.',
      {
        hint: 'Register one with the redirect address http://localhost:PORT/callback, then pass --client-id and --callback-port.',
      },
    );
  }
  const refreshes = metadata.grant_types_supported?.includes('refresh_token') ?? true;
  const clientMetadata = {
    client_name: 'mcp-install',
    application_type: 'native',
    redirect_uris: redirects,
    grant_types: refreshes ? [grant, 'refresh_token'] : [grant],
    response_types: redirects.length > 0 ? ['code'] : [],
    token_endpoint_auth_method: selectClientAuthMethod(
      {
        client_id: '',
        ...(methods.length > 0 && !methods.includes('none') && { client_secret: '' }),
      },
      methods,
    ),
  };
  const options = { metadata, clientMetadata, fetchFn };
  const information = choices.clientId
    ? { client_id: choices.clientId, client_secret: choices.clientSecret }
    : await registerClient(url, { ...options, scope }).catch((error) => {
        // Some providers grant a server's scopes, yet refuse them in a registration.
        const isScope = error instanceof RegistrationRejectedError && /scope/i.test(error.body);
        return isScope ? registerClient(url, options) : Promise.reject(error);
      });
  const { client_id: id, client_secret: secret } = information;
  return { id, secret, authentication: selectClientAuthMethod(information, methods) };
}

function notFinished(timeoutMs: number): CodedError {
  const message = `The sign-in was not finished within ${formatDuration(timeoutMs)}.`;
  return new CodedError('sign-in-timeout', message, { hint: 'Run the command again.' });
}

/** The official client's errors have no next step. */
function explained(cause: unknown): CodedError {
  if (cause instanceof CodedError) return cause;
  const reason = clip(messageOf(cause).replace(/\s+/g, ' '), 400);
  const hint =
    cause instanceof RegistrationRejectedError
      ? 'If the provider takes only clients that it knows, register one and pass --client-id.'
      : "Check that the URL is the one in the server's own guide, or tell whoever runs it.";
  return new CodedError('sign-in-failed', `The sign-in failed: ${reason}`, { hint, cause });
}
