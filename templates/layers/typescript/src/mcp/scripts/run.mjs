import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../root.mjs';
import { compile, importCode } from './compile.mjs';

const [name] = process.argv.splice(2, 1);
const folder = name === 'build' || name === 'dev' ? import.meta.dirname : join(ROOT, 'scripts');
const script = join(folder, `${name}.ts`);
if (!existsSync(script)) {
  console.error('Name a script to run: build, dev, or NAME for your own scripts/NAME.ts.');
  process.exit(2);
}
await importCode(await compile({ entryPoints: [script] }));
