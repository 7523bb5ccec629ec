import { setTimeout as sleep } from 'node:timers/promises';
import type { Environment } from '../../core/host.ts';
import type { RemoteLaunch } from '../../core/server.ts';
import { errorFinding, type Finding, ProbeFailure } from '../findings.ts';
import { asMessage, type Message, parseJson } from '../protocol.ts';
import { within } from '../within.ts';
import { eventsOf, type Response, readBody, readErrorBody } from './body.ts';
import type { Channel, Listener } from './channel.ts';
import { Endpoint } from './endpoint.ts';

export const EVENT_STREAM = 'text/event-stream';
export const POST_HEADERS = {
  'content-type': 'application/json',
  accept: `application/json, ${EVENT_STREAM}`,
};
const END_SESSION_MS = 500;
const RESUME_MS = 250;

/** Streamable HTTP: each message is a POST, answered by JSON or by a stream of events. */
export function openHttp(launch: RemoteLaunch, listener: Listener, env?: Environment): Channel {
  const endpoint = new Endpoint(launch, env);
  /** Set once a legacy server has opened a session, along with where it did so. */
  let session: { url: URL; headers: Record<string, string> } | undefined;

  /** Passes a message on, and says whether it answers `request`. */
  function deliver(text: string, request: Message): boolean {
    const message = messageIn(text);
    listener.onMessage(message, text.length);
    return message.method === undefined && message.id === request.id;
  }

  async function readReply(response: Response, request: Message, headers: object): Promise<void> {
    if (response.type !== EVENT_STREAM) {
      const body = await readBody(response);
      if (body && response.type !== 'application/json') throw wrongType(response);
      if (body && deliver(body, request)) return;
    }
    let lastId: string | undefined;
    for await (const { event = 'message', data, id } of eventsOf(response)) {
      lastId = id ?? lastId;
      if (event === 'endpoint') throw olderTransport();
      if (event === 'message' && data && deliver(data, request)) return;
    }
    if (lastId) {
      // A server may close a stream early and have the client come back for the rest.
      await sleep(RESUME_MS, undefined, { ref: false });
      const resume = { ...headers, ...session?.headers, accept: EVENT_STREAM };
      const next = await endpoint.fetch({
        method: 'GET',
        url: session?.url,
        headers: { ...resume, 'last-event-id': lastId },
      });
      if (next.type === EVENT_STREAM) return readReply(next, request, headers);
    }
    const message = `The server ended its HTTP response without answering ${request.method}.`;
    const hint = 'Answer each request in the response to its POST, under the same id.';
    throw new ProbeFailure(errorFinding('no-reply', message, hint));
  }

  async function servesOlderTransport(): Promise<boolean> {
    const response = await endpoint.fetch({ method: 'GET', headers: { accept: EVENT_STREAM } });
    if (response.type !== EVENT_STREAM) return false;
    for await (const { event } of eventsOf(response)) return event === 'endpoint';
    return false;
  }

  async function send(message: Message, headers: Record<string, string>): Promise<void> {
    // Modern requests, which name their method in a header, belong to no session.
    const current = 'mcp-method' in headers ? undefined : session;
    const response = await endpoint.fetch({
      method: 'POST',
      url: current?.url,
      headers: { ...POST_HEADERS, ...current?.headers, ...headers },
      body: JSON.stringify(message),
    });
    const { status, stream, url } = response;
    const id = stream.headers['mcp-session-id'];
    if (message.method === 'initialize' && typeof id === 'string') {
      session = { url, headers: { 'mcp-session-id': id } };
    }
    if (message.method === 'notifications/initialized' && status >= 300) {
      listener.onNoise(refusedNotification(status));
    }
    if (message.method === undefined || message.id === undefined) return void stream.destroy();
    if (status < 300) return readReply(response, message, headers);

    const body = await readErrorBody(response);
    const { error } = asMessage(parseJson(body)) ?? {};
    if (error && (status === 400 || status === 404)) {
      return listener.onMessage({ jsonrpc: '2.0', id: message.id, error }, body.length);
    }
    if (message.method === 'initialize' && [400, 404, 405].includes(status)) {
      const older = servesOlderTransport().catch(() => false);
      if (await within(END_SESSION_MS * 4, older)) throw olderTransport();
    }
    throw await endpoint.refusal(response, body);
  }

  return {
    send,
    async close(): Promise<void> {
      if (session) {
        const goodbye = endpoint.fetch({ method: 'DELETE', ...session });
        await within(
          END_SESSION_MS,
          goodbye.catch(() => {}),
        );
      }
      endpoint.close();
    },
  };
}

export function messageIn(text: string): Message {
  const message = asMessage(parseJson(text));
  if (message) return message;
  const hint = 'Check that the URL is that of the MCP endpoint, and not of another API.';
  throw new ProbeFailure(
    errorFinding('bad-result', 'The reply is not JSON-RPC 2.0.', hint, [text]),
  );
}

export function wrongType({ type }: Response): ProbeFailure {
  const message = `The URL answers with ${type || 'no content type'}, which is not MCP.`;
  const hint = 'Check the path of the URL: most servers use /mcp, and older ones /sse.';
  return new ProbeFailure(errorFinding('start-failed', message, hint));
}

function refusedNotification(status: number): Finding {
  const message = `The server answers notifications/initialized with HTTP ${status}, so agents give up.`;
  return errorFinding('bad-result', message, 'Answer every notification with 202 and no body.');
}

export function olderTransport(): ProbeFailure {
  const message = 'The URL serves the older SSE transport, not Streamable HTTP.';
  const hint = 'Pass --transport sse, or use its /mcp endpoint if it has one.';
  return new ProbeFailure(errorFinding('start-failed', message, hint));
}
