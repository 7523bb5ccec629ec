import type { Folders } from '../folders.ts';
import { BRACES, DISABLED_TRUE, MCP_SERVERS, UNTYPED } from '../presets.ts';
import { AUTO_APPROVE } from '../rule-forms.ts';
import type { Agent } from '../types.ts';

const kiroFolder = (at: Folders): string => at.variable('KIRO_HOME') ?? at.join(at.home, '.kiro');

export const kiro: Agent = {
  id: 'kiro',
  name: 'Kiro',
  evidence: 'docs',
  desktop: true,
  programs: ['kiro', 'kiro-cli'],
  markers: (at) => [kiroFolder(at)],
  ...MCP_SERVERS,
  userFiles: (at) => [at.join(kiroFolder(at), 'settings/mcp.json')],
  projectFiles: ['.kiro/settings/mcp.json'],
  movedBy: ['KIRO_HOME'],
  dialect: { ...UNTYPED, tools: { deny: 'disabledTools' } },
  syntax: {
    ...BRACES,
    places: ['env', 'headers'],
    caveat: 'expands only variables that you approve when it asks',
  },
  timeout: { field: 'timeout', unit: 'ms', defaultMs: 120_000 },
  off: DISABLED_TRUE,
  toolRules: { approve: [AUTO_APPROVE] },
};
