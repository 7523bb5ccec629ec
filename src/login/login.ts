import { CodedError, ignoreExpected, usageError } from '../core/errors.ts';
import type { Context } from '../core/host.ts';
import { hasAuthorization, type RemoteLaunch, type SignIn } from '../core/server.ts';
import { type Target, withTarget } from '../doctor/target.ts';
import { entriesNamed, notSelected, readInventory } from '../install/inventory.ts';
import { errorOf } from '../probe/findings.ts';
import { verifyServer } from '../probe/verify.ts';
import { addressOf, readRecord, type SignInRecord, withRecordLock } from '../sign-in/record.ts';
import type { Choices } from '../sign-in/types.ts';
import { secretStore } from '../state/secrets.ts';
import { isUrl, shareSignIn } from './entries.ts';
import type { LoginReport, LoginRequest } from './types.ts';

type Server = RemoteLaunch & { signIn: SignIn };

/** Signs in, proves that the server takes the token, stores it, and has the agents use it. */
export async function login(request: LoginRequest, context: Context): Promise<LoginReport> {
  const { host } = context;
  const target = await targetOf(request, context);
  const server = signable(target);
  const { name } = target;
  const { key } = server.signIn;
  const share = (): ReturnType<typeof shareSignIn> =>
    shareSignIn({ ...request, name }, server, context);
  if (request.dryRun) return { name, ...(await share()) };

  // What can fail without the user fails before a browser opens.
  const secrets = secretStore(host);
  const store = await secrets.choose({ ...context, store: request.store ?? secrets.storeOf(key) });
  const earlier = await readRecord(secrets, key).catch(ignoreExpected);
  const { clientId, clientSecret, scopes, callbackPort } = request;
  const given = Object.entries({ clientId, clientSecret, scopes, callbackPort }).filter(
    ([, it]) => it,
  );
  const repeated = earlier?.address === addressOf(server.url) ? earlier : undefined;
  const kept = { ...server.oauth, ...repeated?.choices };
  const choices: Choices = { ...kept, ...Object.fromEntries(given) };
  // A secret is for one client, at one provider.
  if (!choices.clientId || (!clientSecret && choices.clientId !== kept.clientId))
    delete choices.clientSecret;
  const issuer = choices.clientSecret && !clientSecret ? repeated?.issuer : undefined;

  // No lock is held while the user is in the browser.
  const { authorize } = await import('../sign-in/authorize.ts');
  const record = await authorize(server, { ...request, choices, issuer }, context).catch(
    (error) => {
      if (!(error instanceof CodedError)) throw error;
      throw new CodedError(
        error.code,
        target.redactor.forLaunch(server).prose(error.message),
        error,
      );
    },
  );
  const tools = await prove(record, server, target, context);
  await withRecordLock(key, host, () => secrets.set(key, JSON.stringify(record), { store }));

  const report = await share();
  if (!record.tokens?.refresh && record.tokens?.expiresAt) {
    const until = new Date(record.tokens.expiresAt).toLocaleString();
    report.notes.push(`The provider gave no refresh token, so this sign-in ends at ${until}.`);
  }
  return {
    name,
    signIn: { issuer: record.issuer, scopes: record.scopes, store, tools },
    ...report,
  };
}

/** Any other source would be built and started, at an address that does not last. */
async function targetOf(request: LoginRequest, context: Context): Promise<Target> {
  const { name, agents, scope, configFile, trust } = request;
  if (!isUrl(name)) {
    const inventory = await readInventory(request, context.host);
    if (entriesNamed(name, inventory).length === 0)
      throw await notSelected(name, inventory, context.host);
  }
  return withTarget({ target: name, agents, scope, configFile, trust }, context, async (it) => it);
}

function signable({ name, launch }: Target): Server {
  if (launch.transport === 'stdio') {
    const hint = 'Only a URL has a sign-in. Give a command its key with mcp-install secret set.';
    throw usageError('not-remote', `${name} is a command.`, hint);
  }
  if (!hasAuthorization(launch.headers)) return launch as Server;
  throw new CodedError('has-credential', `${name} sends an Authorization header of its own.`, {
    hint: `To sign in instead, run mcp-install remove ${name}, and register its URL without that header.`,
  });
}

/** A provider can issue a token that the server refuses, as for another audience. */
async function prove(
  { tokens }: SignInRecord,
  server: Server,
  { name, redactor, startupTimeoutMs }: Target,
  context: Context,
): Promise<string[]> {
  const access = tokens?.access ?? '';
  const signIn: SignIn = {
    key: server.signIn.key,
    command: (scopes) => server.signIn.command(scopes),
    token: async (refused) => (refused ? undefined : access),
    given: () => [access],
    settled: async () => {},
  };
  context.onProgress?.(`Verifying ${name}`);
  const options = { name, redactor, timeoutMs: startupTimeoutMs };
  const { status, findings, tools } = await verifyServer({ ...server, signIn }, context, options);
  if (status === 'connected') return tools.map((tool) => tool.name);
  if (status === 'failed' && findings[0]) throw errorOf(findings[0]);
  throw new CodedError(
    'token-refused',
    `${name} refuses the token that its provider has just issued.`,
    {
      hint: 'Check that this account may use the server, and that the URL is the one in its own guide.',
    },
  );
}
