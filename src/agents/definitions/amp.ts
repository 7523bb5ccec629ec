import { BRACES, UNTYPED } from '../presets.ts';
import { IN_CONFIG, type RuleForm } from '../rule-forms.ts';
import type { Agent } from '../types.ts';

const permission = (action: string): RuleForm => ({
  files: IN_CONFIG,
  path: ['amp.permissions'],
  item: { tool: 'mcp__{server}__{tool}', action },
  goesFirst: true,
  underscores: true,
});

export const amp: Agent = {
  id: 'amp',
  name: 'Amp',
  evidence: 'run',
  version: '0.0.1790142911-g7618fb',
  programs: ['amp'],
  format: 'json',
  key: 'amp.mcpServers',
  userFiles: (at) => {
    const chosen = at.variable('AMP_SETTINGS_FILE');
    if (chosen) return [chosen];
    return ['settings.json', 'settings.jsonc'].map((file) => at.join(at.xdg, 'amp', file));
  },
  projectFiles: ['.amp/settings.json', '.amp/settings.jsonc'],
  movedBy: ['AMP_SETTINGS_FILE', 'XDG_CONFIG_HOME'],
  dialect: { ...UNTYPED, ignores: ['disabled', 'enabled', 'cwd'] },
  syntax: BRACES,
  projectApproval: 'Amp starts a project server once you approve it with amp mcp approve.',
  toolRules: {
    // It rejects the call, and is not known to hide the tool.
    deny: [{ ...permission('reject'), isInexact: true }],
    approve: [permission('allow')],
  },
};
