import { readFileSync, rmSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { encodeEntry } from '../../../src/agents/encode.ts';
import { locate } from '../../../src/agents/locations.ts';
import { findAgent } from '../../../src/agents/registry.ts';
import { editConfig } from '../../../src/config/file.ts';
import { CONNECT } from './connect.ts';
import { type Machine, machineWith, WITNESS } from './support.ts';

// Each row is a server of its own, so that one start of an agent judges the whole table.

interface Row {
  /** The rule that doctor reports, or `disabled`. A healthy set-up has neither. */
  says?: string;
  scope?: 'project';
  /** Runs before the witness, in its process. */
  prelude?: string;
  spec?: object;
  /** Fields added to the entry as they are. */
  fields?: object;
  /** Where the entry goes, if not in the agent's own file. */
  file?: string;
  /** A setting that goes with it: file, path and value. */
  setting?: [string, string[], unknown];
}

const needs = (name: string) => `if (process.env.${name} !== 'yes') process.exit(1);`;
const sleeps = (ms: number) => `await new Promise((done) => globalThis.setTimeout(done, ${ms}));`;

const EVERYWHERE: Record<string, Row> = {
  healthy: {},
  crashes: { prelude: 'process.exit(1);', says: 'start-failed' },
  gone: { spec: { command: '/no/such/program' }, says: 'dead-path' },
  referred: { prelude: needs('SHOP_KEY'), spec: { env: { SHOP_KEY: [{ variable: 'SHOP_KEY' }] } } },
  inherited: { prelude: needs('SHOP_MODE') },
  'inherited-key': { prelude: needs('SHOP_KEY') },
  project: { scope: 'project' },
};

const foreign = (field: string, text: string): Row => ({
  prelude: needs('MODE'),
  fields: { [field]: { MODE: text } },
  says: 'reference-ignored',
});
const slow = (fields: object): Row => ({ prelude: sleeps(6000), fields, says: 'slow-start' });
const off = (...setting: NonNullable<Row['setting']>): Row => ({ setting, says: 'disabled' });
const UNTRUSTED: Row = { scope: 'project', says: 'folder-untrusted' };
const WITHHELD = { says: 'start-failed' };

const OWN: Record<string, Record<string, Row>> = {
  'claude-code': {
    foreign: foreign('env', '$SHOP_MODE'),
    slow: { prelude: sleeps(18_000), says: 'slow-start' },
    'disabled-field': { fields: { disabled: true } },
    refused: {
      scope: 'project',
      ...off('.claude/settings.local.json', ['disabledMcpjsonServers'], ['refused']),
    },
    'in-settings': { file: '~/.claude/settings.json', says: 'wrong-file' },
    'in-mcp-json': { file: '~/.claude/mcp.json', says: 'wrong-file' },
    'in-dot-claude': { file: '.claude/.mcp.json', says: 'wrong-file' },
    'in-local-settings': { file: '.claude/settings.local.json', says: 'wrong-file' },
  },
  codex: {
    inherited: WITHHELD,
    'inherited-key': WITHHELD,
    foreign: foreign('env', '$SHOP_MODE'),
    slow: slow({ startup_timeout_sec: 2 }),
    off: { fields: { enabled: false }, says: 'disabled' },
    project: UNTRUSTED,
  },
  gemini: {
    'inherited-key': WITHHELD,
    slow: slow({ timeout: 2000 }),
    excluded: off('~/.gemini/settings.json', ['mcp', 'excluded'], ['excluded']),
    Flagged: off('~/.gemini/mcp-server-enablement.json', ['flagged'], { enabled: false }),
    'in-mcp-json': { file: '~/.gemini/mcp.json', says: 'wrong-file' },
    project: UNTRUSTED,
  },
  qwen: {
    foreign: foreign('env', '{env:SHOP_MODE}'),
    excluded: off('~/.qwen/settings.json', ['mcp', 'excluded'], ['excluded']),
    slow: slow({ discoveryTimeoutMs: 2000 }),
    project: UNTRUSTED,
  },
  opencode: {
    foreign: foreign('environment', '${SHOP_MODE}'),
    slow: slow({ timeout: 2000 }),
    off: { fields: { enabled: false }, says: 'disabled' },
  },
  copilot: {
    foreign: foreign('env', '{env:SHOP_MODE}'),
    off: { fields: { disabled: true }, says: 'disabled' },
    listed: off('~/.copilot/settings.json', ['disabledMcpServers'], ['listed']),
    project: UNTRUSTED,
  },
};

/** What the user's yes to the agent's question leaves behind. */
const TRUST: Record<string, (machine: Machine, folder: string) => Promise<unknown>> = {
  codex: (machine, folder) =>
    set(machine, ['~/.codex/config.toml', ['projects', folder], { trust_level: 'trusted' }]),
  gemini: (machine, folder) =>
    set(machine, ['~/.gemini/trustedFolders.json', [folder], 'TRUST_FOLDER']),
  qwen: ({ network }) => network.run('qwen', ['mcp', 'approve', 'project'], { reject: true }),
  copilot: (machine, folder) =>
    set(machine, ['~/.copilot/config.json', ['trustedFolders'], [folder]]),
};

const ENV = {
  SHOP_KEY: 'yes',
  SHOP_MODE: 'yes',
  MCP_TIMEOUT: '15000',
  // Leaves trust to Gemini's own file.
  GEMINI_CLI_TRUST_WORKSPACE: '',
};

function set(machine: Machine, [file, path, value]: NonNullable<Row['setting']>) {
  const format = file.endsWith('.toml') ? 'toml' : 'json';
  return editConfig({ path: machine.at(file), format }, [path], () => [{ path, value } as any]);
}

async function install(machine: Machine, id: string, name: string, row: Row) {
  const { host, at, write } = machine;
  const script = write(`servers/${name}.mjs`, `${row.prelude ?? ''}\n${readFileSync(WITNESS)}`);
  const args = [script, at(`${name}.log`)];
  const spec = { transport: 'stdio', command: 'node', args, env: {}, ...row.spec } as any;
  const location = locate(findAgent(id), row.scope ?? 'user', host);
  const entry = { ...encodeEntry(location, name, spec, host).entry, ...row.fields };
  await set(machine, [row.file ?? location.file.path, [...location.key, name], entry]);
  if (row.setting) await set(machine, row.setting);
}

/** The servers that the agent connected to, and what doctor makes of each. */
async function verdicts(machine: Machine, id: string, names: string[]) {
  const args = ['doctor', '-a', id, '--trust', '--json'];
  const report = JSON.parse((await machine.mcpInstall(args, { env: ENV })).stdout);
  for (const name of names) rmSync(machine.at(`${name}.log`), { force: true });
  const { stdout, stderr } = await CONNECT[id]!(machine, ENV, machine.cwd);

  const statusOf = (name: string) => report.servers.find((one: any) => one.name === name)?.status;
  const connected = names.filter((name) => machine.exists(`${name}.log`));
  const promised = names.filter((name) => statusOf(name) === 'connected');
  expect(promised, stdout + stderr).toEqual(connected);
  const rulesOf = (name: string) =>
    report.findings.filter((one: any) => one.server === name).map((one: any) => one.rule);
  return { connected, saidOf: (name: string) => [statusOf(name), ...rulesOf(name)] };
}

async function setUp(id: string, rows: [string, Row][]) {
  const machine = await machineWith(id);
  onTestFinished(machine.remove);
  await machine.run('git', ['init'], { reject: true });
  for (const [name, row] of rows) await install(machine, id, name, row);
  return machine;
}

describe.each(Object.keys(OWN))('doctor and %s agree', (id) => {
  const rows = Object.keys({ ...EVERYWHERE, ...OWN[id] }).map((name): [string, Row] => [
    name,
    { ...EVERYWHERE[name], ...OWN[id]![name] },
  ]);
  const names = rows.map(([name]) => name);
  const saying = (...rules: unknown[]) =>
    rows.filter(([, { says }]) => rules.includes(says)).map(([name]) => name);

  test('on each set-up, and again after --fix and enable', async () => {
    const machine = await setUp(id, rows);
    await TRUST[id]?.(machine, machine.cwd);

    const { connected, saidOf } = await verdicts(machine, id, names);
    expect(connected).toEqual(saying(undefined, 'folder-untrusted'));
    for (const [name, { says }] of rows) {
      if (!connected.includes(name)) expect(saidOf(name), name).toContain(says);
    }

    const mended = [...saying('disabled'), ...saying('wrong-file')];
    await machine.mcpInstall(['doctor', '-a', id, '--fix', '--trust', '--timeout', '1s']);
    for (const name of saying('disabled')) {
      await machine.mcpInstall(['enable', name, '-a', id], { reject: true });
    }
    expect((await verdicts(machine, id, mended)).connected).toEqual(mended);
  });

  test.runIf(TRUST[id])('on a folder that it does not trust', async () => {
    const machine = await setUp(id, [['project', UNTRUSTED]]);
    const { connected, saidOf } = await verdicts(machine, id, ['project']);
    expect([connected, saidOf('project')]).toEqual([[], expect.arrayContaining([UNTRUSTED.says])]);
  });
});
