import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { isAllowedAddress } from '../../src/sign-in/addresses.ts';
import { eventually } from '../bridge/support.ts';
import { browse } from '../e2e/support/oidc.ts';
import { actions, CLAUDE, CURSOR } from '../install/support.ts';
import { freePort } from '../support/http-server.ts';
import { signInAs } from './service.ts';
import { DESKTOP, withBank } from './support.ts';

const redirectOf = (url: string) => new URL(url).searchParams.get('redirect_uri')!;

test('only login opens a browser, and every command and agent then has its sign-in', async () => {
  const it = await withBank([]);
  const { service, mcpInstall } = it;
  const registered = await it.register({ agents: ['claude-code', 'claude-desktop'], verify: true });
  expect(registered.notes.join('\n')).toContain('mcp-install login bank');
  const own = it.read(CLAUDE);
  expect(it.entry(CLAUDE, 'bank').url).toBe(service.url);
  const desktop = it.start(DESKTOP);
  expect((await desktop.initialize()).error.message).toContain('Run mcp-install login bank');
  const refused = await mcpInstall(['check', 'bank']);
  expect([refused.exitCode, refused.stdout]).toEqual([1, expect.stringContaining('login bank')]);
  expect(it.opened()).toEqual([]);

  const login = mcpInstall(['login', 'bank', '--store', 'file']);
  await eventually(it.opened).toHaveLength(1);
  await signInAs('ada', it.opened()[0]!);
  expect((await login).stdout).toMatch(/Signed in to bank\n. bank answers, with 3 tools/);

  // The bridge that was refused needs no restart.
  await eventually(() => desktop.initialize()).toHaveProperty('result');
  expect(await desktop.call('whoami')).toBe('account ada');
  expect(await it.start().call('whoami')).toBe('account ada');
  const [call, check, doctor] = await Promise.all(
    [
      ['call', 'bank', 'whoami'],
      ['check', 'bank', '--json'],
      ['doctor', '--json'],
    ].map((args) => mcpInstall(args)),
  );
  expect(JSON.parse(check!.stdout).status).toBe('connected');
  expect(doctor!.stdout).not.toContain('needs-sign-in');
  expect([call!.exitCode, doctor!.exitCode]).toEqual([0, 0]);
  const further = await it.register({ agents: ['cursor'], verify: true, log: 'payloads' });
  expect(further.servers[0]!.verified).toMatchObject({ status: 'connected' });
  const logged = it.start(CURSOR);
  expect([await logged.call('token')]).toEqual([...service.seen]);
  logged.child.stdin.end();
  await logged.exited;
  expect(it.opened()).toHaveLength(1);

  const files = readdirSync(it.home, { recursive: true, withFileTypes: true }).filter((one) =>
    one.isFile(),
  );
  const written = files
    .map((file) => readFileSync(join(file.parentPath, file.name), 'utf8'))
    .join();
  expect(written).toContain('"target":"token"');
  expect([...service.seen].map((token) => written.includes(token))).toEqual([false]);

  expect(await it.logout()).toMatchObject({ wasSignedIn: true, revoked: true });
  expect(await service.provider.AccessToken.find([...service.seen][0])).toBeUndefined();
  expect(it.readJson(CLAUDE)).toEqual(JSON.parse(own));
  expect(await desktop.call('whoami')).toContain('login bank');
  expect((await it.logout()).wasSignedIn).toBe(false);
});

test('a dry run contacts nothing, and undo gives the agents their entries back', async () => {
  const it = await withBank(['claude-code', 'cursor']);
  const own = it.read(CLAUDE);
  const onPrompt = () => expect.unreachable();
  expect(actions(await it.login({ dryRun: true, onPrompt }))).toEqual([
    'claude-code updated',
    'cursor updated',
  ]);
  expect(actions(await it.login({ keepEntries: true }))).toEqual([]);
  expect(it.read(CLAUDE)).toBe(own);
  expect(actions(await it.login({ agents: ['claude-code'] }))).toEqual(['claude-code updated']);
  expect(actions(await it.register())).toEqual(['claude-code unchanged', 'cursor unchanged']);
  expect((await it.logout({ dryRun: true })).wasSignedIn).toBe(true);
  await it.undo();
  expect(it.read(CLAUDE)).toBe(own);
  expect((await it.logout()).wasSignedIn).toBe(true);
});

