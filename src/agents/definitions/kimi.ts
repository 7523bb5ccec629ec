import type { Folders } from '../folders.ts';
import { ENABLED_FALSE, MCP_SERVERS, STDIO_OR_HTTP } from '../presets.ts';
import type { RuleForm } from '../rule-forms.ts';
import type { Agent } from '../types.ts';

const own = (at: Folders, file: string): string =>
  at.join(at.variable('KIMI_CODE_HOME') ?? at.join(at.home, '.kimi-code'), file);

const permission = (decision: string): RuleForm => ({
  files: { user: (at) => own(at, 'config.toml') },
  path: ['permission', 'rules'],
  item: { decision, pattern: 'mcp__{server}__{tool}' },
  underscores: true,
});

export const kimi: Agent = {
  id: 'kimi',
  name: 'Kimi Code',
  evidence: 'run',
  version: '2.11.1',
  programs: ['kimi'],
  ...MCP_SERVERS,
  userFiles: (at) => [own(at, 'mcp.json')],
  projectFiles: ['.kimi-code/mcp.json'],
  movedBy: ['KIMI_CODE_HOME'],
  alsoReads: [['claude-code', 'project']],
  needsOwnEntry: true,
  dialect: {
    ...STDIO_OR_HTTP,
    sse: { type: 'sse', field: 'url' },
    typeField: 'transport',
    cwd: true,
    tools: { allow: 'enabledTools', deny: 'disabledTools' },
    naming: { bearer: 'bearerTokenEnvVar' },
  },
  timeout: { field: 'toolTimeoutMs', unit: 'ms' },
  startupTimeout: { field: 'startupTimeoutMs', unit: 'ms', defaultMs: 30_000 },
  off: ENABLED_FALSE,
  inherits: 'all',
  projectApproval: 'Kimi Code reads a project file only once you trust the folder.',
  signIn: 'run /mcp-config login NAME in Kimi Code',
  toolRules: { deny: [permission('deny')], approve: [permission('allow')] },
};
