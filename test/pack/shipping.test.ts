import { readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { unzipSync } from 'fflate';
import { describe, expect, test } from 'vitest';
import { writeAll } from '../releases/support.ts';
import { editJson, releasedProject, upgrade } from '../scaffold/upgrade/support.ts';
import { linkedProject, linkModules } from '../support/projects.ts';
import { releasedDist } from '../support/released.ts';
import { ROOT, type Sandbox } from '../support/sandbox.ts';
import { testSandbox } from '../support/test-sandbox.ts';

const LIVE = '~/.claude/mcp-servers/shop';
const SECRET = 'hush-0123456789abcdef';

const toolThat = (imports: string, value: string) => `${imports}
import calculator from './calculator.ts';
export default { ...calculator, name: 'probe', output: undefined, run: async () => ({ value: ${value} }) };`;

const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((path) => statSync(join(folder, path)).isFile())
    .sort();

function commandsIn(sandbox: Sandbox) {
  const options = { cwd: sandbox.at('shop') };
  const parsed = async (run: ReturnType<Sandbox['run']>) => JSON.parse((await run).stdout);
  return {
    register: (source = '.') =>
      parsed(
        sandbox.mcpInstall(['register', source, '-a', 'claude-code', '--yes', '--json'], options),
      ),
    pack: () => parsed(sandbox.createMcpServer(['pack', 'mcpb', '--json'], options)),
    script: (...args: string[]) => sandbox.run('node', ['scripts/run.mjs', ...args], options),
    probe: async (...target: string[]) => {
      const input = ['operation=add', 'operand1=1', 'operand2=1'];
      const { stdout, stderr } = await sandbox.mcpInstall([
        'call',
        ...(target.length ? [] : ['shop']),
        'probe',
        ...input,
        ...target,
      ]);
      return stdout + stderr;
    },
    addPackage(name: string, files: Record<string, string | object>, manifest: object = {}) {
      writeAll(sandbox, `shop/node_modules/${name}`, {
        'package.json': { name, version: '1.0.0', ...manifest },
        ...files,
      });
    },
    depend: (...names: string[]) =>
      editJson(sandbox, 'package.json', (data) => {
        for (const name of names) data.dependencies = { ...data.dependencies, [name]: '1.0.0' };
      }),
    declare: (fields: object) =>
      editJson(sandbox, 'mcp-server.json', (data) => Object.assign(data, fields)),
  };
}

async function shop() {
  const sandbox = testSandbox();
  const project = await linkedProject(sandbox, { template: 'raw' });
  return { sandbox, project, ...commandsIn(sandbox) };
}

describe('dependencies', () => {
  test("every package of the layers is bundled, so a fresh project's build is one file", async () => {
    const sandbox = testSandbox();
    const layers = join(ROOT, 'templates/layers');
    const parts = filesIn(layers).filter((path) => path.endsWith('/package.part.json'));
    const all = parts.map(
      (path) => JSON.parse(readFileSync(join(layers, path), 'utf8')).dependencies,
    );
    const project = await linkedProject(sandbox);
    editJson(sandbox, 'package.json', (data) => Object.assign(data.dependencies, ...all));
    await project.build();
    expect(filesIn(project.at('dist'))).toEqual(['index.js']);
  });

  test("the user's ship as installed, on each route alike, unless `bundle` names them", async () => {
    const { sandbox, project, addPackage, depend, declare, register, pack, script, probe } =
      await shop();
    const reader =
      "console.log('noise'); module.exports = [process.env.GREETING, require('fs').readFileSync(__dirname + '/word'), require('inner')].join(' ')";
    const nested = {
      'node_modules/inner/package.json': { name: 'inner' },
      'node_modules/inner/index.js': "module.exports = 'nested'",
    };
    addPackage(
      'reader',
      { 'index.js': reader, word: 'own', 'build/Release/a.o': '', ...nested },
      { dependencies: { inner: '2' } },
    );
    addPackage('inner', { 'index.js': "module.exports = 'top'" });
    addPackage('by-name', { 'index.js': '' });
    addPackage('small', { 'index.js': "module.exports = 'small'" });
    depend('reader', 'inner', 'by-name', 'small');
    declare({ bundle: ['small'], variables: { GREETING: { default: 'hello' } } });
    const imports = "import reader from 'reader'; import small from 'small';";
    project.write(
      'src/tools/probe.ts',
      toolThat(imports, "[reader, small, (await import('inner')).default].join(' ')"),
    );

    expect(await register()).toMatchObject({ ok: true });
    const { file, contents } = await pack();
    expect(contents).toContain('node_modules/reader/');
    await script('assemble', 'folder', '../image');
    rmSync(project.at('node_modules'), { recursive: true });

    const deployed = filesIn(sandbox.at(`${LIVE}/node_modules`));
    expect(deployed.filter((path) => !/package\.json|index\.js/.test(path))).toEqual([
      'reader/word',
    ]);
    expect(readdirSync(sandbox.at(`${LIVE}/node_modules`))).toEqual(['by-name', 'inner', 'reader']);
    expect(filesIn(sandbox.at('image/node_modules'))).toEqual(deployed);
    const zipped = Object.keys(unzipSync(readFileSync(file))).filter((it) =>
      it.startsWith('node_modules/'),
    );
    expect(zipped.sort()).toEqual(deployed.map((path) => `node_modules/${path}`));
    expect(await probe()).toContain('hello own nested small top');
    const started = await sandbox.run('node', [sandbox.at('image/dist/index.js')]);
    expect(started).toMatchObject({ stdout: '', stderr: 'noise', exitCode: 0 });
  });

  test.runIf(process.platform === 'linux').each([
    ['does not load', { 'addon.node': '\x7fELF and no more' }, 'does not load in Node'],
    ['was never compiled', { 'binding.gyp': '{}' }, 'without compiling its native addon'],
  ])('an addon that %s is refused, though only a call would load it', async (_, files, cause) => {
    const { project, addPackage, depend, register, pack } = await shop();
    addPackage('lazy', { 'index.js': '', ...files });
    depend('lazy');
    project.write('src/tools/probe.ts', toolThat('', "await import('lazy')"));
    for (const result of [await register(), await pack()]) {
      expect(result.ok).toBe(false);
      expect(JSON.stringify(result)).toContain(cause);
    }
  });

  test("any other project's addon must fit the Node that is to run it", async () => {
    const { sandbox, project, addPackage, register } = await shop();
    await project.build();
    rmSync(project.at('mcp-server.json'));
    project.write(
      'package.json',
      JSON.stringify({
        name: 'shop',
        type: 'module',
        bin: 'dist/index.js',
        dependencies: { lazy: '*' },
      }),
    );
    addPackage('lazy', { 'old.node': 'node_register_module_v93' });
    expect(JSON.stringify(await register())).toContain(
      'lazy was compiled for another version of Node',
    );
    expect(sandbox.exists(LIVE)).toBe(false);
    addPackage('lazy', { 'new.node': `node_register_module_v${process.versions.modules}` });
    expect(await register()).toMatchObject({ ok: true });
  });

  test('a build for another system says so at its start', async () => {
    const { sandbox, project, addPackage, depend } = await shop();
    addPackage('program', {}, { os: [process.platform], cpu: [process.arch] });
    depend('program');
    await project.build();
    expect((await sandbox.run('node', [project.entry])).exitCode).toBe(0);
    editJson(sandbox, 'dist/build.json', ({ native }) =>
      Object.assign(native, { platform: 'aix' }),
    );
    const { exitCode, stderr } = await sandbox.run('node', [project.entry]);
    expect([exitCode, stderr]).toEqual([
      1,
      expect.stringMatching(/^program was compiled for aix-.*again\.$/),
    ]);
  });

  test('npm pack refuses a package that its users would not get', async () => {
    const { project, addPackage, script } = await shop();
    addPackage('stray', { 'index.js': '' });
    project.write('src/tools/probe.ts', toolThat("import 'stray';", '1'));
    await project.build();
    expect((await script('assemble', 'npm')).stderr).toContain('The server needs stray. Add');
  });

  test('dev fails verification while the tools do not load', async () => {
    const { sandbox, project } = await shop();
    project.write('src/tools/probe.ts', toolThat("import 'absent';", '1'));
    const { exitCode } = await sandbox.mcpInstall([
      'register',
      'shop',
      '--dev',
      '-a',
      'claude-code',
    ]);
    expect(exitCode).toBe(1);
  });

  test('those of a 0.1.0 project stay bundled, before and after its upgrade', async ({ skip }) => {
    const dist = (await releasedDist()) ?? skip();
    const sandbox = testSandbox();
    const project = await releasedProject(sandbox, dist, ['-t', 'raw', '--no-install']);
    linkModules(project.root);
    const { addPackage, depend, register, pack, probe } = commandsIn(sandbox);
    addPackage(
      'small',
      { 'index.js': "module.exports = require('inner')" },
      { dependencies: { inner: '1' } },
    );
    addPackage('inner', { 'index.js': "module.exports = 'inside'" });
    depend('small');
    project.write('src/tools/probe.ts', toolThat("import small from 'small';", 'small'));
    async function expectOneFile() {
      expect(await register()).toMatchObject({ ok: true });
      expect(await probe()).toContain('inside');
      expect(sandbox.exists(`${LIVE}/node_modules`)).toBe(false);
      expect((await pack()).contents.filter((it: string) => /^(dist|node_)/.test(it))).toEqual([
        'dist/index.js',
      ]);
    }
    await expectOneFile();
    expect((await upgrade(sandbox, '--no-install')).exitCode).toBe(0);
    await expectOneFile();
  });
});

describe('assets', () => {
  const READS = toolThat(
    "import { readFileSync } from 'node:fs'; import { assetPath } from '../mcp/index.ts';",
    "readFileSync(assetPath('files/words.db'), 'utf8')",
  );

  test('go everywhere, without keys, settings or local data', async () => {
    const { sandbox, project, declare, register, pack, script, probe } = await shop();
    declare({ assets: ['./files/', 'src/page.html'] });
    writeAll(sandbox, 'shop', {
      'src/tools/probe.ts': READS,
      'src/page.html': '',
      '.env': 'MCP_DATA_DIR=files/local\n',
      '.data/notes.db': 'mine',
      'files/words.db': 'first',
      'files/words.db-shm': 'index',
      'files/.env.example': '',
      'files/.env': 'A=1',
      'files/local/notes.txt': 'mine',
      'files/secrets/a.txt': '',
      'files/innocent.txt': '-----BEGIN PRIVATE KEY-----',
    });
    symlinkSync('../.data', project.at('files/linked'));
    symlinkSync('../.env', project.at('files/settings'));
    const expected = ['.env.example', 'words.db'];

    expect(JSON.stringify(await register())).toContain('files/innocent.txt');
    expect(filesIn(sandbox.at(`${LIVE}/files`))).toEqual(expected);
    const { file, contents, notes } = await pack();
    expect(contents.filter((it: string) => it.startsWith('files/'))).toEqual(
      expected.map((it) => `files/${it}`),
    );
    expect(notes[0]).toContain('files/.env,');
    await script('assemble', 'folder', '../image');
    expect(filesIn(sandbox.at('image/files'))).toEqual(expected);

    rmSync(project.at('dist'), { recursive: true });
    await sandbox.run('npm', ['pack', '--pack-destination', '..'], {
      cwd: project.root,
      reject: true,
    });
    await sandbox.run('tar', ['-xzf', 'shop-0.1.0.tgz'], { reject: true });
    expect(filesIn(sandbox.at('package/dist/packed-assets/files'))).toEqual(expected);
    for (const root of ['package', 'image']) {
      expect(await probe('--', 'node', `${root}/dist/index.js`)).toContain('first');
    }
    await sandbox.mcpInstall(['remove', 'shop', '--yes'], { reject: true });
    expect(await register(file)).toMatchObject({ ok: true });
    expect(await probe()).toContain('first');
  });

  test.each(['folder', 'bundle'])(
    'a git-ignored database in a %s follows upgrades, until the server writes it',
    async (kind) => {
      const { sandbox, project, declare, register, pack, probe } = await shop();
      declare({ assets: ['files'] });
      project.write('src/tools/probe.ts', READS);
      project.write('.gitignore', `${project.read('.gitignore')}files\n`);
      async function deploy(words: string) {
        project.write('files/words.db', words);
        return JSON.stringify(await register(kind === 'bundle' ? (await pack()).file : '.'));
      }
      await deploy('first');
      await deploy('second');
      expect(await probe()).toContain('second');
      await sandbox.mcpInstall(['undo', '--yes'], { reject: true });
      expect(await probe()).toContain('first');

      sandbox.write(`${LIVE}/files/words.db-wal`, 'rows');
      expect(await deploy('third')).toContain('Kept your files/words.db');
      expect(await probe()).toContain('first');
    },
  );

  test.each([
    ['absent', {}, 'is missing'],
    ['../elsewhere', {}, 'inside the project'],
    ['.', {}, 'inside the project'],
    ['.env', { '.env': 'A=1' }, 'may hold secrets'],
    ['secrets/a.txt', { 'secrets/a.txt': '' }, 'may hold secrets'],
    ['.data/notes.db', { '.data/notes.db': '' }, 'in the data folder'],
    ['open.db', { 'open.db': '', 'open.db-wal': 'rows' }, 'changes that are still in'],
  ])('%s is refused by name on every route', async (asset, files, cause) => {
    const { sandbox, project, declare, register, pack, script } = await shop();
    await project.build();
    declare({ assets: [asset] });
    writeAll(sandbox, 'shop', files);
    const said = [
      JSON.stringify(await register()),
      (await pack()).error.message,
      (await script('assemble', 'npm')).stderr,
    ];
    for (const text of said) {
      expect(text).toContain(cause);
      expect(text).toContain(asset);
    }
    expect(sandbox.exists(`${LIVE}/dist`)).toBe(false);
  });

  test('one that the code reads and nothing lists is named', async () => {
    const { project, register, pack } = await shop();
    project.write('files/words.db', '');
    project.write('src/tools/probe.ts', READS);
    for (const result of [await register(), await pack()]) {
      expect(JSON.stringify(result)).toContain(
        'src/tools/probe.ts reads files/words.db, which would not',
      );
    }
    project.write(
      'src/tools/probe.ts',
      READS.replace("assetPath('files", "new URL('../files").replace(
        ".db')",
        ".db', import.meta.url)",
      ),
    );
    for (const result of [await register(), await pack()]) {
      expect(JSON.stringify(result)).toContain('though the code names them: files.');
    }
  });

  test("one that holds a secret's value stops packing", async () => {
    const { project, declare, pack, script } = await shop();
    declare({ assets: ['seed.sql'] });
    project.write('.env', `DATABASE_URL=postgres://me:${SECRET}@db/shop\n`);
    project.write('seed.sql', `CREATE ROLE me PASSWORD '${SECRET}';`);
    const cause = 'seed.sql holds the value of DATABASE_URL';
    expect((await pack()).error.message).toContain(cause);
    expect(await script('assemble', 'npm')).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining(cause),
    });
  });
});

test('a default that only some routes would keep is refused', async () => {
  const { declare, pack } = await shop();
  declare({ variables: { API_TOKEN: { default: 'demo' } } });
  expect((await pack()).error.hint).toContain('"secret": true');
  declare({ variables: { API_TOKEN: { default: 'demo', secret: false } } });
  expect(await pack()).toMatchObject({ ok: true });
});
