import * as fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import {
  deploy,
  filesIn,
  LIVE,
  outputOf,
  resolveOne,
  wordsOf,
  writeAll,
  writeProject,
} from '../releases/support.ts';
import { testSandbox } from '../support/test-sandbox.ts';

function pack(folder: string, version: string, code: string, dependencies = {}) {
  return {
    [`${folder}/package.json`]: { version, dependencies },
    [`${folder}/index.js`]: `module.exports = ${code}`,
  };
}

describe("someone else's Node project", () => {
  test.each([
    [{ bin: { other: 'a.js', 'x-mcp': './b.js' }, main: 'a.js' }, ['b.js']],
    [
      { main: 'index.js', scripts: { start: 'node --no-warnings b.js --stdio' } },
      ['b.js', '--stdio'],
    ],
    [{ main: 'a' }, ['a.js']],
    [{ exports: { '.': { import: './b.js' } } }, ['b.js']],
    [{ main: 'index.js' }, ['server.js']],
    [{ main: 'index.js', scripts: { build: 'tsc', start: 'tsc && node out/x.js' } }, ['out/x.js']],
  ])('%j starts %j', async (manifest, [file, ...args]) => {
    const sandbox = testSandbox();
    writeAll(sandbox, 'p', {
      'package.json': `\ufeff${JSON.stringify(manifest)}`,
      'a.js': '',
      'b.js': '',
      'server.js': '',
    });
    const { spec } = await resolveOne(sandbox, { source: 'p', link: true });
    expect(wordsOf(spec).slice(1)).toEqual([sandbox.at(`p/${file}`), ...args]);
  });

  test('is built, and brings production packages in the versions each dependent has', async () => {
    const sandbox = testSandbox();
    writeAll(sandbox, 'repo', {
      'app/package.json': {
        name: '@acme/app',
        main: 'dist/main.js',
        scripts: { build: 'node build.js' },
        dependencies: { a: '^1.0.0', shared: '^1.0.0', sibling: 'workspace:*' },
        devDependencies: { tool: '*' },
        optionalDependencies: { absent: '1' },
      },
      'app/build.js': "require('tool'); require('fs').cpSync('src', 'dist', { recursive: true })",
      'app/src/main.js': "console.log(require('a'), require('shared'), require('sibling'))",
      ...pack('store/a/node_modules/a', '1.0.0', "'a+' + require('shared')", { shared: '2' }),
      ...pack('store/a/node_modules/shared', '2.0.0', '2', { a: '1' }),
      ...pack('node_modules/shared', '1.0.0', '1'),
      ...pack('node_modules/tool', '1.0.0', '0'),
      ...pack('sibling', '0.0.0', "'sibling'"),
      'sibling/.env': 'KEY=1',
    });
    fs.symlinkSync(sandbox.at('repo/store/a/node_modules/a'), sandbox.at('repo/node_modules/a'));
    fs.symlinkSync(sandbox.at('repo/sibling'), sandbox.at('repo/node_modules/sibling'));
    const { output } = await deploy(sandbox, 'repo/app');
    fs.rmSync(sandbox.at('repo'), { recursive: true });
    expect(await output()).toBe('a+2 1 sibling');
    expect(filesIn(sandbox, `${LIVE}/app`).join()).not.toMatch(/tool|\.env/);
  });

  test('with no SOURCE, it is the project around the working folder, and never the home', async () => {
    const sandbox = testSandbox();
    writeProject(sandbox, '1');
    sandbox.host.cwd = sandbox.at('demo/lib');
    await expect(resolveOne(sandbox, {})).rejects.toThrow('does not look like an MCP server');
    sandbox.write('demo/package.json', '{"main": "main.js", "keywords": ["mcp"]}');
    expect((await resolveOne(sandbox, {})).deployment?.recipe.source).toBe(sandbox.at('demo'));
    sandbox.write('demo/lib/.git', '');
    await expect(resolveOne(sandbox, {})).rejects.toThrow('is not inside a project');
    sandbox.write('~/package.json', '{}');
    sandbox.host.cwd = sandbox.home;
    await expect(resolveOne(sandbox, {})).rejects.toMatchObject({ code: 'no-source' });
  });
});

describe('a single script', () => {
  test('brings its imports, packages and data, and nothing else around it', async () => {
    const sandbox = testSandbox();
    writeAll(sandbox, 'w', {
      'package.json': { type: 'module' },
      'weather/server.js': `import { readFileSync } from 'node:fs';
import {
  helper,
} from '../lib/helper.js';
// import nothing from 'commented-out';
const prompt = \`
import quoted from 'in-a-template';
\`;
const name = 'one';
const tool = await import(\`./tools/\${name}.js\`);
console.log(helper, tool.default, readFileSync(new URL('./data.txt', import.meta.url), 'utf8'), '.env'.length);`,
      'weather/tools/one.js': 'export default 1',
      'weather/data.txt': 'data',
      'weather/.env': 'KEY=1',
      'weather/unrelated.js': '',
      'lib/helper.js': "export { default as helper } from 'dep'",
      ...pack('node_modules/dep', '1.0.0', "'dep'"),
      ...pack('node_modules/unused', '1.0.0', '0'),
    });
    const { name, output } = await deploy(sandbox, 'w/weather/server.js');
    fs.rmSync(sandbox.at('w'), { recursive: true });
    expect([name, await output()]).toEqual(['weather', 'dep 1 data 4']);
    expect(filesIn(sandbox, `${LIVE}/weather`).join()).not.toMatch(/unrelated|unused|\.env/);
  });

  test.each(["import x from 'absent';", "const x = require('./absent');"])(
    'is refused, with --link as the way on, for %s',
    async (line) => {
      const sandbox = testSandbox();
      sandbox.write('tool.js', line);
      const failure = { code: 'missing-dependency', hint: expect.stringContaining('--link') };
      await expect(deploy(sandbox, 'tool.js')).rejects.toMatchObject(failure);
    },
  );

  test('takes the words after -- as its arguments', async () => {
    const sandbox = testSandbox();
    sandbox.write('tool.cjs', 'console.log(JSON.stringify(process.argv.slice(2)))');
    const command = ['a b', '"q"', 'c:\\d'];
    expect(
      JSON.parse(await (await deploy(sandbox, { source: 'tool.cjs', command })).output()),
    ).toEqual(command);
  });
});

