import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CodedError } from '../core/errors.ts';
import { sha256 } from '../core/hash.ts';
import type { Context } from '../core/host.ts';
import { scratchFolder } from '../system/scratch.ts';
import { httpGet, type Reply, showUrl } from './http-get.ts';

export interface Download {
  file: string;
  sha256: string;
}

/** Saves a URL in the scratch folder. With `expected`, no other bytes get further than that. */
export async function download(
  url: URL,
  expected: string | undefined,
  context: Context,
): Promise<Download> {
  const name = fileNameOf(url);
  const file = join(scratchFolder(context), name);
  const hash = sha256();
  async function* hashed({ body }: Reply): AsyncGenerator<Buffer> {
    for await (const chunk of body) {
      hash.update(chunk);
      yield chunk;
    }
  }
  context.onProgress?.(`Downloading ${name}`);
  await httpGet(url, { mostMegabytes: 1024, timeoutMs: 120_000 }, context, (reply) =>
    writeFile(file, hashed(requireFile(url, reply))),
  );
  const found = hash.digest('hex');
  if (expected !== undefined) checkSha256(showUrl(url), found, expected);
  return { file, sha256: found };
}

export function checkSha256(shown: string, found: string, expected: string): void {
  if (found === expected.toLowerCase()) return;
  throw new CodedError(
    'checksum-mismatch',
    `${shown} is not the file that was published: its SHA-256 is ${found}, and should be ${expected}.`,
    { hint: 'Nothing of it was run. Try again, and if it still differs, tell its publisher.' },
  );
}

/** A wheel must keep its name, which says what it is for. */
export function fileNameOf({ pathname }: URL): string {
  const last = pathname.replace(/^.*\//, '').replace(/%2B/gi, '+');
  return /^[A-Za-z\d][\w.+-]{0,199}$/.test(last)
    ? last
    : `download${/(\.tar)?\.\w{1,8}$/.exec(last)?.[0] ?? ''}`;
}

export function requireFile(url: URL, reply: Reply): Reply {
  const isPage = reply.headers['content-type']?.startsWith('text/html');
  if (reply.status === 200 && !isPage) return reply;
  const [reason, hint] =
    reply.status === 200
      ? ['it is a web page', 'Give the address of the raw file.']
      : [`the answer is HTTP ${reply.status}`, 'Check the address.'];
  throw new CodedError('download-failed', `Cannot download ${showUrl(url)}: ${reason}.`, {
    hint: `${hint} If it needs a sign-in, download it yourself and register the file.`,
  });
}
