import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import type { Eventually } from '../call.ts';
import { describeError } from '../errors.ts';
import { log } from '../log.ts';
import type { Auth } from './auth.ts';
import type { Endpoint } from './endpoint.ts';
import { checkHost, checkOrigin, isAddressedByIp } from './guards.ts';
import { Refusal } from './refusal.ts';
import { sendJson, sendRefusal } from './reply.ts';
import { logRequest, type RequestFacts } from './request-log.ts';
import type { HttpSettings } from './settings.ts';

export const MCP_PATH = '/mcp';
const HEALTH_PATH = '/health';
/** The status that nginx logs for a client that left before its answer was complete. */
const CLIENT_LEFT = 499;

/** Every request passes the guards here, whatever its path. */
export function createRouter(
  settings: HttpSettings,
  auth: Auth,
  endpoint: Endpoint,
  isReady: () => boolean,
): RequestListener {
  function route(
    path: string,
    request: IncomingMessage,
    response: ServerResponse,
    facts: RequestFacts,
  ): Eventually<void> {
    const isProbe = path === HEALTH_PATH && isAddressedByIp(request);
    if (!isProbe) checkHost(request, settings.allowedHosts);
    checkOrigin(request, response, settings.allowedOrigins);

    // Browsers send no credentials with a preflight.
    if (request.method === 'OPTIONS') return void response.writeHead(204).end();
    if (path === MCP_PATH) return endpoint.serve(request, response, facts);
    if (path === HEALTH_PATH && !isReady()) {
      return sendJson(response, 503, JSON.stringify({ status: 'starting' }));
    }
    const document = path === HEALTH_PATH ? { status: 'ok' } : auth.document?.(path);
    if (!document) throw new Refusal(404, 'not_found', `The MCP endpoint is ${MCP_PATH}.`);
    sendJson(response, 200, JSON.stringify(document));
  }

  return async (request, response) => {
    const path = pathOf(request);
    const started = performance.now();
    const facts: RequestFacts = { address: request.socket.remoteAddress };
    response.on('close', () => {
      const { statusCode, writableFinished } = response;
      const status = writableFinished || statusCode >= 400 ? statusCode : CLIENT_LEFT;
      if (status >= 400 || (settings.logRequests && path !== HEALTH_PATH)) {
        logRequest(facts, status, performance.now() - started);
      }
    });
    try {
      await route(path, request, response, facts);
    } catch (error) {
      refuse(response, toRefusal(error), facts);
    }
  };
}

function pathOf({ url = '' }: IncomingMessage): string {
  const query = url.indexOf('?');
  const path = query === -1 ? url : url.slice(0, query);
  // People and proxies add a slash, and many clients do not follow a redirect with their key.
  return path.endsWith('/') ? path.slice(0, -1) : path;
}

function toRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  log('error', 'request_failed', { error: describeError(error) });
  return new Refusal(500, 'internal_error', "The cause is in the server's log.");
}

function refuse(response: ServerResponse, refusal: Refusal, facts: RequestFacts): void {
  const { status, code, message, headers } = refusal;
  facts.refused = code;
  if (response.headersSent) response.destroy();
  else {
    const json = JSON.stringify({ error: code, error_description: message });
    sendRefusal(response, status, json, headers);
  }
}
