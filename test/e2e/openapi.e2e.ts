import { basename, join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { LIBRARY } from '../scaffold/openapi/support.ts';
import { linkedProject, type TestProject } from '../support/projects.ts';
import { createSandbox, SHARED } from '../support/sandbox.ts';
import { githubDescription, NOWHERE } from './support/github-api.ts';
import { packed } from './support/packed.ts';
import { startPrism } from './support/prism.ts';

type Calls = [tool: string, args: Record<string, unknown>][];

const sandbox = createSandbox(packed());
afterAll(sandbox.remove);

const add = (project: TestProject, ...args: string[]) =>
  sandbox.createMcpServer(['add', 'openapi', ...args, '--json'], { cwd: project.root });

const SAMPLES = [
  'petstore-expanded.yaml',
  'swagger2-petstore.json',
  'tictactoe.yaml',
  'uspto.json',
];
const DESCRIPTIONS = [
  LIBRARY,
  ...(SHARED ? SAMPLES.map((file) => join(SHARED!, 'openapi', file)) : []),
];
const apiName = (description: string) => /\w+/.exec(basename(description))![0];

/** One project for each engine, with every description in it. */
const projects: TestProject[] = [];
async function importAll() {
  for (const template of ['sdk', 'raw']) {
    const project = await linkedProject(sandbox, { directory: template, template });
    for (const file of DESCRIPTIONS) {
      const added = await add(
        project,
        file,
        '--allow-writes',
        '--api-name',
        apiName(file),
        '--base-url',
        'http://127.0.0.1:9',
      );
      expect(added.exitCode, added.stdout).toBe(0);
    }
    await project.script('build');
    projects.push(project);
  }
}

/** Points both engines at Prism, and makes each call. */
async function prove(description: string, calls: Calls) {
  const url = await startPrism(sandbox, description);
  for (const project of projects) {
    const { variables } = JSON.parse(project.read('mcp-server.json'));
    const own = Object.keys(variables)
      .filter((name) => name.startsWith(`API_${apiName(description).toUpperCase()}_`))
      .map((name) => [name, variables[name].secret ? 'user:secret' : url]);
    const env = { ...sandbox.env, ...Object.fromEntries(own) };
    const client = new Client({ name: 'test', version: '1' });
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args: [project.entry], env }),
    );
    onTestFinished(() => client.close());
    for (const [tool, args] of calls) {
      const { isError, content } = await client.callTool({ name: tool, arguments: args });
      expect.soft(isError, `${project.root} ${tool}: ${JSON.stringify(content)}`).toBeUndefined();
    }
  }
  return url;
}

describe('Prism accepts the requests for', () => {
  beforeAll(importAll);

  test('every style, body and credential', async () => {
    const contents = { heading: 'A', sections: [{ heading: 'B', sections: [{ heading: 'C' }] }] };
    // `shelves` is not sent: Prism decodes a spaceDelimited list and then looks for "%20" in it.
    const url = await prove(LIBRARY, [
      ['list_books', {}],
      [
        'list_books',
        {
          tag: ['old', 'new'],
          ids: [1, 2],
          years: [3, 4],
          filter: { pages: 7 },
          page_size: 8,
        },
      ],
      ['add_book', { title: 'One', subtitle: null, contents, prices: { eur: 1.5 } }],
      ['get_book', { isbn: 'a/b c?' }],
      ['remove_book', { isbn: '1' }],
      ['get_shelf', { row: 1, spot: [2, 3], X_Floors: [9, 10] }],
      ['lend', { member: 'ann lee', books: [1, 2] }],
      ['review', { text: 'Good' }],
      ['pay_fine', { body: { kind: 'Cash', coins: 3 } }],
    ]);

    const statusOf = async (path: string, headers = {}) =>
      (await fetch(url + path, { headers })).status;
    expect(await statusOf('/books')).toBe(401);
    expect(await statusOf('/books?years=1,2', { authorization: 'Bearer x' })).toBe(422);
  });

  const samples: Record<string, Calls> = {
    'petstore-expanded.yaml': [
      ['find_pets', { tags: ['a', 'b'], limit: 2 }],
      ['add_pet', { name: 'Rex' }],
      ['find_pet_by_id', { id: 1 }],
      ['delete_pet', { id: 1 }],
    ],
    'swagger2-petstore.json': [
      ['list_pets', { limit: 2 }],
      ['create_pets', {}],
      ['show_pet_by_id', { petId: 'a' }],
    ],
    'tictactoe.yaml': [
      ['get_board', {}],
      ['get_square', { row: 1, column: 3 }],
      ['put_square', { row: 1, column: 3, body: 'X' }],
    ],
    'uspto.json': [
      ['list_data_sets', {}],
      ['list_searchable_fields', { dataset: 'a', version: 'v1' }],
      ['perform_search', { dataset: 'a', version: 'v1', body: { criteria: '*:*', rows: 2 } }],
    ],
  };
  test.skipIf(!SHARED).for(Object.entries(samples))('%s', async ([file, calls]) => {
    await prove(join(SHARED!, 'openapi', file), calls);
  });
});

test("GitHub's whole description is too large to list, and a part gives a sound project", async () => {
  const github = await githubDescription();
  const project = await linkedProject(sandbox, { directory: 'github' });
  const refusal = async (...args: string[]) =>
    JSON.parse((await add(project, ...args)).stdout).error.code;
  expect(await refusal(github, '--layout', 'tools')).toBe('openapi-too-many');
  expect(await refusal(await githubDescription('api.github.com.deref.json'))).toBe(
    'openapi-too-large',
  );

  const added = await add(project, github, '--allow-writes', '--include', 'issues', ...NOWHERE);
  expect(added.exitCode, added.stdout).toBe(0);
  for (const script of ['lint', 'typecheck']) await project.script(script);
  const checked = await sandbox.mcpInstall(['check', '--strict', '--json'], { cwd: project.root });
  const tools = expect.arrayContaining(['issues_create']);
  expect(JSON.parse(checked.stdout)).toMatchObject({ ok: true, findings: [], tools });
});
