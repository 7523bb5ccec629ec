import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { HOSTILE_NAME, HOSTILE_TEXT } from '../../scaffold/support.ts';
import { projectAt, type TestProject } from '../../support/projects.ts';
import { createSandbox, ROOT, type Sandbox } from '../../support/sandbox.ts';
import { testSandbox } from '../../support/test-sandbox.ts';
import { packed } from '../support/packed.ts';
import { DESCRIBED, EVERYTHING, IN_CI, passPipeline } from '../support/pipeline.ts';
import { debianTool, pypiTool } from '../support/tools.ts';

const REFUND = { order_id: 'ORD-1024', ratio: 0.3 };

/** Both projects have the same libraries, and reading them is most of mypy's work. */
const caches = createSandbox();
afterAll(caches.remove);

async function generate(sandbox: Sandbox, ...flags: string[]) {
  Object.assign(sandbox.env, { MYPY_CACHE_DIR: caches.at('mypy'), PIP_COMPILE: '0' });
  await sandbox.createMcpServer(['shop', '-t', 'python', ...DESCRIBED, ...flags], IN_CI);
  return projectAt(sandbox, 'shop');
}

test('without uv, it is installed with venv and pip, and passes its pipeline', async () => {
  await debianTool('python3-venv', '/usr/share/doc/python3-venv');
  const sandbox = testSandbox(packed({ installs: true }));
  const project = await generate(sandbox, '--name', HOSTILE_NAME);
  expect([project.exists('.venv/bin/pytest'), project.exists('uv.lock')]).toEqual([true, false]);
  await passPipeline(sandbox);
});

describe('with uv', () => {
  let sandbox: Sandbox;
  let project: TestProject;
  const uv = (...args: string[]) => sandbox.run('uv', args, { cwd: project.root, reject: true });
  const python = (args: string[], options: object) =>
    sandbox.run(project.at('.venv/bin/python'), ['-m', 'shop_mcp', ...args], options);

  beforeAll(async () => {
    const uvFolder = await pypiTool('uv==0.14.0');
    sandbox = createSandbox(packed({ installs: true, path: [uvFolder] }));
    project = await generate(sandbox);
  });
  afterAll(() => sandbox.remove());

  test('is formatted and passes check --strict as generated', async () => {
    await uv('run', '--locked', 'ruff', 'format', '--check');
    const refund = `orders_calc_refund=${JSON.stringify(REFUND)}`;
    const checked = await sandbox.mcpInstall([
      'check',
      'shop',
      '--strict',
      '--call',
      refund,
      '--json',
    ]);
    expect(JSON.parse(checked.stdout)).toMatchObject({ ok: true, findings: [] });
  });

  test('its tests fail on a changed contract until that is accepted', async () => {
    const file = 'tests/contract/orders_calc_refund.json';
    project.write(file, project.read(file).replace('"maximum": 1', '"maximum": 100'));
    const pytest = ['run', 'pytest', 'tests/test_contract.py'];
    await expect(uv(...pytest)).rejects.toThrow('pytest --update-contract');
    await uv(...pytest, '--update-contract');
    expect(project.read(file)).toContain('"maximum": 1,');
  });

  test("passes its pipeline with every kind of addition and the manual's tool", async () => {
    const page = readFileSync(join(ROOT, 'docs/python.md'), 'utf8');
    project.write('src/shop_mcp/tools/stock_count.py', /```python\n(.*?)```/s.exec(page)![1]!);
    await passPipeline(sandbox, [...EVERYTHING, ['tool', 'import']]);
    const { reply } = await converse([request(1, 'stock_count', { sku: 'A-1' })]);
    expect(reply(1).result.structuredContent).toEqual({ units: 12 });
  });

  test("the pipeline's wheel carries SKILL.md, and no archive carries .env", async () => {
    const [wheel, sources] = readdirSync(project.at('dist'))
      .filter((name) => name.startsWith('shop'))
      .sort()
      .map((name) => project.at(`dist/${name}`));
    expect((await sandbox.run('tar', ['-tf', sources!])).stdout).not.toMatch(/\.env$/m);
    await uv('pip', 'install', '--no-deps', '--target', sandbox.at('site'), wheel!);
    const packaged = sandbox.read('site/shop_mcp/SKILL.md');
    sandbox.write('site/shop_mcp/SKILL.md', `\ufeff${packaged}Packaged.`.replaceAll('\n', '\r\n'));

    const { replies } = await converse([], { PYTHONPATH: sandbox.at('site') });
    expect(replies[0].result).toMatchObject({
      serverInfo: { name: 'shop', version: '0.1.0', description: HOSTILE_TEXT },
      instructions: expect.stringMatching(/^Use `orders_calc_refund`[^\r]*Packaged\.$/),
    });
  });

  const request = (id: number, name: string, args: object = {}) => ({
    id,
    method: 'tools/call',
    params: { name, arguments: args },
  });

  /** Pipes in a handshake and these messages, as PowerShell would save them, and closes stdin. */
  async function converse(messages: object[], env = {}) {
    const clientInfo = { name: 'test', version: '1' };
    const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo };
    const handshake = [
      { id: 0, method: 'initialize', params },
      { method: 'notifications/initialized' },
    ];
    const lines = [...handshake, ...messages].map((it) =>
      JSON.stringify({ jsonrpc: '2.0', ...it }),
    );
    const input = `\ufeff${lines.join('\r\n')}\r\n`;
    const { stdout, stderr, exitCode } = await python([], { input, env, timeout: 120_000 });
    expect(exitCode, stderr).toBe(0);
    const replies = stdout.split('\n').map((line) => JSON.parse(line));
    return { replies, stderr, reply: (id: number) => replies.find((reply) => reply.id === id) };
  }
});
