import { spawn } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { AGENTS } from '../../src/agents/registry.ts';
import { actions, CODEX, machine } from '../install/support.ts';
import { call, launching } from '../launcher/support.ts';
import { agentOn, sendJson, serve } from './support.ts';

const DESKTOP = '~/.config/Claude/claude_desktop_config.json';

test.each(['http', 'sse'] as const)(
  'every agent takes %s, natively where it can',
  async (transport) => {
    const it = machine();
    it.host.env.HTTPS_PROXY = 'http://proxy.test:1';
    const source = 'https://a.test/mcp';
    const options = { source, transport, agents: AGENTS.map(({ id }) => id) };
    const { notes } = await it.register(options);
    const bridged = AGENTS.filter(({ name }) =>
      notes.some((note) => note.includes(`launcher in ${name},`)),
    );
    expect(bridged).toEqual(AGENTS.filter(({ dialect }) => !dialect[transport]));
    expect(actions(await it.register(options)).filter((one) => !one.endsWith('unchanged'))).toEqual(
      [],
    );
    expect(JSON.stringify(await it.list({ agents: ['claude-desktop'] }))).toContain(source);
  },
);

test('an agent that withholds the proxy passes it on by name, until its entry is a URL again', async () => {
  const it = machine();
  it.host.env.HTTPS_PROXY = 'http://me:pa55word@proxy.test:1';
  const agents = ['codex', 'claude-desktop'];
  const { notes } = await it.register({ source: 'https://a.test/sse', agents });
  expect(it.read(CODEX)).toContain('env_vars = ["HTTPS_PROXY"]');
  expect(notes.join()).toContain('Claude Desktop does not pass on HTTPS_PROXY');
  expect(it.read(CODEX) + it.read(DESKTOP)).not.toContain('pa55word');

  delete it.host.env.HTTPS_PROXY;
  expect(actions(await it.register({ source: 'https://a.test/sse', agents }))).toEqual(
    agents.map((id) => `${id} unchanged`),
  );
  await it.register({ source: 'https://a.test/mcp', agents });
  expect(it.read(CODEX)).not.toMatch(/env|command/);
});

test("replaces mcp-remote's entry, and goes through a proxy with the headers", async () => {
  const it = machine();
  const source = 'http://a.test/mcp';
  it.setServers(DESKTOP, { demo: { command: 'npx', args: ['mcp-remote', source] } });
  const report = await it.register({
    source,
    agents: ['claude-desktop'],
    headers: { 'X-Team': 'blue' },
  });
  expect(actions(report)).toEqual(['claude-desktop updated']);

  const proxy = await serve(({ json }, response) =>
    sendJson(response, { id: json.id, result: {} }),
  );
  const { command, args } = it.entry(DESKTOP);
  const child = spawn(command, args, {
    env: { ...it.host.env, HTTP_PROXY: new URL(proxy.url).origin },
  });
  onTestFinished(() => void child.kill());
  const agent = agentOn(child.stdin, child.stdout);
  for (let call = 0; call < 3; call++) expect(await agent.request('ping')).toHaveProperty('result');
  expect(proxy.seen.map(({ url, headers }) => [url, headers['x-team']])).toEqual(
    Array(3).fill([source, 'blue']),
  );
});

test('with a late start, a call fails at once if the server now refuses the handshake', async () => {
  let isOpen = true;
  const { url } = await serve(({ json: { id, method, params } }, response) => {
    if (!isOpen) return response.writeHead(401).end();
    if (id === undefined) return response.writeHead(202).end();
    const serverInfo = { name: 'far', version: '1' };
    const result = { ...params, capabilities: {}, serverInfo };
    const error = { code: -32601, message: 'Unknown' };
    sendJson(response, method === 'initialize' ? { id, result } : { id, error });
  });
  const it = launching();
  await it.register({ source: url, lazy: true });
  await (await it.session()).ask(call(2, 'any'));
  isOpen = false;
  const { opened, ask } = await it.session();
  expect(opened).toHaveProperty('result');
  expect((await ask(call(2, 'any'))).error.message).toContain('refused initialize');
});
