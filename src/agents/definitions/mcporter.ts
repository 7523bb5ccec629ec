import { BRACES, MCP_SERVERS, UNTYPED } from '../presets.ts';
import type { Agent } from '../types.ts';

export const mcporter: Agent = {
  id: 'mcporter',
  name: 'MCPorter',
  evidence: 'docs',
  programs: ['mcporter'],
  ...MCP_SERVERS,
  userFiles: (at) => {
    const chosen = at.variable('MCPORTER_CONFIG');
    if (chosen) return [chosen];
    return ['mcporter.json', 'mcporter.jsonc'].map((file) => at.join(at.home, '.mcporter', file));
  },
  projectFiles: ['config/mcporter.json'],
  movedBy: ['MCPORTER_CONFIG'],
  dialect: { ...UNTYPED, otherUrlFields: ['baseUrl'] },
  syntax: { ...BRACES, places: ['env', 'headers'], special: /^\$(env:|\{\w+:?-)/ },
  runsWindowsScripts: true,
};
