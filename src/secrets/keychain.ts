import { once } from 'node:events';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import manifest from '../../package.json' with { type: 'json' };
import { CodedError } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { writeAtomically } from '../system/atomic-write.ts';
import { startProcess } from '../system/process.ts';

export interface Keychain extends Pick<Host, 'env' | 'platform'> {
  /** The store's folder, which holds our copy of the native library. */
  folder: string;
  /** The D-Bus address at which the keychain last answered. */
  bus?: string;
  signal?: AbortSignal;
}

const LIBRARY = '@napi-rs/keyring';
/** Long enough to answer a dialog that asks for the keychain's password. */
const LONGEST_WAIT_S = 20;
/** The library's words for a store that is there and refuses, and those of macOS. */
const NO_ACCESS = /Couldn't access platform|interaction is not allowed/i;

// A process of its own makes the call: one that waits for a dialog can be killed, where a thread
// cannot, and the library reads the D-Bus address from its process's environment alone.
// Without the `linux` option it would fall back to the kernel's keyring, which a reboot empties.
// It gives up on D-Bus after two seconds, which a keyring can take at login, so it is asked again.
const HELPER = `
const { library, account, method, args } = JSON.parse(require('node:fs').readFileSync(0, 'utf8'));
let reply;
do {
  try {
    const { Entry } = require(library);
    const entry = new Entry('mcp-install', account, { linux: { store: 'secret-service' } });
    reply = { value: entry[method](...args) };
  } catch (error) {
    reply = { error: String(error.message) };
  }
} while (/Did not receive a reply/.test(reply.error) && process.uptime() < ${LONGEST_WAIT_S});
process.stdout.write(JSON.stringify(reply));`;

export async function readKeychain(
  keychain: Keychain,
  account: string,
): Promise<string | undefined> {
  const value = await call(keychain, account, 'getPassword');
  return typeof value === 'string' ? value : undefined;
}

export async function writeKeychain(
  keychain: Keychain,
  account: string,
  value: string,
): Promise<void> {
  await call(keychain, account, 'setPassword', value);
}

async function call(
  keychain: Keychain,
  account: string,
  method: string,
  ...args: string[]
): Promise<unknown> {
  const bus = busAddress(keychain);
  if (usesBus(keychain) && !bus) throw noKeychain('there is no D-Bus session');
  const library = libraryIn(keychain.folder);
  if (!existsSync(library)) copyLibrary(keychain.folder);
  const { child, tree } = startProcess([process.execPath, '-e', HELPER], {
    env: {
      ...keychain.env,
      DBUS_SESSION_BUS_ADDRESS: bus,
      NODE_OPTIONS: undefined,
      // In an editor's extension, `execPath` is the editor.
      ELECTRON_RUN_AS_NODE: '1',
    },
    stdio: ['pipe', 'pipe', 'ignore'],
    signal: keychain.signal,
  });
  let isLate = false;
  const timer = setTimeout(() => {
    isLate = true;
    tree.kill();
  }, LONGEST_WAIT_S * 1000);
  child.stdin?.on('error', () => {}).end(JSON.stringify({ library, account, method, args }));
  const [output] = await Promise.all([
    child.stdout && text(child.stdout),
    once(child, 'close'),
  ]).finally(() => clearTimeout(timer));
  keychain.signal?.throwIfAborted();
  if (isLate) throw locked(`did not answer in ${LONGEST_WAIT_S} s, and may be locked`);
  const { value, error } = output ? JSON.parse(output) : { value: null, error: 'it crashed' };
  if (error === undefined) return value;
  throw NO_ACCESS.test(error) ? locked('is locked') : noKeychain(error);
}

function usesBus({ platform }: Keychain): boolean {
  return platform !== 'darwin' && platform !== 'win32';
}

/** Codex and some desktop agents do not pass the address on to the servers that they start. */
export function busAddress(keychain: Keychain): string | undefined {
  if (!usesBus(keychain)) return undefined;
  const { env, bus } = keychain;
  const uid = process.getuid?.();
  const usual = `unix:path=${env.XDG_RUNTIME_DIR || `/run/user/${uid}`}/bus`;
  const isOurs = (address: string | undefined): boolean => {
    const path = /^unix:path=([^,;]+)/.exec(address ?? '')?.[1];
    if (!path) return Boolean(address);
    return existsSync(path) && statSync(path).uid === uid;
  };
  return env.DBUS_SESSION_BUS_ADDRESS || [bus, usual].find(isOurs);
}

function libraryIn(folder: string): string {
  return join(folder, `keyring-${process.platform}-${process.arch}.node`);
}

/** The launcher outlives this package, so the store keeps the one file that reaches the keychain. */
export function copyLibrary(folder: string): void {
  const require = createRequire(import.meta.filename);
  let original: string | undefined;
  try {
    // Outside our package, another version may be found, and an old one ignores the `linux` option.
    if (require(`${LIBRARY}/package.json`).version === manifest.dependencies[LIBRARY]) {
      const binding = require(LIBRARY);
      original = Object.values(require.cache).find(
        (it) => it?.filename?.endsWith('.node') && it.exports.Entry === binding.Entry,
      )?.filename;
    }
  } catch {
    // It is reported below.
  }
  if (!original) throw noKeychain(`${LIBRARY} is missing, or does not load here`);
  const [bytes, copy] = [readFileSync(original), libraryIn(folder)];
  if (!existsSync(copy) || !bytes.equals(readFileSync(copy))) writeAtomically(copy, bytes);
}

function noKeychain(reason: string): CodedError {
  return new CodedError('no-keychain', `No system keychain is within reach: ${reason}.`, {
    hint: 'Start one, or keep the value in a file that only you can read, with --store file.',
  });
}

function locked(state: string): CodedError {
  return new CodedError('keychain-locked', `The system keychain ${state}.`, {
    hint: 'Unlock it, then try again.',
  });
}
