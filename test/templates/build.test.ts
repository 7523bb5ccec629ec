import { copyFileSync, rmSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { documentedFiles } from '../contract/fixtures.ts';
import { useProject } from '../contract/targets.ts';
import { modern } from '../contract/wire.ts';

const DESCRIPTION = 'Sells mugs: caps & "more", too.';
const skill = (description: string, body = 'One.\n\n---\n\nTwo.') =>
  `---\nname: shop\ndescription: ${description}\n---\n\n${body}\n`;
const QUOTED = skill(JSON.stringify(DESCRIPTION));
const DEFINE = "import { defineTool } from '../mcp/index.ts';\n";
const renamed = (name: string) =>
  `import tool from './calculator.ts';\nexport default { ...tool, name: '${name}' };`;

describe.each(['raw', 'sdk'] as const)('the build of %s', (template) => {
  const { sandbox, project } = useProject(template);

  test('runs alone, and advertises only tools', async () => {
    copyFileSync(project.entry, sandbox.at('~/alone.mjs'));
    const input = JSON.stringify(modern(1, 'server/discover'));
    const { stdout } = await sandbox.run(process.execPath, [sandbox.at('~/alone.mjs')], { input });
    expect(JSON.parse(stdout).result.capabilities).toEqual({ tools: { listChanged: true } });
  });

  test.runIf(template === 'sdk')("has the SDK's validator once it is needed", async () => {
    const source = `import { fromJsonSchema } from '@modelcontextprotocol/server';
      const { validate } = fromJsonSchema({ type: 'string', format: 'email' })['~standard'];
      console.error(JSON.stringify([validate('a@b.test'), validate('a')]));
      ${renamed('checked')}`;
    const file = project.write('src/tools/checked.ts', source);
    onTestFinished(() => rmSync(file));
    await project.build();
    const { stderr } = await sandbox.run(process.execPath, [project.entry]);
    expect(stderr).toMatch(/"value":"a@b.test".*must match format/);
  });

  test.runIf(template === 'sdk')('refuses two resources at one address', async () => {
    const source = documentedFiles(template)['src/resources/returns.ts']!;
    project.write('src/resources/a.ts', source);
    project.write('src/resources/b.ts', source.replace("name: 'returns'", "name: 'other'"));
    await project.build();
    const { stderr } = await sandbox.run(process.execPath, [project.entry]);
    expect(stderr).toContain('src/resources/b.ts: src/resources/a.ts already uses the uri');
  });
});

describe('the build', () => {
  const { sandbox, project } = useProject('raw');
  const node = (args: string[], input?: string) => sandbox.run(process.execPath, args, { input });

  function build(files: Record<string, string | Buffer>) {
    for (const [file, content] of Object.entries(files)) {
      const before = project.exists(file) && project.read(file);
      project.write(file, content);
      onTestFinished(() => void (before ? project.write(file, before) : rmSync(project.at(file))));
    }
    return node([project.at('scripts/run.mjs'), 'build']);
  }

  async function ask(method: string) {
    const { stdout } = await node([project.entry], JSON.stringify(modern(1, method)));
    return JSON.parse(stdout).result;
  }

  test.each([
    ['quotes', QUOTED],
    ['a byte-order mark and CRLF', `\ufeff${QUOTED.replaceAll('\n', '\r\n')}`],
    ['a folded description', skill('>\n  Sells mugs: caps &\n  "more", too.')],
    ['a blank first line, comments and more keys', `\n${QUOTED.replace('\n', ' \n# c\nx: [1]\n')}`],
  ])('reads a SKILL.md with %s', async (_, text) => {
    expect((await build({ 'skill/SKILL.md': text })).exitCode).toBe(0);
    expect((await ask('server/discover')).instructions).toBe('One.\n\n---\n\nTwo.');
    expect(project.read('dist/index.js')).toContain(DESCRIPTION);
  });

  test('takes a SKILL.md at its limits', async () => {
    const text = skill('😀'.repeat(240), 'x'.repeat(2000));
    expect((await build({ 'skill/SKILL.md': text })).exitCode).toBe(0);
  });

  test.each([
    [skill('x'.repeat(19)), 'the description has 19 characters'],
    [skill('x'.repeat(241)), 'the description has 241 characters'],
    [skill('x'.repeat(20), 'x'.repeat(2001)), 'the body has 2001 characters'],
    ['# No front matter', 'begin it with a name and a description'],
    [skill(DESCRIPTION), 'In YAML, put a value that holds a colon in quotes'],
    [Buffer.from(`\ufeff${QUOTED}`, 'utf16le'), 'utf-8'],
  ])('refuses a bad SKILL.md (%#)', async (text, cause) => {
    const { exitCode, stderr } = await build({ 'skill/SKILL.md': text });
    expect(exitCode).toBe(1);
    expect(stderr).toMatch(/^skill\/SKILL.md: /);
    expect(stderr).toContain(cause);
    expect(stderr).not.toMatch(/^\s+at /m);
  });

  test('finds tools, and leaves helpers and tests alone', async () => {
    await build({
      "src/tools/it's new.ts": `${renamed('shop_new')}\nawait 0;`,
      'src/tools/_helper.ts': 'broken(',
      'src/tools/_lib/helper.ts': 'broken(',
      'src/tools/calculator.test.ts': 'broken(',
    });
    const { tools } = await ask('tools/list');
    expect(tools.map(({ name }: any) => name)).toEqual(['calculator', 'shop_new', 'timestamp']);
  });

  test('serves tools at any depth, and takes a file that exports none for a helper', async () => {
    const deep = (name: string, up: string) => renamed(name).replace('./', up);
    const names = Array.from({ length: 30 }, (_, index) => `orders_${index + 10}`);
    await build({
      ...Object.fromEntries(
        names.map((name) => [`src/tools/orders/${name}.ts`, deep(name, '../')]),
      ),
      'src/tools/orders/re funds/[id].ts': deep('orders_refund', '../../'),
      'src/tools/orders/seed.ts': "throw new Error('never imported, so never run');",
      'src/tools/orders/client.ts': 'export default class Client { run() {} }',
      'src/tools/orders/job.ts': "export default { name: 'job', run() {} };",
      'src/tools/orders/types.ts': 'export default interface Order { id: string }',
      'src/tools/retired.ts': '/*\nexport default defineTool({});\n*/',
      'src/tools/plain.ts': 'export const a = 1;',
      'src/tools/twice.ts': "export { default } from './orders/orders_10.ts';",
      'src/tools/named.ts': `${DEFINE}import tool from './calculator.ts';
export const named = defineTool({ ...tool, name: 'shop_named' });`,
      'src/tools/via.ts': "export { named as default } from './named.ts';",
    });
    const { tools } = await ask('tools/list');
    expect(tools.map(({ name }: any) => name)).toEqual([
      'calculator',
      ...names,
      'orders_refund',
      'timestamp',
      'shop_named',
    ]);
  });

  test('bundles CommonJS that needs Node', async () => {
    await build({
      'src/old.cjs': "exports.name = require('path').basename(__dirname);",
      'src/tools/old.ts': `import { name } from '../old.cjs';\n${renamed("' + name + '")}`,
    });
    expect((await ask('tools/list')).tools[1].name).toBe('dist');
  });

  test.each([
    ['src/tools/a/broken.ts', 'broken(', 'src/tools/a/broken.ts:1'],
    ['src/tools/a.ts', `${DEFINE}export const a = defineTool({});`, 'only a default export'],
    ['src/middleware.ts', 'export const a = defineMiddleware(f);', 'only a default export'],
    ['mcp-server.json', '{"assets": "migrations"}', '"assets" must be a list'],
    ['src/prompts/review.ts', renamed('x').replace('./', '../tools/'), 'offers tools only'],
  ])('refuses %s', async (file, source, cause) => {
    const { exitCode, stderr } = await build({ [file]: source });
    expect(exitCode).toBe(1);
    expect(stderr).toContain(cause);
  });

  test('makes a server that does not start without the middleware that was meant', async () => {
    await build({ 'src/middleware.ts': 'export default { auth() {} };' });
    const { exitCode, stderr } = await node([project.entry]);
    expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/^src\/middleware.ts: /)]);
  });

  test.each([
    [renamed('two words'), 'src/tools/more.ts: a name is'],
    [renamed('calculator'), 'src/tools/more.ts: src/tools/calculator.ts already uses'],
    [`${DEFINE}export default defineTool({});`, 'src/tools/more.ts: its default export'],
    [`${DEFINE}export default defineTool({ name: 'a' });`, 'with an input and a run'],
  ])('makes a server that names a faulty tool file (%#)', async (source, cause) => {
    await build({ 'src/tools/more.ts': source });
    expect(await node([project.entry])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining(cause),
    });
  });
});
