import { CodedError, cancelled, usageError } from '../core/errors.ts';
import type { Context, Host } from '../core/host.ts';
import { closest } from '../core/suggest.ts';
import { listOf } from '../core/text.ts';
import { copyLibrary } from '../secrets/keychain.ts';
import { isShapedLikeSecret } from '../secrets/shapes.ts';
import type {
  ListedSecret,
  RemoveSecretRequest,
  SecretReport,
  SecretUser,
  SetSecretRequest,
} from '../secrets/types.ts';
import { Installations } from '../state/installations.ts';
import { secretUsers } from '../state/secret-keys.ts';
import { secretStore } from '../state/secrets.ts';
import { withSession } from './session.ts';

/** Half of what Linux lets one variable hold. */
export const LONGEST_SECRET = 64_000;

/** A bad key may be the credential itself, so the error does not repeat it. */
export function checkKey(key: string): string {
  const isIssued = isShapedLikeSecret(key) && !/^[A-Z_.-]+\d*$/.test(key);
  if (/^\w[\w.-]{0,199}$/.test(key) && !isIssued) return key;
  throw usageError(
    'bad-key',
    'KEY is the name of a secret: letters, digits, _, . and -.',
    'Give a name such as GITHUB_TOKEN. The value itself comes from a prompt or stdin.',
  );
}

function checkValue(value: string): void {
  const fault =
    (value.trim() === '' && 'is empty') ||
    (value.includes('\0') && 'holds a NUL byte, which no variable or header can') ||
    (Buffer.byteLength(value) > LONGEST_SECRET && `is over ${LONGEST_SECRET / 1000} KB`);
  if (!fault) return;
  throw usageError('bad-secret', `The value ${fault}.`, 'Give the credential alone, as text.');
}

/** Adds or rotates a secret. No agent's file changes, and the journal keeps no former value. */
export function setSecret(request: SetSecretRequest, context: Context): Promise<SecretReport> {
  const { key, value, dryRun = false } = request;
  const { host, confirm, signal } = context;
  return withSession(`secret set ${checkKey(key)}`, request, context, async ({ installations }) => {
    const secrets = secretStore(host);
    const before = secrets.storeOf(key);
    if (!dryRun) checkValue(value);
    const store = dryRun
      ? (request.store ?? before ?? 'keychain')
      : await secrets.set(key, value, { store: request.store, confirm, signal });
    // An upgrade of this package may have brought a newer one.
    if (!dryRun && store === 'keychain') copyLibrary(secrets.folder);
    const usedBy = secretUsers(installations).get(key) ?? [];
    return { key, store, usedBy, action: before ? 'updated' : 'added', dryRun };
  });
}

/** Names only. It needs no keychain. */
export async function listSecrets(host: Host): Promise<ListedSecret[]> {
  const users = secretUsers(await Installations.read(host));
  return secretStore(host)
    .list()
    .map(({ name, ...rest }) => ({ key: name, ...rest, usedBy: users.get(name) ?? [] }))
    .sort((one, other) => (one.key < other.key ? -1 : 1));
}

/** One that a server uses goes only with `yes`, or a yes at the prompt. */
export function removeSecret(
  request: RemoveSecretRequest,
  context: Context,
): Promise<SecretReport> {
  const { key, yes, dryRun = false } = request;
  return withSession('secret remove', request, context, async ({ host, installations }) => {
    const secrets = secretStore(host);
    const names = secrets.list().map(({ name }) => name);
    const store = names.includes(key) && secrets.storeOf(key);
    if (!store) {
      const likely = closest(checkKey(key), names);
      throw new CodedError('no-secret', `No secret is named ${key}.`, {
        hint: likely ? `Did you mean ${likely}?` : 'Run mcp-install secret list to see them.',
      });
    }
    const usedBy = secretUsers(installations).get(key) ?? [];
    if (usedBy.length > 0 && !dryRun && !yes) await agreeToRemove(key, usedBy, context);
    if (!dryRun) await secrets.remove(key);
    return { key, store, usedBy, action: 'removed', dryRun };
  });
}

async function agreeToRemove(key: string, users: SecretUser[], context: Context): Promise<void> {
  const names = listOf([...new Set(users.map(({ name }) => name))]);
  const message = `${names} will not start without ${key}, and undo cannot bring a secret back.`;
  if (!context.confirm)
    throw new CodedError('secret-in-use', message, { hint: 'Pass --yes to remove it anyway.' });
  if (!(await context.confirm(`${message}\nRemove it?`))) throw cancelled();
}
