import { PassThrough, Readable, Writable } from 'node:stream';
import { asCodedError } from '../../core/errors.ts';
import type { Environment } from '../../core/host.ts';
import type { RemoteLaunch } from '../../core/server.ts';
import { Endpoint } from '../../probe/channels/endpoint.ts';
import { errorFinding, errorOf, ProbeFailure, redactFinding } from '../../probe/findings.ts';
import { errorFor, INTERNAL_ERROR, Message } from '../message.ts';
import { closing, messageSink } from '../streams.ts';
import type { Upstream } from '../upstream.ts';
import { Dispatcher } from './dispatcher.ts';
import { EitherEra } from './either-era.ts';
import { Sse } from './sse.ts';
import { StreamableHttp } from './streamable.ts';
import { type Emit, isReply, isRequest } from './transport.ts';

const PARSE_ERROR = -32700;

/** A remote server as if it were a local one. It connects at the first message, and again as needed. */
export function openBridge(
  launch: RemoteLaunch,
  env: Environment,
  { readsErrors }: { readsErrors?: boolean } = {},
): Upstream {
  const endpoint = new Endpoint(launch, env, { keepAlive: true });
  const errors = readsErrors ? new PassThrough() : undefined;
  const { output, emit, end } = openOutput();
  const transport =
    launch.transport === 'sse'
      ? new Sse(endpoint, emit)
      : new EitherEra((to) => new StreamableHttp(endpoint, to), emit);

  const dispatcher = new Dispatcher(transport, emit, async (message, cause) => {
    const text = await explain(cause, launch);
    const requests = (message.batch ?? [message]).filter(isRequest);
    if (requests.length === 0) (errors ?? process.stderr).write(`${text}\n`);
    for (const request of requests) await emit(errorFor(request, INTERNAL_ERROR, text));
  });
  const queue = new Writable({
    objectMode: true,
    highWaterMark: 1,
    write(line: Message['line'], _, done): void {
      const message = new Message(line);
      if (isProtocol(message)) dispatcher.add(message);
      else if (message.text.trim())
        return void Promise.resolve(
          emit(errorFor({ id: undefined }, PARSE_ERROR, 'Parse error')),
        ).then(() => done());
      dispatcher.whenReady(done);
    },
  });
  const input = messageSink((message, send) => send(queue, message));
  void closing(input).then(() => queue.end());

  const passedOn = new Promise((resolve) => output.once('close', resolve));
  const closed = closing(queue).then(async () => {
    await dispatcher.drain();
    await transport.close();
    await launch.signIn?.settled();
    end();
    await passedOn;
    return 'was disconnected';
  });
  function stop(): void {
    queue.destroy();
    dispatcher.cancelAll();
    end();
  }
  return { input, output, errors, closed, stop };
}

function isProtocol(message: Message): boolean {
  return Boolean(message.method ?? (isReply(message) || message.batch));
}

/** While the agent does not read, `emit` holds up its caller, who then does not read the server. */
function openOutput(): { output: Readable; emit: Emit; end(): void } {
  let full: { room: Promise<void>; makeRoom(): void } | undefined;
  let hasEnded = false;
  const read = (): void => {
    full?.makeRoom();
    full = undefined;
  };
  const output = new Readable({ read });
  return {
    output,
    emit(message): Promise<void> | undefined {
      // Some servers send plain words as events, to keep a stream open.
      if (hasEnded || !isProtocol(message) || output.push(message.line)) return undefined;
      // The reader of that message may have stopped the bridge, and then no room is ever made.
      if (hasEnded) return undefined;
      if (!full) {
        let makeRoom = (): void => {};
        const room = new Promise<void>((resolve) => {
          makeRoom = resolve;
        });
        full = { room, makeRoom };
      }
      return full.room;
    },
    end(): void {
      if (!hasEnded) output.push(null);
      hasEnded = true;
      read();
    },
  };
}

/** What went wrong and what to do, for the agent to show. The server's words may repeat a credential. */
async function explain(cause: unknown, launch: RemoteLaunch): Promise<string> {
  const { createRedactor } = await import('../../secrets/redactor.ts');
  const coded = asCodedError(cause);
  const finding =
    cause instanceof ProbeFailure
      ? cause.finding
      : errorFinding(coded.code, coded.message, coded.hint);
  const { message, hint } = errorOf(redactFinding(finding, createRedactor().forLaunch(launch)));
  return `${message}${message.includes('\n') ? '\n' : ' '}${hint}`;
}
