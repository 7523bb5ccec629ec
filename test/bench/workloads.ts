import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { AGENTS } from '../../src/agents/registry.ts';
import { startRegistry } from '../sources/registry-mock.ts';
import { serverSource } from '../support/one-tool.ts';
import { linkedProject } from '../support/projects.ts';
import type { Sandbox } from '../support/sandbox.ts';
import type { Installed } from './measure.ts';
import { ourProject } from './servers.ts';
import { connectStdio } from './stdio.ts';

export interface Trial {
  /** Puts the inputs back before each run. */
  prepare?: () => unknown;
  command?: string[];
  cwd?: string;
  library?: (library: any, options: object) => Promise<unknown>;
  /** In place of a command: work that a generated server does. */
  served?: () => Promise<unknown>;
  isRight: (result: any) => boolean;
  close?: () => unknown;
}

interface Workload {
  title: string;
  sizes: number[];
  setUp: (sandbox: Sandbox, size: number, installed: Installed) => Trial | Promise<Trial>;
}

const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));
const EVERY_AGENT = ['-a', AGENTS.map(({ id }) => id).join()];

function writeClaudeServers(sandbox: Sandbox, count: number, entry: (index: number) => object) {
  const mcpServers = Object.fromEntries(times(count, (index) => [`server-${index}`, entry(index)]));
  sandbox.write('~/.claude.json', JSON.stringify({ mcpServers }, null, 2));
}

function syncEverywhere(sandbox: Sandbox, count: number): Trial {
  return {
    prepare() {
      rmSync(sandbox.home, { recursive: true });
      writeClaudeServers(sandbox, count, (index) => ({
        command: 'notes-mcp',
        args: ['--shelf', `${index}`],
        env: { LOG_LEVEL: 'info' },
      }));
    },
    command: ['mcp-install', 'sync', '--from', 'claude-code', ...EVERY_AGENT],
    isRight: ({ results }) =>
      results.filter(({ action }: any) => action === 'added').length ===
      count * (AGENTS.length - 1),
  };
}

function registerInto(
  agent: string,
  file: string,
  head: string,
  entry: (index: number) => string,
): Workload['setUp'] {
  return (sandbox, count) => ({
    prepare: () => sandbox.write(file, head + times(count, entry).join('\n')),
    command: [
      'mcp-install',
      'register',
      '--name',
      'demo',
      '-a',
      agent,
      '--no-verify',
      '--',
      'demo-mcp',
    ],
    library: ({ register }, options) =>
      register({ ...options, name: 'demo', agents: [agent], verify: false, command: ['demo-mcp'] }),
    isRight: ({ results }) => results[0].action === 'added',
  });
}

const PAYLOAD_TOOL = `import { defineTool } from '../mcp/index.ts';
import calculator from './calculator.ts';
export default defineTool({ ...calculator, name: 'payload', output: undefined, run: ({ operand1 }) => ({ text: 'x'.repeat(operand1) }) });`;

function onServer(template: string): Workload[] {
  return [
    {
      title: `\`${template}\` with N tools, spawn to tool list`,
      sizes: [50, 500],
      async setUp(sandbox, count) {
        const { entry } = await ourProject(sandbox, template, count);
        const clients: Awaited<ReturnType<typeof connectStdio>>[] = [];
        const close = () => clients.pop()?.close();
        const served = async () => clients[clients.push(await connectStdio(sandbox, entry)) - 1];
        return { prepare: close, served, isRight: ({ tools }) => tools.length === count, close };
      },
    },
    {
      title: `\`${template}\`, a result of N MB`,
      sizes: [1, 10],
      async setUp(sandbox, megabytes) {
        const { entry } = await ourProject(sandbox, template, 1, {
          'src/tools/payload.ts': PAYLOAD_TOOL,
        });
        const { request, close } = await connectStdio(sandbox, entry);
        const args = { operation: 'add', operand1: megabytes * 1e6, operand2: 0 };
        const served = () => request('tools/call', { name: 'payload', arguments: args });
        return {
          served,
          isRight: ({ structuredContent }) => structuredContent.text.length === args.operand1,
          close,
        };
      },
    },
    {
      title: `\`${template}\` with N tools, save to \`tools/list_changed\``,
      sizes: [5, 50, 500],
      async setUp(sandbox, count) {
        const project = await ourProject(sandbox, template, count);
        const client = await connectStdio(sandbox, project.at('scripts/run.mjs'), ['dev']);
        const source = project.read('src/tools/calculator.ts');
        let saves = 0;
        return {
          // A person's saves are further apart than the watcher's settling time.
          prepare: () => new Promise((resume) => setTimeout(resume, 500)),
          served() {
            project.write(
              'src/tools/calculator.ts',
              source.replace("'Calculator'", `'Calculator ${++saves}'`),
            );
            return client.nextMessage();
          },
          isRight: ({ method }) => method === 'notifications/tools/list_changed',
          close: client.close,
        };
      },
    },
  ];
}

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

