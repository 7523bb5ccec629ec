import { usageError } from '../../core/errors.ts';
import type { Context } from '../../core/host.ts';
import { counted } from '../../core/text.ts';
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
    {
      name: 'reads',
      value: 'selector',
      list: true,
      description: 'these only read, whatever their method or words suggest',
    },
    {
      name: 'layout',
      value: 'tools|search',
      description: 'a tool for each operation, or three for all (default: tools, if they fit)',
    },
    {
      name: 'max-tokens',
      value: 'count',
      description: "what the API's tools may cost in context (default: 20000)",
    },
    { name: 'force', description: 'list any number of tools, untrimmed' },
    { name: 'refresh', description: 'write the earlier imports again, and add nothing' },
  ],

  async *questions(options: Options, context: Context): AsyncIterable<Question> {
    yield {
      flag: 'openapi',
      kind: 'text',
      message: 'Where is the API description?',
      placeholder: 'openapi.yaml, or a URL',
      required: true,
    };
    if (options.refresh) return;
    const { layoutQuestion, pickerFor } = await import('../openapi/questions.ts');
    const description = await describedBy(options, context);
    yield* pickerFor(description, options);
    yield* layoutQuestion(description, options);
  },

  async compute(options: Options, target: AddonTarget, context: Context): Promise<AddonOutput> {
    const { importApi } = await import('../openapi/import.ts');
    const { tokens, ...output } = importApi(await describedBy(options, context), options, target);
    context.onProgress?.(`Adding tools of about ${counted(tokens, 'token')}`);
    return output;
  },
};
