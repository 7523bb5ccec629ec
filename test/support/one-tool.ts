/** A stdio server with one tool. `prelude` runs first. */
export const serverSource = (prelude = '', tool = 'ping') => `${prelude}
require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'demo', version: '1' } },
    'tools/list': { tools: [{ name: '${tool}', inputSchema: { type: 'object' } }] },
  }[method];
  const reply = result ? { result } : { error: { code: -32601, message: 'Unknown method' } };
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
});
`;
