import { CodedError, expected } from '../core/errors.ts';
import type { Host } from '../core/host.ts';
import { shellWord } from '../core/printable.ts';
import type { RemoteLaunch, SignIn } from '../core/server.ts';
import type { SecretStore } from '../secrets/store.ts';
import { secretStore } from '../state/secrets.ts';
import {
  addressOf,
  type Owner,
  readRecord,
  recordKey,
  type SignInRecord,
  withRecordLock,
} from './record.ts';
import { postForm, tokensIn } from './requests.ts';

/** How soon a running process sees a `login`, a `logout` or another's refresh. */
const REREAD_MS = 1000;
const MOST_REMEMBERED = 8;
/** The errors that asking again cannot cure. */
const ENDED = /^(invalid_(grant|client|scope|target)|unauthorized_client|bad_refresh_token)$/;

/** Lets a URL be reached with the sign-in of its installation, now or once there is one. */
export function withSignIn(
  launch: RemoteLaunch,
  owner: Owner,
  host: Host,
  onToken?: (token: string) => void,
): RemoteLaunch {
  return { ...launch, signIn: new StoredSignIn(launch.url, owner, host, onToken) };
}

/** Opens no browser, and asks no keychain unless there is a sign-in. */
class StoredSignIn implements SignIn {
  readonly key: string;
  readonly #address: string;
  readonly #target: string;
  readonly #host: Host;
  readonly #onToken?: (token: string) => void;
  readonly #store: SecretStore;
  /** By the token that was refused, so that calls at the same moment share one. */
  readonly #loading = new Map<string | undefined, Promise<string | undefined>>();
  #given: string[] = [];
  #record?: SignInRecord;
  #readAt = -Infinity;

  constructor(url: string, owner: Owner, host: Host, onToken?: (token: string) => void) {
    this.#onToken = onToken;
    this.key = recordKey(owner);
    this.#address = addressOf(url);
    this.#target = owner.target ?? owner.name;
    this.#host = host;
    this.#store = secretStore(host);
  }

  command(needed: string[] = []): string {
    const scopes = [...new Set([...(this.#record?.scopes ?? []), ...needed])].join(' ');
    const flag = needed.length > 0 ? ` --scopes ${shellWord(scopes)}` : '';
    return `mcp-install login ${shellWord(this.#target)}${flag}`;
  }

  given(): string[] {
    return this.#given;
  }

  settled(): Promise<unknown> {
    return Promise.allSettled(this.#loading.values());
  }

  async token(refused?: string): Promise<string | undefined> {
    const isRecent = performance.now() - this.#readAt < REREAD_MS;
    if (isRecent && !refused && !isDue(this.#record)) return this.#record?.tokens?.access;
    const loading =
      this.#loading.get(refused) ??
      this.#load(refused).finally(() => this.#loading.delete(refused));
    this.#loading.set(refused, loading);
    return loading;
  }

  async #read(): Promise<SignInRecord | undefined> {
    const record = await readRecord(this.#store, this.key);
    return record?.address === this.#address ? record : undefined;
  }

  async #load(refused?: string): Promise<string | undefined> {
    let record = await this.#read();
    if (isDue(record, refused))
      record = await withRecordLock(this.key, this.#host, () => this.#refresh(refused));
    this.#record = record;
    this.#readAt = performance.now();
    const access = record?.tokens?.access;
    if (access && !this.#given.includes(access)) {
      this.#given = [access, ...this.#given].slice(0, MOST_REMEMBERED);
      this.#onToken?.(access);
    }
    return access === refused ? undefined : access;
  }

  /** It is never cancelled: the provider may have replaced the refresh token by then. */
  async #refresh(refused?: string): Promise<SignInRecord | undefined> {
    // Another process may have refreshed it while this one waited for the lock.
    const record = await this.#read();
    if (!record?.tokens || !isDue(record, refused)) return record;
    const { access, refresh, expiresAt = 0 } = record.tokens;
    const form = { grant_type: 'refresh_token', refresh_token: refresh, resource: record.resource };
    const reply = await postForm(record.tokenEndpoint, form, record.client, this.#host.env).catch(
      expected,
    );
    const problem = reply instanceof CodedError ? reply.message : (reply.error ?? 'no token');
    const tokens = reply instanceof CodedError ? undefined : tokensIn(reply.fields);
    if (!tokens && !ENDED.test(problem)) {
      if (access !== refused && Date.now() < expiresAt) return record;
      throw new CodedError('refresh-failed', `The sign-in could not be refreshed: ${problem}`, {
        hint: `It is kept, so try again later. If this lasts, run ${this.command()}`,
      });
    }
    const next = { ...record, tokens: tokens && { ...tokens, refresh: tokens.refresh ?? refresh } };
    await this.#store.set(this.key, JSON.stringify(next));
    return next;
  }
}

function isDue(record: SignInRecord | undefined, refused?: string): boolean {
  const { access, refresh, refreshAt = Infinity } = record?.tokens ?? {};
  return refresh !== undefined && (access === refused || Date.now() >= refreshAt);
}
