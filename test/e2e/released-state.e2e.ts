import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { serverSource } from '../install/support.ts';
import { filesIn, identityOf, LIVE, writeAll, writeProject } from '../releases/support.ts';
import { dieAt } from '../support/die-at.ts';
import { releasedDist } from '../support/released.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import { packed } from './support/packed.ts';
import { condaTool } from './support/tools.ts';

// State that 0.1.0 really wrote, opened by the packed tarball.

const released = await releasedDist();
const DEMO = `${LIVE}/demo`;
const STATE = '~/.local/state/mcp-install';
const REGISTER = ['register', 'demo', '--no-verify', '-a', 'claude-code,cursor'];

function machine(options = {}) {
  const box = testSandbox(packed(options));
  const parsed = ({ stdout }: { stdout: string }) => JSON.parse(stdout);
  const old = (words: string[], options = {}) =>
    box.run(process.execPath, [join(released!, 'mcp-install.cjs'), ...words], options);
  async function succeed(result: Promise<{ stdout: string }>) {
    const report = parsed(await result);
    expect(report.error).toBeUndefined();
    return report;
  }
  return {
    ...box,
    old,
    before: (words: string[], options = {}) => succeed(old([...words, '--json'], options)),
    now: (words: string[], options = {}) => succeed(box.mcpInstall([...words, '--json'], options)),
    async output() {
      const { command, args } = box.readJson('~/.claude.json').mcpServers.demo;
      const { stdout, stderr } = await box.run(command, args);
      return stdout + stderr;
    },
  };
}

