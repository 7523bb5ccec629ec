import { DOLLAR, GEMINI_DIALECT, GEMINI_FAMILY, geminiLists } from '../presets.ts';
import { IN_CONFIG, permissionList, TRUSTED } from '../rule-forms.ts';
import type { Agent } from '../types.ts';

export const qwen: Agent = {
  id: 'qwen',
  name: 'Qwen Code',
  evidence: 'run',
  version: '0.24.4',
  programs: ['qwen'],
  ...GEMINI_FAMILY,
  userFiles: (at) => [
    at.join(at.variable('QWEN_HOME') ?? at.join(at.home, '.qwen'), 'settings.json'),
  ],
  projectFiles: ['.qwen/settings.json'],
  movedBy: ['QWEN_HOME'],
  dialect: { ...GEMINI_DIALECT, sse: { field: 'url' }, untypedUrl: 'sse' },
  syntax: DOLLAR,
  startupTimeout: {
    field: 'discoveryTimeoutMs',
    unit: 'ms',
    defaultMs: 30_000,
    remoteDefaultMs: 5000,
  },
  alsoOff: (at, root) => geminiLists([...qwen.userFiles(at), at.join(root, '.qwen/settings.json')]),
  inherits: 'all',
  projectApproval:
    'Qwen Code reads the project file only when started in its folder, and asks for approval.',
  signIn: 'run /mcp in Qwen Code and choose NAME',
  toolRules: {
    deny: permissionList('deny', IN_CONFIG),
    approve: [...permissionList('allow', IN_CONFIG), TRUSTED],
  },
};
