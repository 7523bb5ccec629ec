import type { Folders } from '../folders.ts';
import { DOLLAR, ENABLED_FALSE } from '../presets.ts';
import type { RuleForm } from '../rule-forms.ts';
import type { Agent } from '../types.ts';

const DROPPED_VARIABLES = `
  APPINIT_DLLS CLASSPATH COMSPEC DYLD_FRAMEWORK_PATH DYLD_INSERT_LIBRARIES DYLD_LIBRARY_PATH GEM_HOME
  GEM_PATH GO111MODULE GOROOT HOMEDRIVE HOMEPATH LD_ASSUME_KERNEL LD_AUDIT LD_BIND_NOW LD_DEBUG
  LD_LIBRARY_PATH LD_PRELOAD LOCALAPPDATA NODE_OPTIONS PATH PATHEXT PYTHONHOME PYTHONPATH RUBYOPT
  SESSIONNAME SYSTEMROOT TEMP TMP USERPROFILE WINDIR`;

function configFile(at: Folders, name: string): string {
  const root = at.variable('GOOSE_PATH_ROOT');
  if (root) return at.join(root, 'config', name);
  if (at.platform === 'win32') return at.join(at.app, 'Block/goose/config', name);
  return at.join(at.xdg, 'goose', name);
}

const permission = (list: string): RuleForm => ({
  files: { user: (at) => configFile(at, 'permission.yaml') },
  path: ['user', list],
  item: '{server}__{tool}',
  needs: ['always_allow', 'ask_before', 'never_allow'].map((name) => ['user', name]),
});

export const goose: Agent = {
  id: 'goose',
  name: 'Goose',
  evidence: 'run',
  version: '1.52.0',
  desktop: true,
  format: 'yaml',
  key: 'extensions',
  userFiles: (at) => [configFile(at, 'config.yaml')],
  movedBy: ['GOOSE_PATH_ROOT', 'XDG_CONFIG_HOME'],
  dialect: {
    stdio: { type: 'stdio', field: 'cmd' },
    http: { type: 'streamable_http', field: 'uri' },
    env: 'envs',
    droppedVariables: DROPPED_VARIABLES.trim().split(/\s+/),
    headers: ['headers'],
    cwd: true,
    tools: { allow: 'available_tools', emptyAllowsAll: true },
    named: true,
    required: { description: '', enabled: true },
    naming: { passed: 'env_keys', passedGatesReferences: true },
  },
  syntax: { ...DOLLAR, places: ['url', 'headers'] },
  timeout: { field: 'timeout', unit: 's', defaultMs: 300_000 },
  off: ENABLED_FALSE,
  toolRules: {
    // It refuses the call, and is not known to hide the tool.
    deny: [{ ...permission('never_allow'), isInexact: true }],
    approve: [permission('always_allow')],
  },
};
