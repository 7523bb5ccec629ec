import { ENABLED_FALSE, ENV_SUBSTITUTION, LOCAL_OR_REMOTE } from '../presets.ts';
import { PERMISSION_MAP } from '../rule-forms.ts';
import type { Agent } from '../types.ts';

export const kilo: Agent = {
  id: 'kilo',
  name: 'Kilo Code',
  evidence: 'run',
  version: '7.7.9',
  desktop: true,
  programs: ['kilo'],
  format: 'json',
  key: 'mcp',
  userFiles: (at) => ['kilo.json', 'kilo.jsonc'].map((file) => at.join(at.xdg, 'kilo', file)),
  projectFiles: ['kilo.json', 'kilo.jsonc', '.kilo/kilo.json', '.kilo/kilo.jsonc'],
  loadsAll: true,
  movedBy: ['XDG_CONFIG_HOME'],
  dialect: { ...LOCAL_OR_REMOTE, cwd: false },
  syntax: { ...ENV_SUBSTITUTION, ignoredIn: ['project'] },
  timeout: { field: 'timeout', unit: 'ms', defaultMs: 60_000 },
  startupAdvice: 'its call timeout covers start-up too',
  off: ENABLED_FALSE,
  inherits: 'all',
  runsWindowsScripts: true,
  toolRules: PERMISSION_MAP,
};
