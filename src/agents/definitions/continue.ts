import type { Folders } from '../folders.ts';
import { ALL_PLACES, TYPED } from '../presets.ts';
import type { RuleForm } from '../rule-forms.ts';
import type { Agent } from '../types.ts';

const continueFolder = (at: Folders): string =>
  at.variable('CONTINUE_GLOBAL_DIR') ?? at.join(at.home, '.continue');

/** It names a tool alone, and so hits that tool of every server. */
const permission = (list: string): RuleForm => ({
  files: { user: (at) => at.join(continueFolder(at), 'permissions.yaml') },
  path: [list],
  item: '{tool}',
});

export const continueDev: Agent = {
  id: 'continue',
  name: 'Continue',
  evidence: 'run',
  version: '1.5.47',
  desktop: true,
  format: 'yaml',
  key: 'mcpServers',
  list: true,
  seed: { name: 'MCP servers', version: '1.0.0', schema: 'v1' },
  markers: (at) => [continueFolder(at)],
  userFiles: (at) => {
    const inFolder = (file: string): string => at.join(continueFolder(at), file);
    const [yaml, block] = [inFolder('config.yaml'), inFolder('mcpServers/servers.yaml')];
    // A new config.yaml would take the place of an older config.json, models and all.
    const hasOlder = at.ifPresent(inFolder('config.json')).length > 0;
    return hasOlder ? [...at.ifPresent(yaml), block] : [yaml, ...at.ifPresent(block)];
  },
  projectFiles: ['.continue/mcpServers/servers.yaml'],
  projectFolder: '.continue/mcpServers',
  loadsAll: true,
  movedBy: ['CONTINUE_GLOBAL_DIR'],
  fileCaveat: {
    path: /[\\/]mcpServers[\\/][^\\/]+$/,
    text: "Continue's editor extensions load this entry. Its CLI loads only the user's config.yaml.",
  },
  dialect: {
    ...TYPED,
    http: { type: 'streamable-http', field: 'url' },
    headers: ['requestOptions', 'headers'],
    cwd: true,
    named: true,
    remoteOnly: ['apiKey'],
  },
  syntax: {
    write: (name) => `\${{ secrets.${name} }}`,
    pattern: /\$\{\{\s*secrets\.([A-Za-z_]\w*)\s*\}\}/g,
    special: /\$\{\{[^}]*\}\}/,
    keepsUnset: ALL_PLACES,
    caveat: 'takes variables from a .env file, such as ~/.continue/.env',
  },
  startupTimeout: { field: 'connectionTimeout', unit: 'ms', defaultMs: 20_000 },
  runsWindowsScripts: true,
  toolRules: { deny: [permission('exclude')], approve: [permission('allow')] },
};
