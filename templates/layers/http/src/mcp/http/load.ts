import type { ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { LIMITS } from './limits.ts';
import { Refusal } from './refusal.ts';
import { isBackedUp } from './slow-readers.ts';

type Kind = 'requests' | 'subscriptions' | 'heldBytes';
type Cost = Record<Kind, number>;

const TOO_MUCH: Record<Kind, string> = {
  requests: 'has too many open requests',
  subscriptions: 'has too many open subscriptions',
  heldBytes: 'holds too many large requests',
};

/** What clients have open, to bound it and to let it finish before a shutdown. */
export class Load {
  readonly open = new Map<ServerResponse, Cost>();
  /** In the order in which they connected. */
  readonly sockets = new Set<Socket>();
  stopping = false;
  /** The sockets on which no credential has been accepted. */
  readonly #strangers = new Set<Socket>();
  readonly #total: Cost = { requests: 0, subscriptions: 0, heldBytes: 0 };

  /** Makes room, where refusing would let idle sockets shut out health checks and clients. */
  connect(socket: Socket): void {
    if (this.sockets.size >= LIMITS.connections) {
      const spare = this.#spareSocket() ?? socket;
      this.#forget(spare.destroy());
      if (spare === socket) return;
    }
    this.sockets.add(socket);
    this.#strangers.add(socket);
    socket.on('close', () => this.#forget(socket));
  }

  /** Keeps an authenticated request until its response closes. */
  enter(response: ServerResponse): void {
    if (response.closed) throw gone();
    const cost: Cost = { requests: 0, subscriptions: 0, heldBytes: 0 };
    this.#strangers.delete(response.req.socket);
    this.open.set(response, cost);
    response.on('close', () => {
      this.open.delete(response);
      this.#total.requests -= cost.requests;
      this.#total.subscriptions -= cost.subscriptions;
      this.#total.heldBytes -= cost.heldBytes;
    });
  }

  /** Counts `amount` until the response closes, or refuses it. */
  charge(response: ServerResponse, kind: Kind, amount = 1): void {
    const cost = this.open.get(response);
    if (!cost) throw gone();
    if (this.stopping && kind === 'subscriptions') throw unavailable('stopping', 'is stopping');
    if (this.#total[kind] + amount > LIMITS[kind]) throw unavailable('overloaded', TOO_MUCH[kind]);
    if (kind === 'requests' && isBackedUp()) {
      throw unavailable('overloaded', 'waits for clients to read their answers');
    }
    cost[kind] += amount;
    this.#total[kind] += amount;
  }

  #spareSocket(): Socket | undefined {
    // The newest strangers are spared: they may be clients that are about to speak.
    if (this.#strangers.size > LIMITS.connections / 8) return this.#strangers.values().next().value;
    const working = new Set<Socket>();
    for (const [{ req }, { requests }] of this.open) if (requests > 0) working.add(req.socket);
    for (const socket of this.sockets) if (!working.has(socket)) return socket;
    return undefined;
  }

  #forget(socket: Socket): void {
    this.sockets.delete(socket);
    this.#strangers.delete(socket);
  }
}

function gone(): Refusal {
  return new Refusal(400, 'disconnected', 'The client has gone.');
}

function unavailable(code: string, reason: string): Refusal {
  return new Refusal(503, code, `The server ${reason}. Try again.`, { 'retry-after': '1' });
}
