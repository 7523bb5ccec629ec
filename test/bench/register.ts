import { deepEqual, equal } from 'node:assert/strict';
import { closeSync, fsyncSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { createSandbox, ROOT } from '../support/sandbox.ts';
import {
  type Installed,
  inTurns,
  peakMegabytes,
  printTable,
  ratio,
  timeCommand,
} from './measure.ts';

const SIZES = { '5 KB': 5e3, '2 MB': 2e6, '20 MB': 20e6 };

/** Shaped like a real `~/.claude.json`, which grows by each project's prompt history. */
function claudeConfig(bytes: number) {
  const project = (index: number) => ({
    allowedTools: [],
    history: Array.from({ length: 8 }, (_, turn) => ({
      display: `Fix the "${index}" failure in src/módulo_${turn}.ts\n${'and explain what changed '.repeat(1 + ((index + turn) % 7))}`,
      pastedContents: {},
    })),
    mcpServers: {},
    hasTrustDialogAccepted: true,
    lastCost: index / 7,
  });
  const count = Math.ceil(bytes / JSON.stringify({ a: { b: project(3) } }, null, 2).length);
  const projects = Object.fromEntries(
    Array.from({ length: count }, (_, index) => [`/code/project-${index}`, project(index)]),
  );
  return JSON.stringify(
    { numStartups: 42, projects, mcpServers: { files: { command: 'files-mcp', args: [] } } },
    null,
    2,
  );
}

export async function benchRegister(installed: Installed) {
  const node = process.execPath;
  const peer = (name: string) => [
    node,
    join(installed.peers, 'node_modules/.bin', name),
    'node demo.js',
    '--name',
    'demo',
    '-y',
  ];
  const sandbox = createSandbox();
  const ours = [
    node,
    join(ROOT, 'dist/mcp-install.cjs'),
    ...'register --name demo -a claude-code --no-verify -- node demo.js'.split(' '),
  ];
  const contenders = {
    ours,
    'add-mcp': [...peer('add-mcp'), '-g', '-a', 'claude-code'],
    'install-mcp': [...peer('install-mcp'), '--client', 'claude-code'],
    'claude mcp add': [installed.claude, ...'mcp add -s user demo -- node demo.js'.split(' ')],
    'empty Node': [node, 'empty.cjs'],
  };
  sandbox.write('empty.cjs', '');
  const rows = [];
  for (const [size, bytes] of Object.entries(SIZES)) {
    const config = claudeConfig(bytes);
    const projects = Object.keys(JSON.parse(config).projects).length;
    const reset = () => {
      // On disk before the clock starts, or whoever syncs first would pay for it.
      const descriptor = openSync(sandbox.write('~/.claude.json', config), 'r');
      fsyncSync(descriptor);
      closeSync(descriptor);
    };
    const ms = await inTurns(contenders, bytes > 1e7 ? 11 : 31, (command) => {
      reset();
      const { ms } = timeCommand(sandbox, command);
      if (command === contenders['empty Node']) return ms;
      const after = sandbox.readJson('~/.claude.json');
      deepEqual(
        [after.mcpServers.demo.args, after.mcpServers.files.command],
        [['demo.js'], 'files-mcp'],
      );
      equal(Object.keys(after.projects).length, projects);
      return ms;
    });
    reset();
    rows.push({
      file: size,
      ...ms,
      'to the faster npm installer': ratio(Math.min(ms['add-mcp'], ms['install-mcp']) / ms.ours),
      'to Claude Code': ratio(ms['claude mcp add'] / ms.ours),
      'our peak MB': peakMegabytes(sandbox, installed, contenders.ours),
    });
  }
  sandbox.remove();
  printTable('Registering a command in ~/.claude.json, ms', rows);
}
