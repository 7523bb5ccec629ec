// biome-ignore-all lint/suspicious/noTemplateCurlyInString: references are the subject here
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { type ServerSpec, settingsOf } from '../../src/core/server.ts';
import { parseValue } from '../../src/core/values.ts';
import { secretsOf } from '../../src/secrets/detect.ts';
import { createRedactor } from '../../src/secrets/redactor.ts';

const values = (map: Record<string, string>) =>
  Object.fromEntries(Object.entries(map).map(([name, text]) => [name, parseValue(text)]));
const local = (args: string[], env = {}): ServerSpec => ({
  transport: 'stdio',
  command: 'server',
  args: args.map((arg) => parseValue(arg)),
  env: values(env),
});
const remote = (url: string, headers = {}): ServerSpec => ({
  transport: 'http',
  url: parseValue(url),
  headers: values(headers),
});
const ISSUED = `ghp_${'a1'.repeat(18)}`;
const RANDOM = 'q7Zp2XvB9kLm4TnW8rYc3HsD6fGj';

describe('credentials', () => {
  it.each<[string, ServerSpec]>([
    ['hunter2', local([], { GITHUB_TOKEN: 'hunter2' })],
    ['hunter2', local([], { apiKey: 'hunter2' })],
    ['hunter2', local([], { PGPASSWORD: 'hunter2' })],
    ['123456', local([], { DB_PASS: '123456' })],
    ['/K7MDENG/bPxRfi', local([], { AWS_SECRET_ACCESS_KEY: '/K7MDENG/bPxRfi' })],
    ['hunter2', local([], { TOKEN: '${TOKEN:-hunter2}' })],
    ['hunter2', local([], { DATABASE_URL: 'postgres://app:hunter2@db/shop' })],
    ['hunter2', local([], { DSN: 'Server=db;Password=hunter2;Port=1' })],
    ['hunter2', local([], { HEADERS: '{"Authorization": "Bearer hunter2"}' })],
    ['hunter2', local([], { CONFIG: '{"apiKey":"hunter2"}' })],
    [ISSUED, local([], { ANYTHING: ISSUED })],
    [RANDOM, local([], { ACME: RANDOM })],
    ['hunter2', local(['--api-key', 'hunter2'])],
    ['hunter2', local(['--token=hunter2'])],
    ['hunter2', local(['-e', 'API_TOKEN=hunter2'])],
    ['hunter2', local(['--env=API_TOKEN=hunter2'])],
    ['hunter2', local(['-c', 'server --password hunter2 --port 1'])],
    ['hunter2', local(['--header', 'Authorization: Bearer hunter2'])],
    ['hunter2', local(['redis://:hunter2@cache'])],
    [ISSUED, local([ISSUED])],
    ['hunter2', remote('https://a.test/mcp?region=eu&api_key=hunter2')],
    ['hunter2', remote('https://me:hunter2@a.test/mcp')],
    [RANDOM, remote(`https://a.test/s/${RANDOM}/mcp`)],
    ['hunter2', remote('https://a.test', { Authorization: 'Bearer hunter2' })],
    ['hunter2', remote('https://a.test', { 'X-Api-Key': 'hunter2' })],
    ['session=1', remote('https://a.test', { Cookie: 'session=1' })],
  ])('finds and masks %s in %j', (secret, spec) => {
    expect(secretsOf(spec).map(({ value }) => value)).toEqual([secret]);
    expect(
      JSON.stringify(createRedactor(spec, { shown: settingsOf(spec) }).server()),
    ).not.toContain(secret);
  });

  it.each<ServerSpec>([
    local([], { MAX_TOKENS: '100', LLM_MAX_OUTPUT_TOKENS: '4096', TOKEN_LIMIT: '100000' }),
    local([], { SSH_KEY: '~/.ssh/id_ed25519', KEY_FILE: 'a.pem', TLS_KEY: 'certs/server.key' }),
    local([], { GOOGLE_APPLICATION_CREDENTIALS: '/etc/gcp/account.json' }),
    local([], { TOKEN_URL: 'https://a.test/token', AUTH_MODE: 'oauth', USE_AUTH: 'true' }),
    local([], { API_TOKEN: '${API_TOKEN}', KEY: '${HOME}/keys/production', SECRET: '' }),
    local([], { KEYBOARD: 'dvorak', MONKEY: 'yes', PROJECT_KEY: 'SHOP', AUTHOR: 'Ada' }),
    local([], { PAGE_ID: RANDOM, REF: 'a'.repeat(40), MODEL: 'Meta-Llama-3-70B-Instruct-Turbo' }),
    local([], { DATABASE_URL: 'postgres://app:${PASSWORD}@db/shop' }),
    local(['--max-tokens', '4096', '--key-file', 'a.txt', '--no-auth', 'serve']),
    local(['--token', '--verbose', '-e', 'API_TOKEN', 'git+ssh://git@a.test/repo']),
    local(['--header', 'Authorization: Bearer ${TOKEN}', '@acme/token-server@1.2.3']),
    remote('https://a.test/mcp?key=${KEY}&page=2', { Authorization: 'Bearer ${TOKEN}' }),
  ])('finds none in %j', (spec) => {
    expect(secretsOf(spec)).toEqual([]);
    expect(
      JSON.stringify(createRedactor(spec, { shown: settingsOf(spec) }).server()),
    ).not.toContain('***');
  });

  it('takes a project at its word about its own variables', () => {
    expect(secretsOf(local([], { SHOP: 'abc' }), ['SHOP'])).toEqual([
      { place: 'env', name: 'SHOP', value: 'abc' },
    ]);
  });
});

