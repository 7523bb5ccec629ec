import { chmodSync } from 'node:fs';
import { strToU8, zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { machine } from '../install/support.ts';
import { resolveOne, wordsOf } from '../releases/support.ts';

const paste = (text: string, box = machine()) => resolveOne(box, { source: '-', text });
const fenced = (...blocks: object[]) =>
  blocks.map((it) => `\`\`\`json\n${JSON.stringify(it)}\n\`\`\`\n`).join('\n');

test.each([
  '{"a": {"command": "x", "args": [1234567890123456789, 3.10, 012345678901, 7]}}',
  '---\nmcpServers:\n  - name: a\n    command: x\n    args: [1234567890123456789, 3.10, 012345678901, 7]\n',
  '{"mcpServers": [{"name": "a", "command": "x", "args": [1234567890123456789, 3.10, 012345678901, 7]}]}',
])('numbers stay as they were typed in %s', async (text) => {
  expect(wordsOf((await paste(text)).spec)).toEqual([
    'x',
    '1234567890123456789',
    '3.10',
    '012345678901',
    '7',
  ]);
});

test('an example of a tool call is no server', async () => {
  const call = { name: 'fetch', arguments: { url: 'https://a.test/' } };
  await expect(paste(fenced(call))).rejects.toMatchObject({ code: 'bad-snippet' });
  expect((await paste(fenced(call, { mcpServers: { a: { command: 'x' } } }))).name).toBe('a');
});

test.each([
  [['npx'], 'npx'],
  [['docker', 'npx'], 'npx'],
  [['docker'], 'docker'],
  [[], 'docker'],
])('of a README with Docker and then npx, a machine with %j gets %s', async (programs, chosen) => {
  const box = machine();
  for (const name of programs) chmodSync(box.write(`bin/${name}`, ''), 0o755);
  const { spec, notes } = await paste(
    fenced(...['docker', 'npx'].map((command) => ({ mcpServers: { a: { command } } }))),
    box,
  );
  expect([wordsOf(spec)[0]!.endsWith(chosen), notes.join().includes('shows docker first')]).toEqual(
    [true, chosen === 'npx'],
  );
});

test("a bundle's flag goes with its blank value", async () => {
  const box = machine();
  const args = ['main.js', '--tenant', '${user_config.tenant}', '--mode', 'fast'];
  const server = { type: 'node', entry_point: 'main.js', mcp_config: { command: 'node', args } };
  const manifest = JSON.stringify({ name: 'a', server, user_config: { tenant: {} } });
  box.write('a.mcpb', zipSync({ 'manifest.json': strToU8(manifest), 'main.js': strToU8('') }));
  const words = async (env = {}) =>
    wordsOf((await resolveOne(box, { source: 'a.mcpb', env })).spec).slice(2);
  expect([await words(), await words({ tenant: 't' })]).toEqual([
    ['--mode', 'fast'],
    ['--tenant', 't', '--mode', 'fast'],
  ]);
});

test.each([
  ['npm', '@a/b', 'npx -y --registry=https://r.test --@a:registry=https://r.test @a/b@1'],
  ['pypi', 'b', 'uvx --default-index=https://r.test/simple b@1'],
  ['oci', 'a/b', 'docker run -i --rm r.test/a/b:1'],
])(
  'a server.json of type %s is fetched from its own registry',
  async (registryType, identifier, line) => {
    const packages = [
      { registryType, identifier, version: '1', registryBaseUrl: 'https://r.test' },
    ];
    const text = JSON.stringify({ name: 'a/b', packages });
    const { spec } = await resolveOne(machine(), { source: '-', text, link: true });
    expect(wordsOf(spec).join(' ')).toBe(line);
  },
);

test('a bare word that names a folder here is refused, outside project scope', async () => {
  const box = machine();
  box.write('docs/a.md', '');
  const request = { source: 'npm:files', link: true, command: ['docs'] };
  await expect(resolveOne(box, request)).rejects.toMatchObject({
    hint: expect.stringContaining('./docs'),
  });
  expect(wordsOf((await resolveOne(box, { ...request, scope: 'project' })).spec).at(-1)).toBe(
    'docs',
  );
});

test.each(['https://github.com/acme/server', 'https://a.test/x.git'])(
  '%s is not taken for an endpoint',
  async (source) => {
    await expect(resolveOne(machine(), { source })).rejects.toMatchObject({
      code: 'not-an-endpoint',
    });
  },
);

test("a forge's own endpoint is one", async () => {
  expect((await resolveOne(machine(), { source: 'https://gitlab.com/api/v4/mcp' })).kind).toBe(
    'url',
  );
});
