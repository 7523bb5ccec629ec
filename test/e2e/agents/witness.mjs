// An MCP server that notes what it was started with, each time a client completes the handshake.
//   node witness.mjs LOG [ARGS...]    on stdio
//   node witness.mjs LOG --http       prints its URL
// A tool call, which it never answers, makes the file LOG.called. WITNESS_DELAY, in milliseconds,
// holds back its start on stdio.
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';

const [log, ...args] = process.argv.slice(2);
const tools = [
  { name: 'never', description: 'Never answers.', inputSchema: { type: 'object', properties: {} } },
];

function answer({ id, method, params }, seen) {
  if (method === 'notifications/initialized') appendFileSync(log, `${JSON.stringify(seen)}\n`);
  if (method === 'tools/call') appendFileSync(`${log}.called`, '');
  if (id === undefined || method === 'tools/call') return undefined;
  const result = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: 'witness', version: '1.0.0' },
    },
    ping: {},
    'tools/list': { tools },
  }[method];
  const outcome = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
  return JSON.stringify({ jsonrpc: '2.0', id, ...outcome });
}

if (args[0] === '--http') {
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const message = await json(request);
    const reply = answer(message, { authorization: request.headers.authorization });
    if (message.method === 'tools/call') return;
    response.writeHead(reply ? 200 : 202, reply && { 'content-type': 'application/json' });
    response.end(reply);
  });
  server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}/mcp`));
} else {
  const { WITNESS_TOKEN: token, WITNESS_TEXT: text, WITNESS_DELAY: delay = 0 } = process.env;
  await setTimeout(Number(delay));
  for await (const line of createInterface(process.stdin)) {
    const reply = answer(JSON.parse(line), { token, text, args });
    if (reply) console.log(reply);
  }
}
