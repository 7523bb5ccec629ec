import { BRACES_WITH_FALLBACK, MCP_SERVERS, UNTYPED } from '../presets.ts';
import type { Agent } from '../types.ts';

export const mcporter: Agent = {
  id: 'mcporter',
  name: 'MCPorter',
  evidence: 'run',
  version: '0.12.3',
  programs: ['mcporter'],
  ...MCP_SERVERS,
  userFiles: (at) => {
    const chosen = at.variable('MCPORTER_CONFIG');
    if (chosen) return [chosen];
    const folders = at.variable('XDG_CONFIG_HOME') ? [at.join(at.xdg, 'mcporter')] : [];
    return [...folders, at.join(at.home, '.mcporter')].flatMap((folder) =>
      ['mcporter.json', 'mcporter.jsonc'].map((file) => at.join(folder, file)),
    );
  },
  projectFiles: ['config/mcporter.json'],
  movedBy: ['MCPORTER_CONFIG', 'XDG_CONFIG_HOME'],
  dialect: {
    ...UNTYPED,
    otherUrlFields: ['baseUrl'],
    cwd: true,
    tools: { allow: 'allowedTools', deny: 'blockedTools' },
  },
  syntax: {
    ...BRACES_WITH_FALLBACK,
    special: /^\$(env:|.*\{)/,
    keepsUnset: [],
    onlyAtStartIn: ['env'],
    caveat: 'loads no server at all while a variable in a command, an argument or a URL is unset',
  },
  startsBesideFile: true,
  runsWindowsScripts: true,
};