test('two names sign in at once as two accounts, and another URL under a name gets no token', async () => {
  const it = await withBank();
  await it.register({ name: 'work' });
  const prompts = new Map<string, string>();
  const logins = ['bank', 'work'].map((name) =>
    it.login({ name, onPrompt: ({ url }) => void prompts.set(name, url) }),
  );
  await eventually(() => prompts.size).toBe(2);
  await Promise.all([
    signInAs('bob', prompts.get('work')!),
    signInAs('ada', prompts.get('bank')!),
    ...logins,
  ]);
  const accounts = ['bank', 'work'].map((name) => it.start(CLAUDE, name).call('whoami'));
  expect(await Promise.all(accounts)).toEqual(['account ada', 'account bob']);

  const moved = await it.register({ source: `${it.service.url}/other`, verify: true });
  expect(moved.servers[0]!.verified?.status).toBe('needs-sign-in');
});

test('a URL can sign in before it is registered', async () => {
  const it = await withBank([]);
  const { name } = await it.login({ name: it.service.url });
  expect((await it.mcpInstall(['call', it.service.url, 'whoami'])).stdout).toContain('account ada');
  await it.register({ name: undefined, agents: ['claude-code'] });
  expect(await it.start(CLAUDE, name).call('whoami')).toBe('account ada');
  expect((await it.logout({ name: it.service.url })).wasSignedIn).toBe(true);
});

test('a file that could be committed keeps its URL, and its agent signs in by itself', async () => {
  const it = await withBank([]);
  await it.register({ agents: ['claude-code'], scope: 'project' });
  const shared = it.read('.mcp.json');
  expect((await it.login()).notes.join()).toContain('run /mcp in Claude Code');
  const again = await it.register({ agents: ['claude-code'], scope: 'project', verify: true });
  expect(again.servers[0]!.verified?.status).toBe('connected');
  expect(it.read('.mcp.json')).toBe(shared);
});

describe('the redirect', () => {
  test('counts only with its state, and may be pasted from another machine', async () => {
    const it = await withBank();
    const report = await it.login({
      async onPrompt({ url, complete }) {
        const end = await browse(new URL(url), 'ada');
        for (const query of ['code=forged', 'code=forged&state=x', 'error=access_denied&state=']) {
          expect((await fetch(`${redirectOf(url)}?${query}`)).status).toBe(400);
          expect(complete!(`${redirectOf(url)}?${query}`)).toBe(false);
        }
        expect(complete!(` ${end}\r`)).toBe(true);
      },
    });
    expect(report.signIn).toMatchObject({ scopes: ['mcp'], tools: ['whoami', 'token', 'pay'] });
  });

  test.each([
    ['sign-in-failed', { iss: 'http://127.0.0.1:9' }],
    ['sign-in-refused', { code: '', error: 'access_denied' }],
    ['sign-in-refused', { code: 'wrong' }],
  ])('gives %s with %o, and changes nothing', async (code, changes) => {
    const it = await withBank();
    const login = it.login({
      async onPrompt({ url }) {
        const end = await browse(new URL(url), 'ada');
        for (const [name, value] of Object.entries(changes)) end.searchParams.set(name, value);
        await fetch(end);
      },
    });
    await expect(login).rejects.toMatchObject({ code });
    expect(it.entry(CLAUDE, 'bank').url).toBe(it.service.url);
  });

  test('is no longer awaited once the user has cancelled', async () => {
    const it = await withBank();
    const cancel = new AbortController();
    let redirect = '';
    function onPrompt({ url }: { url: string }) {
      redirect = redirectOf(url);
      cancel.abort();
    }
    await expect(it.login({ onPrompt, signal: cancel.signal })).rejects.toMatchObject({
      code: 'cancelled',
    });
    await expect(fetch(redirect)).rejects.toThrow();
    await expect(it.login({ onPrompt() {}, timeoutMs: 50 })).rejects.toMatchObject({
      code: 'sign-in-timeout',
    });
  });
});

