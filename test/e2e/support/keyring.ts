import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import type { Sandbox } from '../../support/sandbox.ts';
import { debianTool } from './tools.ts';

/** A real gnome-keyring on a bus of its own, unlocked. The sandbox's commands reach it from now on. */
export async function openKeyring(sandbox: Sandbox) {
  const program = await debianTool('gnome-keyring', '/usr/bin/gnome-keyring-daemon');
  await debianTool('libsecret-tools', '/usr/bin/secret-tool');
  const env = { XDG_RUNTIME_DIR: sandbox.at('../run') };
  mkdirSync(env.XDG_RUNTIME_DIR, { recursive: true, mode: 0o700 });
  const hold = 'echo "$DBUS_SESSION_BUS_ADDRESS" && exec cat';
  const bus = sandbox.run('dbus-run-session', ['sh', '-c', hold], { env, stdin: 'pipe' });
  [sandbox.env.DBUS_SESSION_BUS_ADDRESS] = await once(createInterface(bus.stdout), 'line');

  const ask = (service: string, path: string, method: string, argument: string) =>
    sandbox.run('dbus-send', ['--print-reply', `--dest=${service}`, path, method, argument]);
  const daemon = sandbox.run(program, ['--foreground', '--unlock', '--components=secrets'], {
    env,
    input: 'a throwaway password',
  });
  // Asking the keyring itself too early would make the bus start a second, locked one.
  const [hasOwner, name] = ['org.freedesktop.DBus.NameHasOwner', 'string:org.freedesktop.secrets'];
  while (!(await ask('org.freedesktop.DBus', '/', hasOwner, name)).stdout.includes('true'))
    await setTimeout(50);

  return {
    /** As a keyring does while a dialog waits for its password. */
    freeze() {
      process.kill(daemon.pid!, 'SIGSTOP');
      return () => process.kill(daemon.pid!, 'SIGCONT');
    },
    async lock() {
      const { stdout } = await ask(
        'org.freedesktop.secrets',
        '/org/freedesktop/secrets',
        'org.freedesktop.Secret.Service.Lock',
        'array:objpath:/org/freedesktop/secrets/collection/login',
      );
      if (!stdout.includes('collection/login')) throw new Error('The keyring did not lock.');
    },
    async close() {
      daemon.kill('SIGKILL');
      bus.stdin.end();
      await Promise.all([daemon, bus]);
    },
  };
}
