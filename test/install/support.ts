import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Context } from '../../src/core/host.ts';
import * as library from '../../src/index.ts';
import { type SyncRequest, syncServers } from '../../src/install/sync.ts';
import { type UndoRequest, undoLast } from '../../src/install/undo.ts';
import { serverSource } from '../support/one-tool.ts';
import { testSandbox } from '../support/test-sandbox.ts';

export { serverSource };

export const CLAUDE = '~/.claude.json';
export const CURSOR = '~/.cursor/mcp.json';
export const KIRO = '~/.kiro/settings/mcp.json';
export const CODEX = '~/.codex/config.toml';
export const ZED = '~/.config/zed/settings.json';

/** `${NAME}`, which as a plain string would look like a mistaken template. */
export const ref = (name: string) => `\${${name}}`;

/** A sandbox whose commands run in this process, and where no agent is on PATH. */
export function machine() {
  const sandbox = testSandbox();
  const { host } = sandbox;
  host.env.PATH = sandbox.at('bin');
  const context: Context = { host };
  const named =
    (work: typeof library.remove) =>
    (options: Partial<library.NameOptions> = {}) =>
      work({ name: 'demo', host, ...options });
  return {
    ...sandbox,
    context,
    /** By default the command `demo-mcp`, as `demo`, for Claude Code, unverified. */
    register: (options: library.RegisterOptions = {}) =>
      library.register({
        name: 'demo',
        agents: ['claude-code'],
        verify: false,
        host,
        ...(!options.source && { command: ['demo-mcp'] }),
        ...options,
      }),
    unregister: named(library.remove),
    enable: named(library.enable),
    disable: named(library.disable),
    list: (options: library.ListOptions = {}) => library.list({ host, ...options }),
    undo: (request: UndoRequest = {}) => undoLast(request, context),
    sync: (request: Partial<SyncRequest> = {}) =>
      syncServers({ from: 'claude-code', ...request }, context),
    entry: (file = CLAUDE, name = 'demo') => sandbox.readJson(file).mcpServers[name],
    setServers: (file: string, mcpServers: object) =>
      sandbox.write(file, `${JSON.stringify({ mcpServers }, null, 2)}\n`),
    mode: (file: string) => statSync(sandbox.at(file)).mode & 0o777,
    /** A project as a build leaves it, with no sources. */
    builtProject(folder: string, { version = '1.0.0', prelude = '', variables = {} } = {}) {
      const write = (file: string, text: string) => sandbox.write(`${folder}/${file}`, text);
      write('dist/index.js', serverSource(prelude, `v${version.replaceAll('.', '_')}`));
      write('skill/SKILL.md', '---\nname: demo\ndescription: A server for the tests.\n---\n');
      write('package.json', JSON.stringify({ name: 'demo', version }));
      return dirname(write('mcp-server.json', JSON.stringify({ template: 'raw', variables })));
    },
  };
}

export const actions = ({ results }: library.Report) =>
  results.map(({ agent, action, reason }) => `${agent} ${reason?.code ?? action}`);