async function searching(sandbox: Sandbox, count: number): Promise<Trial> {
  const registry = await startRegistry();
  sandbox.env.MCP_REGISTRY_URL = registry.url;
  for (let index = 0; index < count; index++) {
    const description = `Reads and writes the tables of ${index % 100 ? 'a warehouse' : 'Postgres'}, with schemas and saved queries`;
    registry.publish({ name: `io.github.team-${index}/tables-mcp`, description });
  }
  await sandbox.mcpInstall(['search', 'postgres'], { reject: true });
  registry.close();
  return {
    command: ['mcp-install', 'search', 'postgres'],
    library: ({ search }, options) => search({ ...options, query: 'postgres' }),
    isRight: ({ total, stale }) => total === count / 100 && !stale,
  };
}

export const WORKLOADS: Workload[] = [
  { title: 'Search a registry of N servers again', sizes: [3000, 30_000], setUp: searching },
  { title: 'Deploy an upgrade beside N MB of data', sizes: [100, 1000], setUp: deploying(true) },
  { title: 'Deploy it again unchanged', sizes: [100, 1000], setUp: deploying(false) },
  {
    title: 'Generate `sdk`, without install or git',
    sizes: [1],
    setUp: (sandbox) => ({
      prepare: () => rmSync(sandbox.at('shop'), { recursive: true, force: true }),
      command: ['create-mcp-server', 'shop', '--no-install', '--no-git'],
      library: ({ generate }, options) =>
        generate({ ...options, directory: 'shop', install: false, git: false }),
      isRight: () => sandbox.exists('shop/src/tools/calculator.ts'),
    }),
  },
  {
    title: `\`sync\` N servers to ${AGENTS.length - 1} other agents`,
    sizes: [50, 500],
    setUp: syncEverywhere,
  },
  {
    title: `\`list\` N servers in each of ${AGENTS.length} agents`,
    sizes: [50, 500],
    async setUp(sandbox, count) {
      const { prepare, command } = syncEverywhere(sandbox, count);
      prepare!();
      await sandbox.mcpInstall(command!.slice(1), { reject: true });
      return {
        command: ['mcp-install', 'list'],
        library: ({ list }, options) => list(options),
        isRight: ({ servers }) => servers.length === count * AGENTS.length,
      };
    },
  },
  {
    title: '`register` into TOML with N servers',
    sizes: [500, 5000],
    setUp: registerInto(
      'codex',
      '~/.codex/config.toml',
      '',
      (index) =>
        `[mcp_servers.s${index}]\ncommand = "notes-mcp" # mine\nargs = ["--shelf", "${index}"]\n`,
    ),
  },
  {
    title: '`register` into YAML with N servers',
    sizes: [500, 5000],
    setUp: registerInto(
      'goose',
      '~/.config/goose/config.yaml',
      'extensions:\n',
      (index) =>
        `  s${index}:\n    type: stdio\n    cmd: notes-mcp # mine\n    args: [--shelf, "${index}"]\n`,
    ),
  },
  {
    title: '`doctor` on N servers that each take 1 s to start',
    sizes: [5, 50],
    async setUp(sandbox, count) {
      const { entry } = await ourProject(sandbox, 'raw');
      writeClaudeServers(sandbox, count, (index) => ({
        command: 'sh',
        args: ['-c', 'sleep 1; exec node "$0"', entry, `${index}`],
        timeout: 60_000,
      }));
      return {
        command: ['mcp-install', 'doctor'],
        isRight: ({ servers }) =>
          servers.filter(({ status }: any) => status === 'connected').length === count,
      };
    },
  },
  {
    title: '`check` a server with N tools',
    sizes: [100, 1000],
    async setUp(sandbox, count) {
      const { entry } = await ourProject(sandbox, 'raw', count);
      return {
        command: ['mcp-install', 'check', entry],
        isRight: (report) => JSON.stringify(report).includes(`calculator_${count - 1}`),
      };
    },
  },
  {
    title: "`add openapi`, N operations of GitHub's whole description",
    sizes: [50, 500],
    async setUp(sandbox, count, { github }) {
      const reads = Object.values(JSON.parse(readFileSync(github, 'utf8')).paths).flatMap(
        (path: any) => path.get?.operationId ?? [],
      );
      const project = await linkedProject(sandbox);
      cpSync(project.root, sandbox.at('fresh'), { recursive: true });
      return {
        prepare() {
          rmSync(project.root, { recursive: true });
          cpSync(sandbox.at('fresh'), project.root, { recursive: true });
        },
        cwd: project.root,
        command: [
          'create-mcp-server',
          'add',
          'openapi',
          github,
          '--include',
          reads.slice(0, count).join(),
          '--force',
          '--no-install',
        ],
        isRight: () => readdirSync(project.at('src/tools')).length > count * 0.9,
      };
    },
  },
  ...['mcpb', 'vsix'].map(
    (kind): Workload => ({
      title: `\`pack ${kind}\`, \`sdk\` with N tools, build and trial start included`,
      sizes: [5, 50],
      async setUp(sandbox, count) {
        const { root } = await ourProject(sandbox, 'sdk', count);
        return {
          cwd: root,
          command: ['create-mcp-server', 'pack', kind],
          isRight: ({ tools }) => tools.length === count,
        };
      },
    }),
  ),
  ...onServer('raw'),
  ...onServer('sdk'),
];
