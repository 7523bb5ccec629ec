import { join } from 'node:path';
import { Description } from '../../../src/scaffold/openapi/description.ts';
import { type ImportOptions, importApi } from '../../../src/scaffold/openapi/import.ts';

export const LIBRARY = join(import.meta.dirname, 'library.yaml');

export const described = (document: object) =>
  new Description({ openapi: '3.1.0', info: { title: 'Shop' }, ...document }, 'test.json');

/** A project that exists only in memory. `add` imports into it, and returns what was computed. */
export function memoryProject(name = 'shop') {
  const files = new Map<string, string>();
  const target = { name, template: 'raw' as const, read: (path: string) => files.get(path) };
  return {
    files,
    tools: () =>
      [...files.keys()].flatMap((path) => /^src\/tools\/(.*)\.ts$/.exec(path)?.[1] ?? []),
    add(document: object, options: ImportOptions = {}) {
      const description = document instanceof Description ? document : described(document);
      const output = importApi(description, options, target);
      for (const { path, content } of output.files ?? []) files.set(path, String(content));
      return { ...output, report: output.notes!.join('\n') };
    },
    /** Runs a generated file against stand-ins: `run` gives the request that it would send. */
    tool(name: string) {
      const source = files
        .get(`src/tools/${name}.ts`)!
        .replace(/^import .*/gm, '')
        .replace(/^export default/m, 'return')
        .replace(/^( {2}run: .*): Promise<ApiResult>/m, '$1');
      const same = (value: unknown) => value;
      const request = (_api: unknown, _context: unknown, value: unknown) => value;
      return new Function('defineTool', 'jsonSchema', 'exactNumbers', 'callApi', 'api', source)(
        same,
        same,
        same,
        request,
      );
    },
  };
}
