import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { eventually } from '../bridge/support.ts';
import { withBank } from './support.ts';

const OK = 'refresh_token 200';

test('twenty calls from three processes share one refresh, each time that the token expires', async () => {
  const it = await withBank();
  const { service } = it;
  await it.login();
  const agents = [it.start(), it.start(), it.start()];
  await Promise.all(agents.map((agent) => agent.initialize()));
  // A slow provider gives every process the time to collide.
  service.beforeToken = () => sleep(150);
  for (const refreshes of [[OK], [OK, OK], [OK, OK, OK]]) {
    service.expire();
    const calls = Array.from({ length: 20 }, (_, at) => agents[at % 3]!.call('whoami'));
    expect(await Promise.all(calls)).toEqual(Array(20).fill('account ada'));
    expect(service.refreshes()).toEqual(refreshes);
  }
  for (const { child } of agents) child.stdin.end();
  expect(await Promise.all(agents.map(({ exited }) => exited))).toEqual(Array(3).fill([0, null]));
});

test('later processes refresh by the clock, without trying the old token', async () => {
  const it = await withBank();
  const { service } = it;
  service.lifetimeSeconds = 2;
  // Under load, the token can expire before `login` has tried it.
  await eventually(() => it.login().catch(() => {})).toBeDefined();
  service.lifetimeSeconds = 3600;
  await sleep(2000);
  service.refused.length = 0;
  const agents = [it.start(), it.start(), it.start()];
  const calls = Array.from({ length: 20 }, (_, at) => agents[at % 3]!.call('whoami'));
  const command = it.mcpInstall(['call', 'bank', 'whoami']);
  expect(await Promise.all(calls)).toEqual(Array(20).fill('account ada'));
  expect((await command).stdout).toContain('account ada');
  expect([service.refreshes(), service.refused]).toEqual([[OK], []]);
});

test('a sign-in outlasts a provider that is down, and an agent that quits during a refresh', async () => {
  const it = await withBank();
  const { service } = it;
  await it.login();
  const agent = it.start();
  service.expire();
  service.providerIsDown = true;
  expect(await agent.call('whoami')).toContain('could not be refreshed: HTTP 503');

  service.providerIsDown = false;
  service.beforeToken = () => {
    agent.child.kill('SIGTERM');
    return sleep(300);
  };
  agent.send({ id: 'last', method: 'ping' });
  await agent.exited;
  expect(await it.start().call('whoami')).toBe('account ada');
  expect(service.refreshes()).toEqual([OK]);
});

test('a sign-in that the provider has ended is tried once, and then names login', async () => {
  const it = await withBank();
  const { service } = it;
  await it.login();
  const { grantId } = await service.provider.AccessToken.find([...service.seen][0]);
  await (await service.provider.Grant.find(grantId)).destroy();
  service.expire();
  const agent = it.start();
  for (let call = 0; call < 3; call++)
    expect(await agent.call('whoami')).toMatch(/expired.*mcp-install login bank/);
  expect(service.refreshes()).toEqual(['refresh_token 400']);
  expect(it.opened()).toEqual([]);
});