test('a built project without sources deploys with no package manager and the given Node', async () => {
  const sandbox = testSandbox();
  writeAll(sandbox, 'server', {
    'mcp-server.json': { template: 'sdk', variables: { TOKEN: { secret: true } } },
    'package.json': { version: '1.2.0', scripts: { build: 'exit 1' }, dependencies: { zod: '4' } },
    'skill/SKILL.md': '---\nname: shop\ndescription: A shop.\n---\n',
    'dist/index.js': "console.log('built')",
  });
  sandbox.env.PATH = '';
  const server = await deploy(sandbox, { source: 'server', node: process.execPath });
  expect(wordsOf(server.spec)).toEqual([
    process.execPath,
    sandbox.at(`${LIVE}/shop/dist/index.js`),
  ]);
  expect(server).toMatchObject({ generated: true, variables: { TOKEN: { secret: true } } });
  expect(await server.output()).toBe('built');
});

test('--link deploys nothing, and neither does a source that is already in its place', async () => {
  const sandbox = testSandbox();
  writeProject(sandbox, '1');
  const { output } = await deploy(sandbox, { source: 'demo', link: true });
  writeProject(sandbox, '2');
  expect(await output()).toBe('2 2 2');
  expect(sandbox.exists('~/.claude')).toBe(false);
  writeProject(sandbox, '3', `${LIVE}/demo`);
  expect((await resolveOne(sandbox, { source: `${LIVE}/demo` })).deployment).toBeUndefined();
});

describe('project scope', () => {
  async function committed() {
    const sandbox = testSandbox();
    writeAll(sandbox, 'repo', {
      'package.json': { name: 'demo', type: 'module', main: 'dist/index.js' },
      'dist/index.js':
        'console.log(process.argv[1] === import.meta.filename, ...process.argv.slice(2))',
      'web/package.json': { name: 'demo-web' },
      'web/dist/index.js': "console.log('the wrong program')",
    });
    sandbox.host.cwd = sandbox.at('repo');
    const request = { source: '.', scope: 'project' } as const;
    const { spec } = await deploy(sandbox, { ...request, command: ['--flag'] });
    fs.renameSync(sandbox.at('repo'), sandbox.at('a clone'));
    return { sandbox, spec };
  }

  test('the launcher finds the server from a subfolder of a clone, past a namesake', async () => {
    const { sandbox, spec } = await committed();
    expect(await outputOf(sandbox, spec, 'a clone')).toBe('true --flag');
    expect(await outputOf(sandbox, spec, 'a clone/web/dist')).toBe('true --flag');
    expect(wordsOf(spec)[0]).toBe('node');
    expect(wordsOf(spec).join(' ')).not.toMatch(/[$%`"\\]|\{(env|file):|mcp-test-/);
    expect(sandbox.exists('~/.claude')).toBe(false);
  });

  test('it says "build first"', async () => {
    const { sandbox, spec } = await committed();
    fs.rmSync(sandbox.at('a clone/dist'), { recursive: true });
    expect(await outputOf(sandbox, spec, 'a clone/web')).toBe(
      'exit 1: dist/index.js not found: build first',
    );
  });

  test('a top-level script is not taken for one in a subfolder', async () => {
    const sandbox = testSandbox();
    writeAll(sandbox, '.', { '.git/HEAD': '', 'server.js': 'console.log(1)', 'web/server.js': '' });
    const { output } = await deploy(sandbox, { source: 'server.js', scope: 'project' });
    expect(await output('web')).toBe('1');
  });

  test('a source outside the project is refused', async () => {
    const sandbox = testSandbox();
    writeProject(sandbox, '1', '~/demo');
    const request = { source: '~/demo', scope: 'project' } as const;
    await expect(resolveOne(sandbox, request)).rejects.toMatchObject({ code: 'outside-project' });
  });
});

test.each([
  ['dmeo', 'Did you mean demo?'],
  ['@acme/server', 'npm:@acme/server'],
  ['node', 'register -- node'],
  ['example.com/mcp', 'https://'],
  ['run.sh', 'register -- '],
])('%s is not a source, and the hint says: %s', async (source, hint) => {
  const sandbox = testSandbox();
  writeProject(sandbox, '1');
  sandbox.write('run.sh', '#!/bin/sh\n');
  await expect(resolveOne(sandbox, { source })).rejects.toMatchObject({
    kind: 'usage',
    hint: expect.stringContaining(hint),
  });
});
