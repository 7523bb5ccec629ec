import * as fs from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { remove, status } from '../../src/index.ts';
import { registerServer } from '../../src/install/register.ts';
import { deploymentOf } from '../../src/releases/layout.ts';
import { liveRelease } from '../../src/releases/record.ts';
import { hasSourceChanged } from '../../src/releases/status.ts';
import { testSandbox } from '../support/test-sandbox.ts';
import {
  deploy,
  filesIn,
  LIVE,
  outputOf,
  resolveOne,
  undo,
  writeAll,
  writeProject,
} from './support.ts';

const DEMO = `${LIVE}/demo`;

async function deployedDemo(files: Record<string, string> = {}) {
  const sandbox = testSandbox();
  writeProject(sandbox, '1');
  writeAll(sandbox, 'demo', files);
  const first = await deploy(sandbox, 'demo');
  const upgrade = (version: string, options = {}) => {
    writeProject(sandbox, version);
    return deploy(sandbox, { source: 'demo', ...options });
  };
  return { sandbox, first, upgrade, context: { host: sandbox.host } };
}

describe('deploying', () => {
  test('resolving writes nothing, and the copy runs once the source is gone', async () => {
    const sandbox = testSandbox();
    writeProject(sandbox, '1');
    const server = await resolveOne(sandbox, { source: 'demo' });
    expect(fs.readdirSync(sandbox.home)).toEqual([]);
    await deploy(sandbox, 'demo');
    fs.rmSync(sandbox.at('demo'), { recursive: true });
    expect(await outputOf(sandbox, server.spec)).toBe('1 1 1');
    expect(deploymentOf(server.spec, sandbox.host)).toBe(sandbox.at(DEMO));
  });

  test('follows CLAUDE_CONFIG_DIR', async () => {
    const sandbox = testSandbox();
    sandbox.env.CLAUDE_CONFIG_DIR = sandbox.at('~/elsewhere');
    writeProject(sandbox, '1');
    await deploy(sandbox, 'demo');
    expect(sandbox.exists('~/elsewhere/mcp-servers/demo/main.js')).toBe(true);
    expect(sandbox.exists('~/.claude')).toBe(false);
  });

  test('an unchanged source changes nothing, and a missing file comes back', async () => {
    const { sandbox } = await deployedDemo();
    const stamps = () =>
      filesIn(sandbox, DEMO).map((it) => fs.statSync(sandbox.at(`${DEMO}/${it}`)).ctimeMs);
    const before = stamps();
    expect((await deploy(sandbox, 'demo')).action).toBe('unchanged');
    expect(stamps()).toEqual(before);

    fs.rmSync(sandbox.at(`${DEMO}/lib/part.js`));
    expect((await status({ name: 'demo', host: sandbox.host })).deployment?.missing).toEqual([
      'lib/part.js',
    ]);
    expect(await (await deploy(sandbox, 'demo')).output()).toBe('1 1 1');
  });

  test("an upgrade keeps the user's files and edits, and drops what the source dropped", async () => {
    const shipped = { 'config.json': 'seed', 'table.csv': 'old', 'gone/old.js': '' };
    const { sandbox, upgrade } = await deployedDemo(shipped);
    writeAll(sandbox, DEMO, { 'config.json': 'mine', 'lib/notes.db': 'data', '.env': 'A=1' });
    fs.rmSync(sandbox.at('demo/gone'), { recursive: true });
    writeAll(sandbox, 'demo', { 'config.json': 'new seed', 'table.csv': 'new' });

    const next = await upgrade('2');
    expect(await next.output()).toBe('2 2 2');
    const kept = ['config.json', 'lib/notes.db', '.env', 'table.csv'];
    expect(kept.map((it) => sandbox.read(`${DEMO}/${it}`))).toEqual(['mine', 'data', 'A=1', 'new']);
    expect(sandbox.exists(`${DEMO}/gone`)).toBe(false);
    expect(next.notes.join()).toContain('Kept your config.json');
    expect(filesIn(sandbox, `${LIVE}/.store`).join()).not.toMatch(/\.env|notes\.db|config\.json/);
  });

  test("verification sees the new code with the user's settings, and a failure changes nothing", async () => {
    const { sandbox, first } = await deployedDemo();
    sandbox.write(`${DEMO}/config.json`, '"mine"');
    sandbox.write(
      'demo/main.js',
      "console.error('new', require('./config.json')); process.exit(1)",
    );
    const before = filesIn(sandbox, LIVE);
    await expect(deploy(sandbox, { source: 'demo', verify: true })).rejects.toThrow('new mine');
    expect(await first.output()).toBe('1 1 1');
    expect(filesIn(sandbox, LIVE)).toEqual(before);
  });

  test('a failed build shows its output and leaves no folder', async () => {
    const sandbox = testSandbox();
    const build = 'node -e "console.error(6*7);process.exit(1)"';
    writeAll(sandbox, 'demo', { 'package.json': { main: 'dist/a.js', scripts: { build } } });
    const failure = { code: 'build-failed', message: expect.stringContaining('42') };
    await expect(deploy(sandbox, 'demo')).rejects.toMatchObject(failure);
    expect(sandbox.exists(DEMO)).toBe(false);
  });

  test('settings and keys are not copied, by name, content or link', async () => {
    const key = `-----BEGIN RSA ${'PRIVATE'} KEY-----`;
    const secrets = ['.env', '.env.local', 'prod.env', '.npmrc', 'a/tls.key', 'credentials.json'];
    const harmless = { '.env.example': '', 'ca.pem': 'CERTIFICATE', 'lib/token.js': '' };
    const sandbox = testSandbox();
    writeProject(sandbox, '1');
    writeAll(sandbox, 'demo', {
      ...Object.fromEntries(secrets.map((it) => [it, 'x'])),
      'b.pem': key,
      ...harmless,
    });
    fs.symlinkSync(sandbox.at('demo/.env'), sandbox.at('demo/settings'));
    fs.symlinkSync(sandbox.cwd, sandbox.at('demo/loop'));
    const { notes } = await deploy(sandbox, 'demo');
    const ordinary = /^(node_modules|main|lib\/part|package|\.deployment)/;
    expect(filesIn(sandbox, DEMO).filter((it) => !ordinary.test(it))).toEqual(
      Object.keys(harmless),
    );
    expect(notes.join()).toContain('.env, .env.local');
  });

  test('entries that name an earlier start file keep working', async () => {
    const { sandbox, first } = await deployedDemo();
    fs.rmSync(sandbox.at('demo/main.js'));
    const start = "if (process.argv[1] === new URL(import.meta.url).pathname) console.log('moved')";
    writeAll(sandbox, 'demo', {
      'package.json': { name: 'demo', type: 'module', bin: 'b/s.js' },
      'b/s.js': start,
    });
    await deploy(sandbox, 'demo');
    expect(await first.output()).toBe('moved');
    expect((await deploy(sandbox, 'demo')).action).toBe('unchanged');
  });

  test('deployments of one name at once end as one whole release', async () => {
    const sandbox = testSandbox();
    const versions = ['1', '2', '3', '4', '5'];
    for (const it of versions) writeProject(sandbox, it, `v${it}`);
    const all = await Promise.all(
      versions.map((it) => deploy(sandbox, { source: `v${it}`, force: true })),
    );
    const seen = [];
    for (const _ of versions) {
      seen.push(await all[0]!.output());
      await undo(sandbox);
    }
    expect(seen.sort()).toEqual(versions.map((it) => `${it} ${it} ${it}`));
  });

  test('a record from a newer release is refused', async () => {
    const { sandbox, upgrade, first } = await deployedDemo();
    sandbox.write(`${DEMO}/.deployment.json`, '{"format":3}');
    await expect(upgrade('2', { force: true })).rejects.toMatchObject({ code: 'newer-format' });
    expect(await first.output()).toBe('1 1 1');
  });
});

