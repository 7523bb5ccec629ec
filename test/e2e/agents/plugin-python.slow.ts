import { delimiter } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { projectAt } from '../../support/projects.ts';
import { installerSettings } from '../../support/sandbox.ts';
import { editJson } from '../support/routes.ts';
import { condaTool } from '../support/tools.ts';
import { PLUGIN_DRIVERS, pluginUser } from './plugins.ts';
import { machineWith } from './support.ts';

const VISIT = `import os

from mcp.types import ToolAnnotations

from ..mcp_support import asset_path, data_path
from ..server import server


@server.tool(title="Visit", annotations=ToolAnnotations(read_only_hint=True))
def visit() -> str:
    """Notes what the server finds around it."""
    seen = asset_path("greeting.txt").read_text() + os.environ["SHOP_TOKEN"]
    data_path("visit.txt").write_text(seen)
    return seen
`;

test.each(Object.keys(PLUGIN_DRIVERS))('%s runs a Python plugin from a folder', async (id) => {
  const machine = await machineWith(id);
  onTestFinished(machine.remove);
  machine.env.PATH = `${await condaTool('uv')}${delimiter}${machine.env.PATH}`;
  const installing = { env: installerSettings(), reject: true };
  await machine.createMcpServer(
    ['../shop', '-t', 'python', '--no-install', '--no-git'],
    installing,
  );
  const project = projectAt(machine, '../shop');
  project.write('src/shop_mcp/tools/visit.py', VISIT);
  project.write('greeting.txt', 'hello ');
  editJson(project, 'mcp-server.json', {
    assets: ['greeting.txt'],
    variables: { SHOP_TOKEN: { required: true, secret: true } },
  });
  await machine.createMcpServer(['pack', 'plugin'], { ...installing, cwd: project.root });

  // The agent has no network, so its uv takes the packages from a cache that this fills.
  await machine.run('cp', ['-r', project.at('shop-plugin/server'), '../warm']);
  await machine.run('uv', ['sync', '--no-dev', '--project', '../warm'], installing);
  const index = /registry = (".*?")/.exec(machine.read('../warm/uv.lock'))![1];
  machine.write('~/.config/uv/uv.toml', `offline = true\nindex-url = ${index}\n`);

  const { validate, install } = PLUGIN_DRIVERS[id]!;
  const user = pluginUser(id, machine, { SHOP_TOKEN: 'mine' });
  await user.run([validate ?? [], install].flat(), project.at('shop-plugin'));
  const printed = await user.call('visit');
  const file = '~/.local/share/mcp-servers/shop/visit.txt';
  expect(machine.exists(file) && machine.read(file), printed).toBe('hello mine');
});
