import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Plugin } from 'esbuild';
import { SERVED_KINDS } from '../engine/kinds.ts';
import { ConfigError } from '../errors.ts';
import { ROOT } from '../root.mjs';
import { readIdentity } from './identity.ts';

const KINDS = ['tools', 'resources', 'prompts'];
/** Helpers (`_name.ts`), editors' hidden files, tests and type declarations. */
const NOT_A_DEFINITION = /^[_.]|\.(test|spec|d)\.ts$/;

function findFiles(kind: string): string[] {
  const folder = join(ROOT, 'src', kind);
  const names = existsSync(folder) ? readdirSync(folder).sort() : [];
  const files = names
    .filter((name) => name.endsWith('.ts') && !NOT_A_DEFINITION.test(name))
    .map((name) => `src/${kind}/${name}`);
  if (files.length > 0 && !SERVED_KINDS.includes(kind)) {
    throw new ConfigError(
      `${files[0]}: this server offers tools only. Move it out of src/${kind}.`,
    );
  }
  return files;
}

function projectSource(): string {
  const imports: string[] = [];
  const fields = KINDS.map((kind) => {
    const entries = findFiles(kind).map((file, index) => {
      imports.push(`import ${kind}${index} from ${JSON.stringify(`./${file}`)};`);
      return `${JSON.stringify(file)}: ${kind}${index}`;
    });
    return `${kind}: { ${entries.join(', ')} }`;
  });
  const identity = JSON.stringify(readIdentity());
  return [...imports, `export default { identity: ${identity}, ${fields.join(', ')} };`].join('\n');
}

/** Supplies `virtual:project`, so that there is no list of tools to keep up to date. */
export function projectPlugin(): Plugin {
  const contents = projectSource();
  return {
    name: 'project',
    setup(build): void {
      build.onResolve({ filter: /^virtual:project$/ }, () => ({
        namespace: 'virtual',
        path: 'project',
      }));
      build.onLoad({ namespace: 'virtual', filter: /^/ }, () => ({ contents, resolveDir: ROOT }));
    },
  };
}
