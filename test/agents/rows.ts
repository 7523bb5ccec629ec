/** What each agent's own docs say, written out apart from the definitions that they check. */
interface Row {
  /** From the home: on every system, or on Linux, macOS and Windows. */
  user: string | [string, string, string];
  project?: string;
  key: string;
  /** The object that holds `key`, where that is not the top level. */
  within?: string;
  /** For `node a.js` with LEVEL=debug, a 90 s call timeout and a 45 s start-up timeout. */
  stdio: object;
  /** For URL with the header X-Team: blue. */
  http?: object;
  sse?: object;
  /** What `--env TOKEN` adds to an entry. Absent where it is refused. */
  reference?: object;
  /** What `Authorization: Bearer ${TOKEN}` adds. Absent where it is refused. */
  bearer?: object;
  off?: object;
}

export const URL = 'https://example.test/mcp';
export const SSE_URL = 'https://example.test/sse';

const env = { LEVEL: 'debug' };
const headers = { 'X-Team': 'blue' };
const plain = { command: 'node', args: ['a.js'], env };
const local = { type: 'local', command: ['node', 'a.js'], environment: env };
const remote = { url: URL, headers };
const typed = { http: { type: 'http', ...remote }, sse: { type: 'sse', url: SSE_URL } };
const negotiating = { http: remote, sse: { url: SSE_URL } };
const key = 'mcpServers';
const disabled = { disabled: true };
const notEnabled = { enabled: false };
const seconds = { tool_timeout_sec: 90, startup_timeout_sec: 45 };

const spelt = (text: string) => ({
  reference: { env: { TOKEN: text } },
  bearer: { headers: { Authorization: `Bearer ${text}` } },
});
const braces = spelt('${TOKEN}');
const editor = spelt('${env:TOKEN}');
const inApp = (file: string): Row['user'] => [
  `.config/${file}`,
  `Library/Application Support/${file}`,
  `AppData/Roaming/${file}`,
];
const likeOpenCode = {
  key: 'mcp',
  stdio: { ...local, timeout: 90_000 },
  http: { type: 'remote', ...remote },
  sse: { type: 'remote', url: SSE_URL },
  reference: { environment: { TOKEN: '{env:TOKEN}' } },
  bearer: spelt('{env:TOKEN}').bearer,
  off: notEnabled,
};

