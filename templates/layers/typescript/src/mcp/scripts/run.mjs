import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../root.mjs';
import { compile, importCode } from './compile.mjs';

const [name] = process.argv.splice(2, 1);
const isOurs = ['build', 'dev', 'assemble'].includes(name ?? '');
const folder = isOurs ? import.meta.dirname : join(ROOT, 'scripts');
const script = join(folder, `${name}.ts`);
if (!existsSync(script)) {
  console.error('Name a script to run: build, dev, or NAME for your own scripts/NAME.ts.');
  process.exit(2);
}
// The pattern by which project.ts finds add-ons may well match none.
const { code } = await compile({ entryPoints: [script], logOverride: { 'empty-glob': 'silent' } });
await importCode(code);
