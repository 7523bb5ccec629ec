import { BRACES, DISABLED_TRUE, UNTYPED } from '../presets.ts';
import type { Agent } from '../types.ts';

export const amp: Agent = {
  id: 'amp',
  name: 'Amp',
  evidence: 'docs',
  programs: ['amp'],
  format: 'json',
  key: 'amp.mcpServers',
  userFiles: (at) =>
    ['settings.json', 'settings.jsonc'].map((file) => at.join(at.home, '.config/amp', file)),
  projectFiles: ['.amp/settings.json', '.amp/settings.jsonc'],
  dialect: UNTYPED,
  syntax: BRACES,
  off: DISABLED_TRUE,
  projectApproval: 'Amp starts a project server once you approve it with amp mcp approve.',
};
