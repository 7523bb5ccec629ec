import { DISABLED_TRUE, DOLLAR_WITH_FALLBACK, MCP_SERVERS, TYPED } from '../presets.ts';
import type { Agent } from '../types.ts';

export const copilot: Agent = {
  id: 'copilot',
  name: 'Copilot CLI',
  evidence: 'run',
  version: '1.0.102',
  programs: ['copilot'],
  ...MCP_SERVERS,
  userFiles: (at) => [
    at.join(at.variable('COPILOT_HOME') ?? at.join(at.home, '.copilot'), 'mcp-config.json'),
  ],
  projectFiles: ['.mcp.json', '.github/mcp.json'],
  movedBy: ['COPILOT_HOME'],
  dialect: { ...TYPED, cwd: true, tools: { allow: 'tools' } },
  syntax: DOLLAR_WITH_FALLBACK,
  timeout: { field: 'timeout', unit: 'ms', defaultMs: 180_000 },
  off: DISABLED_TRUE,
  alsoOff: (at) =>
    copilot.userFiles(at).map((file) => ({
      file: at.join(file, '../settings.json'),
      path: ['disabledMcpServers'],
      kind: 'excluded',
    })),
  inherits: 'all',
  projectApproval: 'Copilot CLI reads a project file only once you trust the folder.',
};
