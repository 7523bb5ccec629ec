import { createReadStream } from 'node:fs';
import { resolve } from 'node:path';
import { CodedError, messageOf, systemCode } from '../../core/errors.ts';
import type { Context } from '../../core/host.ts';
import { Description } from './description.ts';

const MOST_MEGABYTES = 64;
const DOWNLOAD_MS = 60_000;

/** Reads a description from a file or an http(s) URL. Nothing that it refers to is opened. */
export async function loadDescription(source: string, context: Context): Promise<Description> {
  const url = /^https?:\/\//i.test(source) && URL.canParse(source) ? new URL(source) : undefined;
  // The rest of a URL may hold a credential.
  const label = url ? url.origin + url.pathname : source;
  let bytes: Buffer;
  try {
    const chunks = url
      ? await download(url, context.signal)
      : createReadStream(resolve(context.host.cwd, source), { highWaterMark: 2 ** 20 });
    bytes = await collect(chunks, label);
  } catch (cause) {
    context.signal?.throwIfAborted();
    if (cause instanceof CodedError) throw cause;
    throw new CodedError('openapi-unreadable', `Cannot read ${label}: ${reasonOf(cause)}.`, {
      hint: url
        ? 'Check the address. If it needs a sign-in, download the description and give the file.'
        : 'Give the path or URL of an OpenAPI or Swagger description, in JSON or YAML.',
      cause,
    });
  }
  return new Description(await parse(bytes, label), label, url && label);
}

async function download(url: URL, signal?: AbortSignal): Promise<AsyncIterable<Uint8Array>> {
  if (url.username || url.password) throw new Error('the URL holds a user name or password');
  const deadline = AbortSignal.timeout(DOWNLOAD_MS);
  const response = await fetch(url, {
    signal: signal ? AbortSignal.any([signal, deadline]) : deadline,
  });
  if (response.ok && response.body) return response.body;
  await response.body?.cancel();
  throw new Error(`the server answered ${response.status}`);
}

async function collect(chunks: AsyncIterable<Uint8Array>, label: string): Promise<Buffer> {
  const received: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > MOST_MEGABYTES * 2 ** 20) {
      throw new CodedError('openapi-too-large', `${label} is over ${MOST_MEGABYTES} MB.`, {
        hint: 'Use the form that keeps its $refs, which is far smaller, or cut it down to the paths you need.',
      });
    }
    received.push(chunk);
  }
  return Buffer.concat(received);
}

function reasonOf(error: unknown): string {
  if (systemCode(error) === 'ENOENT') return 'there is no such file';
  if (systemCode(error) === 'EISDIR') return 'it is a folder';
  return messageOf((error as Error).cause ?? error);
}

async function parse(bytes: Buffer, label: string): Promise<unknown> {
  let text = '';
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    if (/^\s*\{/.test(text)) return JSON.parse(text);
    const { load, CORE_SCHEMA, mergeTag } = await import('js-yaml');
    return load(text, { schema: CORE_SCHEMA.withTags(mergeTag) });
  } catch (cause) {
    const [firstLine = ''] = messageOf(cause).split('\n');
    const reason = firstLine.replace(
      /at position (\d+).*/,
      (_, offset) => `on line ${text.slice(0, Number(offset)).split('\n').length}`,
    );
    throw new CodedError('openapi-invalid', `Cannot parse ${label}: ${reason}`, {
      hint: 'Correct the description, and save it as JSON or YAML in UTF-8.',
      cause,
    });
  }
}
