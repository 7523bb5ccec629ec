import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import * as library from '../../src/index.ts';
import { agentOn } from '../bridge/support.ts';
import { CLAUDE, machine } from '../install/support.ts';
import { signInAs, startService } from './service.ts';

export const DESKTOP = '~/.config/Claude/claude_desktop_config.json';

/** A machine on which `bank` is registered for these agents, and whose browser notes each start. */
export async function withBank(agents = ['claude-code'], settings?: object) {
  const service = await startService(settings);
  onTestFinished(service.stop);
  const it = machine();
  const { host } = it;
  host.env.BROWSER = it.write('browser', `#!/bin/sh\necho "$1" >> "${it.at('opened')}"\n`);
  chmodSync(host.env.BROWSER, 0o755);
  const register = (options: library.RegisterOptions = {}) =>
    it.register({ name: 'bank', source: service.url, agents, ...options });
  if (agents.length > 0) await register();

  return {
    ...it,
    service,
    register,
    opened: () => (it.exists('opened') ? it.read('opened').trim().split('\n') : []),
    login: (options: Partial<library.LoginOptions> = {}, user = 'ada') =>
      library.login({
        name: 'bank',
        store: 'file',
        host,
        onPrompt: ({ url }) => signInAs(user, url),
        ...options,
      }),
    logout: (options: Partial<library.LogoutOptions> = {}) =>
      library.logout({ name: 'bank', host, ...options }),
    /** Starts an entry as its agent would. */
    start(file = CLAUDE, name = 'bank') {
      const { command, args } = it.entry(file, name);
      const child = spawn(command, args, { env: host.env, stdio: ['pipe', 'pipe', 'inherit'] });
      const exited = once(child, 'close');
      onTestFinished(async () => {
        child.kill('SIGKILL');
        await exited;
      });
      const agent = agentOn(child.stdin, child.stdout);
      async function call(name: string): Promise<string> {
        const { result, error } = await agent.request('tools/call', { name });
        return result?.content[0].text ?? error.message;
      }
      return { ...agent, child, exited, call };
    },
  };
}
