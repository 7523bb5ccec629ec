import { mkdirSync, readdirSync, statSync } from 'node:fs';
import { parse as parseToml } from 'smol-toml';
import { describe, expect, test, vi } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { readProject } from '../../src/core/project.ts';
import { ADDONS, fits, TEMPLATE_IDS } from '../../src/scaffold/catalog.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { fakeProgram, generate, HOSTILE_NAME, HOSTILE_TEXT, treeOf } from './support.ts';

describe.each(TEMPLATE_IDS)('%s', (template) => {
  test('is the same on every run and in every place, but for its key', async () => {
    const addons = ADDONS.filter((addon) => fits(addon, { template }) && addon.id !== 'openapi');
    const ids = addons.map(({ id }) => id);
    const one = await generate(testSandbox(), { template, addons: ids });
    const two = await generate(testSandbox(), { template, addons: ids.toReversed() });
    const [{ '.env': firstKey, ...first }, { '.env': secondKey, ...second }] = [
      treeOf(one.root),
      treeOf(two.root),
    ];
    expect(second).toEqual(first);
    expect(Object.keys(treeOf(one.root))).toEqual(one.files);
    expect(firstKey === secondKey).toBe(template === 'sdk' || template === 'raw');
  });

  test('keeps a hostile name and description as text', async () => {
    const options = { template, name: HOSTILE_NAME, description: HOSTILE_TEXT };
    const { root } = await generate(testSandbox(), options);
    const tree = treeOf(root);
    const metadata: any =
      template === 'python'
        ? parseToml(tree['pyproject.toml']!).project
        : JSON.parse(tree['package.json']!);
    expect(metadata.description).toBe(HOSTILE_TEXT);
    expect(await readProject(root)).toMatchObject({ name: 'sh-op-x-y', description: HOSTILE_TEXT });
    const unescaped = tree['README.md']!.replace(/\\(.)/g, '$1');
    expect(unescaped).toContain(`# ${HOSTILE_NAME}\n`);
    expect(unescaped).toContain(HOSTILE_TEXT);
  });

  test('tells its users how to connect, without naming a package to fetch', async () => {
    const readme = treeOf((await generate(testSandbox(), { template })).root)['README.md']!;
    const config = (editor: string) =>
      new URL(new RegExp(`\\[Add to ${editor}\\]\\((.*?)\\)`).exec(readme)![1]!).searchParams.get(
        'config',
      )!;
    const cursor = JSON.parse(atob(config('Cursor')));
    const type = template.endsWith('http') ? 'http' : 'stdio';
    expect(JSON.parse(config('VS Code'))).toEqual({ type, ...cursor });
    expect(cursor).toHaveProperty(type === 'http' ? 'url' : 'command');
    for (const agent of ['claude', 'codex', 'gemini', 'copilot']) {
      expect(readme).toContain(`${agent} mcp add`);
    }
    expect(readme).not.toMatch(/\b(npx|uvx|dlx|npm create)\b/);
  });
});

test.each(['http', 'raw-http', 'python'])('%s gets a private, ignored key', async (template) => {
  const sandbox = testSandbox();
  await generate(sandbox, { template });
  expect(sandbox.read('shop/.env')).toMatch(/^MCP_API_KEY=[\w-]{43}$/m);
  expect(statSync(sandbox.at('shop/.env')).mode & 0o777).toBe(0o600);
  expect(sandbox.read('shop/.gitignore').split('\n')).toContain('.env');
});

test.each([
  [{ directory: 'my shop', name: 'shop' }, 'shop', []],
  [{ directory: '商店' }, 'mcp-server', ['know this server as mcp-server']],
  [{ name: '商店' }, 'shop', ['know this server as shop']],
  [{ directory: 'c#/shop' }, 'shop', ['Vitest cannot run']],
  [{ directory: 'c#/shop', template: 'python' }, 'shop', []],
])('%j is called %s, with the notes %j', async (options, name, notes) => {
  const project = await generate(testSandbox(), { ...options, dryRun: true });
  expect(project).toMatchObject({
    name,
    notes: notes.map((note) => expect.stringContaining(note)),
  });
});

