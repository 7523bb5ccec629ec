import { CodedError } from '../core/errors.ts';
import type { Environment } from '../core/host.ts';
import { readUpTo } from '../probe/channels/body.ts';
import { Endpoint, type Request } from '../probe/channels/endpoint.ts';
import { asFailure, clip, errorOf } from '../probe/findings.ts';
import { type Fields, fieldsOf, parseJson, stringOf } from '../probe/protocol.ts';
import type { Client, Tokens } from './record.ts';

const WAIT_MS = 20_000;
const LARGEST_BODY = 500_000;
const MOST_EARLY_MS = 30_000;

export interface Answer {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  body: string;
}

/** One request to a provider, through the user's proxy. It follows no redirect. */
export async function send(url: string, request: Request, env: Environment): Promise<Answer> {
  const timeout = AbortSignal.timeout(WAIT_MS);
  const signal = request.signal ? AbortSignal.any([request.signal, timeout]) : timeout;
  const endpoint = new Endpoint({ transport: 'http', url, headers: {} }, env);
  try {
    const response = await endpoint.fetchOnce(endpoint.url, { ...request, signal });
    const { status, stream } = response;
    return { status, headers: stream.headers, body: await readUpTo(response, LARGEST_BODY) };
  } catch (error) {
    request.signal?.throwIfAborted();
    if (!timeout.aborted) throw errorOf(asFailure(error).finding);
    throw new CodedError('no-reply', `${endpoint.url.host} did not answer within 20s.`, {
      hint: 'Check your network, then try again.',
    });
  } finally {
    endpoint.close();
  }
}

export interface FormReply {
  fields: Fields;
  /** The OAuth error code, or else the HTTP status of a failure. */
  error?: string;
}

/** Posts to the token, device or revocation endpoint, as the client. */
export async function postForm(
  url: string,
  form: Record<string, string | undefined>,
  { id, secret, authentication }: Client,
  env: Environment,
  signal?: AbortSignal,
): Promise<FormReply> {
  const isBasic = authentication === 'client_secret_basic';
  const headers = {
    accept: 'application/json',
    'content-type': 'application/x-www-form-urlencoded',
    ...(isBasic && { authorization: `Basic ${Buffer.from(`${id}:${secret}`).toString('base64')}` }),
  };
  const client = { client_id: id, client_secret: authentication === 'none' ? undefined : secret };
  const given = Object.entries({ ...form, ...(!isBasic && client) }).filter(([, value]) => value);
  const body = String(new URLSearchParams(given as [string, string][]));
  const answer = await send(url, { method: 'POST', headers, body, signal }, env);
  const fields = fieldsOf(parseJson(answer.body));
  // GitHub gives its errors the status 200.
  const error =
    stringOf(fields.error) || (answer.status < 300 ? undefined : `HTTP ${answer.status}`);
  return { fields, error: error && clip(error, 80) };
}

/** A lifetime becomes a time, so that a later process can tell that it is over. */
export function tokensIn(fields: Fields): Tokens | undefined {
  const access = stringOf(fields.access_token);
  const lifetimeMs = Number(fields.expires_in) * 1000;
  const expiresAt = Date.now() + lifetimeMs;
  const refreshAt = expiresAt - Math.min(lifetimeMs / 10, MOST_EARLY_MS);
  const refresh = stringOf(fields.refresh_token) || undefined;
  return access ? { access, refresh, ...(lifetimeMs > 0 && { expiresAt, refreshAt }) } : undefined;
}

/** The provider's own reason for a refusal. */
export function refusedByProvider(error: string, description: unknown): CodedError {
  const reason = [error, stringOf(description)].filter(Boolean).join(': ');
  const hints: Record<string, string> = {
    access_denied: 'Run the command again, and allow the access.',
    invalid_scope: 'Name the scopes that it allows with --scopes.',
    invalid_client: 'Check --client-id, and MCP_CLIENT_SECRET if the client has a secret.',
  };
  return new CodedError(
    'sign-in-refused',
    `The provider refused the sign-in (${clip(reason, 300)}).`,
    {
      hint: Object.hasOwn(hints, error) ? (hints[error] as string) : 'Run the command again.',
    },
  );
}
