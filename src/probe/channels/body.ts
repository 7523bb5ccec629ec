import type { IncomingMessage } from 'node:http';
import { pipeline, type Readable } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { ProbeFailure } from '../findings.ts';
import { networkFinding } from '../rules/start.ts';
import { LARGEST_MESSAGE, tooLarge } from './channel.ts';

const LARGEST_ERROR_BODY = 65_536;

/** A response, and where it came from after any redirects. */
export interface Response {
  status: number;
  type: string;
  url: URL;
  stream: IncomingMessage;
}

/** Some servers compress though we never ask, and agents' HTTP clients accept that. */
function decompressed(stream: IncomingMessage): Readable {
  const encoding = stream.headers['content-encoding']?.toLowerCase() ?? '';
  if (!/^(gzip|x-gzip|deflate|br)$/.test(encoding)) return stream;
  // An error on either side reaches whoever reads the result.
  return pipeline(stream, encoding === 'br' ? createBrotliDecompress() : createUnzip(), () => {});
}

async function* chunksOf({ stream, url }: Response): AsyncGenerator<string> {
  try {
    yield* decompressed(stream).setEncoding('utf8');
  } catch (error) {
    throw new ProbeFailure(networkFinding(url, error));
  }
}

/** Stops reading once past `limit`. */
export async function readUpTo(response: Response, limit: number): Promise<string> {
  let body = '';
  for await (const chunk of chunksOf(response)) {
    body += chunk;
    if (body.length > limit) break;
  }
  return body;
}

export function readErrorBody(response: Response): Promise<string> {
  return readUpTo(response, LARGEST_ERROR_BODY).catch(() => '');
}

export async function readBody(response: Response): Promise<string> {
  const body = await readUpTo(response, LARGEST_MESSAGE);
  if (body.length > LARGEST_MESSAGE) throw tooLarge();
  return body;
}

export async function* eventsOf(
  response: Response,
  onRetry?: (milliseconds: number) => void,
): AsyncGenerator<EventSourceMessage> {
  const events: EventSourceMessage[] = [];
  const parser = createParser({
    maxBufferSize: LARGEST_MESSAGE,
    onEvent: (event) => events.push(event),
    onRetry,
    onError({ type }): void {
      if (type === 'max-buffer-size-exceeded') throw tooLarge();
    },
  });
  for await (const chunk of chunksOf(response)) {
    parser.feed(chunk);
    yield* events.splice(0);
  }
}
