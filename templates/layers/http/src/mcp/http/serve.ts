import type { Catalog } from '../catalog.ts';
import { log } from '../log.ts';
import { requireTransport } from '../settings.ts';
import { loadAuth } from './auth.ts';
import { Endpoint } from './endpoint.ts';
import { listen, originOf } from './listen.ts';
import { startServices } from './readiness.ts';
import { createRouter, MCP_PATH } from './router.ts';
import { readHttpSettings } from './settings.ts';
import { drainOnSignals } from './shutdown.ts';

/** Serves Streamable HTTP until the process is told to stop. */
export async function serve(catalog: Catalog): Promise<void> {
  requireTransport('http');
  const settings = readHttpSettings();
  const auth = await loadAuth(catalog);
  // Both have been read, and a program that a tool starts must not inherit them.
  delete process.env.MCP_API_KEY;
  delete process.env.MCP_STATE_SECRET;
  const endpoint = new Endpoint(catalog, auth);
  let isReady = (): boolean => false;
  const router = createRouter(settings, auth, endpoint, () => isReady());
  const server = await listen(router, settings);
  server.on('connection', (socket) => endpoint.load.connect(socket));
  // Only now, so that a second copy, which finds the port taken, runs no migration.
  isReady = startServices(catalog);
  drainOnSignals(server, endpoint, settings.shutdownMs);
  log('info', 'listening', { url: originOf(server) + MCP_PATH });
  auth.onListening?.();
}
