import { DOLLAR_WITH_FALLBACK, ENABLED_FALSE, STDIO_OR_HTTP } from '../presets.ts';
import { IN_CONFIG, type RuleForm } from '../rule-forms.ts';
import type { Agent } from '../types.ts';

const permission = (list: string): RuleForm => ({
  files: IN_CONFIG,
  path: ['permission', list],
  item: 'MCPTool({server}__{tool})',
});

export const grok: Agent = {
  id: 'grok',
  name: 'Grok Build',
  evidence: 'run',
  version: '1.0.41',
  format: 'toml',
  key: 'mcp_servers',
  userFiles: (at) => [
    at.join(at.variable('GROK_HOME') ?? at.join(at.home, '.grok'), 'config.toml'),
  ],
  projectFiles: ['.grok/config.toml'],
  movedBy: ['GROK_HOME'],
  alsoReads: [
    ['claude-code', 'project'],
    ['claude-code', 'user'],
    ['cursor', 'project'],
    ['cursor', 'user'],
  ],
  names: /^[\w-]+$/,
  dialect: {
    ...STDIO_OR_HTTP,
    remoteOnly: ['bearer_token_env_var'],
  },
  syntax: { ...DOLLAR_WITH_FALLBACK, special: /\$[\w{$]/ },
  timeout: { field: 'tool_timeout_sec', unit: 's', defaultMs: 6_000_000 },
  startupTimeout: { field: 'startup_timeout_sec', unit: 's', defaultMs: 30_000 },
  off: ENABLED_FALSE,
  runsWindowsScripts: true,
  projectApproval: 'Grok Build starts a project server only once you trust the folder.',
  toolRules: {
    deny: [
      { files: { user: 'config' }, path: ['disabled_mcp_tools', '{server}'], item: '{tool}' },
      { ...permission('deny'), isInexact: true },
    ],
    approve: [permission('allow')],
  },
};
