import { expect, onTestFinished, test } from 'vitest';
import { linkModules, projectAt } from '../support/projects.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { INSPECTOR_URL, openInspector } from './support/inspector.ts';
import { openLoopback } from './support/loopback.ts';
import { packed } from './support/packed.ts';

const PATIENTLY = { timeout: 60_000 };
const MARKUP = '<img src=x onerror="window.ran = true"></script><b>bold</b>';
const TEAL_PNG =
  'iVBORw0KGgoAAAANSUhEUgAAADAAAAAQAQMAAABqYG7yAAAAA1BMVEUAgIBxQSaxAAAADElEQVR4nGNgoC8AAABwAAFtCrp+AAAAAElFTkSuQmCC';

const ORDERS = `import * as z from 'zod';
import { content, defineTool, ToolError } from '../../mcp/index.ts';

let calls = 0;

export default defineTool({
  name: 'orders_find',
  title: 'Find orders',
  description: 'Finds the orders of a customer.',
  input: z.strictObject({ customer: z.string() }),
  output: z.strictObject({
    customer: z.string(),
    call: z.string(),
    orders: z.array(z.strictObject({ id: z.number(), item: z.string(), paid: z.boolean() })),
  }),
  annotations: { readOnlyHint: true },
  run({ customer }) {
    if (customer === 'Nobody') throw new ToolError('NOT_FOUND', 'No such customer.');
    if (++calls === 3) throw new ToolError('BUSY', 'The shop is <b>busy</b>. Try again.');
    const items = ['Teapot', ${JSON.stringify(MARKUP)}];
    const orders = items.map((item, id) => ({ id, item, paid: id > 0 }));
    const image = { type: 'image', mimeType: 'image/png', data: '${TEAL_PNG}' } as const;
    return content([image], { customer, call: 'number ' + calls, orders });
  },
});
`;

const OWN_VIEW = `import { callTool, defineView, h } from '../mcp/ui/index.ts';
import type calculator from '../tools/calculator.ts';
import type tool from '../tools/orders/find.ts';
import './orders.css';

export default defineView<typeof tool>(({ data }) => {
  const total = h('output');
  async function addUp(): Promise<void> {
    const args = { operation: 'multiply', operand1: data.orders.length, operand2: 21 } as const;
    const { result } = await callTool<typeof calculator>('calculator', args);
    total.value = \`Total: \${result}\`;
  }
  const heading = '<!-- <script> </script>.'.replace(/(?<!--)[.]/, '');
  return [h('h1', {}, heading), h('button', { onclick: addUp }, 'Add up'), total];
});
`;

async function shop(template: string) {
  const sandbox = testSandbox(packed());
  const network = await openLoopback(sandbox);
  onTestFinished(network.close);
  const create = ['shop', '-t', template, '--no-install', '--no-git'];
  await sandbox.createMcpServer(create, { reject: true });
  const project = projectAt(sandbox, 'shop');
  linkModules(project.root);
  const add = (...args: string[]) =>
    sandbox.createMcpServer(['add', ...args], { cwd: project.root, reject: true });
  async function inspect(args: string[]) {
    const inspector = await openInspector(sandbox, network, args);
    onTestFinished(inspector.close);
    return inspector;
  }
  return { network, project, add, inspect };
}

