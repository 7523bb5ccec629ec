import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readCopy } from '../../src/agents/copy.ts';
import { decodeEntry } from '../../src/agents/decode.ts';
import { findAgent } from '../../src/agents/registry.ts';
import { quoteForShell } from '../../src/agents/shell-line.ts';

const auggie = findAgent('auggie');
const obstacleTo = (entry: any) =>
  readCopy(auggie, entry, decodeEntry(auggie, entry)!).obstacle?.split(',')[0];

test('a word reaches the server whole through sh, and is read back the same', () => {
  const word = fc.string({ unit: fc.constantFrom(...'a é\'"\\$`;&|*~#=\n') });
  const arrives = fc.property(fc.array(word, { minLength: 1 }), (words) => {
    const args = words.map((it) => quoteForShell(auggie, it, 'linux'));
    const printed = execFileSync('/bin/sh', ['-c', `printf '%s\\0' ${args.join(' ')}`]);
    expect(String(printed).split('\0').slice(0, -1)).toEqual(words);
    expect(decodeEntry(auggie, { command: 'x', args })).toMatchObject({ args: words });
    expect(obstacleTo({ command: 'x', args })).toBeUndefined();
  });
  fc.assert(arrives, { seed: 1, numRuns: 60 });
});

test('a whole line in command is split, and one that needs its shell is not copied', () => {
  expect(decodeEntry(auggie, { command: 'npx -y "my server"' })).toMatchObject({
    command: 'npx',
    args: ['-y', 'my server'],
  });
  const lines = ['cd a && b', 'b "$HOME/x"', 'b ~/x', 'A=1 b'];
  expect(lines.map((command) => obstacleTo({ command }))).toEqual([
    'uses &&',
    'uses $',
    'uses ~',
    'uses A=',
  ]);
});

test('on Windows, a word that cmd would split is refused', () => {
  expect(quoteForShell(auggie, 'C:\\a\\b.js', 'win32')).toBe('C:\\a\\b.js');
  expect(() => quoteForShell(auggie, 'C:\\Program Files\\b.js', 'win32')).toThrow('cmd');
});
