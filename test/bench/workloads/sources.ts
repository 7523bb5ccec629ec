import { readdirSync, rmSync } from 'node:fs';
import { startRegistry } from '../../sources/registry-mock.ts';
import { startNpmRegistry } from '../../support/npm-registry.ts';
import { serverSource } from '../../support/one-tool.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { builtLibrary, type Trial, times, type Workload, writeClaudeServers } from './trial.ts';

/** A project of 500 files is registered and verified, beside N MB that its server has saved. */
function deploying(isChanged: boolean): Workload['setUp'] {
  return async (sandbox, megabytes) => {
    let version = 0;
    const release = () => sandbox.write('demo/server.js', serverSource(`// ${++version}`));
    release();
    sandbox.write('demo/package.json', '{"name":"demo"}');
    for (const index of times(500, Number))
      sandbox.write(`demo/lib/${index}.js`, `// ${index}`.repeat(500));
    await sandbox.mcpInstall(['register', 'demo', '-a', 'claude'], { reject: true });
    for (const index of times(megabytes / 100, Number)) {
      sandbox.write(`~/.claude/mcp-servers/demo/data/${index}.db`, Buffer.alloc(100e6, 1));
    }
    return {
      prepare: isChanged ? release : undefined,
      command: ['mcp-install', 'register', 'demo', '-a', 'claude'],
      library: ({ register }, options) =>
        register({ ...options, source: 'demo', agents: ['claude'] }),
      isRight: ({ deployments }) =>
        deployments[0].action === (isChanged ? 'deployed' : 'unchanged'),
    };
  };
}

function searching(isFirst: boolean): Workload['setUp'] {
  return async (sandbox, count) => {
    const registry = await startRegistry();
    sandbox.env.MCP_REGISTRY_URL = registry.url;
    for (let index = 0; index < count; index++) {
      const description = `Reads and writes the tables of ${index % 100 ? 'a warehouse' : 'Postgres'}, with schemas and saved queries`;
      registry.publish({ name: `io.github.team-${index}/tables-mcp`, description });
    }

    return {
      prepare: isFirst ? () => emptyHome(sandbox) : undefined,
      command: ['mcp-install', 'search', 'postgres'],
      library: ({ search }, options) => search({ ...options, query: 'postgres' }),
      isRight: ({ total, stale }) => total === count / 100 && !stale,
      close: registry.close,
      rounds: isFirst ? 1 : undefined,
    };
  };
}

/** Leaves only the address of the npm registry. */
function emptyHome(sandbox: Sandbox) {
  for (const name of readdirSync(sandbox.home))
    if (name !== '.npmrc') rmSync(sandbox.at(`~/${name}`), { recursive: true });
}

/** Versions 1 and 2 of the packages demo-0, demo-1 and so on, which differ in every file. */
async function published(sandbox: Sandbox, packages: number, fileCount: number) {
  const registry = await startNpmRegistry(sandbox);
  for (const index of times(packages, Number)) {
    for (const version of ['1.0.0', '2.0.0']) {
      const files = Object.fromEntries(
        times(fileCount, (at) => [`lib/${at % 50}/${at}.js`, `// ${version} ${at}`.repeat(200)]),
      );
      files['index.js'] = serverSource('#!/usr/bin/env node');
      registry.publish(`demo-${index}`, version, { files });
    }
  }
  return { close: registry.stop, rounds: 1 };
}

const INSTALL = ['register', 'npm:demo-0@1.0.0', '-a', 'claude-code'];
const runsVersion = (sandbox: Sandbox, version: string) => () =>
  sandbox.readJson('~/.claude/mcp-servers/demo-0/node_modules/demo-0/package.json').version ===
  version;

async function installing(sandbox: Sandbox, files: number): Promise<Trial> {
  return {
    ...(await published(sandbox, 1, files)),
    prepare: () => emptyHome(sandbox),
    command: ['mcp-install', ...INSTALL],
    library: ({ register }, options) =>
      register({ ...options, source: INSTALL[1], agents: ['claude-code'] }),
    isRight: runsVersion(sandbox, '1.0.0'),
  };
}

