import { BRACES, ENABLED_FALSE, STDIO_ONLY } from '../presets.ts';
import type { Agent } from '../types.ts';

/** Of the many that it drops, those that a server's runtime reads. */
const DROPPED_VARIABLES = `
  NODE_OPTIONS NODE_PATH PYTHONHOME PYTHONPATH PYTHONSTARTUP PERL5LIB PERL5OPT RUBYLIB RUBYOPT
  JAVA_OPTS JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS DOTNET_STARTUP_HOOKS LD_LIBRARY_PATH LD_PRELOAD
  DYLD_LIBRARY_PATH BASH_ENV ENV SHELL BROWSER GIT_DIR GIT_WORK_TREE GIT_SSL_CAINFO`;

export const openclaw: Agent = {
  id: 'openclaw',
  name: 'OpenClaw',
  evidence: 'run',
  version: '2026.9.6',
  programs: ['openclaw'],
  format: 'json',
  outerKey: 'mcp',
  key: 'servers',
  userFiles: (at) => {
    const home = at.variable('OPENCLAW_HOME') ?? at.home;
    const folder = at.variable('OPENCLAW_STATE_DIR') ?? at.join(home, '.openclaw');
    return [at.variable('OPENCLAW_CONFIG_PATH') ?? at.join(folder, 'openclaw.json')];
  },
  movedBy: ['OPENCLAW_CONFIG_PATH', 'OPENCLAW_STATE_DIR', 'OPENCLAW_HOME'],
  dialect: {
    ...STDIO_ONLY,
    http: { type: 'streamable-http', field: 'url' },
    sse: { type: 'sse', field: 'url' },
    typeField: 'transport',
    untypedUrl: 'sse',
    cwd: true,
    tools: { in: 'toolFilter', allow: 'include', deny: 'exclude', emptyAllowsAll: true },
    droppedVariables: DROPPED_VARIABLES.trim().split(/\s+/),
    remoteOnly: ['auth', 'oauth', 'sslVerify', 'clientCert', 'clientKey'],
  },
  // It expands names in capitals only.
  syntax: { ...BRACES, pattern: /\$\{([A-Z_][A-Z\d_]*)\}/g, special: /\$\$\{/ },
  timeout: { field: 'requestTimeoutMs', unit: 'ms', defaultMs: 60_000 },
  startupTimeout: { field: 'connectionTimeoutMs', unit: 'ms', defaultMs: 30_000 },
  off: ENABLED_FALSE,
  signIn: 'run openclaw mcp login NAME',
};
