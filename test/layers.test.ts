import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from './support/sandbox.ts';

/** From the top down. A file may import from its own row and the rows below it. */
const LAYERS = [
  ['bin', 'cli'],
  ['extension'],
  ['index.ts', 'library'],
  ['pack'],
  ['scaffold'],
  ['login', 'setup'],
  ['tools'],
  ['doctor'],
  ['install'],
  ['sources'],
  ['releases'],
  ['launcher'],
  ['sign-in'],
  ['state'],
  ['probe'],
  ['agents'],
  ['config'],
  ['secrets', 'system'],
  ['core'],
];

const SRC = join(ROOT, 'src');
const files = readdirSync(SRC, { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('.ts'))
  .map((file) => file.replaceAll('\\', '/'));

const layerOf = (file: string) => LAYERS.findIndex((row) => row.includes(file.split('/')[0]!));

/** Static, dynamic and type-only imports alike. Generated code in strings names no file of ours. */
function importsOf(file: string) {
  const text = readFileSync(join(SRC, file), 'utf8');
  return [...text.matchAll(/(?:from |import ?\(?)'(\.[^']+)'/g)]
    .map(([, path]) => posix.join(posix.dirname(file), path!))
    .filter((imported) => files.includes(imported) && imported !== file);
}

const imports = new Map(files.map((file) => [file, importsOf(file)]));

test('every file is in a layer', () => {
  expect(files.filter((file) => layerOf(file) < 0)).toEqual([]);
  expect(imports.get('bin/mcp-install.ts')).toEqual(
    expect.arrayContaining(['cli/run.ts', 'cli/commands/register.ts']),
  );
});

test('no file imports from a layer above its own', () => {
  const upward = [...imports].flatMap(([file, all]) =>
    all.filter((imported) => layerOf(imported) < layerOf(file)).map((to) => `${file} > ${to}`),
  );
  expect(upward).toEqual([]);
});

test('no import leads back to the file that it is in', () => {
  const cycles: string[] = [];
  const visited = new Set<string>();
  function visit(file: string, trail: string[]) {
    if (trail.includes(file)) cycles.push([...trail.slice(trail.indexOf(file)), file].join(' > '));
    if (visited.has(file)) return;
    visited.add(file);
    for (const imported of imports.get(file)!) visit(imported, [...trail, file]);
  }
  for (const file of files) visit(file, []);
  expect(cycles).toEqual([]);
});
