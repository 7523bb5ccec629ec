import { join } from 'node:path';
import { createSandbox, installerSettings } from '../../support/sandbox.ts';
import { installOnce, pypiTool } from './tools.ts';

/** Published servers that list their tools with no account, each with its arguments. */
const NPM = {
  memory: ['@modelcontextprotocol/server-memory@2026.8.31'],
  filesystem: ['@modelcontextprotocol/server-filesystem@2026.8.31', '/usr/share/doc'],
  everything: ['@modelcontextprotocol/server-everything@2026.8.31'],
  thinking: ['@modelcontextprotocol/server-sequential-thinking@2026.8.31'],
  github: ['@modelcontextprotocol/server-github@2025.4.8'],
  playwright: ['@playwright/mcp@0.0.88'],
  context7: ['@upstash/context7-mcp@4.7.1'],
  devtools: ['chrome-devtools-mcp@1.17.0', '--no-usage-statistics'],
  notion: ['@notionhq/notion-mcp-server@2.5.2'],
};
const PYPI = {
  time: ['mcp-server-time@2026.10.19'],
  fetch: ['mcp-server-fetch@2026.10.24'],
  git: ['mcp-server-git@2026.10.19'],
};

/**
 * Fills npx's and uvx's caches without starting any server. Returns each one's command line, and the
 * folders and variables with which that runs offline.
 */
export async function realServers() {
  const path = [await pypiTool('uv==0.14.0')];
  const caches = (folder: string) => ({
    npm_config_cache: join(folder, 'npm'),
    UV_CACHE_DIR: join(folder, 'uv'),
  });
  const key = `runners-${process.version}-${[NPM, PYPI].flatMap(Object.values)}`;
  const folder = await installOnce(key, async (folder) => {
    const sandbox = createSandbox({ installs: true, path });
    const options = { env: caches(folder), reject: true };
    for (const [spec] of Object.values(NPM)) {
      await sandbox.run('npx', ['-y', '--ignore-scripts', '-p', spec!, 'true'], options);
    }
    for (const [spec] of Object.values(PYPI)) {
      await sandbox.run('uvx', ['--compile-bytecode', spec!, '--help'], options);
    }
    sandbox.remove();
  });
  const lines = (runner: string[], servers: Record<string, string[]>) =>
    Object.entries(servers).map(([name, words]) => [name, [...runner, ...words]] as const);
  // Reading a file of certificates would double the cost of each Node's start.
  const settings = Object.entries(installerSettings()).filter(
    ([name]) => !/CERT|_CA_|cafile/.test(name),
  );
  return {
    path,
    env: {
      ...Object.fromEntries(settings),
      ...caches(folder),
      npm_config_offline: 'true',
      UV_OFFLINE: '1',
    },
    lines: Object.fromEntries([...lines(['npx', '-y'], NPM), ...lines(['uvx'], PYPI)]),
  };
}
