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

/** Every example in the manual that begins with its file's name, exactly as it is printed. */
export function documentedFiles(template: TemplateId): Record<string, string> {
  const page = readFileSync(join(ROOT, 'docs/templates.md'), 'utf8');
  const examples = [...page.matchAll(/^```ts\n\/\/ (\S+)\n(.*?)^```/gms)];
  const foreign = hasFeature({ template }, 'sdk') ? /jsonSchema/ : /define(Resource|Prompt)/;
  const usable = examples.filter(([, , source]) => !foreign.test(source!));
  return Object.fromEntries(usable.map(([, file, source]) => [file, source]));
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
