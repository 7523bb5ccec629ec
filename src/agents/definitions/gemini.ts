import { DOLLAR_WITH_FALLBACK, GEMINI_DIALECT, GEMINI_FAMILY } from '../presets.ts';
import type { Agent } from '../types.ts';

export const gemini: Agent = {
  id: 'gemini',
  name: 'Gemini CLI',
  evidence: 'run',
  version: '0.72.0',
  programs: ['gemini'],
  // Not ~/.gemini: Antigravity uses it too.
  markers: (folders) => gemini.userFiles(folders),
  ...GEMINI_FAMILY,
  userFiles: (at) => [at.join(at.variable('GEMINI_CLI_HOME') ?? at.home, '.gemini/settings.json')],
  projectFiles: ['.gemini/settings.json'],
  movedBy: ['GEMINI_CLI_HOME'],
  dialect: GEMINI_DIALECT,
  syntax: {
    ...DOLLAR_WITH_FALLBACK,
    special: /\$[\w{]|\\\$/,
    keepsUnset: ['command', 'args', 'url'],
    fragile: {
      pattern: /\$[A-Za-z_{]/,
      places: ['env', 'headers'],
      effect: 'it expands the value again and cuts it at the $',
    },
  },
  startupAdvice: 'its call timeout covers start-up too',
  inherits: 'no-secrets',
  projectApproval: 'Gemini CLI reads the project file only when started in its folder, if trusted.',
  signIn: 'run /mcp auth NAME in Gemini CLI',
};