test('a default project is small enough to review, and marks what is ours', async () => {
  const sandbox = testSandbox();
  const { root, files } = await generate(sandbox, { git: true });
  const lockFile = 1;
  const outside = files.filter((file) => !file.startsWith('src/mcp/'));
  expect(outside.length + lockFile).toBeLessThanOrEqual(22);

  const { stdout } = await sandbox.run('git', ['check-attr', 'linguist-generated', ...files], {
    cwd: root,
  });
  const marked = stdout.match(/^\S+(?=: linguist-generated: set$)/gm);
  const entryPoints = ['scripts/run.mjs', 'test/support/server.ts'];
  expect(marked).toEqual(
    files.filter((file) => !outside.includes(file) || entryPoints.includes(file)),
  );
});

test.each(TEMPLATE_IDS)('the summary of %s names three files to open first', async (template) => {
  const sandbox = testSandbox();
  const args = ['shop', '-t', template, '--no-install', '--no-git'];
  const { stdout } = await sandbox.createMcpServer(args);
  const lines = /^Open first\n(.*?)\n\n/ms.exec(stdout)![1]!.split('\n');
  const found = lines.map((line) => sandbox.exists(`shop/${line.trim().split(' ')[0]}`));
  expect(found).toEqual([true, true, true]);
});

describe('pipelines', () => {
  const cases = [
    ...['npm', 'pnpm', 'yarn', 'bun'].map((manager) => ['http', manager]),
    ...['uv', 'pip'].map((manager) => ['python', manager]),
  ];
  test.each(cases)('%s with %s runs the same steps on both hosts', async (template, manager) => {
    const sandbox = testSandbox();
    const options = { template, packageManager: manager };
    await generate(sandbox, { ...options, directory: 'hub' });
    await generate(sandbox, { ...options, directory: 'lab', ci: 'gitlab' });
    const github = parseYaml(sandbox.read('hub/.github/workflows/ci.yml'));
    const gitlab = parseYaml(sandbox.read('lab/.gitlab-ci.yml'));
    const runs = github.jobs.check.steps.flatMap((step: any) => step.run ?? []);
    const container = template === 'http' ? [`${manager} run test:container`] : [];
    expect(runs).toEqual([...gitlab.check.script, ...container]);
    expect('container' in gitlab).toBe(template === 'http');
    expect(github.permissions).toEqual({ contents: 'read' });
    expect(sandbox.exists('lab/.github')).toBe(false);
  });
});

