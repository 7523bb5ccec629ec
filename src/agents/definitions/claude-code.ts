import type { Scope } from '../../core/server.ts';
import { claudeFolder, type Folders } from '../folders.ts';
import { BRACES_WITH_FALLBACK, MCP_SERVERS, TYPED } from '../presets.ts';
import { type FileAt, permissionList } from '../rule-forms.ts';
import type { Agent } from '../types.ts';

const SETTINGS: Record<Scope, (at: Folders, root: string) => string> = {
  user: (at) => at.join(claudeFolder(at), 'settings.json'),
  project: (at, root) => at.join(root, '.claude/settings.json'),
  local: (at, root) => at.join(root, '.claude/settings.local.json'),
};

/** It reads this one wherever in the repository it starts, and the team's only in its own folder. */
const personal: FileAt = (at, _, checkout) => SETTINGS.local(at, checkout);

export const claudeCode: Agent = {
  id: 'claude-code',
  name: 'Claude Code',
  aliases: ['claude'],
  evidence: 'run',
  version: '2.1.358',
  programs: ['claude'],
  // Not ~/.claude: deploying any server creates it.
  markers: (folders) => claudeCode.userFiles(folders),
  ...MCP_SERVERS,
  userFiles: (at) => [
    ...at.ifPresent(at.join(claudeFolder(at), '.config.json')),
    at.join(at.variable('CLAUDE_CONFIG_DIR') ?? at.home, '.claude.json'),
  ],
  projectFiles: ['.mcp.json'],
  local: { section: 'projects' },
  movedBy: ['CLAUDE_CONFIG_DIR'],
  rejects: ['comments', 'trailingCommas'],
  reservedNames: ['workspace'],
  dialect: {
    ...TYPED,
    untypedUrl: 'skipped',
    oauth: {
      in: 'oauth',
      clientId: 'clientId',
      scopes: 'scopes',
      callbackPort: 'callbackPort',
      joinsScopes: true,
      literal: true,
    },
    remoteOnly: ['headersHelper'],
  },
  syntax: BRACES_WITH_FALLBACK,
  timeout: { field: 'timeout', unit: 'ms', minMs: 1000, defaultMs: 100_000_000 },
  startupAdvice: 'start it with MCP_TIMEOUT set, in milliseconds',
  startupLimit: { defaultMs: 30_000, variable: 'MCP_TIMEOUT' },
  off: { list: 'disabledMcpServers' },
  alsoOff: (at, root) =>
    Object.values(SETTINGS).map((file) => ({
      file: file(at, root),
      path: ['disabledMcpjsonServers'],
      kind: 'excluded',
      scope: 'project',
    })),
  wrongFiles: (at, root) =>
    ['settings.json', 'settings.local.json', 'mcp.json', '.mcp.json'].flatMap((name) => [
      [at.join(claudeFolder(at), name), 'user'],
      [at.join(root, '.claude', name), name.includes('local') ? 'local' : 'project'],
    ]),
  inherits: 'all',
  projectApproval: 'Claude Code asks for approval the first time it starts in this project.',
  signIn: 'run /mcp in Claude Code and choose NAME',
  toolRules: {
    deny: permissionList('deny', { ...SETTINGS, local: personal }).map((form) => ({
      ...form,
      repeatedIn: { project: 'local' },
    })),
    approve: [
      // An approval is one person's, and so stays out of the team's file.
      ...permissionList('allow', { ...SETTINGS, project: personal, local: personal }),
      ...permissionList('allow', SETTINGS),
    ],
  },
};