/** Times `update`, or the `undo` of it. The other of the two puts the version back. */
function changingVersion(isUndo: boolean): Workload['setUp'] {
  return async (sandbox, files) => {
    const registry = await published(sandbox, 1, files);
    await sandbox.mcpInstall(INSTALL, { reject: true });
    const [update, undo] = [
      ['update', '--yes'],
      ['undo', '--yes'],
    ];
    const isRight = runsVersion(sandbox, isUndo ? '1.0.0' : '2.0.0');
    return {
      ...registry,
      prepare: () => isRight() && sandbox.mcpInstall(isUndo ? update : undo, { reject: true }),
      command: ['mcp-install', ...(isUndo ? undo : update)],
      library: isUndo ? undefined : ({ update }, options) => update({ ...options, yes: true }),
      isRight,
    };
  };
}

function onRunnerEntries(
  command: 'outdated' | 'pin',
  isDone: (server: any) => boolean,
): Workload['setUp'] {
  return async (sandbox, count) => ({
    ...(await published(sandbox, count, 20)),
    prepare() {
      emptyHome(sandbox);
      writeClaudeServers(sandbox, count, (index) => ({
        command: 'npx',
        args: ['-y', `demo-${index}@1.0.0`],
      }));
    },
    command: ['mcp-install', command],
    library: (library, options) => library[command](options),
    isRight: ({ servers }) => servers.filter(isDone).length === count,
  });
}

/** Each is installed from npm, and runs behind the launcher. */
function onInstalled(trial: (count: number) => Trial): Workload['setUp'] {
  return async (sandbox, count) => {
    const { close } = await published(sandbox, 1, 300);
    const { register } = await builtLibrary();
    for (const index of times(count, Number)) {
      const request = {
        source: INSTALL[1],
        name: `demo-${index}`,
        agents: ['claude-code', 'codex'],
      };
      await register({ ...request, host: sandbox.host, log: true });
    }
    return { ...trial(count), close };
  };
}

export const SOURCES: Workload[] = [
  {
    title: '`search` a registry of N servers, the first time',
    sizes: [3000, 30_000],
    setUp: searching(true),
  },
  { title: '`search` it again', sizes: [3000, 30_000], setUp: searching(false) },
  { title: 'Deploy an upgrade beside N MB of data', sizes: [100, 1000], setUp: deploying(true) },
  { title: 'Deploy it again unchanged', sizes: [100, 1000], setUp: deploying(false) },
  { title: 'Install a package of N files', sizes: [200, 2000], setUp: installing },
  { title: '`update` a package of N files', sizes: [200, 2000], setUp: changingVersion(false) },
  { title: '`undo` that update', sizes: [200, 2000], setUp: changingVersion(true) },
  {
    title: '`outdated` on N servers',
    sizes: [1, 10],
    setUp: onRunnerEntries('outdated', ({ latest }) => latest === '2.0.0'),
  },
  {
    title: '`pin` N npx entries',
    sizes: [1, 10],
    setUp: onRunnerEntries('pin', ({ verified }) => verified),
  },
  {
    title: '`list` N installed packages behind the launcher',
    sizes: [1, 10],
    setUp: onInstalled((count) => ({
      command: ['mcp-install', 'list'],
      library: ({ list }, options) => list(options),
      isRight: ({ servers }) => servers.filter(({ version }: any) => version).length === count * 2,
    })),
  },
  {
    title: '`doctor` on N installed packages behind the launcher',
    sizes: [1, 10],
    setUp: onInstalled((count) => ({
      command: ['mcp-install', 'doctor'],
      isRight: ({ servers }) =>
        servers.filter(({ status }: any) => status === 'connected').length === count,
    })),
  },
];
