import { ENABLED_FALSE, LOCAL_OR_REMOTE, TYPED } from '../presets.ts';
import type { RuleForm } from '../rule-forms.ts';
import type { Agent } from '../types.ts';

const PERMISSION: RuleForm = {
  files: { user: (at) => at.join(at.home, '.fx/settings.json') },
  path: ['permission', 'mcp_{server}_{tool}'],
  underscores: true,
};

export const fx: Agent = {
  id: 'fx',
  name: 'fx',
  evidence: 'source',
  format: 'json',
  key: 'mcp',
  userFiles: (at) => [at.join(at.home, '.fx/mcp.json')],
  alsoReads: [['claude-code', 'project']],
  dialect: {
    ...TYPED,
    stdio: LOCAL_OR_REMOTE.stdio,
    commandList: 'preferred',
    env: 'environment',
    naming: { bearer: 'bearer_token_env', bearerOnly: true, headers: 'header_env' },
  },
  timeout: { field: 'operation_timeout_ms', unit: 'ms', defaultMs: 60_000 },
  startupTimeout: { field: 'startup_timeout_ms', unit: 'ms', defaultMs: 30_000 },
  off: ENABLED_FALSE,
  toolRules: {
    // Its source shows that a denied call is blocked, not that the tool is hidden.
    deny: [{ ...PERMISSION, value: 'deny', isInexact: true }],
    approve: [{ ...PERMISSION, value: 'allow' }],
  },
};