// biome-ignore format: a row of data reads best on few lines
export const ROWS: Record<string, Row> = {
  'claude-code': { user: '.claude.json', project: '.mcp.json', key,
    stdio: { ...plain, timeout: 90_000 }, ...typed, ...braces },
  codex: { user: '.codex/config.toml', project: '.codex/config.toml', key: 'mcp_servers',
    stdio: { ...plain, ...seconds }, http: { url: URL, http_headers: headers },
    reference: { env_vars: ['TOKEN'] }, bearer: { bearer_token_env_var: 'TOKEN' }, off: notEnabled },
  gemini: { user: '.gemini/settings.json', project: '.gemini/settings.json', key,
    stdio: { ...plain, timeout: 90_000 }, http: { httpUrl: URL, headers }, sse: typed.sse, ...braces },
  qwen: { user: '.qwen/settings.json', project: '.qwen/settings.json', key,
    stdio: { ...plain, timeout: 90_000, discoveryTimeoutMs: 45_000 }, http: { httpUrl: URL, headers }, sse: { url: SSE_URL }, ...braces },
  opencode: { user: '.config/opencode/opencode.json', project: 'opencode.json', ...likeOpenCode },
  copilot: { user: '.copilot/mcp-config.json', project: '.mcp.json', key,
    stdio: { ...plain, timeout: 90_000 }, ...typed, ...braces, off: disabled },
  'claude-desktop': { user: inApp('Claude/claude_desktop_config.json'), key, stdio: plain },
  cursor: { user: '.cursor/mcp.json', project: '.cursor/mcp.json', key,
    stdio: { type: 'stdio', ...plain }, ...negotiating, ...editor },
  kiro: { user: '.kiro/settings/mcp.json', project: '.kiro/settings/mcp.json', key,
    stdio: { ...plain, timeout: 90_000 }, ...negotiating, ...braces, off: disabled },
  vscode: { user: inApp('Code/User/mcp.json'), project: '.vscode/mcp.json', key: 'servers',
    stdio: { type: 'stdio', ...plain }, ...typed, ...editor },
  cline: { user: '.cline/data/settings/cline_mcp_settings.json', key,
    stdio: { ...plain, timeout: 90 }, http: { type: 'streamableHttp', ...remote }, sse: typed.sse,
    reference: {}, off: disabled },
  windsurf: {
    user: ['.config/devin/mcp_config.json', '.config/devin/mcp_config.json', 'AppData/Roaming/devin/mcp_config.json'],
    project: '.devin/mcp_config.json', key,
    stdio: plain, http: remote, sse: { transport: 'sse', url: SSE_URL }, ...editor },
  zed: {
    user: ['.config/zed/settings.json', '.config/zed/settings.json', 'AppData/Roaming/Zed/settings.json'],
    project: '.zed/settings.json', key: 'context_servers',
    stdio: { ...plain, timeout: 90 }, http: remote, reference: {}, off: notEnabled },
  continue: { user: '.continue/config.yaml', project: '.continue/mcpServers/servers.yaml', key,
    stdio: { name: 'demo', ...plain, connectionTimeout: 45_000 },
    http: { name: 'demo', type: 'streamable-http', url: URL, requestOptions: { headers } },
    sse: { name: 'demo', ...typed.sse }, reference: spelt('${{ secrets.TOKEN }}').reference,
    bearer: { requestOptions: spelt('${{ secrets.TOKEN }}').bearer } },
  kilo: { user: '.config/kilo/kilo.json', project: 'kilo.json', ...likeOpenCode },
  antigravity: { user: '.gemini/config/mcp_config.json', project: '.agents/mcp_config.json', key,
    stdio: { ...plain, timeoutSeconds: 90 }, http: { serverUrl: URL, headers }, off: disabled },
  junie: { user: '.junie/mcp/mcp.json', project: '.junie/mcp/mcp.json', key, stdio: plain, http: remote },
  goose: {
    user: ['.config/goose/config.yaml', '.config/goose/config.yaml', 'AppData/Roaming/Block/goose/config/config.yaml'],
    key: 'extensions',
    stdio: { name: 'demo', type: 'stdio', cmd: 'node', args: ['a.js'], envs: env, description: '', enabled: true, timeout: 90 },
    http: { name: 'demo', type: 'streamable_http', uri: URL, headers, description: '', enabled: true },
    reference: { env_keys: ['TOKEN'] }, bearer: { ...braces.bearer, env_keys: ['TOKEN'] }, off: notEnabled },
  amp: { user: '.config/amp/settings.json', project: '.amp/settings.json', key: 'amp.mcpServers',
    stdio: plain, ...negotiating, ...braces },
  crush: { user: '.config/crush/crush.json', project: 'crush.json', key: 'mcp',
    stdio: { type: 'stdio', ...plain, timeout: 45 }, ...typed, ...braces, off: disabled },
  kimi: { user: '.kimi-code/mcp.json', project: '.kimi-code/mcp.json', key,
    stdio: { ...plain, toolTimeoutMs: 90_000, startupTimeoutMs: 45_000 }, http: remote,
    sse: { transport: 'sse', url: SSE_URL }, reference: {}, bearer: { bearerTokenEnvVar: 'TOKEN' }, off: notEnabled },
  grok: { user: '.grok/config.toml', project: '.grok/config.toml', key: 'mcp_servers',
    stdio: { ...plain, ...seconds }, http: remote, ...braces, off: notEnabled },
  pi: { user: '.pi/agent/mcp.json', project: '.pi/mcp.json', key,
    stdio: { ...plain, timeout: 90 }, http: remote, ...braces, off: notEnabled },
  fx: { user: '.fx/mcp.json', key: 'mcp',
    stdio: { ...local, operation_timeout_ms: 90_000, startup_timeout_ms: 45_000 }, ...typed,
    bearer: { bearer_token_env: 'TOKEN' }, off: notEnabled },
  mastra: { user: '.mastracode/mcp.json', project: '.mastracode/mcp.json', key, stdio: plain, ...negotiating, ...braces },
  mcporter: { user: '.mcporter/mcporter.json', project: 'config/mcporter.json', key,
    stdio: plain, ...negotiating, ...braces },
  openclaw: { user: '.openclaw/openclaw.json', within: 'mcp', key: 'servers',
    stdio: { ...plain, requestTimeoutMs: 90_000, connectionTimeoutMs: 45_000 },
    http: { transport: 'streamable-http', ...remote }, sse: { transport: 'sse', url: SSE_URL },
    ...braces, off: notEnabled },
  auggie: { user: '.augment/settings.json', project: '.augment/settings.json', key,
    stdio: plain, ...typed, reference: braces.reference, off: disabled },
  'copilot-jetbrains': {
    user: ['.config/github-copilot/intellij/mcp.json', '.config/github-copilot/intellij/mcp.json', 'AppData/Local/github-copilot/intellij/mcp.json'],
    key: 'servers', stdio: plain, http: { url: URL, requestInit: { headers } } },
  hermes: { user: ['.hermes/config.yaml', '.hermes/config.yaml', 'AppData/Local/hermes/config.yaml'],
    key: 'mcp_servers', stdio: { ...plain, timeout: 90, connect_timeout: 45 }, http: remote,
    sse: { transport: 'sse', url: SSE_URL }, ...braces, off: notEnabled },
};
