import type { Variable } from '../core/project.ts';
import { toJsonFile } from './server-files.ts';
import type { Files } from './types.ts';

const SCHEMAS = 'https://agent-plugins.org/schemas/1.0.0';
/** By these a server finds its data, and the folder that the agent works in. */
const FOLDER_VARIABLES = ['MCP_DATA_DIR', 'XDG_DATA_HOME', 'PWD'];

/** A plugin, in no agent's format yet. */
export interface Plugin {
  /** Of the plugin, its marketplace, its skill and its server alike. */
  name: string;
  version: string;
  description: string;
  author: string;
  variables: [name: string, variable: Variable][];
  /** `root` is what an agent replaces with the folder of its copy. */
  start(root: string): { command: string; args: string[] };
}

/** Each agent reads its own files and passes over the rest. */
export function pluginManifests(plugin: Plugin): Files {
  const manifests = {
    ...agentPlugins(plugin),
    ...claudeCode(plugin),
    ...codex(plugin),
    ...gemini(plugin),
  };
  return new Map(Object.entries(manifests).map(([path, value]) => [path, toJsonFile(value)]));
}

type Manifests = Record<string, object>;

function metadata({ name, version, description, author }: Plugin): object {
  return { name, version, description, author: { name: author } };
}

/** The Agent Plugins format, which Codex and Qwen Code load. */
function agentPlugins(plugin: Plugin): Manifests {
  const server = { type: 'stdio', ...plugin.start(`\${PLUGIN_ROOT}`) };
  return {
    'plugin.json': { $schema: `${SCHEMAS}/plugin.schema.json`, ...metadata(plugin) },
    'mcp.json': { $schema: `${SCHEMAS}/mcp.schema.json`, mcpServers: { [plugin.name]: server } },
  };
}

/** Codex reads this marketplace too. */
function claudeCode(plugin: Plugin): Manifests {
  const { name, description, author } = plugin;
  return {
    '.claude-plugin/plugin.json': {
      ...metadata(plugin),
      mcpServers: { [name]: plugin.start(`\${CLAUDE_PLUGIN_ROOT}`) },
    },
    '.claude-plugin/marketplace.json': {
      name,
      description,
      owner: { name: author },
      plugins: [{ name, description, source: './' }],
    },
  };
}

/** Codex starts the server of `mcp.json`, and passes on only the variables that are named here. */
function codex(plugin: Plugin): Manifests {
  const names = [...plugin.variables.map(([name]) => name), ...FOLDER_VARIABLES];
  const server = { ...plugin.start('.'), cwd: '.', env_vars: [...new Set(names)] };
  return {
    '.codex-plugin/plugin.json': { ...metadata(plugin), mcpServers: { [plugin.name]: server } },
  };
}

/** Gemini CLI withholds what looks like a credential, unless the server names it. */
function gemini({ name, version, description, variables, start }: Plugin): Manifests {
  const env = Object.fromEntries(variables.map(([key]) => [key, `\${${key}:-}`]));
  return {
    'gemini-extension.json': {
      name,
      version,
      description,
      mcpServers: { [name]: { ...start(`\${extensionPath}`), env } },
    },
  };
}
