import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findAgent } from '../../../src/agents/registry.ts';
import { ROOT } from '../../support/sandbox.ts';
import { DRIVERS } from '../agents/drivers.ts';
import { machineWith, WITNESS } from '../agents/support.ts';
import { openKeyring } from '../support/keyring.ts';

const TSX = join(ROOT, 'node_modules/tsx/dist/loader.mjs');
const script = (name: string) => ['--import', TSX, join(import.meta.dirname, name)];

test.for(['claude-code', 'codex', 'gemini', 'opencode', 'copilot'])(
  '%s calls a tool with the sign-in of login, from a real keychain, and refreshes it',
  async (id) => {
    const driver = DRIVERS[id]!;
    const machine = await machineWith(id);
    const keyring = await openKeyring(machine);
    onTestFinished(async () => {
      await keyring.close();
      await machine.remove();
    });
    await driver.prepare?.(machine);
    const { network } = machine;
    const url = await network.start('node', [...script('serve.ts'), machine.at('log')]);
    const BROWSER = machine.write(
      'browser',
      `#!/bin/sh\nexec node ${script('browser.ts').join(' ')} "$1"\n`,
    );
    chmodSync(BROWSER, 0o755);
    const run = (...args: string[]) =>
      network.run('mcp-install', args, { env: { BROWSER }, reject: true });

    await run('register', '-a', id, '--name', 'near', '--', 'node', WITNESS, machine.at('near'));
    expect((await run('register', url, '-a', id, '--name', 'far')).stdout).toContain('login far');
    expect(JSON.parse((await run('login', 'far', '--json')).stdout).signIn.store).toBe('keychain');
    expect((await run('call', 'far', 'never')).stdout).toContain('account ada');

    const { stdout, stderr } = await driver.start({
      ...machine,
      version: findAgent(id).version!,
      variables: {},
      prompt: `CALL ${driver.tool} {}`,
      launch: (file, args, env) => network.run(file, args, { env }),
      connected: async () => {},
    });
    expect(machine.read('log').split('\n').slice(0, 4), stdout + stderr).toEqual([
      'authorization_code 200',
      'call ada',
      'refresh_token 200',
      'call ada',
    ]);
    expect((await run('doctor')).stdout).not.toContain('sign-in');
  },
);
