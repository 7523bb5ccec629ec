import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import addFormats from 'ajv-formats';
import { unzipSync, zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { readProject } from '../../src/core/project.ts';
import { fitDescription } from '../../src/pack/registry-entry.ts';
import { extensionManifest } from '../../src/pack/vsix-manifest.ts';
import { linkedProject } from '../support/projects.ts';
import { SHARED } from '../support/sandbox.ts';
import { testSandbox } from '../support/test-sandbox.ts';

const SECRET = 'hush-0123456789abcdef';
const DESCRIPTION =
  'Says "hi" & <b>${bye}</b> 日本語, at some length so that the registry cannot take it whole. A second sentence.';

async function shop(template = 'raw') {
  const sandbox = testSandbox();
  const project = await linkedProject(sandbox, { template, description: DESCRIPTION });
  const manifest = JSON.parse(project.read('mcp-server.json'));
  const declared = {
    SHOP_TOKEN: { description: 'Your token', required: true, secret: true, default: SECRET },
    SHOP_REGION: { description: 'Where' },
    SHOP_LIMIT: { default: 5 },
  };
  if (template === 'raw') {
    project.write('mcp-server.json', JSON.stringify({ ...manifest, variables: declared }));
    project.write('.env', `SHOP_TOKEN=${SECRET}\n`);
  }
  project.write('dist/id_rsa', SECRET);
  const pack = async (...args: string[]) => {
    const { stdout, exitCode } = await sandbox.createMcpServer(['pack', ...args, '--json'], {
      cwd: project.at('src'),
    });
    return { exitCode, ...JSON.parse(stdout) };
  };
  const unzip = (file: string) =>
    Object.fromEntries(
      Object.entries(unzipSync(readFileSync(file))).map(([path, bytes]) => [
        path,
        Buffer.from(bytes).toString(),
      ]),
    );
  return { sandbox, project, pack, unzip };
}

test('a bundle holds the known files, asks for the declared variables, and is the same each time', async () => {
  const { pack, unzip, project } = await shop();
  const { file, tools, contents } = await pack('mcpb');
  expect(file).toBe(project.at('shop-0.1.0.mcpb'));
  expect(tools).toEqual(['calculator', 'timestamp']);
  const files = unzip(file);
  expect(Object.keys(files).sort()).toEqual([
    'dist/index.js',
    'manifest.json',
    'mcp-server.json',
    'package.json',
    'skill/SKILL.md',
  ]);
  expect(contents.toSorted()).toEqual(Object.keys(files).sort());
  expect(JSON.stringify(files)).not.toContain(SECRET);
  expect(JSON.parse(files['manifest.json']!)).toMatchObject({
    description: DESCRIPTION,
    server: { mcp_config: { env: { SHOP_TOKEN: '${user_config.SHOP_TOKEN}' } } },
    user_config: {
      SHOP_TOKEN: { sensitive: true, required: true },
      SHOP_REGION: { sensitive: false, default: '' },
      SHOP_LIMIT: { default: '5' },
    },
  });
  const first = readFileSync(file);
  await pack('mcpb');
  expect(readFileSync(file).equals(first)).toBe(true);
});

test('an extension holds the shell and the server, and its words stay text', async () => {
  const { pack, unzip } = await shop();
  const { file, notes } = await pack('vsix', '--publisher', 'acme');
  expect(notes).toEqual(['Install it with: code --install-extension ../shop-0.1.0.vsix']);
  const files = unzip(file);
  const manifest = JSON.parse(files['extension/package.json']!);
  expect(manifest).toMatchObject({ name: 'shop', publisher: 'acme', description: DESCRIPTION });
  expect(files[join('extension', manifest.main)]).toContain('activate');
  expect(files['extension/server/dist/index.js']).toContain('calculator');
  expect(files['extension.vsixmanifest']).toContain('&#38; &#60;b&#62;');
  expect(JSON.stringify(files)).not.toContain(SECRET);
});

test.each([
  ['start-failed', "throw new Error('no database');"],
  ['secret-in-package', `console.error('${SECRET}');`],
])('%s leaves no artifact', async (code, line) => {
  const { pack, project } = await shop();
  project.write('src/tools/timestamp.ts', `${project.read('src/tools/timestamp.ts')}\n${line}\n`);
  const result = await pack('mcpb');
  expect(result).toMatchObject({ exitCode: 1, error: { code } });
  expect(JSON.stringify(result)).not.toContain(SECRET);
  expect(project.exists('shop-0.1.0.mcpb')).toBe(false);
});

test('a dry run builds nothing, and --out never replaces a file of another kind', async () => {
  const { pack, project } = await shop();
  expect(await pack('vsix', '--dry-run')).toMatchObject({ ok: true, dryRun: true });
  expect(project.exists('dist/index.js') || project.exists('shop-0.1.0.vsix')).toBe(false);
  project.write('src/backup.zip', zipSync({ 'manifest.json': Buffer.from('{}') }));
  for (const line of ['mcpb --out backup.zip', 'registry --name a.b --out ../package.json']) {
    expect((await pack(...line.split(' '))).error.code).toBe('file-exists');
  }
  expect((await pack('mcpb', '--name', 'x')).error.message).toBe('--name is for pack registry.');
  expect(await pack('vsx')).toMatchObject({ exitCode: 2, error: { hint: 'Did you mean vsix?' } });
});

test.each([
  ['bad-project', { DATABASE: { required: 'no' } }],
  ['secret-in-package', { DATABASE: { default: 'postgres://me:0ther-passw0rd@db/shop' } }],
  ['secret-in-package', { SHOP_TOKEN: { description: `Such as ${SECRET}` } }],
])('declaration %# is refused as %s', async (code, variables) => {
  const { pack, project } = await shop();
  project.write('mcp-server.json', JSON.stringify({ template: 'raw', variables }));
  expect((await pack('mcpb')).error.code).toBe(code);
});

test('an extension of a Python server has no use for Node', async () => {
  const { project } = await shop('python');
  const manifest = extensionManifest(await readProject(project.root), 'acme');
  expect(JSON.stringify(manifest)).not.toContain('nodePath');
});

test("a registry entry marks its package, and packing again keeps the user's fields", async () => {
  const { pack, project } = await shop();
  expect(await pack('registry')).toMatchObject({
    exitCode: 2,
    error: { hint: expect.stringContaining('--name') },
  });
  await pack('registry', '--name', 'io.github.acme');
  expect(JSON.parse(project.read('package.json')).mcpName).toBe('io.github.acme/shop');
  project.write(
    'server.json',
    project
      .read('server.json')
      .replace('"registryType"', '"runtimeHint": "npx", $&')
      .replace('"SHOP_REGION"', '$&, "choices": ["eu"]'),
  );
  project.write('package.json', project.read('package.json').replace('0.1.0', '0.2.0'));
  await pack('registry');
  expect(project.read('server.json')).not.toContain(SECRET);
  expect(JSON.parse(project.read('server.json'))).toMatchObject({
    name: 'io.github.acme/shop',
    version: '0.2.0',
    packages: [
      {
        runtimeHint: 'npx',
        identifier: 'shop',
        version: '0.2.0',
        environmentVariables: [
          { name: 'SHOP_TOKEN', isSecret: true },
          { name: 'SHOP_REGION', choices: ['eu'] },
          { default: '5' },
        ],
      },
    ],
  });
});

test('an HTTP project is listed by its address, and is no bundle', async () => {
  const { pack, project } = await shop('raw-http');
  expect((await pack('mcpb')).error.code).toBe('wrong-template');
  expect((await pack('registry', '--name', 'com.example')).error.hint).toContain('--url');
  const leaky = await pack(
    'registry',
    '--name',
    'com.example',
    '--url',
    `https://example.com/mcp?token=${SECRET}`,
  );
  expect(leaky.error.code).toBe('secret-in-package');
  // As in a pipeline's fresh clone.
  rmSync(project.at('.env'));
  const listed = await pack(
    'registry',
    '--name',
    'com.example',
    '--url',
    'https://example.com/mcp',
  );
  expect(listed.tools).toEqual(['calculator', 'timestamp']);
});

test.skipIf(!SHARED).each([
  ['raw', []],
  ['raw-http', ['--url', 'https://example.com/mcp']],
])("the entry of a %s project passes the registry's schema", async (template, flags) => {
  const { pack, project } = await shop(template);
  expect(await pack('registry', '--name', 'com.example/shop', ...flags)).toMatchObject({
    ok: true,
  });
  const schema = JSON.parse(readFileSync(join(SHARED!, 'schemas/registry-server.json'), 'utf8'));
  const ajv = addFormats(new Ajv({ strict: false }));
  const entry = JSON.parse(project.read('server.json'));
  ajv.validate(schema, entry);
  expect(ajv.errors).toBeNull();
  expect(entry.$schema).toBe(schema.$id);
});

test.each([
  ['Short.', 'Short.'],
  [`Looks up orders by number. ${'More words '.repeat(10)}`, 'Looks up orders by number.'],
  ['seven, '.repeat(20), `${'seven, '.repeat(13)}seven…`],
  ['😀'.repeat(120), `${'😀'.repeat(99)}…`],
])('description %# is fitted to 100 characters', (text, fitted) => {
  expect(fitDescription(text)).toBe(fitted);
});
