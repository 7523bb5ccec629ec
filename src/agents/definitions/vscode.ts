import { EDITOR_VARIABLES, TYPED } from '../presets.ts';
import type { Agent } from '../types.ts';

export const vscode: Agent = {
  id: 'vscode',
  name: 'VS Code',
  evidence: 'run',
  version: '1.114.0',
  desktop: true,
  programs: ['code', 'code-insiders'],
  format: 'json',
  key: 'servers',
  userFiles: (at) =>
    ['Code', 'Code - Insiders'].map((edition) => at.join(at.app, edition, 'User/mcp.json')),
  projectFiles: ['.vscode/mcp.json'],
  movedBy: ['XDG_CONFIG_HOME'],
  alsoReads: [
    ['claude-code', 'project'],
    ['copilot', 'user'],
  ],
  // 1.114 does not read .mcp.json, and later versions take no SSE or cwd from it.
  needsOwnEntry: true,
  dialect: { ...TYPED, stdio: { type: 'stdio', field: 'command' }, cwd: true, envFile: true },
  syntax: { ...EDITOR_VARIABLES, folders: true },
  inherits: 'all',
  runsWindowsScripts: true,
};