test('with no keychain it says so before any browser, and with no browser it prints the address', async () => {
  const it = await withBank();
  const refused = await it.mcpInstall(['login', 'bank']);
  expect([refused.exitCode, refused.stderr]).toEqual([1, expect.stringContaining('--store file')]);
  expect(it.opened()).toEqual([]);

  const login = it.mcpInstall(['login', 'bank', '--store', 'file', '--json'], {
    env: { BROWSER: '' },
  });
  for await (const line of login.iterable({ from: 'stderr' }))
    if (line.trim().startsWith('http')) await signInAs('ada', line.trim());
  const { stdout, stderr } = await login;
  expect(JSON.parse(stdout)).toMatchObject({ ok: true, signIn: { store: 'file' } });
  expect(stderr).toContain('--device');
});

test('signs in with a device code', async () => {
  const it = await withBank();
  it.service.provider.use(async (context: any, next: () => Promise<void>) => {
    await next();
    if (context.path === '/device/auth') context.body.interval = 1;
  });
  await it.login({
    device: true,
    onPrompt({ url, code }) {
      expect(url).toContain(code);
      void eventually(() => it.service.grants)
        .not.toEqual([])
        .then(() => signInAs('eve', url));
    },
  });
  expect(await it.start().call('whoami')).toBe('account eve');
});

test('a token that the server refuses is no success, and the earlier sign-in stays', async () => {
  const it = await withBank();
  await it.login();
  it.service.refusesAll = true;
  await expect(it.login({}, 'bob')).rejects.toMatchObject({ code: 'token-refused' });
  it.service.refusesAll = false;
  expect(await it.start().call('whoami')).toBe('account ada');
});

test('names the command for a missing scope, which registers a client anew', async () => {
  const it = await withBank();
  const clients = new Set<unknown>();
  function onPrompt({ url }: { url: string }) {
    clients.add(new URL(url).searchParams.get('client_id'));
    return signInAs('ada', url);
  }
  await it.login({ onPrompt });
  const agent = it.start();
  expect(await agent.call('pay')).toContain("mcp-install login bank --scopes 'mcp pay'");
  await it.login({ onPrompt, scopes: ['mcp', 'pay'] });
  await eventually(() => agent.call('pay')).toBe('paid');
  expect((await it.login({ onPrompt })).signIn?.scopes).toEqual(['mcp', 'pay']);
  expect(clients.size).toBe(3);
});

test('uses a client that was registered beforehand, and remembers it', async () => {
  const callbackPort = await freePort();
  const client = {
    client_id: 'ours',
    client_secret: 'c1ient-s3cret',
    grant_types: ['authorization_code', 'refresh_token'],
    redirect_uris: [`http://localhost:${callbackPort}/callback`],
  };
  const it = await withBank(undefined, {
    clients: [client],
    features: { registration: { enabled: false } },
  });
  await expect(it.login()).rejects.toMatchObject({ code: 'needs-client' });
  await it.login({ clientId: 'ours', clientSecret: client.client_secret, callbackPort });
  await it.login({}, 'bob');
  it.service.expire();
  expect(await it.start().call('whoami')).toBe('account bob');
});

test('refuses a command, and an entry with a credential of its own', async () => {
  const it = await withBank();
  await it.register({ name: 'local', source: undefined });
  await it.register({ headers: { Authorization: 'Bearer abc' } });
  await expect(it.login({ name: 'local' })).rejects.toMatchObject({ code: 'not-remote' });
  await expect(it.login()).rejects.toMatchObject({ code: 'has-credential' });
  await expect(it.logout({ name: 'bnak' })).rejects.toMatchObject({ hint: 'Did you mean bank?' });
});

test.each([
  ['https://id.example/token', 'https://mcp.example', true],
  ['http://intranet/token', 'http://intranet/mcp', true],
  ['http://localhost:1/token', 'http://127.0.0.1:2/mcp', true],
  ['http://id.example/token', 'https://mcp.example', false],
  ['http://mcp.example/token', 'https://mcp.example', false],
  ['https://127.1/token', 'https://mcp.example', false],
  ['http://169.254.169.254/', 'http://127.0.0.1:2/mcp', false],
  ['javascript:alert(1)', 'http://127.0.0.1:2/mcp', false],
  ['file:///etc/passwd', 'https://mcp.example', false],
  ['--app=x', 'https://mcp.example', false],
])('the address %s from %s is allowed: %s', (address, server, isAllowed) => {
  expect(isAllowedAddress(address, server)).toBe(isAllowed);
});