describe.skipIf(!released)('what 0.1.0 stored', () => {
  test('its parked entries are enabled, and its journal is undone to the start', async () => {
    const box = machine();
    const start = '{\n  "mcpServers": {\n    // mine\n    "mine": { "command": "x" }\n  }\n}\n';
    box.write('~/.cursor/mcp.json', start);
    box.write('.git/HEAD', '');
    for (const version of '12') {
      writeProject(box, version);
      await box.before(REGISTER);
    }
    await box.before([
      'register',
      '--no-verify',
      '--name',
      'team',
      '-s',
      'project',
      '-a',
      'cursor',
      'npm:team',
    ]);
    for (const name of ['mine', 'team', 'demo']) await box.before(['disable', name]);
    await box.before(['enable', 'demo']);

    const states = async () =>
      (await box.now(['list'])).servers.map((it: any) => `${it.name} ${it.enabled}`).sort();
    expect(await states()).toEqual(['demo true', 'demo true', 'mine false', 'team false']);
    expect(box.exists(`${STATE}/parked.json`)).toBe(true);
    for (const name of ['mine', 'team']) await box.now(['enable', name]);
    expect(await states()).toEqual(['demo true', 'demo true', 'mine true', 'team true']);
    expect(fs.readdirSync(box.at(STATE))).toEqual(['installations.json', 'journal']);

    for (let count = 0; count < 8; count++) await box.now(['undo']);
    expect(await box.output()).toBe('1 1 1');
    await box.now(['undo']);
    expect([box.read('~/.cursor/mcp.json'), filesIn(box, LIVE), await states()]).toEqual([
      start,
      [],
      ['mine true'],
    ]);
  });

  test('its trust still counts, and no more than that', async () => {
    const box = machine();
    box.write('.git/HEAD', '');
    box.write('tool.cjs', serverSource());
    await box.before(['register', 'tool.cjs', '-s', 'project', '-a', 'claude']);
    const status = async () =>
      JSON.parse((await box.mcpInstall(['doctor', 'tool', '--json'])).stdout).servers[0].status;
    expect(await status()).toBe('connected');
    await box.now(['register', '--no-verify', '-a', 'kiro', '--link', 'npm:other']);
    expect([await status(), box.exists(`${STATE}/trusted.json`)]).toEqual(['connected', false]);
    box.write(
      '.mcp.json',
      box.read('.mcp.json').replace('"command"', '"env": { "A": "1" }, "command"'),
    );
    expect(await status()).toBe('untrusted');
  });

  test('its deployment is upgraded, rolled back and removed, with the data in it', async () => {
    const box = machine();
    writeProject(box, '1');
    writeAll(box, 'demo', {
      'notes.db': 'SQLite format 3\0',
      'config.json': 'seed',
      '.gitignore': 'cache/',
      'cache/a.json': 'seed',
    });
    await box.before([...REGISTER, '-e', 'KEY=hunter2']);
    await box.before([...REGISTER.slice(0, 3), '--config-file', 'elsewhere.json']);
    writeAll(box, DEMO, { 'notes.db-wal': 'rows', 'config.json': 'mine' });
    const data = () =>
      ['notes.db', 'notes.db-wal', 'config.json', 'cache/a.json'].map((it) =>
        identityOf(box, `${DEMO}/${it}`),
      );
    const before = data();
    expect(
      JSON.parse((await box.mcpInstall(['doctor', '--dry-run', '--json'])).stdout).findings,
    ).toEqual([]);

    writeProject(box, '2');
    writeAll(box, 'demo', {
      'notes.db': 'SQLite format 3\0other',
      'config.json': 'new',
      'cache/a.json': 'new',
    });
    await box.now(REGISTER);
    expect([await box.output(), box.read('~/.claude.json').includes('hunter2'), data()]).toEqual([
      '2 2 2',
      true,
      before,
    ]);
    await box.now(['undo']);
    expect([await box.output(), data()]).toEqual(['1 1 1', before]);
    expect((await box.now(['remove', 'demo'])).notes.join()).toContain('elsewhere.json');
    await box.now(['remove', 'demo', '--config-file', 'elsewhere.json']);
    expect([box.exists(`${DEMO}/main.js`), data().slice(0, 3)]).toEqual([
      false,
      before.slice(0, 3),
    ]);
  });

  test('the files that its remove left go to the same project, and to no other', async () => {
    const box = machine();
    writeProject(box, '1');
    writeProject(box, '9', 'other');
    await box.before(REGISTER);
    box.write(`${DEMO}/.env`, 'KEY=1');
    await box.before(['remove', 'demo']);
    await box.now(REGISTER.with(1, 'other'));
    expect(box.exists(`${DEMO}/.env`)).toBe(false);
    for (const _ of ['register', 'remove']) await box.now(['undo']);
    expect([await box.output(), box.exists(`${DEMO}/.env`)]).toEqual(['1 1 1', true]);
  });

  test('its killed upgrade is cleared up, with what the server saved meanwhile', async () => {
    const box = machine();
    const saving = (version: string) => {
      writeProject(box, version);
      box.write(
        'demo/main.js',
        `require('fs').appendFileSync(__dirname + '/saved.txt', '${version}'); ${box.read('demo/main.js')}`,
      );
    };
    saving('1');
    await box.before(REGISTER);
    saving('2');
    for (let step = 1; !box.read(`${DEMO}/lib/part.js`).includes('2'); step++) {
      expect((await box.old(REGISTER, dieAt(step))).signal).toBe('SIGKILL');
      fs.rmSync(box.at(`${LIVE}/.store/demo.lock`), { recursive: true, force: true });
    }
    expect([await box.output(), box.exists(`${DEMO}/saved.txt`)]).toEqual(['1 1 1', false]);
    await box.now(REGISTER);
    expect([await box.output(), box.read(`${DEMO}/saved.txt`)]).toEqual(['2 2 2', '12']);
  });

  test('its installer, as an extension carries it, refuses a folder that has been migrated', async () => {
    const box = machine();
    writeProject(box, '1');
    await box.before(REGISTER);
    writeProject(box, '2');
    await box.now(REGISTER);
    writeProject(box, '3');
    const script = `const { register, remove } = await import(${JSON.stringify(join(released!, 'index.js'))});
for (const call of [() => register({ source: 'demo', force: true, verify: false }), () => remove({ name: 'demo', agents: ['cursor'] })])
  console.log(await call().then(() => 'went ahead', (error) => error.code));`;
    const { stdout } = await box.run(process.execPath, ['--input-type=module', '-e', script]);
    expect([stdout, await box.output()]).toEqual(['newer-format\nnewer-format', '2 2 2']);
  });

  describe('what its Python package wrote beside a module', () => {
    async function python() {
      const box = machine({ installs: true, path: [await condaTool('uv')] });
      const write = (version: string) =>
        writeAll(box, 'demo', {
          'pyproject.toml':
            '[project]\nname = "demo"\nversion = "1"\nscripts = { demo = "demo:main" }\n[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n',
          'src/demo/__init__.py': `import pathlib\n\ndef main():\n    file = pathlib.Path(__file__).with_name("seen.txt")\n    with file.open("a") as out:\n        out.write("${version}")\n    print(file.read_text())\n`,
        });
      write('1');
      await box.before(REGISTER);
      expect(await box.output()).toBe('1');
      return { box, write };
    }

    test.each(['upgrade', 'remove'])('is there again once its %s is undone', async (command) => {
      const { box, write } = await python();
      write('2');
      await box.before(command === 'remove' ? ['remove', 'demo'] : REGISTER);
      await box.now(['undo']);
      expect(await box.output()).toBe('11');
      write('3');
      await box.now(REGISTER);
      expect(await box.output()).toBe('113');
    });

    test('outlasts its remove', async () => {
      const { box } = await python();
      await box.before(['remove', 'demo']);
      await box.now(REGISTER);
      expect(await box.output()).toBe('11');
      for (const _ of ['register', 'remove']) await box.now(['undo']);
      expect(await box.output()).toBe('111');
    });

    test('is seen by the next version', async () => {
      const { box, write } = await python();
      for (const [version, seen] of [
        ['2', '12'],
        ['3', '123'],
      ] as const) {
        write(version);
        await box.now(REGISTER);
        expect(await box.output()).toBe(seen);
      }
      for (const seen of ['1232', '12321']) {
        await box.now(['undo']);
        expect(await box.output()).toBe(seen);
      }
    });
  });
});
