import { variableName } from '../core/names.ts';
import { BUILT_ENTRY } from '../core/project.ts';

const LOCAL_URL = 'http://127.0.0.1:3202/mcp';

/** How a generated README tells its readers to connect. Nothing here names a published package. */
export interface Connect {
  /** Agents reach the server by URL, as it has no stdio. */
  http: boolean;
  /** Starts the server, for a shell in the project's folder. */
  command: string;
  url: string;
  keyVariable: string;
  keyReference: string;
  cursorLink: string;
  vscodeLink: string;
  /** An `mcpServers` document. */
  snippet: string;
}

export function connectFor(name: string, module: string, features: string[]): Connect {
  const http = features.includes('http') && !features.includes('stdio');
  // The variable that `register --scope project` refers to.
  const keyVariable = variableName(name.replace(/[-_]mcp$/, ''), 'MCP_API_KEY');
  const keyReference = `\${${keyVariable}}`;
  const launchIn = (folder: string): { command: string; args: string[] } =>
    features.includes('python')
      ? { command: `${folder}/.venv/bin/python`, args: ['-m', module] }
      : { command: 'node', args: [`${folder}/${BUILT_ENTRY}`] };
  const entry = (folder: string, key: string): object =>
    http ? { url: LOCAL_URL, headers: { Authorization: `Bearer ${key}` } } : launchIn(folder);

  // Not `workspaceFolder`: the entry would then run a file from any project that is opened.
  const inEditor = entry(`\${userHome}/mcp-servers/${name}`, `\${env:${keyVariable}}`);
  const forCursor = Buffer.from(JSON.stringify(inEditor)).toString('base64');
  const forVscode = JSON.stringify({ type: http ? 'http' : 'stdio', ...inEditor });
  const query = (config: string): string => `name=${name}&config=${encodeURIComponent(config)}`;
  const { command, args } = launchIn('$PWD');
  const servers = { [name]: entry(`/path/to/${name}`, keyReference) };
  return {
    http,
    command: [command, ...args].map((word) => (word[0] === '$' ? `"${word}"` : word)).join(' '),
    url: LOCAL_URL,
    keyVariable,
    keyReference,
    cursorLink: `https://cursor.com/en/install-mcp?${query(forCursor)}`,
    vscodeLink: `https://vscode.dev/redirect/mcp/install?${query(forVscode)}`,
    snippet: JSON.stringify({ mcpServers: servers }, null, 2),
  };
}
