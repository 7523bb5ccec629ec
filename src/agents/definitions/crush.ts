import { DISABLED_TRUE, DOLLAR_WITH_FALLBACK, STRICT_JSON, TYPED } from '../presets.ts';
import { IN_CONFIG } from '../rule-forms.ts';
import type { Agent } from '../types.ts';

export const crush: Agent = {
  id: 'crush',
  name: 'Crush',
  evidence: 'run',
  version: '0.46.1',
  programs: ['crush'],
  format: 'json',
  key: 'mcp',
  userFiles: (at) => [
    at.join(at.variable('CRUSH_GLOBAL_CONFIG') ?? at.join(at.xdg, 'crush'), 'crush.json'),
  ],
  projectFiles: ['crush.json', '.crush.json'],
  loadsAll: true,
  movedBy: ['CRUSH_GLOBAL_CONFIG', 'XDG_CONFIG_HOME'],
  rejects: STRICT_JSON,
  dialect: {
    ...TYPED,
    stdio: { type: 'stdio', field: 'command' },
    // Its source has `enabled_tools` too, which the version that was run passes over.
    tools: { deny: 'disabled_tools' },
  },
  // It reads each value as a shell reads a here-document: quotes and lone backslashes are safe.
  syntax: { ...DOLLAR_WITH_FALLBACK, special: /[$`\r]|\\[\\\n]/, keepsUnset: [] },
  startupTimeout: { field: 'timeout', unit: 's', defaultMs: 10_000 },
  off: DISABLED_TRUE,
  inherits: 'all',
  toolRules: {
    approve: [
      { files: IN_CONFIG, path: ['permissions', 'allowed_tools'], item: 'mcp_{server}_{tool}' },
    ],
  },
};
