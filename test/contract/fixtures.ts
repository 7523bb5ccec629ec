import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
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

/** The examples that need no further package. */
export function documentedFiles(template: TemplateId): Record<string, string> {
  const tools = examplesIn('templates.md');
  if (!hasFeature({ template }, 'sdk')) return tools;
  const withZod = Object.entries(tools).filter(([, source]) => !source.includes('jsonSchema'));
  return { ...Object.fromEntries(withZod), ...examplesIn('resources.md') };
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
