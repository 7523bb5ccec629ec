import type { Readable, Writable } from 'node:stream';
import { type Interceptor, towardsClient, towardsServer } from './interceptors.ts';
import { closing, messageSink } from './streams.ts';
import type { Upstream } from './upstream.ts';

export interface Client {
  stdin: Readable;
  stdout: Writable;
}

/** Carries messages both ways. Resolves once the server has ended and its last one is passed on. */
export async function relay(
  { stdin, stdout }: Client,
  upstream: Upstream,
  interceptors: Interceptor[],
): Promise<void> {
  const { input, output, closed } = upstream;
  if (interceptors.length === 0) {
    stdin.pipe(input);
    output.pipe(stdout, { end: false });
    // The server's output must go somewhere, or it would never end.
    stdout.once('error', () => output.resume());
    await closed;
    return;
  }
  const fromClient = messageSink((message, send) => {
    const passed = towardsServer(interceptors, message, (reply) => send(stdout, reply));
    if (passed) send(input, passed);
  });
  const fromServer = messageSink((message, send) => {
    const passed = towardsClient(interceptors, message);
    if (passed) send(stdout, passed);
  });
  const passedOn = closing(fromServer);
  stdin.pipe(fromClient).on('finish', () => input.end());
  output.pipe(fromServer, { end: false });
  await closed;
  fromServer.end();
  await passedOn;
}