describe('one name, two projects', () => {
  test('needs a confirmation or force', async () => {
    const { sandbox, first } = await deployedDemo();
    writeProject(sandbox, '9', 'other');
    const other = await resolveOne(sandbox, { source: 'other' });
    expect(other.deployment?.replaces).toBe(sandbox.at('demo'));
    await expect(deploy(sandbox, 'other')).rejects.toMatchObject({ code: 'name-taken' });
    expect(await first.output()).toBe('1 1 1');
    const confirm = vi.fn(async () => true);
    await registerServer(
      { source: 'other', agents: ['claude'], verify: false },
      { host: sandbox.host, confirm },
    );
    expect(confirm).toHaveBeenCalledOnce();
    expect(await first.output()).toBe('9 9 9');
  });

  test('a given identity makes two folders one project', async () => {
    const sandbox = testSandbox();
    for (const version of ['1', '2']) {
      writeProject(sandbox, version, version);
      await deploy(sandbox, { source: version, sourceId: 'acme.demo' });
    }
    expect(liveRelease(sandbox.at(DEMO))).toMatchObject({
      version: '2',
      sourceId: 'acme.demo',
    });
  });

  test('code put there by hand is protected, and undo brings it back', async () => {
    const sandbox = testSandbox();
    writeProject(sandbox, '1');
    sandbox.write(`${DEMO}/main.js`, 'by hand');
    await expect(deploy(sandbox, 'demo')).rejects.toMatchObject({ code: 'name-taken' });
    const { output } = await deploy(sandbox, { source: 'demo', force: true });
    expect(await output()).toBe('1 1 1');
    await undo(sandbox);
    expect(filesIn(sandbox, DEMO)).toEqual(['main.js']);
    expect(sandbox.read(`${DEMO}/main.js`)).toBe('by hand');
  });
});

