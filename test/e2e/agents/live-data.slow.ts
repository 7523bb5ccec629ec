import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { LIVE } from '../../releases/support.ts';
import { dieAt } from '../../support/die-at.ts';
import { installerSettings } from '../../support/sandbox.ts';
import { betterSqlite } from '../support/sqlite.ts';
import { condaTool, pypiTool } from '../support/tools.ts';
import { openSession } from '../support/writer.ts';
import { claude, type Machine, machineWith } from './support.ts';

// Two published servers that we did not write, each with its database beside its deployed code.

const installing = { env: installerSettings(), reject: true };

const SERVERS = {
  node: {
    async fetch(machine: Machine) {
      await machine.run('npm', ['pack', 'mcp-server-sqlite@0.0.2'], installing);
      await machine.run('tar', ['-xf', 'mcp-server-sqlite-0.0.2.tgz'], installing);
      const cwd = machine.at('package');
      await machine.run(
        'npm',
        ['install', '--omit=dev', '--ignore-scripts', 'better-sqlite3@12.6.2'],
        { ...installing, cwd },
      );
      const addon = 'build/Release/better_sqlite3.node';
      fs.cpSync(join(await betterSqlite(), addon), join(cwd, 'node_modules/better-sqlite3', addon));
      return 'package';
    },
    code: 'dist/index.js',
    deployedCode: 'dist/index.js',
    naming: (database: string) => ['-e', `SQLITE_DB_PATH=${database}`],
    comment: '//',
    write: (sql: string) => ['execute', { sql }] as const,
    read: (sql: string) => ['query', { sql }] as const,
  },
  python: {
    async fetch(machine: Machine) {
      const pip = join(await pypiTool('hatchling'), 'pip');
      const source = ['--no-deps', '--no-build-isolation', '--no-binary', 'mcp-server-sqlite'];
      await machine.run(pip, ['download', ...source, 'mcp-server-sqlite==2025.4.25'], installing);
      await machine.run('tar', ['-xf', 'mcp_server_sqlite-2025.4.25.tar.gz'], installing);
      return 'mcp_server_sqlite-2025.4.25';
    },
    code: 'src/mcp_server_sqlite/server.py',
    deployedCode: 'site-packages/mcp_server_sqlite/server.py',
    naming: (database: string) => ['--', '--db-path', database],
    comment: '#',
    write: (query: string) =>
      [query.startsWith('CREATE') ? 'create_table' : 'write_query', { query }] as const,
    read: (query: string) => ['read_query', { query }] as const,
  },
};

test.each(['node', 'python'] as const)(
  'a %s server that is writing loses no row to anything',
  async (language) => {
    const server = SERVERS[language];
    const machine = await machineWith('claude-code');
    onTestFinished(machine.remove);
    machine.env.PATH = `${await condaTool('uv')}:${machine.env.PATH}`;
    const source = await server.fetch(machine);
    const code = machine.at(`${LIVE}/notes/${server.deployedCode}`);
    const database = join(dirname(code), 'notes.db');
    const install = (words: string[], env = {}) =>
      machine.mcpInstall(words, { env: { ...installing.env, ...env } });
    const register = ['register', source, '--name', 'notes', '-a', 'claude-code'];
    const succeed = async (words: string[]) =>
      expect((await install(words)).stderr).not.toMatch(/✖|→/);
    const release = (version: number) =>
      fs.appendFileSync(
        machine.at(`${source}/${server.code}`),
        `\n${server.comment} version ${version}\n`,
      );
    const version = () =>
      Number([...machine.read(code).matchAll(/ version (\d)\n/g)].at(-1)?.[1] ?? 1);
    async function claudeCalls([tool, input]: readonly [string, object]) {
      const name = `mcp__notes__${tool}`;
      return (
        await claude(machine, [
          '-p',
          `CALL ${name} ${JSON.stringify(input)}`,
          '--allowedTools',
          name,
        ])
      ).stdout;
    }

    await succeed([...register, ...server.naming(database)]);
    const created = await claudeCalls(server.write('CREATE TABLE notes (id INTEGER PRIMARY KEY)'));
    expect(created).toMatch(/success/i);
    const { ino } = fs.statSync(database);
    const session = await openSession(
      machine.readJson('~/.claude.json').mcpServers.notes,
      machine.home,
    );
    onTestFinished(session.kill);
    let [rows, isWriting] = [0, true];
    const writing = (async () => {
      for (; isWriting; await setTimeout(10)) {
        await session.call(...server.write(`INSERT INTO notes VALUES (${rows + 1})`));
        rows += 1;
      }
    })();

    release(2);
    await succeed(register);
    expect(version()).toBe(2);
    await succeed(['undo']);
    expect(version()).toBe(1);

    release(3);
    const swapFile = machine.at(`${LIVE}/.store/notes/swap.json`);
    for (let step = 4; !fs.existsSync(swapFile); step += 2) {
      expect((await install([...register, '--no-verify'], dieAt(step).env)).signal).toBe('SIGKILL');
    }
    expect(await claudeCalls(server.read('SELECT count(*) AS total FROM notes'))).toMatch(
      /total\W+[1-9]/,
    );
    expect([version(), fs.existsSync(swapFile)]).toEqual([3, false]);

    await succeed(['remove', 'notes']);
    expect(fs.existsSync(code)).toBe(false);
    await succeed([...register, ...server.naming(database)]);
    isWriting = false;
    await writing;
    await session.kill();

    fs.rmSync(machine.at(source), { recursive: true });
    const counted = await claudeCalls(server.read('SELECT count(*) AS total FROM notes'));
    expect(rows).toBeGreaterThan(20);
    expect([Number(/total\W+(\d+)/.exec(counted)?.[1]), fs.statSync(database).ino]).toEqual([
      rows,
      ino,
    ]);
  },
);
