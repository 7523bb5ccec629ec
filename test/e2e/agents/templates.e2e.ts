import { createInterface } from 'node:readline';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { TemplateId } from '../../../src/core/project.ts';
import { fixtureFiles } from '../../contract/fixtures.ts';
import { HTTP_TEMPLATES } from '../../support/http-server.ts';
import { builtProject } from '../../support/projects.ts';
import { usePythonProject } from '../python/support.ts';
import { type Machine, machineWith, modelSees } from './support.ts';

const POLL = { timeout: 60_000, interval: 50 };

async function machineWithShop(agent: string, template: TemplateId) {
  const machine = await machineWith(agent);
  onTestFinished(machine.remove);
  return { machine, project: await builtProject(machine, { template }, fixtureFiles(template)) };
}

/** Drives Codex as its editor extensions do, since only then can a user be asked. */
async function startCodex({ network, cwd }: Machine) {
  const codex = network.run('codex', ['app-server'], { stdin: 'pipe' });
  onTestFinished(async () => {
    codex.stdin.end();
    await codex;
  });
  const said: any[] = [];
  createInterface(codex.stdout).on('line', (line) => said.push(JSON.parse(line)));
  const send = (message: object) => codex.stdin.write(`${JSON.stringify(message)}\n`);
  async function next(matches: (message: any) => boolean) {
    await expect.poll(() => said.some(matches) || JSON.stringify(said), POLL).toBe(true);
    return said.splice(said.findIndex(matches), 1)[0];
  }
  async function request(method: string, params: object) {
    send({ id: method, method, params });
    return (await next(({ id }) => id === method)).result;
  }
  await request('initialize', { clientInfo: { name: 'test', version: '1' } });
  send({ method: 'initialized' });

  async function call(tool: string, args: object) {
    const { thread } = await request('thread/start', { cwd });
    const input = [{ type: 'text', text: `CALL mcp__shop__${tool} ${JSON.stringify(args)}` }];
    const { turn } = await request('turn/start', { threadId: thread.id, input });
    return { threadId: thread.id, turnId: turn.id };
  }
  return { send, next, request, call };
}

async function askAndCancel(machine: Machine, command: [string, string[]]) {
  const key = 'k'.repeat(32);
  const env = { PORT: '0', MCP_API_KEY: key };
  const server = machine.network.run(...command, { env });
  onTestFinished(() => void server.kill());
  const log: string[] = [];
  createInterface(server.stderr).on('line', (line) => log.push(line));
  await expect.poll(() => log.join(), POLL).toContain('listening');
  machine.write(
    '~/.codex/config.toml',
    `model = "stand-in"
model_provider = "local"
[model_providers.local]
name = "local"
base_url = "${machine.model}/v1"
wire_api = "responses"
[mcp_servers.shop]
url = "${JSON.parse(log.find((line) => line.includes('listening'))!).url}"
http_headers = { Authorization = "Bearer ${key}" }
default_tools_approval_mode = "approve"
required = true
`,
  );
  const codex = await startCodex(machine);

  await codex.call('fixture_ask', { about: 'Word', rounds: 2 });
  for (const word of ['Word 1', 'Word 2']) {
    const { id, params } = await codex.next(
      ({ method }) => method === 'mcpServer/elicitation/request',
    );
    expect(params.message).toBe(word);
    codex.send({ id, result: { action: 'accept', content: { word } } });
  }
  const { params } = await codex.next(
    ({ method, params }) => method === 'item/completed' && params.item.type === 'agentMessage',
  );
  expect(params.item.text).toMatch(/"words":\s*\[\s*"Word 1",\s*"Word 2"\s*\]/);
  expect(log.join()).toContain('"method":"initialize"');

  const turn = await codex.call('fixture_wait', { ms: 600_000 });
  await expect.poll(() => log, POLL).toContain('wait started');
  await codex.request('turn/interrupt', turn);
  await expect.poll(() => log, POLL).toContain('wait stopped');
  await expect.poll(() => log.join(), POLL).toContain('notifications/cancelled');
}

test.each(HTTP_TEMPLATES)(
  'Codex is asked for input by %s, and cancels a call',
  async (template) => {
    const { machine, project } = await machineWithShop('codex', template);
    await askAndCancel(machine, ['node', [project.entry]]);
  },
);

describe('python', () => {
  const { setup } = usePythonProject();

  test('asks Codex for input, and has a call cancelled by it', async () => {
    const machine = await machineWith('codex');
    onTestFinished(machine.remove);
    await askAndCancel(machine, setup.command);
  });
});

test.each(['sdk', 'raw'] as const)(
  'Claude Code gets its answer when a child of %s inherits stdout',
  async (template) => {
    const { machine, project } = await machineWithShop('claude-code', template);
    const register = [
      'register',
      '--name',
      'shop',
      '-a',
      'claude-code',
      '--',
      'node',
      project.entry,
    ];
    await machine.mcpInstall(register, { reject: true });
    expect(await modelSees(machine, 'shop__fixture_child', {})).toBe('{"ok":true}');
  },
);
