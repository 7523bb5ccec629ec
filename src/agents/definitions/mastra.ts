import { DOLLAR_WITH_FALLBACK, MCP_SERVERS, STRICT_JSON, UNTYPED } from '../presets.ts';
import type { Agent } from '../types.ts';

export const mastra: Agent = {
  id: 'mastra',
  name: 'Mastra Code',
  evidence: 'run',
  version: '0.32.1',
  programs: ['mastracode'],
  ...MCP_SERVERS,
  userFiles: (at) => [at.join(at.home, '.mastracode/mcp.json')],
  projectFiles: ['.mastracode/mcp.json'],
  rejects: STRICT_JSON,
  alsoReads: [['claude-code', 'project']],
  needsOwnEntry: true,
  dialect: UNTYPED,
  syntax: { ...DOLLAR_WITH_FALLBACK, places: ['env', 'url', 'headers'], keepsUnset: [] },
  inherits: 'basics',
  runsWindowsScripts: true,
};
