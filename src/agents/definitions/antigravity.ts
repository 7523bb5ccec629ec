import { DISABLED_TRUE, MCP_SERVERS, STDIO_ONLY } from '../presets.ts';
import type { Agent } from '../types.ts';

export const antigravity: Agent = {
  id: 'antigravity',
  name: 'Antigravity',
  evidence: 'docs',
  desktop: true,
  programs: ['antigravity', 'agy'],
  ...MCP_SERVERS,
  userFiles: (at) =>
    ['config', 'antigravity'].map((folder) =>
      at.join(at.home, '.gemini', folder, 'mcp_config.json'),
    ),
  projectFiles: ['.agents/mcp_config.json'],
  dialect: {
    ...STDIO_ONLY,
    http: { field: 'serverUrl' },
    sse: { field: 'serverUrl' },
    cwd: true,
  },
  off: DISABLED_TRUE,
};
