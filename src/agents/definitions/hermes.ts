import type { Folders } from '../folders.ts';
import { BRACES, ENABLED_FALSE, STDIO_OR_HTTP } from '../presets.ts';
import type { Agent } from '../types.ts';

function hermesFolder(at: Folders): string {
  if (at.platform !== 'win32') return at.join(at.home, '.hermes');
  return at.join(at.variable('LOCALAPPDATA') ?? at.join(at.home, 'AppData/Local'), 'hermes');
}

export const hermes: Agent = {
  id: 'hermes',
  name: 'Hermes Agent',
  evidence: 'run',
  version: '0.19.0',
  format: 'yaml',
  key: 'mcp_servers',
  userFiles: (at) => [at.join(at.variable('HERMES_HOME') ?? hermesFolder(at), 'config.yaml')],
  movedBy: ['HERMES_HOME'],
  dialect: {
    ...STDIO_OR_HTTP,
    sse: { type: 'sse', field: 'url' },
    typeField: 'transport',
    tools: { in: 'tools', allow: 'include', deny: 'exclude', emptyAllowsAll: true },
    remoteOnly: ['auth', 'oauth', 'ssl_verify', 'client_cert', 'client_key'],
  },
  syntax: { ...BRACES, pattern: /\$\{(?:env:)?([A-Za-z_]\w*)\}/g, special: /\$\{[^}]+\}/ },
  timeout: { field: 'timeout', unit: 's', fractions: true, defaultMs: 300_000 },
  startupTimeout: { field: 'connect_timeout', unit: 's', fractions: true, defaultMs: 60_000 },
  off: ENABLED_FALSE,
  inherits: 'basics',
  signIn: 'run hermes mcp login NAME',
};
