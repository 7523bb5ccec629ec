import { asCodedError } from '../core/errors.ts';
import { currentHost } from '../core/host.ts';
import { METHOD_NOT_FOUND } from '../probe/protocol.ts';
import { AnswerFile, answersFile } from './answers.ts';
import type { LauncherContext } from './context.ts';
import { findInstalled } from './installed.ts';
import type { Interceptor } from './interceptors.ts';
import { LateServer } from './late-start.ts';
import { errorFor, INTERNAL_ERROR } from './message.ts';
import { relay } from './relay.ts';
import { StandIn } from './stand-in.ts';
import { messageSink } from './streams.ts';
import type { Upstream } from './upstream.ts';

// The program that an entry runs where its agent cannot do what was asked: launcher.cjs NAME ID

/** How long a server may go on answering once its input has ended. */
const GRACE_MS = 5000;
/** For a client that has ceased to read. A token that is being renewed is saved sooner. */
const LAST_WAIT_MS = 25_000;

const parent = process.ppid;

async function main(): Promise<void> {
  const { installation, launched, host } = findInstalled(
    import.meta.dirname,
    process.argv.slice(2),
    currentHost(),
  );
  const { name, project } = installation;
  const { spec, agent } = launched;
  const env = { ...process.env } as Record<string, string>;
  const context: LauncherContext = {
    ...{ name, project, agent, host, env },
    cwd: host.cwd,
    secrets: new Set(),
  };

  const log = spec.log ? new (await import('./log.ts')).ServerLog(spec, context) : undefined;
  // In order from the client to the server.
  const interceptors: Interceptor[] = [];
  if (log) interceptors.push(log);
  if (spec.tools)
    interceptors.push((await import('./tool-filter.ts')).toolFilter(spec.tools, name));

  async function open(): Promise<Upstream> {
    try {
      const { resolveServer, openUpstream } = await import('./open-upstream.ts');
      const launch = await resolveServer(spec, context);
      const upstream = await openUpstream(launch, spec, context);
      log?.follow(launch, upstream);
      return upstream;
    } catch (error) {
      log?.failed(asCodedError(error));
      throw error;
    }
  }

  const upstream: Upstream = spec.lazy
    ? new LateServer(
        new StandIn(new AnswerFile(answersFile(installation, launched, host)), context),
        open,
      )
    : await open();
  stopWithAgent(upstream);
  await relay(process, upstream, interceptors);
  exit(upstream.exitCode ?? 0);
}

function stopWithAgent(upstream: Upstream): void {
  const stop = (): void => {
    upstream.stop();
    setTimeout(() => process.exit(1), LAST_WAIT_MS);
  };
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, stop);
  process.stdout.on('error', stop);
  process.stderr.on('error', () => {});
  process.stdin.on('error', stop).once('end', () => setTimeout(stop, GRACE_MS));
  // The end of our input goes unseen while a server that does not read holds it up.
  setInterval(() => process.ppid !== parent && stop(), 1000);
}

function exit(code: number): void {
  process.stdout.write('', () => process.exit(code));
}

/** Agents show an error in reply to their first request, where few show stderr. */
function refuse(cause: unknown): void {
  const { message, hint } = asCodedError(cause);
  process.stderr.write(`${message} ${hint}\n`);
  process.exitCode = 1;
  const refusing = messageSink((request, send) => {
    if (!request.method || request.id === undefined) return;
    // After that one, a client goes on to ask in the older way. Codex shows the second error only
    // if the first says that the method is unknown.
    const isFirstTry = request.method === 'server/discover';
    const code = isFirstTry ? METHOD_NOT_FOUND : INTERNAL_ERROR;
    send(process.stdout, errorFor(request, code, `${message} ${hint}`));
    if (!isFirstTry) exit(1);
  });
  process.stdin.pipe(refusing);
}

process.on('uncaughtException', ({ message }) => {
  process.stderr.write(`The launcher stopped: ${message}\n`);
  process.exit(1);
});
main().catch(refuse);
