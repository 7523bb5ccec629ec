import { DISABLED_TRUE, MCP_SERVERS, STRICT_JSON, TYPED } from '../presets.ts';
import type { Agent } from '../types.ts';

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
  userFiles: (at) => {
    const folder = at.variable('CLINE_DIR') ?? at.join(at.home, '.cline');
    const data = at.variable('CLINE_DATA_DIR') ?? at.join(folder, 'data');
    return [
      at.variable('CLINE_MCP_SETTINGS_PATH') ?? at.join(data, 'settings/cline_mcp_settings.json'),
    ];
  },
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
};
