import { usageError } from '../../core/errors.ts';
import type { Context } from '../../core/host.ts';
import type { Addon, AddonOutput, AddonTarget, Question } from '../addon.ts';
import type { Description } from '../openapi/description.ts';
import type { ImportOptions } from '../openapi/import.ts';

interface Options extends ImportOptions {
  openapi?: string;
}

async function describedBy({ openapi }: Options, context: Context): Promise<Description> {
  if (!openapi) {
    throw usageError(
      'openapi-missing',
      'The openapi add-on needs an API description.',
      'Give its file or URL: "--openapi FILE" when creating, or "add openapi FILE" in a project.',
    );
  }
  const { loadDescription } = await import('../openapi/load.ts');
  return loadDescription(openapi, context);
}

export const openapiAddon: Addon<Options> = {
  id: 'openapi',
  summary: 'Turn a REST API description into tools',
  needs: ['typescript'],
  repeatable: true,
  flags: [
    {
      name: 'openapi',
      value: 'file|url',
      operand: true,
      description: 'the OpenAPI or Swagger description',
    },
    {
      name: 'include',
      value: 'selector',
      list: true,
      description: 'import only these tags, paths or operations',
    },
    {
      name: 'exclude',
      value: 'selector',
      list: true,
      description: 'leave out these tags, paths or operations',
    },
    { name: 'allow-writes', description: 'also import operations that can change data' },
    {
      name: 'base-url',
      value: 'url',
      description: "where requests go (default: the description's server)",
    },
    {
      name: 'api-name',
      value: 'name',
      description: 'names its module and variables (default: from its title)',
    },
    { name: 'force', description: 'import more than 100 operations' },
  ],

  async *questions(options: Options, context: Context): AsyncIterable<Question> {
    yield {
      flag: 'openapi',
      kind: 'text',
      message: 'Where is the API description?',
      placeholder: 'openapi.yaml, or a URL',
      required: true,
    };
    const { pickerFor } = await import('../openapi/questions.ts');
    yield* pickerFor(await describedBy(options, context), options);
  },

  async compute(options: Options, target: AddonTarget, context: Context): Promise<AddonOutput> {
    const { importApi } = await import('../openapi/import.ts');
    return importApi(await describedBy(options, context), options, target);
  },
};