describe('undo and removal', () => {
  test('steps back release by release, to nothing', async () => {
    const { sandbox, first, upgrade } = await deployedDemo();
    await upgrade('2');
    await upgrade('3');
    await undo(sandbox, true);
    for (const version of '321') {
      expect(await first.output()).toBe(`${version} ${version} ${version}`);
      await undo(sandbox);
    }
    expect(filesIn(sandbox, LIVE)).toEqual([]);
  });

  test("removal takes the code, leaves the user's files and can be undone", async () => {
    const { sandbox, first, context } = await deployedDemo({ 'config.json': 'seed' });
    writeAll(sandbox, DEMO, { 'config.json': 'mine', 'lib/usage.jsonl': '' });
    await remove({ name: 'demo', ...context });
    expect(filesIn(sandbox, DEMO)).toEqual(['.deployment.json', 'config.json', 'lib/usage.jsonl']);
    expect(liveRelease(sandbox.at(DEMO))).toBeUndefined();
    await undo(sandbox);
    expect(await first.output()).toBe('1 1 1');
    expect(sandbox.read(`${DEMO}/config.json`)).toBe('mine');
  });

  test('keeps five large releases, and those of a removed server for 30 days', async () => {
    const { sandbox, upgrade, context } = await deployedDemo();
    for (const version of '2345678') {
      sandbox.write('demo/large.bin', version.repeat(25 * 2 ** 20));
      await upgrade(version);
    }
    await remove({ name: 'demo', ...context });
    expect(sandbox.exists(DEMO)).toBe(false);
    const store = sandbox.at(`${LIVE}/.store/demo`);
    const kept = fs
      .readdirSync(`${store}/kept`)
      .map((it) => `${store}/kept/${it}/.deployment.json`);
    expect(kept).toHaveLength(5);
    for (const path of [...kept, store]) fs.utimesSync(path, 0, 0);
    await deploy(sandbox, { source: 'demo', name: 'another' });
    expect(fs.existsSync(store)).toBe(false);
  });
});

test('the status tells a changed source from a touched or missing one', async () => {
  const { sandbox } = await deployedDemo();
  const isChanged = () => hasSourceChanged(liveRelease(sandbox.at(DEMO))!);
  writeProject(sandbox, '1');
  expect(isChanged()).toBe(false);
  sandbox.write('demo/lib/added.js', '');
  expect(isChanged()).toBe(true);
  fs.rmSync(sandbox.at('demo'), { recursive: true });
  expect(isChanged()).toBe(false);
});
