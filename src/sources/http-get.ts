import * as http from 'node:http';
import * as https from 'node:https';
import { pipeline } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import { formatDuration } from '../core/duration.ts';
import { CodedError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { proxyAgent, proxyFor, unreachable } from '../probe/channels/route.ts';

const MOST_REDIRECTS = 5;
const BUSY = [429, 502, 503, 504];
const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 30_000;

export interface GetOptions {
  /** Sent to the URL's own origin alone. */
  headers?: Record<string, string>;
  /** The wait for the reply, and then for each further megabyte. */
  timeoutMs?: number;
  /** How often a busy server is asked again. */
  retries?: number;
  mostMegabytes: number;
}

export interface Reply {
  status: number;
  headers: http.IncomingHttpHeaders;
  body: AsyncIterable<Buffer>;
}

/** The rest of an address may hold a credential. */
export function showUrl({ origin, pathname }: URL): string {
  return origin + pathname.replace(/\/$/, '');
}

/**
 * Gets a URL and hands the reply to `read`. Not `fetch`, which knows nothing of the host's proxy
 * settings. A server that says it is busy is asked again, after the pause that it names.
 */
export async function httpGet<T>(
  url: URL,
  options: GetOptions,
  context: Context,
  read: (reply: Reply) => Promise<T>,
): Promise<T> {
  const { retries = 3 } = options;
  for (let attempt = 0; ; attempt++) {
    const outcome = await getOnce(url, options, context, async (reply) =>
      BUSY.includes(reply.status) ? { busy: reply } : { value: await read(reply) },
    );
    if (!outcome.busy) return outcome.value;
    const asked = pauseAskedBy(outcome.busy);
    const pause = Math.max(asked ?? 0, FIRST_PAUSE_MS * 2 ** attempt);
    if (attempt >= retries || pause > LONGEST_PAUSE_MS) throw busy(url, outcome.busy.status, asked);
    context.onProgress?.(`${url.host} is busy: trying again in ${formatDuration(pause)}`);
    await sleep(pause, undefined, { signal: context.signal });
  }
}

function pauseAskedBy({ headers }: Reply): number | undefined {
  const text = headers['retry-after'] ?? '';
  const seconds = /^\d+$/.test(text) ? Number(text) : (Date.parse(text) - Date.now()) / 1000;
  return seconds > 0 ? Math.ceil(seconds) * 1000 : undefined;
}

function busy({ host }: URL, status: number, pause?: number): CodedError {
  const hint = `Try again ${pause ? `in ${formatDuration(pause)}` : 'in a few minutes'}.`;
  return status === 429
    ? new CodedError('rate-limited', `${host} has had too many requests (HTTP 429).`, { hint })
    : new CodedError('unavailable', `${host} is out of service (HTTP ${status}).`, { hint });
}

async function getOnce<T>(
  url: URL,
  { headers, timeoutMs = 20_000, mostMegabytes }: GetOptions,
  { host, signal }: Context,
  read: (reply: Reply) => Promise<T>,
): Promise<T> {
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), timeoutMs);
  const stop = signal ? AbortSignal.any([signal, late.signal]) : late.signal;
  let at = url;
  async function failed(cause: unknown): Promise<never> {
    signal?.throwIfAborted();
    if (late.signal.aborted) {
      const message = `${at.host} did not answer within ${formatDuration(timeoutMs)}.`;
      throw new CodedError('timed-out', message, { hint: 'Check your network, and try again.' });
    }
    const proxy = proxyFor(at, host.env);
    const { message } = await unreachable(at, cause, proxy);
    const hint = `Check the address, your network and ${proxy ? 'your proxy' : 'HTTPS_PROXY'}. For a private CA, set NODE_EXTRA_CA_CERTS.`;
    throw new CodedError('unreachable', message, { hint, cause });
  }
  async function request(): Promise<http.IncomingMessage> {
    const proxy = proxyFor(at, host.env);
    const agent = proxy && (await proxyAgent(at, proxy, { signal: stop }));
    const all = { 'user-agent': 'mcp-install', ...(at.origin === url.origin && headers) };
    const { get } = at.protocol === 'https:' ? https : http;
    return new Promise((resolve, reject) => {
      get(at, { headers: all, agent, signal: stop }, resolve).on('error', reject);
    });
  }
  async function* bodyOf(stream: http.IncomingMessage): AsyncGenerator<Buffer> {
    // Unless we asked for it, the label is that of a .tgz, which must stay as it is.
    const isPacked = headers?.['accept-encoding'] && stream.headers['content-encoding'] === 'gzip';
    let size = 0;
    try {
      for await (const chunk of isPacked ? pipeline(stream, createGunzip(), () => {}) : stream) {
        if ((size + chunk.length) >> 20 > size >> 20) timer.refresh();
        size += chunk.length;
        if (size > mostMegabytes * 2 ** 20) break;
        yield chunk;
      }
    } catch (cause) {
      await failed(cause);
    }
    if (size > mostMegabytes * 2 ** 20) throw tooLarge(url, mostMegabytes);
  }

  let stream: http.IncomingMessage | undefined;
  try {
    for (let redirects = 0; ; redirects++) {
      stream = await request().catch(failed);
      const { statusCode: status = 0, headers } = stream;
      if (Number(headers['content-length']) > mostMegabytes * 2 ** 20)
        throw tooLarge(url, mostMegabytes);
      if (status < 300 || status > 399 || !headers.location)
        return await read({ status, headers, body: bodyOf(stream) });
      stream.destroy();
      at = redirected(at, headers.location, redirects);
    }
  } finally {
    clearTimeout(timer);
    stream?.destroy();
  }
}

export function redirected(from: URL, location: string, count: number): URL {
  const to = URL.parse(location, from.href);
  if (to && ['https:', from.protocol].includes(to.protocol) && count < MOST_REDIRECTS) return to;
  const where = count < MOST_REDIRECTS ? 'to an address that is not https' : 'too many times';
  throw new CodedError('bad-redirect', `${showUrl(from)} redirects ${where}.`, {
    hint: 'Check the address, or give the one that it should lead to.',
  });
}

function tooLarge(url: URL, megabytes: number): CodedError {
  return new CodedError('too-large', `${showUrl(url)} is larger than ${megabytes} MB.`, {
    hint: 'Check the address.',
  });
}

/** A reply's JSON. Nothing if it is something else. */
export async function jsonOf({ body }: Reply): Promise<unknown> {
  const chunks: Buffer[] = [];
  for await (const chunk of body) chunks.push(chunk);
  try {
    return JSON.parse(new TextDecoder().decode(Buffer.concat(chunks)));
  } catch {
    return undefined;
  }
}
