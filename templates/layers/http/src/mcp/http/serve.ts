import type { Catalog } from '../catalog.ts';
import { log } from '../log.ts';
import { loadAuth } from './auth.ts';
import { Endpoint } from './endpoint.ts';
import { loadEnvFile } from './env-file.ts';
import { listen, originOf } from './listen.ts';
import { createRouter, MCP_PATH } from './router.ts';
import { readHttpSettings } from './settings.ts';
import { drainOnSignals } from './shutdown.ts';

// This file loads before the tools, so they see these variables even as they are imported.
loadEnvFile();

/** Serves stateless Streamable HTTP until the process is told to stop. */
export async function serve(catalog: Catalog): Promise<void> {
  const settings = readHttpSettings();
  const auth = await loadAuth(catalog);
  // Both have been read, and a program that a tool starts must not inherit them.
  delete process.env.MCP_API_KEY;
  delete process.env.MCP_STATE_SECRET;
  const endpoint = new Endpoint(catalog, auth);
  const server = await listen(createRouter(settings, auth, endpoint), settings);
  drainOnSignals(server, endpoint, settings.shutdownMs);
  log('info', 'listening', { url: originOf(server) + MCP_PATH });
}
