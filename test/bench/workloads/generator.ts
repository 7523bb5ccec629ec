import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { linkedProject } from '../../support/projects.ts';
import type { Sandbox } from '../../support/sandbox.ts';
import { ourProject } from '../servers.ts';
import { connectStdio } from '../stdio.ts';
import type { Workload } from './trial.ts';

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

/** Returns what puts the folder back as it is now. */
function remember(sandbox: Sandbox, folder: string) {
  cpSync(folder, sandbox.at('fresh'), { recursive: true });
  return () => {
    rmSync(folder, { recursive: true });
    cpSync(sandbox.at('fresh'), folder, { recursive: true });
  };
}

export const GENERATOR: Workload[] = [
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
    title: '`add ui` in a project with N tools',
    sizes: [50, 500],
    async setUp(sandbox, count) {
      const project = await ourProject(sandbox, 'sdk', count);
      return {
        prepare: remember(sandbox, project.root),
        cwd: project.root,
        command: ['create-mcp-server', 'add', 'ui', `calculator_${count - 1}`, '--no-install'],
        isRight: () => project.exists(`src/views/calculator_${count - 1}.ts`),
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
      return {
        prepare: remember(sandbox, project.root),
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
  ...['mcpb', 'vsix', 'plugin'].map(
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
