// An MCP server on stdio whose tools are the words of the file NAME.tools, as it is at the start.
//   node toolbox.mjs NAME    the name of each tool that is called goes to NAME.calls
// A tool whose name starts with `peek` says that it is read-only.
import { appendFileSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const [name] = process.argv.slice(2);
const tools = readFileSync(`${name}.tools`, 'utf8')
  .split(' ')
  .map((tool) => ({
    name: tool,
    description: 'One of the tools in the box.',
    inputSchema: { type: 'object', properties: {} },
    annotations: { readOnlyHint: tool.startsWith('peek') },
  }));

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  if (method === 'tools/call') appendFileSync(`${name}.calls`, `${params.name}\n`);
  const result = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: 'toolbox', version: '1.0.0' },
    },
    ping: {},
    'tools/list': { tools },
    'tools/call': { content: [{ type: 'text', text: 'Done.' }] },
  }[method];
  const outcome = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }));
}
