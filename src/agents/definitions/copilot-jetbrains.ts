import { STDIO_OR_HTTP } from '../presets.ts';
import type { Agent } from '../types.ts';

export const copilotJetBrains: Agent = {
  id: 'copilot-jetbrains',
  name: 'Copilot in JetBrains',
  evidence: 'docs',
  desktop: true,
  format: 'json',
  key: 'servers',
  userFiles: (at) => {
    const local = at.variable('LOCALAPPDATA') ?? at.join(at.home, 'AppData/Local');
    return [at.join(at.platform === 'win32' ? local : at.xdg, 'github-copilot/intellij/mcp.json')];
  },
  movedBy: ['XDG_CONFIG_HOME'],
  dialect: {
    ...STDIO_OR_HTTP,
    headers: ['requestInit', 'headers'],
  },
};
