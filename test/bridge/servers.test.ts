import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { McpServer as OldServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import {
  acceptedContent,
  createMcpHandler,
  fromJsonSchema,
  inputRequired,
  McpServer,
} from '@modelcontextprotocol/server';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { bridgedAgent, eventually, META, serve } from './support.ts';

const FORM = { type: 'object', properties: { word: { type: 'string' } } } as const;
const said = (text: unknown) => ({ content: [{ type: 'text' as const, text: String(text) }] });
const progress = (progressToken: any) => ({
  method: 'notifications/progress' as const,
  params: { progressToken, progress: 1 },
});

/** The 1.x SDK, with a session for each client, on either transport. */
async function legacyServer(transport: 'http' | 'sse') {
  const state = { cancelled: 0, servers: [] as OldServer[] };
  const sessions = new Map<unknown, any>();
  async function connect(channel: any) {
    const server = new OldServer({ name: 'old', version: '1' });
    server.registerTool('wait', {}, async ({ signal, sendNotification, _meta }) => {
      await sendNotification(progress(_meta?.progressToken));
      await once(signal, 'abort');
      return said(++state.cancelled);
    });
    server.registerTool('ask', {}, async ({ requestId }) => {
      const answer = await server.server.elicitInput(
        { message: 'Word?', requestedSchema: FORM },
        { relatedRequestId: requestId },
      );
      return said(answer.content?.word);
    });
    state.servers.push(server);
    await server.connect(channel);
    return channel;
  }
  const http = await serve(async (request, response) => {
    if (transport === 'sse' && request.method === 'GET') {
      const channel = new SSEServerTransport('/messages', response);
      return connect(sessions.set(`/messages?sessionId=${channel.sessionId}`, channel) && channel);
    }
    if (transport === 'sse')
      return sessions.get(request.url).handlePostMessage(request, response, request.json);
    const channel: any =
      sessions.get(request.headers['mcp-session-id']) ??
      (await connect(
        new StreamableHTTPServerTransport({
          sessionIdGenerator: randomUUID,
          onsessioninitialized: (id) => void sessions.set(id, channel),
        }),
      ));
    return channel.handleRequest(request, response, request.json);
  });
  function restart() {
    sessions.clear();
    for (const { method, socket } of http.seen) if (method === 'GET') socket.destroy();
  }
  return Object.assign(state, {
    url: http.url,
    seen: http.seen,
    restart,
    changeTools: () => state.servers.at(-1)!.sendToolListChanged(),
  });
}

const REGION = fromJsonSchema<any>({
  type: 'object',
  properties: { region: { type: 'string', 'x-mcp-header': 'Region' } },
} as any);

/** The 2.x SDK, which refuses `initialize`. */
async function modernServer() {
  const state = { cancelled: 0 };
  const handler = createMcpHandler(
    () => {
      const server = new McpServer({ name: 'new', version: '2' });
      server.registerTool('wait', {}, async ({ mcpReq }) => {
        await mcpReq.notify(progress(mcpReq._meta?.progressToken));
        await once(mcpReq.signal, 'abort');
        return said(++state.cancelled);
      });
      server.registerTool('ask', {}, ({ mcpReq }) => {
        const answer = acceptedContent(
          mcpReq.inputResponses,
          'word',
          z.object({ word: z.string() }),
        );
        const word = inputRequired.elicit({ message: 'Word?', requestedSchema: FORM });
        return answer ? said(answer.word) : inputRequired({ inputRequests: { word } });
      });
      server.registerTool('route', { inputSchema: REGION }, ({ region }) => said(region));
      server.registerTool('count', { outputSchema: z.number() }, () => ({
        ...said(3),
        structuredContent: 3,
      }));
      return server;
    },
    { legacy: 'reject' },
  );
  const { url, seen } = await serve(async ({ method, headers, body }, response): Promise<void> => {
    const gone = new AbortController();
    response.on('close', () => gone.abort());
    const answer = await handler.fetch(
      new Request(url, {
        method,
        headers: headers as any,
        body: body || undefined,
        signal: gone.signal,
      }),
    );
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    for await (const chunk of answer.body ?? []) response.write(chunk);
    response.end();
  });
  return Object.assign(state, { url, seen, changeTools: () => handler.notify.toolsChanged() });
}

describe.each([
  { server: 'a legacy server', transport: 'http', start: () => legacyServer('http') },
  { server: 'an SSE server', transport: 'sse', start: () => legacyServer('sse') },
  { server: 'a modern-only server', transport: 'http', start: modernServer },
] as const)('a legacy agent and $server', ({ transport, start }) => {
  async function connect() {
    const server = await start();
    const agent = bridgedAgent(server.url, { transport });
    expect((await agent.initialize()).result.protocolVersion).toBe('2025-06-18');
    return { server, agent };
  }

  test('gets progress, and cancels', async () => {
    const { server, agent } = await connect();
    agent.send({
      id: 'w',
      method: 'tools/call',
      params: { name: 'wait', _meta: { progressToken: 7 } },
    });
    await agent.next(({ params }) => params?.progressToken === 7);
    agent.send({ method: 'notifications/cancelled', params: { requestId: 'w' } });
    await eventually(() => server.cancelled).toBe(1);
    expect((await agent.request('ping')).result).toEqual({});
    agent.upstream.input.end();
    await agent.upstream.closed;
    expect(agent.messages.filter(({ id }) => id === 'w')).toEqual([]);
  });

  test('answers a question', async () => {
    const { agent } = await connect();
    const reply = agent.request('tools/call', { name: 'ask' });
    const { id, params } = await agent.next(({ method }) => method === 'elicitation/create');
    expect(params).toMatchObject({ message: 'Word?', requestedSchema: FORM });
    agent.send({ id, result: { action: 'accept', content: { word: 'plum' } } });
    expect((await reply).result).toMatchObject(said('plum'));
  });

  test('hears that the tools have changed', async () => {
    const { server, agent } = await connect();
    await eventually(() => {
      server.changeTools();
      return [...new Set(agent.messages.flatMap(({ method }) => method ?? []))];
    }).toEqual(['notifications/tools/list_changed']);
  });
});

test.each(['http', 'sse'] as const)(
  'falls back to the handshake, and outlives a restart, on %s',
  async (transport) => {
    const server = await legacyServer(transport);
    const agent = bridgedAgent(server.url, { transport });
    expect((await agent.request('server/discover', { _meta: META })).error.code).toBe(-32601);
    await agent.initialize();
    const open =
      transport === 'sse' &&
      agent.request('tools/call', { name: 'wait', _meta: { progressToken: 1 } });
    await (open ? agent.next(({ method }) => method) : agent.request('ping'));
    server.restart();
    if (open) expect((await open).error.message).toContain('before the server answered tools/call');
    expect((await agent.request('tools/list')).result.tools).toHaveLength(2);
    expect(
      server.servers.filter((it) => it.server.getClientVersion()?.name === 'agent'),
    ).toHaveLength(2);
  },
);

test('gives a legacy agent no structured output that it would refuse', async () => {
  const agent = bridgedAgent((await modernServer()).url);
  await agent.initialize();
  expect((await agent.request('tools/list')).result.tools.at(-1)).not.toHaveProperty(
    'outputSchema',
  );
  const { result } = await agent.request('tools/call', { name: 'count' });
  expect([result.content, result.structuredContent]).toEqual([said(3).content, undefined]);
});

describe('a modern agent', () => {
  const _meta = {
    ...META,
    'io.modelcontextprotocol/clientCapabilities': { elicitation: { form: {} } },
  };

  test('gets progress and questions, and cancels by closing the request', async () => {
    const server = await modernServer();
    const agent = bridgedAgent(server.url);
    expect((await agent.request('server/discover', { _meta })).result.supportedVersions).toEqual([
      '2026-07-28',
    ]);
    expect((await agent.request('tools/call', { name: 'ask', _meta })).result.resultType).toBe(
      'input_required',
    );
    const inputResponses = { word: { action: 'accept', content: { word: 'fig' } } };
    expect(
      (await agent.request('tools/call', { name: 'ask', inputResponses, _meta })).result,
    ).toMatchObject(said('fig'));

    agent.send({
      id: 'w',
      method: 'tools/call',
      params: { name: 'wait', _meta: { ..._meta, progressToken: 7 } },
    });
    await agent.next(({ params }) => params?.progressToken === 7);
    agent.send({ method: 'notifications/cancelled', params: { requestId: 'w' } });
    await eventually(() => server.cancelled).toBe(1);
    expect(server.seen).toHaveLength(4);
  });

  test.each([true, false])(
    'has arguments repeated in headers (listed first: %s)',
    async (lists) => {
      const server = await modernServer();
      const agent = bridgedAgent(server.url);
      if (lists) await agent.request('tools/list', { _meta });
      const { result } = await agent.request('tools/call', {
        name: 'route',
        arguments: { region: 'Zürich' },
        _meta,
      });
      expect(result).toMatchObject(said('Zürich'));
      expect(server.seen).toHaveLength(lists ? 2 : 3);
    },
  );

  test('listens until it goes', async () => {
    const server = await modernServer();
    const agent = bridgedAgent(server.url);
    agent.send({
      id: 1,
      method: 'subscriptions/listen',
      params: { notifications: { toolsListChanged: true }, _meta },
    });
    await agent.next(({ method }) => method === 'notifications/subscriptions/acknowledged');
    server.changeTools();
    await agent.next(({ method }) => method === 'notifications/tools/list_changed');
    agent.upstream.input.end();
    await agent.upstream.closed;
  });
});
