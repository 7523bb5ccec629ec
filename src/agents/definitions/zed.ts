import { ENABLED_FALSE, STDIO_OR_HTTP } from '../presets.ts';
import type { RuleForm } from '../rule-forms.ts';
import type { Agent } from '../types.ts';

const PERMISSION: RuleForm = {
  files: { user: 'config' },
  path: ['agent', 'tool_permissions', 'tools', 'mcp:{server}:{tool}', 'default'],
};

export const zed: Agent = {
  id: 'zed',
  name: 'Zed',
  evidence: 'run',
  version: '0.226.4',
  desktop: true,
  format: 'json',
  key: 'context_servers',
  userFiles: (at) => {
    const folders: Record<string, string> = {
      darwin: at.join(at.home, '.config/zed'),
      win32: at.join(at.app, 'Zed'),
    };
    const linux = at.join(at.variable('FLATPAK_XDG_CONFIG_HOME') ?? at.xdg, 'zed');
    return [at.join(folders[at.platform] ?? linux, 'settings.json')];
  },
  projectFiles: ['.zed/settings.json'],
  movedBy: ['FLATPAK_XDG_CONFIG_HOME', 'XDG_CONFIG_HOME'],
  dialect: { ...STDIO_OR_HTTP, commandObject: true, extensionServers: true },
  timeout: { field: 'timeout', unit: 's', maxMs: 600_000, defaultMs: 60_000 },
  off: ENABLED_FALSE,
  startsInRoot: true,
  inherits: 'all',
  projectApproval: 'Zed may not start a project server until you trust the folder.',
  toolRules: {
    // Its docs say that a denied call is blocked, not that the tool is hidden.
    deny: [{ ...PERMISSION, value: 'deny', isInexact: true }],
    approve: [{ ...PERMISSION, value: 'allow' }],
  },
};
