import type { Folders } from '../folders.ts';
import { DISABLED_TRUE, MCP_SERVERS, STRICT_JSON, TYPED } from '../presets.ts';
import { AUTO_APPROVE } from '../rule-forms.ts';
import type { Agent } from '../types.ts';

function settingsFile(at: Folders, name: string): string {
  const folder = at.variable('CLINE_DIR') ?? at.join(at.home, '.cline');
  return at.join(at.variable('CLINE_DATA_DIR') ?? at.join(folder, 'data'), 'settings', name);
}

export const cline: Agent = {
  id: 'cline',
  name: 'Cline',
  evidence: 'run',
  version: '3.0.76',
  desktop: true,
  programs: ['cline'],
  markers: (at) => [
    ...cline.userFiles(at),
    at.variable('CLINE_DIR') ?? at.join(at.home, '.cline'),
    at.join(at.app, 'Code/User/globalStorage/saoudrizwan.claude-dev'),
  ],
  ...MCP_SERVERS,
  userFiles: (at) => [
    at.variable('CLINE_MCP_SETTINGS_PATH') ?? settingsFile(at, 'cline_mcp_settings.json'),
  ],
  movedBy: ['CLINE_MCP_SETTINGS_PATH', 'CLINE_DATA_DIR', 'CLINE_DIR'],
  rejects: STRICT_JSON,
  strictEntries: true,
  dialect: {
    ...TYPED,
    http: { type: 'streamableHttp', field: 'url' },
    untypedUrl: 'sse',
    cwd: true,
    nestedIn: 'transport',
  },
  timeout: { field: 'timeout', unit: 's', defaultMs: 60_000 },
  off: DISABLED_TRUE,
  inherits: 'all',
  runsWindowsScripts: true,
  toolRules: {
    deny: [
      {
        files: { user: (at) => settingsFile(at, 'global-settings.json') },
        path: ['disabledTools'],
        item: '{server}__{tool}',
      },
    ],
    approve: [
      {
        ...AUTO_APPROVE,
        caveat: "Cline's extension obeys approvals. Its CLI approves every tool or none.",
      },
    ],
  },
};
