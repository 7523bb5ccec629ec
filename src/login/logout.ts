import { projectKey, projectRoot } from '../agents/project-root.ts';
import { ignoreExpected } from '../core/errors.ts';
import type { Context, Host } from '../core/host.ts';
import { withTarget } from '../doctor/target.ts';
import { execute } from '../install/commit.ts';
import { entriesNamed, notSelected, readInventory } from '../install/inventory.ts';
import { withSession } from '../install/session.ts';
import { readRecord, recordKey, withRecordLock } from '../sign-in/record.ts';
import { postForm } from '../sign-in/requests.ts';
import { secretStore } from '../state/secrets.ts';
import { isUrl, signInStep } from './entries.ts';
import type { LogoutReport, LogoutRequest } from './types.ts';

/** Deletes a sign-in, asks its provider to revoke it, and gives the agents their own entries back. */
export async function logout(request: LogoutRequest, context: Context): Promise<LogoutReport> {
  const { host } = context;
  const { scope, dryRun } = request;
  const name = isUrl(request.name)
    ? await withTarget({ target: request.name }, context, async (target) => target.name)
    : request.name;
  const command = `logout ${name}`;
  return withSession(command, request, context, async (session) => {
    // Project and local scope are one installation, with one sign-in.
    const inventory = await readInventory({}, host, session);
    const entries = entriesNamed(name, inventory).filter(
      ({ location }) => !scope || (scope === 'user') === (location.scope === 'user'),
    );
    // A sign-in outlives its entries. An agent may name the project otherwise, as in a git worktree.
    const projects = new Set([
      ...(scope && scope !== 'user' ? [] : [undefined]),
      ...(scope === 'user' ? [] : [projectRoot(host), projectKey(host)]),
    ]);
    const keys = [...projects]
      .map((project) => recordKey({ name, project }))
      .filter((key) => secretStore(host).has(key));
    if (keys.length === 0 && entries.length === 0 && name === request.name)
      throw await notSelected(name, inventory, host);

    const ended = dryRun ? [] : await Promise.all(keys.map((key) => end(key, host)));
    const revoked = ended.length > 0 && !ended.includes(false);
    const steps = entries
      .filter(({ spec }) => spec && 'signedIn' in spec && spec.signedIn)
      .map((entry) => signInStep(entry, undefined, session));
    const notes = ended.includes(false)
      ? [
          "The provider did not revoke the tokens. They are deleted here; to end the access there too, use the provider's settings.",
        ]
      : [];
    const report = await execute({ command, steps, notes, isStrict: 'entries' }, session);
    return { name, wasSignedIn: keys.length > 0, revoked, ...report };
  });
}

/** Whether the provider revoked it. It is deleted first, whatever the keychain or the network do. */
async function end(key: string, host: Host): Promise<boolean> {
  const store = secretStore(host);
  const record = await withRecordLock(key, host, async () => {
    const stored = await readRecord(store, key).catch(ignoreExpected);
    await store.remove(key);
    return stored;
  });
  if (record && !record.tokens) return true;
  if (!record?.tokens || !record.revocationEndpoint) return false;
  const { refresh, access } = record.tokens;
  const form = {
    token: refresh ?? access,
    token_type_hint: refresh ? 'refresh_token' : 'access_token',
  };
  const reply = await postForm(record.revocationEndpoint, form, record.client, host.env).catch(
    ignoreExpected,
  );
  return reply !== undefined && !reply.error;
}
