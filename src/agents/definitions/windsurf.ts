import type { Scope } from '../../core/server.ts';
import type { Folders } from '../folders.ts';
import { EDITOR_VARIABLES, MCP_SERVERS, STDIO_OR_HTTP } from '../presets.ts';
import { type FileAt, permissionList } from '../rule-forms.ts';
import type { Agent } from '../types.ts';

const devinFolder = (at: Folders): string =>
  at.join(at.platform === 'win32' ? at.app : at.join(at.home, '.config'), 'devin');

const SETTINGS: Record<Scope, FileAt> = {
  user: (at) => at.join(devinFolder(at), 'config.json'),
  project: (at, root) => at.join(root, '.devin/config.json'),
  local: (at, root) => at.join(root, '.devin/config.local.json'),
};

export const windsurf: Agent = {
  id: 'windsurf',
  name: 'Windsurf (Devin)',
  aliases: ['devin'],
  evidence: 'docs',
  desktop: true,
  programs: ['windsurf', 'devin'],
  ...MCP_SERVERS,
  userFiles: (at) => [
    at.join(devinFolder(at), 'mcp_config.json'),
    at.join(at.home, '.codeium/windsurf/mcp_config.json'),
  ],
  projectFiles: ['.devin/mcp_config.json'],
  local: { file: '.devin/mcp_config.local.json' },
  dialect: {
    ...STDIO_OR_HTTP,
    sse: { type: 'sse', field: 'url' },
    typeField: 'transport',
    otherUrlFields: ['serverUrl'],
  },
  syntax: EDITOR_VARIABLES,
  toolRules: {
    // Its docs say that a denied call is blocked, not that the tool is hidden.
    deny: permissionList('deny', SETTINGS).map((form) => ({ ...form, isInexact: true })),
    approve: permissionList('allow', { ...SETTINGS, project: SETTINGS.local }),
  },
};
