import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readProject } from '../../src/core/project.ts';
import { applyAddition } from '../../src/scaffold/add.ts';
import { planView, toolsForViews } from '../../src/scaffold/add-view.ts';
import { examplesIn } from '../contract/fixtures.ts';
import { modern } from '../contract/wire.ts';
import { MULTIPLY } from '../support/http-server.ts';
import { linkedProject } from '../support/projects.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { upgrade } from './upgrade/support.ts';

// What a browser makes of the page is tested in test/e2e/view.slow.ts.

async function shop(template = 'sdk') {
  const sandbox = testSandbox();
  const project = await linkedProject(sandbox, { template });
  const context = { host: sandbox.host };
  async function add(tool: string) {
    const read = await readProject(project.root);
    return applyAddition(read, await planView(read, tool, sandbox.host), {}, context);
  }
  return { sandbox, project, add };
}

test("a view is served with a closed policy, and leaves the tool's result as it was", async () => {
  const { sandbox, project, add } = await shop();
  await add('calculator');
  await project.build();
  const uri = 'ui://shop/calculator.html';
  const requests = [
    modern(0, 'tools/list', {}),
    modern(1, 'resources/read', { uri }),
    modern(2, 'tools/call', MULTIPLY.body.params),
  ];
  const input = `${requests.map((it) => JSON.stringify(it)).join('\n')}\n`;
  const { stdout } = await sandbox.run(process.execPath, [project.entry], { input });
  const replies = stdout.split('\n').map((line) => JSON.parse(line));
  const [list, page, call] = replies.sort((a, b) => a.id - b.id).map(({ result }) => result);
  expect(list.tools.map((tool: any) => tool._meta)).toEqual([
    { ui: { resourceUri: uri } },
    undefined,
  ]);
  const [{ text, mimeType, _meta }] = page.contents;
  expect(mimeType).toBe('text/html;profile=mcp-app');
  expect(Object.values(_meta.ui.csp).flat()).toEqual([]);
  expect(text).toContain("default-src 'none'; script-src 'sha256-");
  expect(call.content).toEqual([{ type: 'text', text: JSON.stringify(call.structuredContent) }]);

  project.write(
    'src/views/calculator.ts',
    "import tool from '../tools/calculator.ts';\nexport default tool;",
  );
  await expect(project.build()).rejects.toThrow('write "import type"');
});

test('a view is typed by its tool', async () => {
  const { project, add } = await shop();
  await add('timestamp');
  project.write('src/views/calculator.ts', examplesIn('creating.md')['src/views/calculator.ts']!);
  project.write(
    'src/views/_mistakes.ts',
    `import { defineView, h } from '../mcp/ui/index.ts';
import type tool from '../tools/calculator.ts';

export default defineView<typeof tool>(({ args, data, run }) => [
  data.result.toFixed(args.operand1),
  // @ts-expect-error: no such field
  data.total,
  // @ts-expect-error: no such operation
  h('button', { onclick: () => run({ ...args, operation: 'root' }) }),
  // @ts-expect-error: it would parse HTML
  h('p', { innerHTML: data.operation }),
]);
`,
  );
  await project.script('typecheck');
});

test('upgrade looks after the plumbing, and leaves the views to their owner', async () => {
  const { sandbox, project, add } = await shop('http');
  await add('calculator');
  expect((await add('timestamp')).updated).toEqual([]);
  project.write('src/views/calculator.ts', '// Mine');
  rmSync(project.at('src/mcp/ui/browser/host.ts'));
  expect(await upgrade(sandbox, '--no-install')).toMatchObject({
    created: ['src/mcp/ui/browser/host.ts'],
    edited: [],
  });
  await expect(add('calculator')).rejects.toMatchObject({ code: 'file-exists' });
  expect(project.read('src/views/calculator.ts')).toBe('// Mine');
});

test('tools are found by the names that they give themselves', async () => {
  const { project, add } = await shop();
  const files = {
    'orders/find.ts':
      '\ufeffconst other = { name: "x" };\r\nexport default defineTool({\r\n  // name: "old",\r\n  name: "orders.find",\r\n  annotations: { readOnlyHint: true },\r\n});',
    'computed.ts':
      'export default defineTool({ name: NAME, annotations: { readOnlyHint: true && x } });',
    'hidden.ts': "export default defineTool({ name: '_hidden' });",
    'helper.ts': "export const user = { name: 'ada' };",
    '_draft.ts': "export default defineTool({ name: 'draft' });",
  };
  for (const [file, text] of Object.entries(files)) project.write(`src/tools/${file}`, text);
  const tools = toolsForViews(await readProject(project.root));
  expect(Object.fromEntries(tools.map(({ name, isReadOnly }) => [name, isReadOnly]))).toEqual({
    calculator: true,
    timestamp: true,
    'orders.find': true,
    computed: false,
    _hidden: false,
  });
  await add('orders.find');
  expect(project.read('src/views/orders.find.ts')).toContain("from '../tools/orders/find.ts'");
  await expect(add('../calculator')).rejects.toMatchObject({ code: 'unknown-tool' });
  await expect(add('_hidden')).rejects.toMatchObject({ code: 'bad-name' });
});

test.each(['raw', 'python'])('the %s template has no views', async (template) => {
  const { add } = await shop(template);
  await expect(add('calculator')).rejects.toMatchObject({ code: 'wrong-template' });
});
