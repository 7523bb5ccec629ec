import { EDITOR_VARIABLES, MCP_SERVERS, UNTYPED } from '../presets.ts';
import type { Agent } from '../types.ts';

export const cursor: Agent = {
  id: 'cursor',
  name: 'Cursor',
  evidence: 'docs',
  desktop: true,
  programs: ['cursor', 'cursor-agent'],
  ...MCP_SERVERS,
  userFiles: (at) => [at.join(at.home, '.cursor/mcp.json')],
  projectFiles: ['.cursor/mcp.json'],
  dialect: {
    ...UNTYPED,
    stdio: { type: 'stdio', field: 'command' },
    envFile: true,
    oauth: { in: 'auth', clientId: 'CLIENT_ID', clientSecret: 'CLIENT_SECRET', scopes: 'scopes' },
    remoteOnly: ['auth'],
  },
  syntax: { ...EDITOR_VARIABLES, folders: true },
  toolRules: {
    approve: [
      {
        files: {
          user: (at) => at.join(at.home, '.cursor/permissions.json'),
          project: (at, root) => at.join(root, '.cursor/permissions.json'),
        },
        path: ['mcpAllowlist'],
        item: '{server}:{tool}',
        caveat:
          'Cursor now takes all MCP approvals from permissions.json, and none from its settings window.',
      },
    ],
  },
};
