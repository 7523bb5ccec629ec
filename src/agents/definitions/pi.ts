import { DOLLAR, ENABLED_FALSE, MCP_SERVERS, STDIO_OR_HTTP } from '../presets.ts';
import type { Agent } from '../types.ts';

export const pi: Agent = {
  id: 'pi',
  name: 'Pi',
  evidence: 'run',
  version: '1.11.0',
  ...MCP_SERVERS,
  userFiles: (at) => [
    at.join(at.variable('PI_CODING_AGENT_DIR') ?? at.join(at.home, '.pi/agent'), 'mcp.json'),
  ],
  projectFiles: ['.pi/mcp.json'],
  movedBy: ['PI_CODING_AGENT_DIR'],
  names: /^[\w-]+$/,
  dialect: { ...STDIO_OR_HTTP, cwd: true, tools: { deny: 'toolExposure', hiddenAs: 'hidden' } },
  syntax: { ...DOLLAR, places: ['env', 'headers'], special: /^!|\$[$!]/ },
  timeout: { field: 'timeout', unit: 's', defaultMs: 60_000 },
  off: ENABLED_FALSE,
  projectApproval: 'Pi reads a project file only once you trust the project.',
  signIn: 'run pi mcp login NAME',
};
