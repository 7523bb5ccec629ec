import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { testSandbox } from '../support/test-sandbox.ts';
import { deploy, LIVE, resolveOne, wordsOf, writeAll } from './support.ts';

test('a missing or old Python is named, with what to install', async () => {
  const sandbox = testSandbox();
  sandbox.env.PATH = sandbox.at('bin');
  sandbox.write('tool.py', '\ufeff# /// script\r\n# requires-python = ">=3.12"\r\n# ///\r\n');
  const hint = expect.stringContaining('Install Python >=3.12');
  await expect(deploy(sandbox, 'tool.py')).rejects.toMatchObject({
    code: 'missing-python',
    hint,
  });

  chmodSync(sandbox.write('bin/python3', '#!/bin/sh\necho 3.8.2; echo "$0"'), 0o755);
  const message = expect.stringContaining('only 3.8.2');
  await expect(deploy(sandbox, 'tool.py')).rejects.toMatchObject({
    code: 'old-python',
    message,
    hint,
  });
  expect(sandbox.exists(`${LIVE}/.store/tool`)).toBe(false);
});

test.each([
  [
    { 'pyproject.toml': '[project]\nname="p"\nscripts={other="a:b", p-mcp="a:c"}' },
    '.venv/bin/p-mcp',
  ],
  [
    { 'pyproject.toml': '[project]\nname="p"\n[build-system]', 'src/p/__main__.py': '' },
    '.venv/bin/python -Im p',
  ],
  [{ 'pyproject.toml': '[project]\nname="p"', 'main.py': '', 'p.py': '' }, '.venv/bin/python p.py'],
  [{ 'requirements.txt': '', 'only.py': '' }, '.venv/bin/python only.py'],
])('project %# starts as it says', async (files, line) => {
  const sandbox = testSandbox();
  writeAll(sandbox, 'p', files);
  const { spec } = await resolveOne(sandbox, { source: 'p', name: 'p' });
  expect(
    wordsOf(spec)
      .join(' ')
      .replaceAll(`${sandbox.at(LIVE)}/p/`, ''),
  ).toBe(line);
});
