import type { Host } from '../core/host.ts';
import { SecretStore } from '../secrets/store.ts';
import { stateFolder } from './folder.ts';

export function secretStore(host: Host): SecretStore {
  return new SecretStore(stateFolder(host), host);
}
