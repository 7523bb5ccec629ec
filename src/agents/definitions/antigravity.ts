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
    cwd: true,
    tools: { allow: 'enabledTools', deny: 'disabledTools' },
  },
  timeout: { field: 'timeoutSeconds', unit: 's', defaultMs: 180_000 },
  startupAdvice: 'its call timeout covers start-up too',
  off: DISABLED_TRUE,
  toolRules: {
    approve: [
      {
        files: { user: (at) => at.join(at.home, '.gemini/antigravity-cli/settings.json') },
        path: ['permissions', 'allow'],
        item: 'mcp({server}/{tool})',
        caveat: "Antigravity's CLI obeys these approvals. Its editor keeps its own.",
      },
    ],
  },
};
