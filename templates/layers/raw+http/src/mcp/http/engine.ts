import type { ServerResponse } from 'node:http';
import { andThen, type Eventually } from '../call.ts';
import { Cancellation } from '../cancellation.ts';
import type { Catalog } from '../catalog.ts';
import { handle } from '../engine/server.ts';
import {
  ErrorCode,
  failure,
  LEGACY_VERSIONS,
  META,
  type Message,
  MODERN_VERSION,
  type Request,
  type Response,
  RpcError,
  serialize,
} from '../jsonrpc.ts';
import { checkHeaders } from './headers.ts';
import { calledTool, type Engine, isModern, isRequest, type Post } from './post.ts';
import { endStream, event, isOpen, sendJson, sendNotification, takesStreams } from './reply.ts';

/** The lists that can change during development. */
export const LISTS = ['tools'];

/** The errors that 2026-07-28 gives a status of their own. The others travel with 200. */
const STATUS_FOR: Record<number, number> = {
  [ErrorCode.methodNotFound]: 404,
  [ErrorCode.missingCapability]: 400,
  [ErrorCode.unsupportedVersion]: 400,
};

export function createEngine(catalog: Catalog): Engine {
  const running = new Set<Cancellation>();

  function run(post: Post, message: Request, check?: () => void): Eventually<Response | undefined> {
    const { request, response, caller, granted, session } = post;
    const cancellation = new Cancellation();
    const reply = handle(catalog, message, {
      cancellation,
      caller,
      granted,
      session,
      headers: request.headers,
      checkHeaders: check,
      notify(notification) {
        if (takesStreams(request)) sendNotification(response, JSON.stringify(notification));
      },
    });
    if (!(reply instanceof Promise)) return reply;

    const cancel = (): void => cancellation.cancel();
    running.add(cancellation);
    session?.track(message.id, cancellation);
    response.on('close', cancel);
    return reply.finally(() => {
      running.delete(cancellation);
      response.off('close', cancel);
    });
  }

  function answerModern(post: Post, message: Request): Eventually<void> {
    let wellFormed = false;
    const check = (): void => {
      const tool = catalog.tools.get(calledTool(message) ?? '');
      checkHeaders(post.request.headers, message, tool?.listing);
      wellFormed = true;
    };
    return andThen(run(post, message, check), (reply) => {
      const status = reply?.error && STATUS_FOR[reply.error.code];
      if (reply) finish(post.response, wellFormed ? (status ?? 200) : 400, reply);
    });
  }

  async function answerLegacy(post: Post): Promise<void> {
    const { response, body } = post;
    const requests = [body].flat().filter((message: Message) => isRequest(message));
    const fault = faultInVersion(post, requests);
    if (fault) return finish(response, 400, failure(requests[0]?.id, fault));
    if (requests.length === 0) return void response.writeHead(202).end();

    response.setMaxListeners(response.getMaxListeners() + requests.length);
    const all = await Promise.all(requests.map((message) => run(post, message)));
    const replies = all.filter((reply) => reply !== undefined);
    if (replies[0]) finish(response, 200, Array.isArray(body) ? replies : replies[0]);
    else endStream(response);
  }

  return {
    answer(post) {
      const { body } = post;
      return isRequest(body) && isModern(body) ? answerModern(post, body) : answerLegacy(post);
    },
    endSubscriptions() {
      for (const cancellation of running) cancellation.finish();
    },
  };
}

/** Messages that do not name their revision must not have a header that names a different kind. */
function faultInVersion({ request }: Post, requests: Request[]): RpcError | undefined {
  const requested = request.headers['mcp-protocol-version']?.toString();
  if (requested === undefined || LEGACY_VERSIONS.includes(requested)) return undefined;
  if (requested === MODERN_VERSION) {
    const message = `_meta needs ${META.protocolVersion} and ${META.clientCapabilities}.`;
    return requests.length > 0 ? new RpcError(ErrorCode.invalidParams, message) : undefined;
  }
  // The handshake settles the version for itself.
  if (requests[0]?.method === 'initialize') return undefined;
  const data = { supported: [MODERN_VERSION, ...LEGACY_VERSIONS], requested };
  return new RpcError(ErrorCode.unsupportedVersion, 'Unsupported protocol version.', data);
}

/** Answers as plain JSON, unless a notification has already opened a stream. */
function finish(response: ServerResponse, status: number, reply: Response | Response[]): void {
  if (!isOpen(response)) return;
  const texts = Array.isArray(reply) ? reply.map(serialize) : [serialize(reply)];
  if (response.headersSent) endStream(response, texts.map(event).join(''));
  else sendJson(response, status, Array.isArray(reply) ? `[${texts.join()}]` : texts.join());
}
