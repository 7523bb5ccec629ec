import * as fs from 'node:fs';
import { dirname } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { checkName, deriveName } from '../../src/core/names.ts';
import { resolveOne, wordsOf, writeAll } from '../releases/support.ts';
import type { Sandbox } from '../support/sandbox.ts';
import { testSandbox } from '../support/test-sandbox.ts';

function requestFor(line: string) {
  return line.startsWith('-- ') ? { command: line.split(' ').slice(1) } : { source: line };
}

function program(sandbox: Sandbox, file: string, content = '') {
  fs.chmodSync(sandbox.write(file, content), 0o755);
  return sandbox.at(file);
}

describe('names', () => {
  test.each([
    ['npm:@acme/mcp.server', 'acme-mcp-server'],
    ['npm:@modelcontextprotocol/server-memory@1.2.3', 'server-memory'],
    ['pypi:mcp_server.time[cli]==1.0', 'mcp-server-time'],
    ['https://mcp.linear.app/sse', 'linear'],
    ['http://localhost:3202/mcp', 'localhost-3202'],
    ['-- npx -y @playwright/mcp@latest --headless', 'playwright-mcp'],
    ['-- cmd /c npx -y --package=notes notes-cli', 'notes'],
    ['-- uvx --python 3.12 --from git-tools serve', 'git-tools'],
    ['-- docker run -i --rm -e TOKEN ghcr.io/acme/tickets:v2 stdio', 'tickets'],
    ['-- node --import tsx /srv/weather/dist/index.js', 'weather'],
    ['-- python3 -m notes.server', 'notes-server'],
    ['-- uv --directory /srv/weather run main.py', 'weather'],
    ['-- npx mcp-remote https://mcp.acme.com/sse', 'acme'],
    ['-- /opt/bin/workspace', 'workspace-mcp'],
  ])('%s is called %s', async (line, name) => {
    expect((await resolveOne(testSandbox(), requestFor(line))).name).toBe(name);
  });

  test('any text gives a name that passes', () => {
    const passes = fc.property(fc.string({ unit: 'grapheme', maxLength: 200 }), (text) => {
      expect(checkName(deriveName(text))).toMatch(/^[\w-]{1,64}$/);
    });
    fc.assert(passes, { seed: 1 });
  });

  test.each(['../up', 'a.b', '', '__proto__', 'workspace', 'x'.repeat(65)])(
    '--name %j is refused',
    (name) => {
      expect(() => checkName(name)).toThrow(expect.objectContaining({ code: 'bad-name' }));
    },
  );
});

describe('URLs and packages', () => {
  test('the path or a flag chooses SSE, and references stay references', async () => {
    const sandbox = testSandbox();
    const transport = async (request) => (await resolveOne(sandbox, request)).spec.transport;
    expect(await transport({ source: 'https://a.test/sse?x=1' })).toBe('sse');
    expect(await transport({ source: 'https://a.test/sse', transport: 'http' })).toBe('http');
    const { spec } = await resolveOne(sandbox, {
      source: `https://a.test:\${PORT}/`,
      headers: { A: 'b' },
    });
    expect(spec).toEqual({
      transport: 'http',
      url: ['https://a.test:', { variable: 'PORT' }, '/'],
      headers: { A: 'b' },
    });
  });

  test('pypi: uses uvx, or pipx where that is all there is', async () => {
    const sandbox = testSandbox();
    const pipx = program(sandbox, '~/bin/pipx');
    sandbox.env.PATH = dirname(pipx);
    const words = async (scope) =>
      wordsOf((await resolveOne(sandbox, { source: 'pypi:a@1', scope, link: true })).spec);
    expect(await words('user')).toEqual([pipx, 'run', 'a==1']);
    expect(await words('project')).toEqual(['uvx', 'a@1']);
  });

  test.each([
    { source: 'npm:--call=x' },
    { source: 'pypi:' },
    { source: 'https://' },
    { source: 'https://me:pw@a.test/' },
    { source: 'https://a.test/', env: { A: 'b' } },
    { source: 'npm:a', headers: { A: 'b' } },
    { source: 'npm:a', dev: true },
  ])('%j is wrong usage', async (request) => {
    await expect(resolveOne(testSandbox(), request)).rejects.toMatchObject({ kind: 'usage' });
  });
});

describe('paths', () => {
  test('relative paths to files become absolute, outside project scope', async () => {
    const sandbox = testSandbox();
    program(sandbox, 'bin/tool');
    writeAll(sandbox, '.', { 'a.json': '', 'serve/x': '', '~/b': '' });
    const command = [
      'bin/tool',
      'serve',
      'a.json',
      '--config=./a.json',
      'no.json',
      '.',
      'a "b" \\c',
    ];
    const at = sandbox.at;
    expect(wordsOf((await resolveOne(sandbox, { command })).spec)).toEqual([
      ...[at('bin/tool'), 'serve', at('a.json'), `--config=${at('a.json')}`],
      ...['no.json', sandbox.cwd, 'a "b" \\c'],
    ]);
    const env = { A: './a.json', B: 'a.json' };
    expect((await resolveOne(sandbox, { command, env })).spec.env).toEqual({
      A: at('a.json'),
      B: 'a.json',
    });
    const shared = await resolveOne(sandbox, { command, scope: 'project' });
    expect(wordsOf(shared.spec)).toEqual(command);
    expect(shared.notes.join()).toContain('subfolder');
  });

  test("a version manager's programs get paths that outlive the shell", async () => {
    const sandbox = testSandbox();
    const node = program(sandbox, '~/versions/22/bin/node');
    const npx = program(sandbox, '~/versions/22/bin/npx', '#!/usr/bin/env node');
    fs.symlinkSync(sandbox.at('~/versions/22'), sandbox.at('~/this-shell'));
    sandbox.env.PATH = `.:${sandbox.at('~/this-shell/bin')}:/usr/bin:/bin`;
    sandbox.write('tool.js', '');
    const command = async (request) => wordsOf((await resolveOne(sandbox, request)).spec)[0];
    expect(await command({ source: 'tool.js' })).toBe(node);
    expect(await command({ command: ['node', 'tool.js'] })).toBe(node);
    expect(await command({ command: ['sh', '-c', 'true'] })).toBe('sh');
    expect(await command({ source: 'npm:a@1.0.0', scope: 'project' })).toBe('npx');
    const { spec } = await resolveOne(sandbox, { source: 'npm:a', link: true });
    expect(spec).toMatchObject({
      command: npx,
      env: { PATH: expect.stringContaining(`${dirname(node)}:`) },
    });
  });

  test('a shim gives way to the Node that it chose', async () => {
    const sandbox = testSandbox();
    sandbox.env.PATH = dirname(program(sandbox, '~/.asdf/shims/node'));
    sandbox.write('tool.js', '');
    expect(wordsOf((await resolveOne(sandbox, { source: 'tool.js' })).spec)[0]).toBe(
      process.execPath,
    );
  });
});
