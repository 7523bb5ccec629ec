import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CodedError, usageError, withHint } from '../core/errors.ts';
import type { Context, Host } from '../core/host.ts';
import { secretKeysIn, secretReference, type Value } from '../core/values.ts';
import { writeAtomically } from '../system/atomic-write.ts';
import { withLock } from '../system/lock.ts';
import { busAddress, type Keychain, readKeychain, writeKeychain } from './keychain.ts';
import { type Item, readStoreFile, type StoreFile, type StoreKind } from './store-file.ts';

export interface StoreOptions extends Pick<Context, 'confirm' | 'signal'> {
  /** Default: where the secret is now, else the keychain. */
  store?: StoreKind;
}

const LONGEST_VALUE = 1_000_000;
const CIPHER = 'aes-256-gcm';
const [KEY_BYTES, IV_BYTES, TAG_BYTES] = [32, 12, 16];

/**
 * Values, encrypted in one file. Only the encryption key goes in the system's keychain, as Windows
 * holds too little there for an OAuth record. With `file`, the key is a file of its own.
 */
export class SecretStore {
  readonly folder: string;
  private readonly file: string;
  /** Encryption keys by their id, so that the keychain is asked once. */
  private readonly keys = new Map<string, Promise<Buffer | undefined>>();

  constructor(
    stateFolder: string,
    private readonly machine: Pick<Host, 'env' | 'platform'>,
  ) {
    this.folder = join(stateFolder, 'secrets');
    this.file = join(this.folder, 'secrets.json');
  }

  /** The user's own secrets. A name with a colon is one of ours, such as a sign-in. */
  list(): Pick<Item, 'name' | 'store' | 'updated'>[] {
    const own = this.read().items.filter(({ name }) => !name.includes(':'));
    return own.map(({ name, store, updated }) => ({ name, store, updated }));
  }

  has(name: string): boolean {
    return this.storeOf(name) !== undefined;
  }

  storeOf(name: string): StoreKind | undefined {
    return this.read().items.find((item) => item.name === name)?.store;
  }

  async get(name: string, signal?: AbortSignal): Promise<string | undefined> {
    const stored = this.read();
    const item = stored.items.find((it) => it.name === name);
    if (!item) return undefined;
    const key = await this.readKey(item.store, item.keyId, stored, signal).catch((error) => {
      throw withHint(
        error,
        'no-keychain',
        'Run mcp-install doctor in the desktop session that has the keychain, then try again.',
      );
    });
    const value = key && decrypt(item, key);
    const isElsewhere = item.store === 'keychain' && this.currentBus(stored) !== stored.bus;
    // So that an agent which hides the address finds this session too. Reading must not fail for it.
    if (key && isElsewhere)
      await this.locked((it) => Object.assign(it, { bus: this.currentBus(it) })).catch(() => {});
    if (value !== undefined) return value;
    const where = item.store === 'file' ? this.folder : 'the system keychain';
    const cause = key ? `${this.file} is damaged` : `its key is no longer in ${where}`;
    const isOwn = !name.includes(':');
    const what = isOwn ? `The secret ${name}` : 'The sign-in';
    throw new CodedError('secret-unreadable', `${what} cannot be read: ${cause}.`, {
      hint: isOwn ? `Set it again: mcp-install secret set ${name}` : 'Sign in again.',
    });
  }

  /** What the values' `${secret:KEY}` stand for, in the form that `expandValue` takes variables. */
  async valuesFor(values: readonly Value[], signal?: AbortSignal): Promise<Record<string, string>> {
    const found: Record<string, string> = {};
    for (const key of secretKeysIn(values)) {
      const value = await this.get(key, signal);
      if (value === undefined) throw missingSecret(key);
      found[secretReference(key).variable] = value;
    }
    return found;
  }

  /** The store that a new secret can be written to. With no keychain, the user is asked about a file. */
  async choose({ store, confirm, signal }: StoreOptions = {}): Promise<StoreKind> {
    try {
      await this.locked((stored) => this.currentKey(store ?? 'keychain', stored, signal), signal);
      return store ?? 'keychain';
    } catch (error) {
      const isAbsent = !store && error instanceof CodedError && error.code === 'no-keychain';
      const question = 'Keep it in a file that only you can read?';
      if (isAbsent && (await confirm?.(`${error.message}\n${question}`))) return 'file';
      throw error;
    }
  }

