import { ENABLED_FALSE, STDIO_OR_HTTP } from '../presets.ts';
import type { Agent } from '../types.ts';

export const codex: Agent = {
  id: 'codex',
  name: 'Codex',
  evidence: 'run',
  version: '0.177.4',
  programs: ['codex'],
  format: 'toml',
  key: 'mcp_servers',
  userFiles: (at) => [
    at.join(at.variable('CODEX_HOME') ?? at.join(at.home, '.codex'), 'config.toml'),
  ],
  projectFiles: ['.codex/config.toml'],
  movedBy: ['CODEX_HOME'],
  mergesScopes: true,
  names: /^[\w:@/.-]+$/,
  strictEntries: true,
  dialect: {
    ...STDIO_OR_HTTP,
    headers: ['http_headers'],
    cwd: true,
    tools: { allow: 'enabled_tools', deny: 'disabled_tools' },
    naming: { passed: 'env_vars', bearer: 'bearer_token_env_var', headers: 'env_http_headers' },
    remoteOnly: ['bearer_token', 'oauth_resource', 'scopes'],
  },
  timeout: { field: 'tool_timeout_sec', unit: 's', fractions: true, defaultMs: 300_000 },
  startupTimeout: { field: 'startup_timeout_sec', unit: 's', fractions: true, defaultMs: 30_000 },
  off: ENABLED_FALSE,
  inherits: 'basics',
  projectApproval: 'Codex reads a project file only once you trust the project.',
  signIn: 'run codex mcp login NAME',
  toolRules: {
    approve: [
      { path: ['tools', '{tool}', 'approval_mode'], value: 'approve' },
      { path: ['default_tools_approval_mode'], value: 'approve' },
    ],
  },
};
