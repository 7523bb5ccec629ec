import type { ServerResponse } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { type AuthInfo, createMcpHandler, type McpHttpHandler } from '@modelcontextprotocol/server';
import type { Catalog } from '../catalog.ts';
import { createServer } from '../engine/server.ts';
import { bearerToken } from './auth.ts';
import { LIMITS } from './limits.ts';
import { calledTool, type Engine, isRequest, type Post } from './post.ts';
import { endStream, isOpen, openStream } from './reply.ts';
import { isBehind, watchReader } from './slow-readers.ts';

/** The lists that can change during development. */
export const LISTS = ['tools', 'resources', 'prompts'];

export function createEngine(catalog: Catalog): Engine {
  // What the guards learned, by the objects that Hono and then the SDK hand back.
  const posts = new WeakMap<object, Post>();

  function createHandler(): McpHttpHandler {
    return createMcpHandler(
      ({ era, requestInfo }) => {
        const post = requestInfo && posts.get(requestInfo);
        const only = post && calledTool(post.body);
        return createServer(catalog, {
          era,
          caller: post?.caller,
          granted: post?.granted ?? new Set(),
          session: post?.session,
          headers: post?.request.headers,
          only,
        });
      },
      // Heartbeats come from `openStream`.
      { keepAliveMs: 0, maxSubscriptions: LIMITS.subscriptions },
    );
  }

  // Closing a handler ends all that it serves, and a shutdown must end only the subscriptions.
  const [calls, subscriptions] = [createHandler(), createHandler()];
  catalog.onChange(() => {
    subscriptions.notify.toolsChanged();
    subscriptions.notify.resourcesChanged();
    subscriptions.notify.promptsChanged();
  });

  // The SDK speaks web Request and Response, and Hono's are far cheaper to make than Node's.
  const listener = getRequestListener(async (request, { incoming }) => {
    const post = posts.get(incoming) as Post;
    posts.set(request, post);
    const handler = isRequest(post.body, 'subscriptions/listen') ? subscriptions : calls;
    const reply = await handler.fetch(request, {
      parsedBody: post.body,
      authInfo: authInfoOf(post),
    });
    if (reply.headers.get('content-type') !== 'text/event-stream' || !reply.body) return reply;
    await forward(reply.body, post.response);
    return RESPONSE_ALREADY_SENT;
  });

  return {
    async answer(post) {
      posts.set(post.request, post);
      await listener(post.request, post.response);
      watchReader(post.response);
    },
    endSubscriptions: () => void subscriptions.close(),
  };
}

/** The caller in the SDK's terms, by which its extensions keep one user's tasks from another. */
function authInfoOf({ caller, request }: Post): AuthInfo | undefined {
  if (!caller) return undefined;
  const { subject, clientId = '', scopes } = caller;
  const token = bearerToken(request) ?? '';
  return { token, clientId, scopes: [...scopes], extra: { sub: subject } };
}

/** Takes events as they come: the SDK would queue them without limit for a slow reader. */
async function forward(
  events: ReadableStream<Uint8Array>,
  response: ServerResponse,
): Promise<void> {
  if (!isOpen(response)) return events.cancel();
  const reader = events.getReader();
  response.on('close', () => reader.cancel().catch(() => {}));
  openStream(response);
  for (let next = await reader.read(); !next.done && isOpen(response); next = await reader.read()) {
    if (isBehind(response) && isNotification(next.value)) continue;
    response.write(next.value);
    watchReader(response);
  }
  endStream(response);
}

function isNotification(event: Uint8Array): boolean {
  const data = /^data: ([^\n]+)/m.exec(Buffer.from(event).toString())?.[1];
  return data !== undefined && 'method' in JSON.parse(data);
}
