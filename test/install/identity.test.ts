import { realpathSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { actions, CLAUDE, CURSOR, machine, serverSource } from './support.ts';

const requestFor = (line: string) =>
  /^(https?|npm|pypi):/.test(line) ? { source: line } : { command: line.split(' ') };

/** Whether registering `next` over an entry that holds a token keeps the token. */
async function keepsToken(old: string, next: string, writer: 'hand' | 'us') {
  const box = machine();
  const [command, ...args] = old.split(' ');
  const isUrl = old.startsWith('http');
  const token = isUrl ? { headers: { 'X-Key': 'hunter2' } } : { env: { TOKEN: 'hunter2' } };
  if (writer === 'us') await box.register({ ...requestFor(old), ...token });
  else
    box.setServers(CLAUDE, {
      demo: { ...(isUrl ? { type: 'http', url: old } : { command, args }), ...token },
    });
  const code = await box.register(requestFor(next)).then(
    () => 'updated',
    (error) => error.code,
  );
  expect(['updated', 'name-taken']).toContain(code);
  return code === 'updated';
}

describe.each(['hand', 'us'] as const)('an entry written by %s', (writer) => {
  it.each([
    ['npx -y a@1', 'cmd /c npx a@2 --flag'],
    ['npx -y a /one', 'npx -y a /two'],
    ['uvx A_b==1', 'pipx run a-b'],
    ['docker run -i -e A x/a:1', 'docker run --rm x/a:2'],
    ['node /srv/a.js --port 1', '/opt/node /srv/a.js --port 2'],
    ['node old.js', 'node /srv/new.js'],
    ['op run -- npx -y a', 'op run -- npx -y a'],
    ['uvx mcp-proxy https://a.test/x', 'uvx mcp-proxy https://a.test/y'],
    ['https://a.test/mcp', 'https://a.test:443/v2'],
    ['npx mcp-remote https://a.test/x', 'https://a.test/y'],
  ])('as %s is updated by %s', async (old, next) => {
    expect(await keepsToken(old, next, writer)).toBe(true);
  });

  it.each([
    ['op run -- npx -y a', 'op run -- npx -y b'],
    ['uvx mcp-proxy https://a.test/x', 'uvx mcp-proxy https://b.test/x'],
    ['uvx mcp-proxy a-server', 'uvx mcp-proxy b-server'],
    ['npx dotenv-cli -- a', 'npx dotenv-cli -- b'],
    ['npx mcp-remote https://a.test/x', 'npx mcp-remote https://b.test/x'],
    ['go run example.test/a', 'go run example.test/b'],
    ['deno run -A jsr:@x/a', 'deno run -A jsr:@x/b'],
    ['docker exec -i box a', 'docker exec -i box b'],
    ['docker run -i node:22 npx a', 'docker run -i node:22 npx b'],
    ['docker run -i x/a', 'docker run -i x/b'],
    ['wsl npx a', 'wsl npx b'],
    ['node ${HOME}/a.js', 'node ${HOME}/b.js'],
    ['node old.js', 'python3 new.py'],
    ['node /srv/a.js', 'node /srv/b.js'],
    ['deno run a.ts', 'deno run b.ts'],
    ['npx -y @x/a', 'npx -y @y/a'],
    ['npx -y a', 'npx -y a@npm:b'],
    ['uvx a', 'npx a'],
    ['uv --directory /a run main.py', 'uv --directory /b run main.py'],
    ['/a/.venv/bin/python -m server', '/b/.venv/bin/python -m server'],
    [
      'uvx --from git+https://a.test/r#subdirectory=a a',
      'uvx --from git+https://a.test/r#subdirectory=b b',
    ],
    ['npx -y --registry https://npm.a.test a', 'npx -y a'],
    ['uvx --index-url=https://a.test/simple a', 'uvx a'],
    ['docker run -v /a:/app node:22 node index.js', 'docker run -v /b:/app node:22 node index.js'],
    ['java -cp /a.jar Main', 'java -cp /b.jar Main'],
    ['uv run --with a python -m server', 'uv run --with b python -m server'],
    ['deno task --cwd /a start', 'deno task --cwd /b start'],
    ['bun run --cwd=/a index.ts', 'bun run --cwd=/b index.ts'],
    ['npx dotenv-cli -e /x/.env a', 'npx dotenv-cli -e /x/.env b'],
    ['sh -c a', 'sh -c b'],
    ['tool', 'other'],
    ['https://a.test/mcp', 'http://a.test/mcp'],
  ])('as %s is not taken by %s', async (old, next) => {
    expect(await keepsToken(old, next, writer)).toBe(false);
  });

  it.each([
    ['tool --a', 'tool --b'],
    ['python3 -m a', 'python3 -m a --debug'],
    ['tool serve', 'tool serve /data'],
    ['tool --api-key hunter3', 'tool --api-key hunter4'],
  ])('as %s is updated by %s only if it is ours', async (old, next) => {
    expect(await keepsToken(old, next, writer)).toBe(writer === 'us');
  });
});

it('knows a project by its start file in an entry written by hand, and not its neighbour', async () => {
  const box = machine();
  box.setServers(CLAUDE, {
    demo: { command: 'node', args: [`${box.builtProject('a')}/dist/index.js`] },
  });
  await expect(box.register({ source: box.builtProject('b') })).rejects.toMatchObject({
    code: 'name-taken',
  });
  expect(actions(await box.register({ source: 'a' }))).toEqual(['claude-code updated']);
});

describe('registering again', () => {
  it.each(['npm:pkg', 'demo', 'tool.cjs'])(
    '%s keeps its arguments unless -- is given',
    async (source) => {
      const box = machine();
      box.builtProject('demo');
      box.write('tool.cjs', serverSource());
      const has = (file: string) => box.entry(file).args.includes('--read-only');
      const link = source === 'npm:pkg';
      await box.register({ source, link, command: ['--read-only'] });
      await box.register({ source, link, env: { KEY: 'new' } });
      await box.register({ source, link: true });
      await box.register({ source, link, agents: ['cursor'] });
      expect([has(CLAUDE), has(CURSOR), box.entry().args.length]).toEqual([
        true,
        true,
        source === 'npm:pkg' ? 3 : 2,
      ]);
      await box.register({ source, link, command: [] });
      expect([has(CLAUDE), has(CURSOR)]).toEqual([false, true]);
    },
  );

  it('keeps the arguments of a package that was added by hand', async () => {
    const box = machine();
    box.setServers(CLAUDE, { demo: { command: 'npx', args: ['pkg@1', '${DIR}', '--read-only'] } });
    await box.register({ source: 'npm:pkg@2', link: true });
    expect(box.entry().args).toEqual(['-y', 'pkg@2', '${DIR}', '--read-only']);
  });

  it('stays in the agents that have the server, unless others are named', async () => {
    const box = machine();
    box.write(CURSOR, '{}');
    await box.register();
    const report = await box.register({ agents: [], env: { KEY: 'new' } });
    expect(actions(report)).toEqual(['claude-code updated']);
    expect(report.notes.join()).toContain('--agent cursor');
  });

  it('has the same outcome in a dry run', async () => {
    const box = machine();
    await box.register({ source: box.builtProject('one') });
    const request = { source: box.builtProject('two'), agents: ['cursor'] };
    const [dry, real] = [
      await box.register({ ...request, dryRun: true }).catch((e) => e),
      await box.register(request).catch((e) => e),
    ];
    expect([dry.code, dry.report.results]).toEqual(['name-taken', real.report.results]);
    const forced = [
      await box.register({ ...request, force: true, dryRun: true }),
      await box.register({ ...request, force: true }),
    ];
    expect(forced[0]).toMatchObject({
      results: forced[1]!.results,
      deployments: forced[1]!.deployments,
    });
    expect(actions(forced[1]!)).toEqual(['cursor added', 'claude-code removed']);
  });

  it('stops an upgrade that fails for an agent that runs the server', async () => {
    const box = machine();
    const options = { agents: ['claude', 'codex'], verify: true };
    await box.register({ ...options, source: box.builtProject('demo') });
    // Codex passes on few variables.
    box.host.env.NEEDED = '1';
    const source = box.builtProject('demo', {
      version: '2.0.0',
      prelude: 'if (!process.env.NEEDED) process.exit(1);',
    });
    const error = await box.register({ ...options, source }).catch((e) => e);
    expect(actions(error.report)).toEqual(['claude-code start-failed', 'codex start-failed']);
    expect(box.read(box.entry().args[0])).toContain('v1_0_0');
  });

  it('keeps an edit that was made to the entry while the server was verified', async () => {
    const box = machine();
    const edit = `const fs = require('fs'), file = process.env.HOME + '/.claude.json';
fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace('300000', '77000'));`;
    const command = [process.execPath, box.write('s.cjs', serverSource(edit))];
    await box.register({ command });
    await expect(box.register({ command, verify: true, env: { A: '1' } })).rejects.toMatchObject({
      code: 'config-changed',
    });
    expect(box.entry().timeout).toBe(77_000);
  });
});

it('one name in two projects shares no code or data', async () => {
  const box = machine();
  const source = box.builtProject('demo');
  const scripts: string[] = [];
  for (const project of ['one', 'two', 'one', 'two']) {
    box.write(`${project}/.git/HEAD`, '');
    box.host.cwd = box.at(project);
    await box.register({ source, scope: 'local' });
    scripts.push(box.readJson(CLAUDE).projects[box.host.cwd].mcpServers.demo.args[0]);
  }
  expect(scripts.slice(2)).toEqual(scripts.slice(0, 2));
  await box.unregister();
  expect(scripts.slice(0, 2).map(box.exists)).toEqual([true, false]);
});

it('a renamed project keeps the folder of its local server', async () => {
  const box = machine();
  box.write('old/.git/HEAD', '');
  box.builtProject('old/demo');
  const folderIn = async (project: string) => {
    box.host.cwd = box.at(project);
    return (await box.register({ source: 'demo', scope: 'local' })).deployments[0]!.folder;
  };
  const folder = await folderIn('old');
  renameSync(box.at('old'), box.at('new'));
  expect(await folderIn('new')).toBe(folder);
});

describe('a folder with no record', () => {
  const folder = '~/.claude/mcp-servers/demo';

  it('that was filled by hand gives a new project neither its token nor its files', async () => {
    const box = machine();
    box.write(`${folder}/.env`, 'KEY=1');
    box.setServers(CLAUDE, {
      demo: {
        command: 'node',
        args: [box.write(`${folder}/server.js`, '')],
        env: { TOKEN: 'hunter2' },
      },
    });
    const source = box.builtProject('demo');
    await expect(box.register({ source })).rejects.toMatchObject({ code: 'name-taken' });
    await box.register({ source, force: true });
    expect([box.exists(`${folder}/.env`), box.entry().env.TOKEN]).toEqual([false, undefined]);
  });

  it('is still known by its installation', async () => {
    const box = machine();
    await box.register({
      source: box.builtProject('one'),
      agents: ['cursor'],
      env: { TOKEN: 'hunter2' },
    });
    rmSync(box.at(folder), { recursive: true });
    await expect(box.register({ source: box.builtProject('two') })).rejects.toMatchObject({
      code: 'name-taken',
    });
    await box.register({ source: 'one', agents: ['cursor'] });
    box.write(`${folder}/data.json`, '');
    rmSync(box.at(`${folder}/.deployment.json`));
    await box.register({ source: 'one', agents: ['cursor'] });
    expect([box.entry(CURSOR).env.TOKEN, box.exists(`${folder}/data.json`)]).toEqual([
      'hunter2',
      true,
    ]);
  });
});

it.each(['by its real path', 'in a file that does not parse'])(
  'undo leaves code that is named %s',
  async (how) => {
    const box = machine();
    box.write('elsewhere/file', '');
    symlinkSync(box.at('elsewhere'), box.at('~/.claude'));
    await box.register({ source: box.builtProject('demo') });
    const script = realpathSync(box.entry().args[0]);
    box.setServers(CURSOR, { pasted: { command: 'node', args: [script] } });
    if (how.includes('parse')) box.write(CURSOR, `${box.read(CURSOR)},`);
    await box.undo();
    expect(box.exists(script)).toBe(true);
  },
);

it('undo leaves code that a pasted entry runs', async () => {
  const box = machine();
  await box.register({ source: box.builtProject('demo') });
  box.setServers(CURSOR, { pasted: box.entry() });
  expect((await box.undo()).notes.join()).toContain('stays, for pasted');
  expect([box.exists(CLAUDE), box.exists(box.entry(CURSOR, 'pasted').args[0])]).toEqual([
    false,
    true,
  ]);
});

describe('an entry that is parked in a project', () => {
  async function parkedIn(project: string) {
    const box = machine();
    box.write(`${project}/.git/HEAD`, '');
    box.host.cwd = box.at(project);
    await box.register({ agents: ['cursor'], scope: 'project' });
    await box.disable();
    return box;
  }

  it('is found after the folder is renamed', async () => {
    const box = await parkedIn('old');
    renameSync(box.at('old'), box.at('new'));
    box.host.cwd = box.at('new');
    await expect(box.undo()).rejects.toMatchObject({ code: 'undo-conflict' });
    expect(actions(await box.enable())).toEqual(['cursor enabled']);
    expect([box.entry('new/.cursor/mcp.json').command, box.exists('old')]).toEqual([
      'demo-mcp',
      false,
    ]);
  });

  it('is pointed to from a new clone', async () => {
    const box = await parkedIn('old');
    renameSync(box.at('old'), box.at('gone'));
    box.write('clone/.git/HEAD', '');
    box.host.cwd = box.at('clone');
    await expect(box.enable()).rejects.toThrow(`was disabled in ${box.at('old')}`);
  });

  it.each([
    ['installations.json', (text: string) => text.replace(/"entry":\{.*?\},/, '"entry":null,')],
    ['installations.json', (text: string) => text.slice(0, -20)],
    ['parked.json', () => '{"version":1,"parked":{"[\\"/a\\",[\\"b\\"]]":{"demo":null}}}'],
  ])('is not lost to a damaged %s, which is named', async (name, damage) => {
    const box = await parkedIn('old');
    const folder = '~/.local/state/mcp-install';
    const damaged = damage(box.read(`${folder}/installations.json`));
    const file = box.write(`${folder}/${name}`, damaged);
    await expect(box.enable()).rejects.toThrow(`${file} is damaged`);
    expect(box.read(file)).toBe(damaged);
  });
});
