// A Streamable HTTP server with sessions that does next to nothing, so that a bridge is what is timed.
import { createServer } from 'node:http';

const asEvents = process.argv[2] === 'events';

const RESULTS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'remote', version: '1' },
  }),
  'tools/list': () => ({ tools: [{ name: 'calculator', inputSchema: { type: 'object' } }] }),
  'tools/call'({ arguments: { operand1, operand2 } }) {
    const structuredContent = { result: operand1 * operand2 };
    return {
      content: [{ type: 'text', text: JSON.stringify(structuredContent) }],
      structuredContent,
    };
  },
};

const server = createServer((request, response) => {
  if (request.method !== 'POST')
    return response.writeHead(request.url === '/mcp' ? 405 : 404).end();
  let body = '';
  request.on('data', (chunk) => {
    body += chunk;
  });
  request.on('end', () => {
    const { id, method, params } = JSON.parse(body);
    if (id === undefined) return response.writeHead(202).end();
    const result = RESULTS[method]?.(params);
    const error = result ? undefined : { code: -32601, message: 'Method not found' };
    const reply = JSON.stringify({ jsonrpc: '2.0', id, result, error });
    const type = asEvents ? 'text/event-stream' : 'application/json';
    response
      .writeHead(200, { 'content-type': type, 'mcp-session-id': 'one' })
      .end(asEvents ? `event: message\ndata: ${reply}\n\n` : reply);
  });
});
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}/mcp`));
