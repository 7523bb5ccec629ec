import { describe, expect, test, vi } from 'vitest';
import { valuesIn } from '../../src/core/server.ts';
import { showValue } from '../../src/core/values.ts';
import { resolveSource } from '../../src/sources/resolve.ts';
import { machine } from '../install/support.ts';

/** The values of a pasted server, as they would be written. */
async function paste(entry: object, request = {}, ask?: any) {
  const text = JSON.stringify({ mcpServers: { shop: entry } });
  const [source] = await resolveSource(
    { source: '-', text, scope: 'user', ...request },
    { host: machine().host, ask },
  );
  return valuesIn(source!.spec).map(showValue).join(' ');
}

const program = (...args: string[]) => ({ command: 'x', args });

test.each([
  [{ command: 'x', env: { API_KEY: 'abc_****' } }, 'x ${API_KEY}'],
  [{ command: 'x', env: { API_KEY: '$SECRET' } }, 'x ${SECRET}'],
  [{ command: 'x', env: { A_KEY: '${input:apiKey}' } }, 'x ${A_KEY}'],
  [{ command: 'x', env: { DB: 'postgres://app:<password>@db/shop' } }, 'x ${DB}'],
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

test('a secret is hidden as it is typed, may be left empty, and is not asked for a project file', async () => {
  const entry = { url: 'https://a.test/', headers: { Authorization: 'Bearer <token>' } };
  const ask = vi.fn(async () => 'hunter2');
  expect(await paste(entry, {}, ask)).toBe('https://a.test/ Bearer hunter2');
  expect(await paste(entry, { scope: 'project' }, ask)).toBe(
    'https://a.test/ Bearer ${SHOP_TOKEN}',
  );
  expect(ask.mock.calls).toEqual([[expect.any(String), { secret: true }]]);
  expect(await paste(entry, {}, async () => '')).toBe('https://a.test/ Bearer ${SHOP_TOKEN}');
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
