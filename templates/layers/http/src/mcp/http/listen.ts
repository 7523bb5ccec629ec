import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { ConfigError } from '../errors.ts';
import { LIMITS } from './limits.ts';
import type { HttpSettings } from './settings.ts';

/** Starts a server on which no request can wait or pile up without bound. */
export async function listen(
  listener: RequestListener,
  { host, port }: HttpSettings,
): Promise<Server> {
  const options = {
    headersTimeout: LIMITS.headersMs,
    requestTimeout: LIMITS.requestMs,
    keepAliveTimeout: LIMITS.idleMs,
    connectionsCheckingInterval: 1000,
  };
  const server = createServer(options, inTurn(listener));
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new ConfigError(
      code === 'EADDRINUSE'
        ? `Port ${port} is in use. Stop the program that has it, or set PORT to another.`
        : `Cannot listen on ${host}, port ${port} (${message}). Check HOST and PORT.`,
    );
  }
  return server;
}

export function originOf(server: Server): string {
  const { address, family, port } = server.address() as AddressInfo;
  return `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
}

/**
 * Serves a pipelined request only when its answer is next. Node never says that a connection has
 * closed to a response still in the queue, so its tool would run on and stay counted.
 */
function inTurn(listener: RequestListener): RequestListener {
  const queued = new WeakMap<Socket, number>();
  const count = (socket: Socket, change: number): number => {
    const total = (queued.get(socket) ?? 0) + change;
    queued.set(socket, total);
    return total;
  };
  return (request, response) => {
    if (response.socket) return listener(request, response);
    if (count(request.socket, 1) > LIMITS.pipelined) return void request.socket.destroy();
    response.once('socket', () => {
      count(request.socket, -1);
      // In a later turn, or long queues would keep every other client, and `/health`, waiting.
      setImmediate(listener, request, response);
    });
  };
}