describe('masking', () => {
  it("leaves every agent's references readable in a raw entry", () => {
    const entry = {
      env: { A_KEY: '{env:A}', B_KEY: '${env:B}', C_KEY: '${{ secrets.C }}', D_KEY: '$D' },
      bearer_token_env_var: 'TOKEN',
      env_keys: ['API_TOKEN'],
    };
    expect(createRedactor().entry(entry)).toEqual(entry);
  });

  it('hides fields that no dialect of ours writes', () => {
    expect(
      createRedactor().entry({
        oauth: { clientSecret: 'abcd', clientId: 'me' },
        apiKeys: ['one1'],
      }),
    ).toEqual({
      oauth: { clientSecret: '***', clientId: 'me' },
      apiKeys: ['***'],
    });
  });

  it('hides a known credential wherever it stands in foreign text', () => {
    const secret = fc.stringMatching(/^[\w"\\$.+-]{6,30}$/);
    fc.assert(
      fc.property(secret, fc.string(), (hidden, around) => {
        const masked = createRedactor(local([], { SHOP: hidden }), { declared: ['SHOP'] }).text(
          `${around} ${hidden} ${JSON.stringify(hidden)}`,
        );
        expect(masked.endsWith(' *** "***"')).toBe(true);
      }),
      { seed: 3 },
    );
  });

  it('hides a value whole once it holds too many credentials to list', () => {
    const text = Array.from({ length: 50_000 }, (_, index) => `key=k${index}z`).join(' ');
    expect(createRedactor().entry(text)).toBe('***');
  });

  it('shows a setting that could be a credential only to whoever has just typed it', () => {
    const env = { SHOP: 'corner-shop', API_KEY: 'hunter2', LOG_LEVEL: 'debug' };
    const spec = local([], env);
    const typed = createRedactor(spec, { shown: env });
    expect(createRedactor(spec).server()).toMatchObject({
      env: { SHOP: '***', API_KEY: '***', LOG_LEVEL: 'debug' },
    });
    expect(typed.entry({ env })).toEqual({ env: { ...env, API_KEY: '***' } });
    expect(createRedactor(spec, { shown: env, declared: ['SHOP'] }).server()).toMatchObject({
      env: { SHOP: '***' },
    });
    expect(typed.text('corner-shop hunter2 debug')).toBe('*** *** debug');
  });

  it('knows what references resolve to, and what a launch inherits', () => {
    const redactor = createRedactor(local([], { SHOP: '${MINE}' }), { env: { MINE: 'sesame' } });
    const env = { OTHER_TOKEN: 'inherited' };
    const started = redactor.forLaunch({ transport: 'stdio', command: 'server', args: [], env });
    expect(redactor.text('sesame inherited')).toBe('*** inherited');
    expect(started.text('sesame inherited https://me:pw@a.test')).toBe(
      '*** *** https://***@a.test',
    );
  });

  it('lets no variable hide a command from the question whether to trust it', () => {
    const redactor = createRedactor(local(['some-package'], { TOKEN: 'some-package' }));
    expect(redactor.server()).toMatchObject({ args: ['some-package'], env: { TOKEN: '***' } });
    expect(redactor.summary()).toBe('server ***');
  });

  it('summarises a command on one line', () => {
    expect(createRedactor(local(['--token', 'hunter2', 'a b'])).summary()).toBe(
      "server --token *** 'a b'",
    );
  });
});

it('does not give a plain-word password away by where it hides it', () => {
  const args = ['server-postgres', 'postgresql://postgres:postgres@db/shop'];
  const redactor = createRedactor({ transport: 'stdio', command: 'npx', args, env: {} });
  expect(redactor.summary()).toBe('npx server-postgres ***');
});