test('a view shows a result as text, follows the theme, calls tools, and reloads under dev', async () => {
  const { project, add, inspect } = await shop('sdk');
  project.write('src/tools/orders/find.ts', ORDERS);
  await add('ui', 'orders_find');
  const dev = [process.execPath, project.at('scripts/run.mjs'), 'dev'];
  const { view, button, openView, screenshot } = await inspect(dev);
  const shown = () => view.locator('body').innerText();
  const background = () =>
    view.locator('body').evaluate((body) => getComputedStyle(body).backgroundColor);
  const brightness = async () => Number(/\d+/.exec(await background()));

  await openView('Find orders', { customer: 'Nobody' });
  await expect.poll(shown, PATIENTLY).toBe('No such customer.');
  await button('Close').click();
  await openView('Find orders', { customer: 'Ada' });
  await expect.poll(shown, PATIENTLY).toMatch(/Ada.*number 1/s);
  expect(await view.getByRole('cell').allInnerTexts()).toEqual([
    '0',
    'Teapot',
    'false',
    '1',
    MARKUP,
    'true',
  ]);
  expect(await brightness()).toBeGreaterThan(200);
  const pixel = () =>
    view
      .getByRole('img')
      .evaluate((it: any) => [...it.getContext('2d').getImageData(47, 15, 1, 1).data]);
  await expect.poll(pixel, PATIENTLY).toEqual([0, 128, 128, 255]);
  await screenshot('1-light');

  await view.getByRole('button', { name: 'Refresh' }).press('Enter');
  await expect.poll(shown, PATIENTLY).toMatch(/Ada.*number 2/s);
  expect(await view.locator(':focus').innerText()).toBe('Refresh');
  await button('Toggle color scheme').click();
  await expect.poll(brightness, PATIENTLY).toBeLessThan(60);
  await view.getByRole('button', { name: 'Refresh' }).click();
  await expect.poll(shown, PATIENTLY).toMatch(/^The shop is <b>busy<\/b>.*number 2/s);
  await screenshot('2-dark-failure');

  // Even markup that a view's author lets in can neither run nor load anything.
  await view.locator('body').evaluate((body, url) => {
    document.addEventListener('securitypolicyviolation', ({ effectiveDirective }) =>
      body.classList.add(effectiveDirective),
    );
    body.insertAdjacentHTML('beforeend', `<img src="${url}" onerror="window.ran = true">`);
    fetch(url).catch(() => {});
  }, INSPECTOR_URL);
  const blocked = () => view.locator('body').evaluate((body) => [...body.classList].sort());
  await expect.poll(blocked, PATIENTLY).toEqual(['connect-src', 'img-src', 'script-src-attr']);
  expect(await view.locator('body').evaluate(() => 'ran' in window)).toBe(false);

  project.write('src/views/orders.css', 'output { font-weight: 700; }\n');
  project.write('src/views/orders_find.ts', OWN_VIEW);
  await project.script('typecheck');
  const reopened = async () => {
    await button('Close').click();
    await openView('Find orders', { customer: 'Ada' });
    return view.getByRole('heading').innerText();
  };
  await expect.poll(reopened, PATIENTLY).toBe('<!-- <script> </script>');
  await view.getByRole('button', { name: 'Add up' }).click();
  await expect.poll(shown, PATIENTLY).toContain('Total: 42');
  expect(await view.locator('output').evaluate((it) => getComputedStyle(it).fontWeight)).toBe(
    '700',
  );
  await screenshot('3-reloaded');
});

test('a built HTTP server has the view, and a tool that writes is repeated only on a second click', async () => {
  const { network, project, add, inspect } = await shop('http');
  await add('tool', 'orders_cancel', '-p', 'id', '--yes');
  project.write(
    'src/tools/orders_cancel.ts',
    `let calls = 0;\n${project.read('src/tools/orders_cancel.ts').replace('received', 'call ${++calls}')}`,
  );
  await add('ui', 'orders_cancel');
  await project.build();
  const key = 'k'.repeat(40);
  const env = { PORT: '3000', MCP_API_KEY: key };
  await network.start(process.execPath, [project.entry], { env }, 'stderr');
  const { view, openView, screenshot } = await inspect([
    ...['--server-url', 'http://127.0.0.1:3000/mcp', '--transport', 'http'],
    ...['--protocol-era', 'modern', '--header', `Authorization: Bearer ${key}`],
  ]);
  const shown = () => view.locator('body').innerText();

  await openView('Orders cancel', { id: 'A-7' });
  await expect.poll(shown, PATIENTLY).toContain('call 1 {"id":"A-7"}');
  expect(await view.getByRole('button').count()).toBe(0);
  await view.getByText('Repeat this call').click();
  const hidden = () =>
    view.locator('html').evaluate((html) => html.scrollHeight - html.clientHeight);
  await expect.poll(hidden, PATIENTLY).toBe(0);
  await screenshot('4-repeat');
  await view.getByRole('button').click();
  await expect.poll(shown, PATIENTLY).toContain('call 2 {"id":"A-7"}');
});
