import { once } from 'node:events';
import type { Server, ServerResponse } from 'node:http';
import { Server as NetServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { exitWhenIdle } from '../exit.ts';
import { log } from '../log.ts';
import { settlesWithin, stopServices } from '../services.ts';
import type { Endpoint } from './endpoint.ts';
import { flushRequestLog } from './request-log.ts';

/** A stream has promised to keep its connection, so a proxy may send one more request on it. */
const LINGER_MS = 250;
/** Time for aborted tools to react before their services stop. */
const ABORT_MS = 100;

/** On SIGTERM or Ctrl-C, takes no new connection, lets running calls finish, and exits. */
export function drainOnSignals(server: Server, endpoint: Endpoint, timeoutMs: number): void {
  async function drain(): Promise<void> {
    // The HTTP server's own `close` would cut off a long answer that is still being sent.
    NetServer.prototype.close.call(server);
    const open = endpoint.stop();
    const busy = new Set(open.map((response) => response.socket));
    for (const socket of endpoint.load.sockets) if (!busy.has(socket)) socket.destroySoon();
    for (const response of open) makeLast(response);
    server.prependListener('request', (_request, response) => makeLast(response));
    server.keepAliveTimeout = LINGER_MS;
    await once(server, 'close');
  }

  async function stop(signal: NodeJS.Signals): Promise<void> {
    // A second Ctrl-C means now. A second SIGTERM is only npm passing the first one on.
    if (!server.listening) return signal === 'SIGINT' ? process.exit(130) : undefined;
    const draining = drain();
    log('info', 'stopping', { signal });
    const drained = await settlesWithin(draining, timeoutMs);
    if (!drained) {
      log('warn', 'calls_abandoned', { afterMs: timeoutMs });
      server.closeAllConnections();
      await sleep(ABORT_MS);
    }
    await stopServices();
    flushRequestLog();
    log('info', 'stopped');
    exitWhenIdle(drained ? 0 : 1);
  }

  process.on('SIGTERM', stop).on('SIGINT', stop);
  whenScriptIsStopped(() => stop('SIGTERM'));
}

/** npm passes a signal only to the shell that runs its script, and some shells die without a word. */
function whenScriptIsStopped(stop: () => void): void {
  const { npm_lifecycle_event: name, npm_lifecycle_script: script = '' } = process.env;
  // A script that puts the server in the background means it to outlive the shell.
  if ((name !== 'start' && name !== 'dev') || !/^node [^&]*$/.test(script)) return;
  const shell = process.ppid;
  setInterval(() => process.ppid !== shell && stop(), 200).unref();
}

/** Makes this answer the last on its connection, so that a proxy turns to another replica. */
function makeLast(response: ServerResponse): void {
  if (!response.headersSent) response.setHeader('connection', 'close');
}
