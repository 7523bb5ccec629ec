import { generateKeyPairSync } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { unzipSync } from 'fflate';
import { expect, test } from 'vitest';
import { tracesOf } from '../../templates/layers/typescript/src/mcp/scripts/secret-traces.ts';
import { releasedProject, upgrade } from '../scaffold/upgrade/support.ts';
import { linkedProject, linkModules } from '../support/projects.ts';
import { releasedDist } from '../support/released.ts';
import type { Sandbox } from '../support/sandbox.ts';
import { testSandbox } from '../support/test-sandbox.ts';

// What an artifact must not give away: programs, and secrets.

const KEY = generateKeyPairSync('ec', { namedCurve: 'P-256' })
  .privateKey.export({ type: 'pkcs8', format: 'pem' })
  .toString();
const CONFIG = '{"programs": {"Git": "inspect", "npm": "all", "make": "all"}, "usageLog": "mine"}';

function commandsIn(sandbox: Sandbox) {
  const options = { cwd: sandbox.at('shop') };
  return {
    pack: async (...args: string[]) =>
      JSON.parse((await sandbox.createMcpServer(['pack', ...args, '--json'], options)).stdout),
    script: (...args: string[]) => sandbox.run('node', ['scripts/run.mjs', ...args], options),
    async programsOf(entry: string) {
      const line = ['call', 'list_available_clis', '--', process.execPath, sandbox.at(entry)];
      const { clis } = JSON.parse((await sandbox.mcpInstall(line)).stdout);
      return clis.map(({ name, access }: any) => `${name} ${access}`);
    },
  };
}

test('on every route, a cli server allows only what config.json and its defaults both allow', async () => {
  const sandbox = testSandbox();
  const project = await linkedProject(sandbox, { template: 'raw', addons: ['cli'] });
  const { pack, script, programsOf } = commandsIn(sandbox);
  project.write('config.json', CONFIG);
  for (const [kind, folder] of [
    ['mcpb', ''],
    ['vsix', 'extension/server/'],
  ] as const) {
    const files = unzipSync(readFileSync((await pack(kind)).file));
    for (const [path, bytes] of Object.entries(files)) sandbox.write(`${kind}/${path}`, bytes);
    expect(await programsOf(`${kind}/${folder}dist/index.js`)).toEqual([
      'git inspect',
      'npm inspect',
    ]);
  }
  await script('assemble', 'folder', '../image');
  expect(await programsOf('image/dist/index.js')).toEqual(['git inspect', 'npm inspect']);

  // The last build knew more programs than these.
  project.write('config.json', '{"programs": {"git": "inspect"}}');
  await sandbox.run('npm', ['pack', '--pack-destination', '..'], {
    cwd: project.root,
    reject: true,
  });
  await sandbox.run('tar', ['-xzf', 'shop-0.1.0.tgz'], { reject: true });
  expect(await programsOf('package/dist/index.js')).toEqual(['git inspect']);

  project.write('config.json', '{"progams": {}}');
  expect((await script('build')).stderr).toContain('config.json: "progams"');
});

test('a cli project from 0.1.0 is packed only once upgraded, and keeps its config.json', async () => {
  const sandbox = testSandbox();
  const project = await releasedProject(sandbox, await releasedDist(), [
    '-t',
    'raw',
    '--with',
    'cli,fetch',
    '--no-install',
  ]);
  linkModules(project.root);
  const { pack, programsOf } = commandsIn(sandbox);
  project.write('config.json', CONFIG);
  expect((await pack('mcpb')).error.hint).toContain('upgrade');
  expect((await upgrade(sandbox, '--no-install')).changes.join()).toContain(
    'Pack and publish again',
  );
  expect(await pack('mcpb')).toMatchObject({ ok: true });
  expect(project.read('config.json')).toBe(CONFIG);
  expect(await programsOf('shop/dist/index.js')).toEqual(['git inspect', 'npm all', 'make all']);
});

test.for([
  [
    'a key of several lines',
    `SIGNING_PEM="${KEY}"`,
    JSON.stringify(KEY.split('\n')),
    /SIGNING_PEM/,
  ],
  ['an escaped password', "DB_PASSWORD='pâss\\word\"0123'", "'pâss\\\\word\"0123'", /DB_PASSWORD/],
  ['UTF-16', Buffer.from('\ufeffA_TOKEN=0123456789abcdef', 'utf16le'), "''", /UTF-8/],
  ['unmarked UTF-16', Buffer.from('A_TOKEN=0123456789abcdef', 'utf16le'), "''", /UTF-8/],
] as const)('a .env with %s stops pack and npm pack', async ([, env, literal, reason]) => {
  const sandbox = testSandbox();
  const project = await linkedProject(sandbox, { template: 'raw' });
  const { pack, script } = commandsIn(sandbox);
  const tool = 'src/tools/timestamp.ts';
  project.write(tool, `${project.read(tool)}\nconsole.error(${literal});\n`);
  await project.build();
  project.write('.env', env);
  expect((await pack('mcpb')).error.message).toMatch(reason);
  expect(await script('assemble', 'npm')).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(reason),
  });
});

test("a key's framing and field names are no trace of it", () => {
  const account = JSON.stringify({ type: 'service_account', private_key: KEY }, null, 2);
  const isIn = (code: string) => tracesOf(account).some((trace) => code.includes(trace));
  expect(isIn('"type": "service_account", -----BEGIN PRIVATE KEY-----')).toBe(false);
  expect(isIn(KEY.replaceAll('\n', ''))).toBe(true);
});

test('an oauth project declares the Authorization header until it has an issuer', async () => {
  const sandbox = testSandbox();
  const project = await linkedProject(sandbox, { template: 'raw-http', addons: ['oauth'] });
  const headers = async () => {
    await commandsIn(sandbox).pack(
      'registry',
      '--name',
      'com.example',
      '--url',
      'https://example.com/mcp',
    );
    return JSON.parse(project.read('server.json')).remotes[0].headers;
  };
  expect(await headers()).toMatchObject([{ name: 'Authorization', isRequired: true }]);
  project.write('.env', `${project.read('.env')}\nMCP_OAUTH_ISSUER=https://login.example.com\n`);
  expect(await headers()).toEqual([]);
});
