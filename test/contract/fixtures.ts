import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { hasFeature, type TemplateId } from '../../src/core/project.ts';
import { ROOT } from '../support/sandbox.ts';

/** Lets one fixture run on each engine's own kind of schema. */
const FROM_JSON = {
  sdk: "import * as z from 'zod';\nexport const fromJson = (json: any): any => z.fromJSONSchema(json);",
  raw: "export { jsonSchema as fromJson } from '../mcp/index.ts';",
};

function folder(kind: string) {
  const path = join(import.meta.dirname, 'fixtures', kind);
  return readdirSync(path).map((name) => [
    `src/${kind}/${name}`,
    readFileSync(join(path, name), 'utf8'),
  ]);
}

/** Every example on a page of the manual that begins with its file's name, as it is printed. */
export function examplesIn(page: string): Record<string, string> {
  const text = readFileSync(join(ROOT, 'docs', page), 'utf8');
  const examples = [...text.matchAll(/^```(?:ts|sql)\n(?:\/\/|--) (\S+)\n(.*?)^```/gms)];
  return Object.fromEntries(examples.map(([, file, source]) => [file, source]));
}

/** The files of a folder under examples/, by their path in a project. */
export function exampleFiles(name: string): Record<string, string> {
  const root = join(ROOT, 'examples', name);
  const paths = readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(
    paths.map((path) => [relative(root, path).replaceAll('\\', '/'), readFileSync(path, 'utf8')]),
  );
}

/** The examples that need no further package. */
export function documentedFiles(template: TemplateId): Record<string, string> {
  const files = Object.entries({ ...examplesIn('templates.md'), ...exampleFiles('tools') });
  if (!hasFeature({ template }, 'sdk')) {
    return Object.fromEntries(files.filter(([file]) => file.includes('/tools/')));
  }
  const withZod = files.filter(([, source]) => !source.includes('jsonSchema'));
  return { ...Object.fromEntries(withZod), ...exampleFiles('resources') };
}

export function fixtureFiles(template: TemplateId): Record<string, string> {
  const sdk = hasFeature({ template }, 'sdk');
  const kinds = sdk ? ['tools', 'resources', 'prompts'] : ['tools'];
  return {
    ...Object.fromEntries(kinds.flatMap(folder)),
    ...documentedFiles(template),
    'src/tools/_schema.ts': sdk ? FROM_JSON.sdk : FROM_JSON.raw,
  };
}
