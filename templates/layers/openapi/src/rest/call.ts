import type { ToolContext } from '../mcp/index.ts';
import { readVariable, type Signature, sign } from './credentials.ts';
import { encodeBody, expandPath, headerValue, pairsOf } from './encode.ts';
import { apiError } from './errors.ts';
import { type Attempt, redirectNote, refused, unreachable } from './failures.ts';
import { readResult } from './response.ts';
import type { Api, ApiRequest, ApiResult, Parameter } from './types.ts';

const MOST_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];

interface Outgoing {
  url: URL;
  method: string;
  headers: Headers;
  body?: string | FormData;
}

/** Sends one request for a tool. A failure is a ToolError with the method, path and status. */
export async function callApi(
  api: Api,
  { signal }: Pick<ToolContext, 'signal'>,
  request: ApiRequest,
): Promise<ApiResult> {
  const { method, parameters = [], repeatable = method !== 'POST' && method !== 'PATCH' } = request;
  const path = expandPath(request.path, parameters, repeatable && /^(GET|HEAD)$/.test(method));
  const baseUrl = baseUrlOf(api, request);
  const signature = sign(api, request.security ?? []);
  const { credentials, mask } = signature;
  const outgoing = prepare(baseUrl, { ...request, path }, [...parameters, ...credentials]);

  const attempt: Attempt = { method, path, repeatable };
  let result: ApiResult;
  try {
    const response = await send(outgoing, signature, signal, attempt);
    result = await readResult(response, mask, request);
  } catch (error) {
    signal.throwIfAborted();
    throw unreachable(attempt, error, api.baseUrlVariable);
  }
  if (result.status >= 400 || REDIRECTS.includes(result.status)) throw refused(attempt, result);
  const note = [redirectNote(attempt), result.note].filter(Boolean).join(' ');
  return note ? { ...result, note } : result;
}

function baseUrlOf(api: Api, { server }: ApiRequest): URL {
  const text = readVariable(api.baseUrlVariable) || server || api.baseUrl || '';
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw apiError(
    'API_NOT_CONFIGURED',
    `Ask the user to set ${api.baseUrlVariable} to the API's http(s) address, without credentials.`,
  );
}

function prepare(baseUrl: URL, request: ApiRequest, parameters: Parameter[]): Outgoing {
  const { method, body, accept = 'application/json, */*;q=0.5' } = request;
  const [path = '', fixedQuery] = request.path.split('?');
  const url = new URL(baseUrl);
  url.pathname = url.pathname.replace(/\/$/, '') + path;
  url.search = [url.search.slice(1), fixedQuery, ...pairsIn('query', parameters)]
    .filter(Boolean)
    .join('&');

  const headers = new Headers({ accept });
  for (const parameter of parameters) {
    if (parameter.in !== 'header' || parameter.value === undefined) continue;
    const value = headerValue(parameter);
    if (/[^\t -~]/.test(value)) {
      throw apiError(
        'BAD_ARGUMENT',
        `The ${parameter.name} header can hold only one line of ASCII text.`,
      );
    }
    headers.set(parameter.name, value);
  }
  const cookies = pairsIn('cookie', parameters);
  // Servers read a cookie as it is sent, so only what would break the header stays escaped.
  if (cookies.length > 0)
    headers.set(
      'cookie',
      cookies.join('; ').replace(/%(2[46BF]|3[ADF]|40|7C)/g, decodeURIComponent),
    );

  if (body?.value === undefined) return { url, method, headers };
  const encoded = encodeBody(body);
  // For a multipart form, fetch writes the type along with its boundary.
  if (typeof encoded === 'string') headers.set('content-type', body.type);
  return { url, method, headers, body: encoded };
}

function pairsIn(place: Parameter['in'], parameters: Parameter[]): string[] {
  return parameters
    .filter((parameter) => parameter.in === place)
    .flatMap((parameter) => pairsOf(parameter.name, parameter.value, parameter));
}

/** Follows redirects within the origin only, so neither credentials nor data go anywhere else. */
async function send(
  first: Outgoing,
  { credentials, mask }: Signature,
  signal: AbortSignal,
  attempt: Attempt,
): Promise<Response> {
  let { url, method, headers, body } = first;
  for (let redirects = 0; ; redirects++) {
    const response = await fetch(url, { method, headers, body, signal, redirect: 'manual' });
    const { status } = response;
    const location = REDIRECTS.includes(status) && response.headers.get('location');
    const next = location && URL.canParse(location, url.href) && new URL(location, url);
    if (!next || next.origin !== url.origin || redirects === MOST_REDIRECTS) return response;
    // Some servers answer a finished write with 302. Sent there again, it would hit something else.
    if (status === 302 && /^(PUT|PATCH|DELETE)$/.test(method)) return response;

    await response.body?.cancel();
    url = next;
    for (const { in: place, name, value } of credentials) {
      if (place === 'query' && !url.searchParams.has(name))
        url.searchParams.set(name, String(value));
    }
    // 303 means "done, see the result". After any other, a write is still to be made.
    if (method !== 'HEAD' && (status === 303 || (status === 302 && method === 'POST'))) {
      [method, body] = ['GET', undefined];
      headers.delete('content-type');
    }
    attempt.redirectedTo = `${method} ${mask(url.pathname)}`;
  }
}
