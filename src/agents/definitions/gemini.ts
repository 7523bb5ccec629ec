import type { Folders } from '../folders.ts';
import { DOLLAR_WITH_FALLBACK, GEMINI_DIALECT, GEMINI_FAMILY, geminiLists } from '../presets.ts';
import { TRUSTED } from '../rule-forms.ts';
import type { Agent } from '../types.ts';

const own = (at: Folders, file: string): string =>
  at.join(at.variable('GEMINI_CLI_HOME') ?? at.home, '.gemini', file);

export const gemini: Agent = {
  id: 'gemini',
  name: 'Gemini CLI',
  evidence: 'run',
  version: '0.72.0',
  programs: ['gemini'],
  // Not ~/.gemini: Antigravity uses it too.
  markers: (folders) => gemini.userFiles(folders),
  ...GEMINI_FAMILY,
  userFiles: (at) => [own(at, 'settings.json')],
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
  startupLimit: { defaultMs: 600_000, followsTimeout: true },
  startupAdvice: 'its call timeout covers start-up too',
  alsoOff: (at, root) => [
    ...geminiLists([own(at, 'settings.json'), at.join(root, '.gemini/settings.json')]),
    { file: own(at, 'mcp-server-enablement.json'), path: [], kind: 'flags', ignoresCase: true },
  ],
  wrongFiles: (at, root) => [
    [own(at, 'mcp.json'), 'user'],
    [at.join(root, '.gemini/mcp.json'), 'project'],
  ],
  inherits: 'no-secrets',
  projectApproval: 'Gemini CLI reads the project file only when started in its folder, if trusted.',
  signIn: 'run /mcp auth NAME in Gemini CLI',
  toolRules: {
    approve: [
      {
        files: { user: (at) => own(at, 'policies/mcp-install.toml') },
        path: ['rule'],
        item: { mcpName: '{server}', toolName: '{tool}', decision: 'allow', priority: 100 },
      },
      TRUSTED,
    ],
  },
};
