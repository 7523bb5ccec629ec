import { BRACES_WITH_FALLBACK, DISABLED_TRUE, MCP_SERVERS, TYPED } from '../presets.ts';
import type { Agent } from '../types.ts';

export const auggie: Agent = {
  id: 'auggie',
  name: 'Auggie',
  evidence: 'run',
  version: '0.36.0',
  programs: ['auggie'],
  // Not ~/.augment: Augment's editor extensions use it too.
  markers: (folders) => auggie.userFiles(folders),
  ...MCP_SERVERS,
  userFiles: (at) => [at.join(at.home, '.augment/settings.json')],
  projectFiles: ['.augment/settings.json'],
  local: { file: '.augment/settings.local.json' },
  dialect: { ...TYPED, cwd: true, shellLine: true },
  syntax: {
    ...BRACES_WITH_FALLBACK,
    places: ['command', 'args', 'env'],
    keepsUnset: [],
    special: /\\\$\{/,
    fragile: {
      pattern: /'/,
      places: ['command', 'args'],
      effect: 'a shell would act on its quote',
    },
  },
  off: DISABLED_TRUE,
  inherits: 'basics',
  runsWindowsScripts: true,
};
