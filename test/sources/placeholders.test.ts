import { describe, expect, test, vi } from 'vitest';
import { valuesIn } from '../../src/core/server.ts';
import { showValue } from '../../src/core/values.ts';
import { resolveSource } from '../../src/sources/resolve.ts';
import { machine } from '../install/support.ts';

/** The values of a pasted server, as they would be written. */
async function paste({ inputs, ...entry }: any, request = {}, ask?: any) {
  const text = JSON.stringify({ inputs, mcpServers: { shop: entry } });
  const [source] = await resolveSource(
    { source: '-', text, scope: 'user', ...request },
    { host: machine().host, ask, confirm: async () => true },
  );
  return valuesIn(source!.spec).map(showValue).join(' ');
}

const program = (...args: string[]) => ({ command: 'x', args });

test.each([
  [{ command: 'x', env: { API_KEY: 'abc_****' } }, 'x ${API_KEY}'],
  [{ command: 'x', env: { API_KEY: '$SECRET' } }, 'x ${SECRET}'],
  [{ command: 'x', env: { A_KEY: '${input:apiKey}' } }, 'x ${A_KEY}'],
  [{ command: 'x', env: { DB: 'postgres://app:<password>@db/shop' } }, 'x ${DB}'],
  [{ command: 'x', env: { A_TOKEN: '<<A_TOKEN_HERE>>' } }, 'x ${A_TOKEN}'],
  [{ command: 'x', env: { A_KEY: '$input:a_key' } }, 'x ${A_KEY}'],
  [{ command: 'x', env: { AUTH: 'Bearer ${input:token}' } }, 'x Bearer ${SHOP_TOKEN}'],
  [{ command: 'x', env: { DB: 'postgres://username:password@db/shop' } }, 'x ${DB}'],
  [program('-e', 'SHOP_PASSWORD=<pass>'), 'x -e SHOP_PASSWORD=${SHOP_PASSWORD}'],
  [program('--api-key=SHOP_SECRET_KEY'), 'x --api-key=${SHOP_SECRET_KEY}'],
  [program('--token', '<your token>'), 'x --token ${SHOP_TOKEN}'],
  [program('--key', '${input:apiKey}'), 'x --key ${SHOP_APIKEY}'],
  [{ url: 'https://a.test/mcp?key=YOUR_API_KEY' }, 'https://a.test/mcp?key=${SHOP_API_KEY}'],
])('with nobody to ask, the secret in %j becomes a reference', async (entry, values) => {
  expect(await paste(entry)).toBe(values);
});

describe.each([
  [{ url: 'https://a.test/{organization}/mcp' }, 'ORGANIZATION', 'https://a.test/%/mcp'],
  [program('/path/to/data'), 'DATA', 'x %'],
  [program('path/to/data'), 'DATA', 'x %'],
  [program('C:\\path\\to\\data'), 'DATA', 'x %'],
  [program('-v', '/ABSOLUTE/PATH/TO/YOUR/APP:/work:rw'), 'APP', 'x -v %:/work:rw'],
  [program('type=bind,src=/path/to/app,dst=/work'), 'APP', 'x type=bind,src=%,dst=/work'],
  [program('-Dapp.log.file=/path/to/a.log'), 'FILE', 'x -Dapp.log.file=%'],
  [program('-e', 'DB_HOST=<hostname>'), 'DB_HOST', 'x -e DB_HOST=%'],
  [{ command: '/path/to/server' }, 'COMMAND', '%'],
  [{ command: 'x', env: { LOGIN: 'your.email@example.test' } }, 'LOGIN', 'x %'],
  [program('--db-path=/path/to/my.db'), 'DB_PATH', 'x --db-path=%'],
  [{ command: 'x', env: { SITE: 'https://your-company.example.test' } }, 'SITE', 'x %'],
])('the setting in %j', (entry, variable, values) => {
  test('is an error that names the flag, which then answers it', async () => {
    const hint = expect.stringContaining(`--env ${variable}=VALUE`);
    await expect(paste(entry)).rejects.toMatchObject({ code: 'missing-setting', hint });
    expect(await paste(entry, { env: { [variable]: 'mine' } })).toBe(values.replace('%', 'mine'));
  });

  test('is asked for on a terminal', async () => {
    const ask = vi.fn(async () => 'typed');
    expect(await paste(entry, {}, ask)).toBe(values.replace('%', 'typed'));
    expect(ask.mock.calls).toEqual([[expect.stringContaining(variable), { secret: false }]]);
  });
});

test("VS Code's inputs say which are secret, and give defaults", async () => {
  const entry = { command: 'x', env: { SITE: '${input:site}' } };
  const declared = (input: object) => paste({ ...entry, inputs: [{ id: 'site', ...input }] });
  expect(await declared({ default: 'a.test' })).toBe('x a.test');
  expect(await declared({ password: true })).toBe('x ${SITE}');
  await expect(declared({})).rejects.toMatchObject({ code: 'missing-setting' });
});

test.each([
  ["Zed's form of a missing program", { command: { path: 'missing', args: [] } }],
  ['a URL on this machine', { url: 'http://localhost:3333/sse' }],
  ['a URL to fill in', { url: 'https://your-server/mcp' }],
])('%s is passed over for a later block that runs', async (_, entry) => {
  const blocks = [{ command: 'missing' }, entry, { command: process.execPath }];
  const text = blocks.map((shop) => `\`\`\`json\n${JSON.stringify({ shop })}\n\`\`\`\n`).join('');
  const [source] = await resolveSource(
    { source: '-', text, scope: 'user' },
    { host: machine().host },
  );
  expect(source!.spec).toMatchObject({ command: process.execPath });
});

test('a secret is hidden as it is typed, may be left empty, and is not asked for a project file', async () => {
  const entry = { url: 'https://a.test/', headers: { Authorization: 'Bearer <token>' } };
  const ask = vi.fn(async () => 'hunter2');
  expect(await paste(entry, {}, ask)).toBe('https://a.test/ Bearer ${secret:shop.SHOP_TOKEN}');
  expect(await paste(entry, { scope: 'project' }, ask)).toBe(
    'https://a.test/ Bearer ${SHOP_TOKEN}',
  );
  expect(ask.mock.calls).toEqual([[expect.any(String), { secret: true }]]);
  expect(await paste(entry, {}, async () => '')).toBe('https://a.test/ Bearer ${SHOP_TOKEN}');
});

test('a secret that the server takes only as an argument is written out, as the prompt says', async () => {
  const ask = vi.fn(async (_: string) => 'hunter2');
  expect(await paste({ command: 'shop', args: ['--token', '<token>'] }, {}, ask)).toBe(
    'shop --token hunter2',
  );
  expect(ask.mock.calls[0]![0]).toContain("written in your agents' files");
});

test.each([
  '{"a":{"b":1}}',
  '-e',
  'f(x=>{x})',
  '@acme/server',
  '--format={{.Names}}',
  'Bring your own key',
])('the argument %s is no placeholder', async (word) => {
  expect(await paste(program(word))).toBe(`x ${word}`);
});

test('pasting a snippet again keeps the secret that was given before', async () => {
  const box = machine();
  const source = box.write(
    's.json',
    JSON.stringify({ demo: { command: 'x', env: { TOKEN: '<token>' } } }),
  );
  await box.register({ source, env: { TOKEN: 'hunter2' } });
  await box.register({ source });
  expect(box.entry().env.TOKEN).toBe('hunter2');
});