describe('the command', () => {
  const quick = ['--no-install', '--no-git'];

  test.each([
    [['shop', '-t', 'pyhton'], 'unknown-template', 'Did you mean python?'],
    [['shop', '-t', './nowhere'], 'unknown-template', 'git URL'],
    [['shop', '--name', 'Bad Name!'], 'bad-name', '--name bad-name'],
    [['shop', '--name', '../up'], 'bad-name', '--name up'],
    [['my shop'], 'bad-name', 'To keep the folder, add --name my-shop'],
    [['shop', '--description', 'Short'], 'bad-description', '--description'],
    [['shop', '--description', 'Clears the \x1b[2J terminal'], 'bad-description', '--description'],
    [['shop', '--with', 'fecth'], 'unknown-add-on', 'Did you mean fetch?'],
    [['shop', '--with', 'oauth'], 'addon-does-not-fit', 'http, raw-http'],
    [['shop', '--ci', 'githbu'], 'unknown-pipeline', 'Did you mean github?'],
    [['shop', '--package-manager', 'uv'], 'unknown-package-manager', 'npm, pnpm'],
    [['shop', '--agent', 'cursor'], 'usage', '--register'],
    [['shop', '--register', '--agent', 'curser'], 'unknown-agent', 'cursor'],
    [[], 'usage', 'create-mcp-server my-mcp-server'],
  ])('refuses %j and writes nothing', async (args, code, hint) => {
    const sandbox = testSandbox();
    const { exitCode, stdout } = await sandbox.createMcpServer([...args, '--json']);
    expect(JSON.parse(stdout).error).toMatchObject({ code, hint: expect.stringContaining(hint) });
    expect(exitCode).toBe(2);
    expect(readdirSync(sandbox.cwd)).toEqual([]);
  });

  test('refuses a folder with files in it, and takes an empty repository', async () => {
    const sandbox = testSandbox();
    sandbox.write('full/notes.txt', 'mine');
    sandbox.write('fresh/.git/HEAD', 'ref: refs/heads/main\n');
    expect((await sandbox.createMcpServer(['full', ...quick])).exitCode).toBe(1);
    expect(treeOf(sandbox.at('full'))).toEqual({ 'notes.txt': 'mine' });
    expect((await sandbox.createMcpServer(['fresh', ...quick])).exitCode).toBe(0);
  });

  test('says which folder it cannot create, and leaves none of those above it', async () => {
    const sandbox = testSandbox();
    const places = [
      `new/${'x'.repeat(300)}/shop`,
      ...(sandbox.exists('/proc') ? ['/proc/shop'] : []),
    ];
    for (const place of places) {
      const options = { timeout: 60_000, killSignal: 'SIGKILL' } as const;
      const { stdout } = await sandbox.createMcpServer([place, ...quick, '--json'], options);
      expect(JSON.parse(stdout).error.code).toBe('cannot-write');
    }
    expect(readdirSync(sandbox.cwd)).toEqual([]);
  });

  test('a dry run lists exactly the files that a real run writes', async () => {
    const sandbox = testSandbox();
    const dry = await sandbox.createMcpServer(['shop', '-t', 'http', '--dry-run', '--json']);
    expect(readdirSync(sandbox.cwd)).toEqual([]);
    const real = await sandbox.createMcpServer(['shop', '-t', 'http', ...quick]);
    expect(JSON.parse(dry.stdout).files).toEqual(Object.keys(treeOf(sandbox.at('shop'))));
    expect(real.stdout).toContain('cd shop');
    expect(real.stdout + real.stderr).not.toContain('\x1b');
  });

  test('installs and builds with the package manager that launched it', async () => {
    const sandbox = testSandbox();
    fakeProgram(sandbox, 'pnpm', 'echo "$1 $2" >> ../calls');
    const env = { npm_config_user_agent: 'pnpm/12.0.0 npm/? node/v20.19.0' };
    expect((await sandbox.createMcpServer(['shop', '--no-git'], { env })).exitCode).toBe(0);
    expect(sandbox.read('calls')).toMatch(/^install.*\nrun build\n$/);
    expect(sandbox.read('shop/.github/workflows/ci.yml')).toContain('pnpm run test');
  });

  test('a failed install leaves the place as it was found', async () => {
    const sandbox = testSandbox();
    fakeProgram(sandbox, 'npm', 'mkdir node_modules; echo "registry is down" >&2; exit 1');
    mkdirSync(sandbox.at('empty'));
    for (const directory of ['new/deep/shop', 'empty']) {
      const { exitCode, stderr } = await sandbox.createMcpServer([directory]);
      expect(stderr).toContain('registry is down');
      expect(exitCode).toBe(1);
    }
    expect(readdirSync(sandbox.cwd, { recursive: true })).toEqual(['empty']);
  });

  test('a failed --register keeps the project, and says how to go on', async () => {
    const sandbox = testSandbox();
    fakeProgram(sandbox, 'npm', '[ "$1" = install ]');
    const { exitCode, stdout } = await sandbox.createMcpServer([
      'shop',
      '--register',
      '-a',
      'cursor',
    ]);
    expect(exitCode).toBe(1);
    expect(stdout).toContain('mcp-install.cjs register . --agent cursor');
    expect([sandbox.exists('shop/package.json'), sandbox.exists('~/.cursor/mcp.json')]).toEqual([
      true,
      false,
    ]);
  });

  test('Ctrl-C during the install leaves nothing', async () => {
    const sandbox = testSandbox();
    fakeProgram(sandbox, 'npm', 'mkdir node_modules; exec sleep 100');
    const running = sandbox.createMcpServer(['shop', '--no-git']);
    await vi.waitUntil(() => sandbox.exists('shop/node_modules'), { timeout: 60_000 });
    running.kill('SIGINT');
    expect((await running).exitCode).toBe(130);
    expect(readdirSync(sandbox.cwd)).toEqual([]);
  });
});
