import { readFileSync, rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { CONNECT } from './connect.ts';
import { AWKWARD, type Machine, machineWith, WITNESS } from './support.ts';

/** Where each starts, to find a project's script. Gemini CLI and Qwen Code do not look upward. */
const STARTS_IN: Record<string, string> = {
  gemini: '.',
  qwen: '.',
  opencode: 'sub',
  copilot: 'sub',
};

async function registerInProject({ at, write, run, network, mcpInstall }: Machine, id: string) {
  await run('git', ['init'], { reject: true });
  write('sub/file', '');
  write('~/.copilot/config.json', JSON.stringify({ trustedFolders: [at('.')] }));
  const log = JSON.stringify(at('project.log'));
  write('tools/witness.mjs', `process.argv[2] = ${log};\n${readFileSync(WITNESS)}`);
  const args = ['register', 'tools/witness.mjs', '-a', id, '-s', 'project', '--no-verify'];
  await mcpInstall(args, { reject: true });
  if (id === 'qwen') await network.run('qwen', ['mcp', 'approve', 'witness'], { reject: true });
}

test.each(Object.keys(CONNECT))(
  '%s connects to what is on, with its references and arguments',
  async (id) => {
    const machine = await machineWith(id);
    onTestFinished(machine.remove);
    const { network, at, read } = machine;
    const url = await network.start('node', [WITNESS, at('http.log'), '--http']);
    const register = (args: string[]) =>
      network.run('mcp-install', ['register', '-a', id, ...args], {
        env: { WITNESS_TOKEN: 'at-registration' },
        reject: true,
      });

    const command = ['node', WITNESS, at('stdio.log'), ...AWKWARD];
    await register(['--name', 'near', '-e', 'WITNESS_TOKEN', '--', ...command]);
    await register([url, '--name', 'far', '-H', 'Authorization: Bearer ${WITNESS_TOKEN}']);
    await register(['--name', 'off', '--no-verify', '--', 'node', WITNESS, at('off.log')]);
    await machine.mcpInstall(['disable', 'off'], { reject: true });
    const logs = ['stdio.log', 'http.log'];
    for (const log of logs) rmSync(at(log));
    const folder = STARTS_IN[id];
    if (folder) await registerInProject(machine, id);

    const env = { WITNESS_TOKEN: 'at-launch' };
    const { stdout, stderr } = await CONNECT[id]!(machine, env, at(folder ?? '.'));

    expect(machine.exists('project.log'), stdout + stderr).toBe(Boolean(folder));
    expect([...logs, 'off.log'].filter(machine.exists), stdout + stderr).toEqual(logs);
    expect(logs.map((log) => JSON.parse(read(log).split('\n')[0]!))).toEqual([
      { token: 'at-launch', args: AWKWARD },
      { authorization: 'Bearer at-launch' },
    ]);
  },
);
