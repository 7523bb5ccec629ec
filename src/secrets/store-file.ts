import { existsSync, readFileSync } from 'node:fs';
import { CodedError } from '../core/errors.ts';
import { isObject } from '../core/objects.ts';

export const STORE_KINDS = ['keychain', 'file'] as const;
/** Where the key that encrypts a secret is kept. */
export type StoreKind = (typeof STORE_KINDS)[number];

export interface Item {
  name: string;
  store: StoreKind;
  keyId: string;
  /** When it was last set, in ISO 8601. */
  updated: string;
  /** The encrypted value, in base64. */
  data: string;
}

/** What `secrets.json` holds. */
export interface StoreFile {
  version: number;
  /** The keys that new values are encrypted with. */
  keyIds: Partial<Record<StoreKind, string>>;
  /** The D-Bus address at which the keychain last answered. */
  bus?: string;
  items: Item[];
}

const VERSION = 1;

export function readStoreFile(file: string): StoreFile {
  if (!existsSync(file)) return { version: VERSION, keyIds: {}, items: [] };
  const stored = parse(new TextDecoder().decode(readFileSync(file)));
  if (Number(stored.version) > VERSION) {
    throw new CodedError('newer-format', `${file} was written by a newer mcp-install.`, {
      hint: 'Upgrade this copy of mcp-install, then run the command again.',
    });
  }
  if (isObject(stored.keyIds) && Array.isArray(stored.items) && stored.items.every(isItem))
    return stored as unknown as StoreFile;
  throw new CodedError('bad-state', `${file} is damaged.`, {
    hint: 'Restore that file, or move it away and set your secrets again.',
  });
}

function parse(text: string): Record<string, unknown> {
  try {
    return { ...JSON.parse(text) };
  } catch {
    return {};
  }
}

function isItem(item: unknown): boolean {
  const fields = ['name', 'store', 'keyId', 'updated', 'data'];
  return isObject(item) && fields.every((field) => typeof item[field] === 'string');
}
