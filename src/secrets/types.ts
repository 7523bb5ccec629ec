import type { StoreKind } from './store-file.ts';

// The library exports these, so they name no type that needs Node's.

export interface SecretUser {
  name: string;
  project?: string;
}

export interface SecretRequest {
  key: string;
  dryRun?: boolean;
}

export interface SetSecretRequest extends SecretRequest {
  value: string;
  /** Default: where the secret is now, else `keychain`. */
  store?: StoreKind;
}

export interface RemoveSecretRequest extends SecretRequest {
  yes?: boolean;
}

export interface StoredSecret {
  key: string;
  store: StoreKind;
  /** The servers that it is given to. */
  usedBy: SecretUser[];
}

export interface ListedSecret extends StoredSecret {
  /** When it was last set, in ISO 8601. */
  updated: string;
}

export interface SecretReport extends StoredSecret {
  action: 'added' | 'updated' | 'removed';
  dryRun: boolean;
}
