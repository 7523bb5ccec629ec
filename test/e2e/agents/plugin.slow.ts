import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { linkModules, projectAt } from '../../support/projects.ts';
import { editJson } from '../support/routes.ts';
import { PLUGIN_DRIVERS, pluginUser } from './plugins.ts';
import { machineWith } from './support.ts';

const AUTHORS_TOKEN = 'authors-0123456789abcdef';
const VISITS = '~/.local/share/mcp-servers/shop/visits.jsonl';

const VISIT = `import { appendFileSync, readFileSync } from 'node:fs';
import semver from 'semver';
import * as z from 'zod';
import { workspaceOf } from '../commands/settings.ts';
import { assetPath, dataPath, defineTool } from '../mcp/index.ts';

export default defineTool({
  name: 'visit',
  title: 'Visit',
  description: 'Notes what the server finds around it.',
  input: z.strictObject({}),
  annotations: { readOnlyHint: true },
  run() {
    const { SHOP_TOKEN: token, SHOP_REGION: region } = process.env;
    const asset = readFileSync(assetPath('commands/release.md'), 'utf8');
    const workspace = workspaceOf(process.env);
    const seen = { asset, major: semver.major(asset), token, region, workspace };
    appendFileSync(dataPath('visits.jsonl'), JSON.stringify(seen) + '\\n');
    return seen;
  },
});
`;

test.each(Object.keys(PLUGIN_DRIVERS))(
  '%s installs a plugin from git, calls it, and keeps its data through an update',
  async (id) => {
    const machine = await machineWith(id);
    onTestFinished(machine.remove);
    const strictly = { reject: true };
    const git = (...args: string[]) => machine.run('git', args, strictly);
    // Settings that many people have, and that would drop or rewrite the server's files.
    machine.write('~/.config/git/ignore', 'node_modules\ndist\n');
    machine.write(
      '~/.gitconfig',
      '[user]\nname = A\nemail = a@example.com\n[core]\nautocrlf = true\n',
    );
    await git('init', '--bare', '--initial-branch=main', '../host/shop.git');
    await git('clone', '../host/shop.git', '../clone');
    const host = await machine.network.start('node', [
      join(import.meta.dirname, '../support/git-http.mjs'),
      machine.at('../host'),
    ]);

    const create = ['../shop', '--with', 'cli', '--no-install', '--no-git'];
    await machine.createMcpServer(create, strictly);
    const project = projectAt(machine, '../shop');
    linkModules(project.root);
    project.write('src/tools/visit.ts', VISIT);
    project.write('.env', `SHOP_TOKEN=${AUTHORS_TOKEN}\n`);
    editJson(project, 'mcp-server.json', {
      assets: ['commands'],
      variables: { SHOP_TOKEN: { required: true, secret: true }, SHOP_REGION: { default: 'eu' } },
    });
    async function release(version: string) {
      editJson(project, 'package.json', { version });
      project.write('commands/release.md', `${version}\n`);
      const pack = ['pack', 'plugin', '--out', '../clone'];
      await machine.createMcpServer(pack, { ...strictly, cwd: project.root });
      await git('-C', '../clone', 'add', '--all');
      await git('-C', '../clone', 'commit', '--message', version);
      await git('-C', '../clone', 'push', 'origin', 'HEAD:main');
    }

    const { validate, install, update, skills } = PLUGIN_DRIVERS[id]!;
    const user = pluginUser(id, machine, { SHOP_TOKEN: 'the "user" has one', PWD: machine.cwd });
    const visits = async () => {
      const printed = await user.call('visit');
      expect(machine.exists(VISITS), printed).toBe(true);
      const lines = machine.read(VISITS).trim().split('\n');
      return lines.map((line) => JSON.parse(line));
    };
    const around = { token: 'the "user" has one', region: 'eu', workspace: machine.cwd };
    const first = { asset: '1.0.0\n', major: 1, ...around };

    await release('1.0.0');
    if (validate) await user.run([validate], machine.at('../clone'));
    await user.run(install, `${host}/shop.git`);
    expect(await user.run([skills[0]])).toMatch(skills[1]);
    expect(await visits()).toEqual([first]);

    await release('2.0.0');
    await user.run(update);
    expect(await visits()).toEqual([first, { asset: '2.0.0\n', major: 2, ...around }]);

    const found = await machine.run('grep', ['-rlF', AUTHORS_TOKEN, machine.root]);
    expect(found.stdout).toBe(project.at('.env'));
  },
);
