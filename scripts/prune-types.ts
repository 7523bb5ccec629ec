// tsc declares every file that the library loads. Only those that its types name are of any use.
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';

const TYPES = join('dist', 'types');
const IMPORT = /(?:from |import\()['"](\.[^'"]+)\.ts['"]/g;

const used = new Set([join(TYPES, 'index.d.ts')]);
for (const file of used) {
  for (const [, path] of readFileSync(file, 'utf8').matchAll(IMPORT)) {
    used.add(join(dirname(file), `${path}.d.ts`));
  }
}
for (const name of readdirSync(TYPES, { recursive: true, encoding: 'utf8' })) {
  if (name.endsWith('.d.ts') && !used.has(join(TYPES, name))) rmSync(join(TYPES, name));
}
