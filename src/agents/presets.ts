import type { Agent, Dialect, NameSwitch, Place, VariableSyntax } from './types.ts';

// Parts that several agents' definitions have in common.

export const ALL_PLACES: Place[] = ['command', 'args', 'env', 'url', 'headers'];
export const STRICT_JSON: Agent['rejects'] = ['comments', 'trailingCommas', 'byteOrderMark'];

export const MCP_SERVERS = { format: 'json', key: 'mcpServers' } as const;
export const DISABLED_TRUE = { field: 'disabled', value: true };
export const ENABLED_FALSE = { field: 'enabled', value: false };

/** Gemini CLI, and Qwen Code which is a fork of it. */
export const GEMINI_FAMILY = {
  ...MCP_SERVERS,
  rejects: ['trailingCommas', 'byteOrderMark'],
  timeout: { field: 'timeout', unit: 'ms', defaultMs: 600_000 },
  // It reads a project file only when started in its folder.
  startsInRoot: true,
  runsWindowsScripts: true,
} satisfies Partial<Agent>;

/** That family's `mcp.excluded` and `mcp.allowed`, in each of its settings files. */
export function geminiLists(files: string[]): NameSwitch[] {
  return files.flatMap((file) =>
    (['excluded', 'allowed'] as const).map((kind) => ({ file, path: ['mcp', kind], kind })),
  );
}

export const STDIO_ONLY: Dialect = {
  stdio: { field: 'command' },
  env: 'env',
  headers: ['headers'],
};
export const STDIO_OR_HTTP: Dialect = { ...STDIO_ONLY, http: { field: 'url' } };
/** One `url` for both: the agent finds out which transport the server speaks. */
export const UNTYPED: Dialect = { ...STDIO_OR_HTTP, sse: { field: 'url' } };
export const TYPED: Dialect = {
  ...STDIO_ONLY,
  http: { type: 'http', field: 'url' },
  sse: { type: 'sse', field: 'url' },
};
export const GEMINI_DIALECT: Dialect = {
  ...TYPED,
  http: { field: 'httpUrl' },
  cwd: true,
  tools: { allow: 'includeTools', deny: 'excludeTools' },
  oauth: {
    in: 'oauth',
    clientId: 'clientId',
    clientSecret: 'clientSecret',
    scopes: 'scopes',
    switch: 'enabled',
  },
};
export const LOCAL_OR_REMOTE: Dialect = {
  stdio: { type: 'local', field: 'command' },
  http: { type: 'remote', field: 'url' },
  sse: { type: 'remote', field: 'url' },
  commandList: 'required',
  env: 'environment',
  headers: ['headers'],
  cwd: true,
  oauth: {
    in: 'oauth',
    clientId: 'clientId',
    clientSecret: 'clientSecret',
    scopes: 'scope',
    joinsScopes: true,
  },
};

/** `${NAME}` */
export const BRACES: VariableSyntax = {
  write: (inside) => `\${${inside}}`,
  pattern: /\$\{([A-Za-z_]\w*)\}/g,
  keepsUnset: ALL_PLACES,
};
/** `${NAME}` and `${NAME:-fallback}` */
export const BRACES_WITH_FALLBACK: VariableSyntax = {
  ...BRACES,
  pattern: /\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g,
  fallbacks: true,
};
/** `${NAME}` and `$NAME` */
export const DOLLAR: VariableSyntax = {
  ...BRACES,
  pattern: /\$(?:\{(?=\w+\}))?([A-Za-z_]\w*)(?:(?<=\{\w+)\})?/g,
};
/** `${NAME}`, `${NAME:-fallback}` and `$NAME` */
export const DOLLAR_WITH_FALLBACK: VariableSyntax = {
  ...BRACES_WITH_FALLBACK,
  pattern: /\$(?:\{(?=\w+(?::-[^}]*)?\}))?([A-Za-z_]\w*)(?:(?<=\{\w+)(?::-([^}]*))?\})?/g,
};
/** `${env:NAME}`, beside an editor's own `${workspaceFolder}` and the like. */
export const EDITOR_VARIABLES: VariableSyntax = {
  write: (name) => `\${env:${name}}`,
  pattern: /\$\{env:([A-Za-z_]\w*)\}/g,
  special: /\$\{[^}]*\}/,
};
/** `{env:NAME}`, pasted into the file's text before it is parsed. */
export const ENV_SUBSTITUTION: VariableSyntax = {
  write: (name) => `{env:${name}}`,
  pattern: /\{env:([A-Za-z_]\w*)\}/g,
  special: /\{(?:env|file):[^}]+\}/,
  fragile: {
    pattern: /["\\\n]/,
    effect: 'a quote, backslash or line break spoils its whole config',
  },
};