  async set(name: string, value: string, options: StoreOptions = {}): Promise<StoreKind> {
    const { signal } = options;
    if (Buffer.byteLength(value) > LONGEST_VALUE)
      throw usageError('bad-secret', 'A secret is at most 1 MB.', 'Give a shorter value.');
    const store = options.store ?? this.storeOf(name) ?? (await this.choose(options));
    await this.locked(async (stored) => {
      const { id, key } = await this.currentKey(store, stored, signal);
      const updated = new Date().toISOString();
      const item = { name, store, keyId: id, updated, data: encrypt(name, value, key) };
      stored.items = [...stored.items.filter((it) => it.name !== name), item];
    }, signal);
    return store;
  }

  /** Whether there was such a secret. It needs no keychain. */
  async remove(name: string): Promise<boolean> {
    if (!this.has(name)) return false;
    await this.locked((stored) => {
      stored.items = stored.items.filter((it) => it.name !== name);
    });
    return true;
  }

  private read(): StoreFile {
    return readStoreFile(this.file);
  }

  /** Saves what `edit` makes of the file. Readers need no lock, as the file is replaced whole. */
  private locked(edit: (stored: StoreFile) => unknown, signal?: AbortSignal): Promise<void> {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const work = async (): Promise<void> => {
      const stored = this.read();
      await edit(stored);
      writeAtomically(this.file, `${JSON.stringify(stored)}\n`, { mode: 0o600 });
    };
    return withLock(this.file, work, signal);
  }

  /** The key for new values. If it was lost a new one is made, and `stored` is told of it. */
  private async currentKey(
    store: StoreKind,
    stored: StoreFile,
    signal?: AbortSignal,
  ): Promise<{ id: string; key: Buffer }> {
    let id = stored.keyIds[store];
    // A key from memory could be one that has since been deleted.
    if (id) this.keys.delete(id);
    let key = id && (await this.readKey(store, id, stored, signal));
    const keychain = this.keychain(stored, signal);
    if (!id || !key) {
      [id, key] = [randomBytes(8).toString('hex'), randomBytes(KEY_BYTES)];
      if (store === 'file') writeAtomically(this.keyFile(id), key.toString('hex'));
      else await writeKeychain(keychain, id, key.toString('hex'));
      stored.keyIds[store] = id;
    }
    if (store === 'keychain') stored.bus = this.currentBus(stored);
    return { id, key };
  }

  private async readKey(
    store: StoreKind,
    id: string,
    stored: StoreFile,
    signal?: AbortSignal,
  ): Promise<Buffer | undefined> {
    const file = this.keyFile(id);
    if (store === 'file') return asKey(existsSync(file) ? readFileSync(file, 'utf8') : '');
    const reading =
      this.keys.get(id) ?? readKeychain(this.keychain(stored, signal), id).then(asKey);
    this.keys.set(id, reading);
    // After a failure it is asked again, as the user may have unlocked it.
    const key = await reading.catch((error) => {
      this.keys.delete(id);
      throw error;
    });
    if (!key) this.keys.delete(id);
    return key;
  }

  /** The next session's bus may have the same path, and never has the same GUID. */
  private currentBus(stored: StoreFile): string | undefined {
    return busAddress(this.keychain(stored))?.replace(/,guid=\w+/, '');
  }

  private keyFile(id: string): string {
    return join(this.folder, `${id}.key`);
  }

  private keychain({ bus }: StoreFile, signal?: AbortSignal): Keychain {
    const { env, platform } = this.machine;
    return { env, platform, folder: this.folder, bus, signal };
  }
}

export function missingSecret(key: string): CodedError {
  return new CodedError('missing-secret', `The secret ${key} is not set.`, {
    hint: `Run mcp-install secret set ${key}`,
  });
}

function asKey(hex = ''): Buffer | undefined {
  const key = Buffer.from(hex, 'hex');
  return key.length === KEY_BYTES ? key : undefined;
}

/** The name is authenticated too, so that a value cannot be moved under another. */
function encrypt(name: string, value: string, key: Buffer): string {
  const iv = randomBytes(IV_BYTES);
  const cipher = createCipheriv(CIPHER, key, iv).setAAD(Buffer.from(name));
  const body = Buffer.concat([cipher.update(value, 'utf8'), cipher.final()]);
  return Buffer.concat([iv, cipher.getAuthTag(), body]).toString('base64');
}

function decrypt({ name, data }: Item, key: Buffer): string | undefined {
  const bytes = Buffer.from(data, 'base64');
  try {
    const iv = bytes.subarray(0, IV_BYTES);
    const decipher = createDecipheriv(CIPHER, key, iv, { authTagLength: TAG_BYTES });
    decipher.setAAD(Buffer.from(name)).setAuthTag(bytes.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
    const body = bytes.subarray(IV_BYTES + TAG_BYTES);
    return Buffer.concat([decipher.update(body), decipher.final()]).toString();
  } catch {
    return undefined;
  }
}
