import { MCP_SERVERS, STDIO_ONLY } from '../presets.ts';
import type { Agent } from '../types.ts';

export const claudeDesktop: Agent = {
  id: 'claude-desktop',
  name: 'Claude Desktop',
  evidence: 'docs',
  desktop: true,
  ...MCP_SERVERS,
  userFiles: (at) => {
    const local = at.variable('LOCALAPPDATA') ?? at.join(at.home, 'AppData/Local');
    // Installed as an MSIX package, it sees a private copy of the roaming folder.
    const [msix] = at.ifPresent(at.join(local, 'Packages/Claude_pzs8sxrjxfjjc'));
    const roaming = msix ? at.join(msix, 'LocalCache/Roaming') : at.app;
    return [at.join(roaming, 'Claude/claude_desktop_config.json')];
  },
  movedBy: ['XDG_CONFIG_HOME'],
  dialect: STDIO_ONLY,
  inherits: 'session',
};
