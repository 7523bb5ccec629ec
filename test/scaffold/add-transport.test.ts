import { statSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { modern } from '../contract/wire.ts';
import { MULTIPLY, startHttpServer } from '../support/http-server.ts';
import { builtProject, linkedProject } from '../support/projects.ts';
import type { Sandbox } from '../support/sandbox.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { generate, treeOf } from './support.ts';

async function inShop(sandbox: Sandbox, ...args: string[]) {
  const cwd = sandbox.at('shop');
  const { exitCode, stdout } = await sandbox.createMcpServer([...args, '--json'], { cwd });
  return { exitCode, ...JSON.parse(stdout) };
}

const add = (sandbox: Sandbox, what: string) => inShop(sandbox, 'add', what, '--no-install');

const NOISY = `
import calculator from './calculator.ts';
console.log('printed at import');
export default { ...calculator, name: 'key', output: undefined, run: () => ({ key: process.env.MCP_API_KEY ?? null }) };`;

describe.each([
  ['sdk', 'http'],
  ['raw-http', 'stdio'],
])('%s after add %s', (template, added) => {
  test('serves both, and passes its scripts', async () => {
    const sandbox = testSandbox();
    const project = await linkedProject(sandbox, { template });
    expect((await add(sandbox, added)).exitCode).toBe(0);
    expect((await add(sandbox, added)).files).toEqual([]);
    expect((await add(sandbox, 'oauth')).exitCode).toBe(0);
    expect((await inShop(sandbox, 'upgrade', '--check')).exitCode).toBe(0);
    for (const script of ['lint', 'typecheck', 'test']) await project.script(script);
    project.write('src/tools/key.ts', NOISY);
    await project.build();

    const input = JSON.stringify(modern(1, 'tools/call', { ...MULTIPLY.body.params, name: 'key' }));
    const dev = [project.at('scripts/run.mjs'), 'dev'];
    for (const args of [[project.entry], [project.entry, '--http', '--stdio'], dev]) {
      const { stdout } = await sandbox.run(process.execPath, args, { input });
      expect(JSON.parse(stdout).result.structuredContent).toEqual({ key: null });
    }
    for (const program of [[project.entry], dev]) {
      const server = await startHttpServer(sandbox, project, {}, [...program, '--http']);
      onTestFinished(async () => void (await server.stop()));
      expect((await server.send(MULTIPLY)).json.result.structuredContent.result).toBe(56);
    }

    const own = added === 'http' ? 'stdio' : 'http';
    const { scripts, private: isPrivate } = JSON.parse(project.read('package.json'));
    expect([scripts.start, isPrivate]).toEqual([`node dist/index.js --${own}`, undefined]);
    expect(project.read('Dockerfile')).toContain('CMD ["node", "dist/index.js", "--http"]');
    expect(project.read('.github/workflows/ci.yml')).toContain('test:container');
  });

  test('is registered and packed as a stdio server, which needs no key', async () => {
    const sandbox = testSandbox();
    const project = await linkedProject(sandbox, { template });
    await add(sandbox, added);
    await sandbox.mcpInstall(['register', project.root, '-a', 'cursor', '--yes'], { reject: true });
    const { shop } = JSON.parse(sandbox.read('~/.cursor/mcp.json')).mcpServers;
    expect(shop.args).toEqual([expect.stringContaining('mcp-servers/shop')]);
    expect(JSON.stringify(shop)).not.toContain('MCP_API_KEY');
    expect((await inShop(sandbox, 'pack', 'mcpb')).exitCode).toBe(0);
  });
});

test('add http keeps what the owner wrote', async () => {
  const sandbox = testSandbox();
  await generate(sandbox);
  const edit = (path: string) => sandbox.write(path, `${sandbox.read(path)}# mine\n`);
  edit('shop/src/mcp/log.ts');
  edit('shop/.github/workflows/ci.yml');
  sandbox.write('shop/.env', 'REGION=eu\r\nA=b');
  const { notes } = await add(sandbox, 'http');
  expect(notes).toContainEqual(expect.stringContaining('Kept .github/workflows/ci.yml'));
  expect(sandbox.read('shop/src/mcp/log.ts')).toContain('# mine');
  expect(sandbox.read('shop/.env')).toMatch(/^REGION=eu\r\nA=b\r\nMCP_API_KEY=[\w-]{43}\r\n$/);
  expect(statSync(sandbox.at('shop/.env')).mode & 0o777).toBe(0o600);
});

test('add http writes nothing where it would replace an edit', async () => {
  const sandbox = testSandbox();
  const { root } = await generate(sandbox);
  sandbox.write('shop/src/mcp/serve.ts', '// mine\n');
  const before = treeOf(root);
  expect((await add(sandbox, 'http')).error.message).toContain('src/mcp/serve.ts');
  expect(treeOf(root)).toEqual(before);
});

test("a project with both transports can be a team's template", async () => {
  const sandbox = testSandbox();
  await generate(sandbox);
  await add(sandbox, 'http');
  const { notes, files } = await generate(sandbox, {
    directory: 'copy',
    template: './shop',
    addons: ['oauth'],
  });
  expect(files).toContain('src/mcp/http/auth/oauth.ts');
  expect(notes.join()).not.toContain('from an earlier release');
});

test.each([
  ['raw', 'http'],
  ['raw-http', 'stdio'],
])('%s, asked for %s, says how to get it', async (template, other) => {
  const sandbox = testSandbox();
  const { entry } = await builtProject(sandbox, { template });
  expect(await sandbox.run(process.execPath, [entry, `--${other}`])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining(`create-mcp-server add ${other}`),
  });
});
