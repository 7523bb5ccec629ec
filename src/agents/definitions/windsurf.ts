import { EDITOR_VARIABLES, MCP_SERVERS, STDIO_OR_HTTP } from '../presets.ts';
import type { Agent } from '../types.ts';

export const windsurf: Agent = {
  id: 'windsurf',
  name: 'Windsurf (Devin)',
  aliases: ['devin'],
  evidence: 'docs',
  desktop: true,
  programs: ['windsurf', 'devin'],
  ...MCP_SERVERS,
  userFiles: (at) => [
    at.join(
      at.platform === 'win32' ? at.app : at.join(at.home, '.config'),
      'devin/mcp_config.json',
    ),
    at.join(at.home, '.codeium/windsurf/mcp_config.json'),
  ],
  projectFiles: ['.devin/mcp_config.json'],
  local: { file: '.devin/mcp_config.local.json' },
  dialect: {
    ...STDIO_OR_HTTP,
    sse: { type: 'sse', field: 'url' },
    typeField: 'transport',
    otherUrlFields: ['serverUrl'],
  },
  syntax: EDITOR_VARIABLES,
};
