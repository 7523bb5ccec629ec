import { MCP_SERVERS, STDIO_OR_HTTP } from '../presets.ts';
import type { Agent } from '../types.ts';

export const junie: Agent = {
  id: 'junie',
  name: 'Junie',
  evidence: 'docs',
  desktop: true,
  programs: ['junie'],
  markers: (at) => [at.join(at.home, '.junie')],
  ...MCP_SERVERS,
  userFiles: (at) => [at.join(at.home, '.junie/mcp/mcp.json')],
  projectFiles: ['.junie/mcp/mcp.json'],
  dialect: STDIO_OR_HTTP,
};
