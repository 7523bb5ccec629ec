import { DISABLED_TRUE, ENABLED_FALSE, ENV_SUBSTITUTION, LOCAL_OR_REMOTE } from '../presets.ts';
import { PERMISSION_MAP } from '../rule-forms.ts';
import type { Agent } from '../types.ts';

export const opencode: Agent = {
  id: 'opencode',
  name: 'OpenCode',
  evidence: 'run',
  version: '1.19.5',
  programs: ['opencode'],
  format: 'json',
  key: 'mcp',
  innerKey: 'servers',
  userFiles: (at) => [
    ...at.ifPresent(at.join(at.xdg, 'opencode/opencode.jsonc')),
    at.join(at.xdg, 'opencode/opencode.json'),
  ],
  projectFiles: ['opencode.json', 'opencode.jsonc'],
  loadsAll: true,
  movedBy: ['XDG_CONFIG_HOME'],
  reservedNames: ['servers'],
  dialect: {
    ...LOCAL_OR_REMOTE,
    sse: {
      type: 'remote',
      field: 'url',
      caveat: 'OpenCode 1 connects to an SSE server, but OpenCode 2 does not.',
    },
  },
  syntax: ENV_SUBSTITUTION,
  timeout: { field: 'timeout', unit: 'ms', defaultMs: 60_000 },
  startupLimit: { defaultMs: 30_000, followsTimeout: true },
  off: ENABLED_FALSE,
  innerOff: DISABLED_TRUE,
  inherits: 'all',
  runsWindowsScripts: true,
  signIn: 'run opencode mcp auth NAME',
  toolRules: PERMISSION_MAP,
};
