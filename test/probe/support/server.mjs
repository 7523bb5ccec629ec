// A well-behaved server for tests to spoil. It shares no code with the probe.
import { createInterface } from 'node:readline';

export const MODERN = '2026-07-28';
const META = 'io.modelcontextprotocol/';

export function tool(name, changes = {}) {
  return {
    name,
    description: 'Looks up one product in the catalogue and returns its stock.',
    inputSchema: {
      type: 'object',
      properties: { sku: { type: 'string', description: 'The product code.' } },
    },
    annotations: { readOnlyHint: true },
    ...changes,
  };
}

export const text = (text, more) => ({ content: [{ type: 'text', text }], ...more });
export const refuse = (code, message, data) => Promise.reject({ code, message, data });
export const never = () => new Promise(() => {});

/** `methods` replace the usual answers; `eras` are the ones served. */
export function responder({
  tools = [tool('look_up')],
  call = ({ arguments: args }) => text(JSON.stringify(args)),
  capabilities = { tools: {} },
  eras = ['legacy'],
  methods = {},
} = {}) {
  const serverInfo = { name: 'fixture', version: '1.2.3' };
  const answers = {
    ...(eras.includes('legacy') && {
      initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities, serverInfo }),
    }),
    ...(eras.includes('modern') && {
      'server/discover': () => ({ supportedVersions: [MODERN], capabilities }),
    }),
    'tools/list': () => ({ tools }),
    'tools/call': call,
    ...methods,
  };
  const envelope = {
    resultType: 'complete',
    ttlMs: 0,
    cacheScope: 'private',
    _meta: { [`${META}serverInfo`]: serverInfo },
  };
  return async ({ id, method, params = {} }, notify) => {
    if (id === undefined || !method) return undefined;
    const modern = eras.includes('modern') && params._meta?.[`${META}protocolVersion`];
    try {
      const answer = answers[method] ?? (() => refuse(-32601, 'Method not found'));
      const result = await answer(params, notify);
      return { jsonrpc: '2.0', id, result: modern ? { ...envelope, ...result } : result };
    } catch (error) {
      return { jsonrpc: '2.0', id, error };
    }
  };
}

export function serve({ frame = (json) => `${json}\n`, ...options } = {}) {
  const respond = responder(options);
  const send = (message) => message && process.stdout.write(frame(JSON.stringify(message)));
  const notify = (method, params) => send({ jsonrpc: '2.0', method, params });
  return createInterface({ input: process.stdin }).on('line', async (line) =>
    send(await respond(JSON.parse(line), notify)),
  );
}
