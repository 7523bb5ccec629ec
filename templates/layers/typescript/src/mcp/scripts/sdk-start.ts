import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { build, type Plugin } from 'esbuild';

/** The SDK's module that ties it to Node, as long as it gives these two things and no more. */
const SHIMS = /@modelcontextprotocol[\\/]server[\\/]dist[\\/]shimsNode\.mjs$/;
const KNOWN_EXPORTS = 'export { AjvJsonSchemaValidator as DefaultJsonSchemaValidator, process };';

/**
 * Spares each start two costs that the SDK has as it loads. It imports `node:process`, which makes
 * Node set up every lazy part of that. And it loads Ajv, a third of the bundle, which only checks
 * answers to questions and `fromJsonSchema`: kept as text, Ajv is not even parsed until then.
 */
export const quickSdkStart: Plugin = {
  name: 'quick-sdk-start',
  setup({ onLoad }): void {
    onLoad({ filter: SHIMS }, async ({ path }) => {
      if (!readFileSync(path, 'utf8').includes(KNOWN_EXPORTS)) return undefined;
      return { contents: lazyShims(await validatorSource(dirname(path))) };
    });
  },
};

async function validatorSource(resolveDir: string): Promise<string> {
  const contents = "export { AjvJsonSchemaValidator } from './validators/ajv.mjs';";
  const { outputFiles } = await build({
    stdin: { contents, resolveDir },
    bundle: true,
    minify: true,
    globalName: 'sdk',
    write: false,
  });
  return `${outputFiles[0]?.text}return sdk.AjvJsonSchemaValidator;`;
}

function lazyShims(source: string): string {
  return `export const { process } = globalThis;
let Validator;
export class DefaultJsonSchemaValidator {
  #validator;
  getValidator(schema) {
    Validator ??= new Function(${JSON.stringify(source)})();
    this.#validator ??= new Validator();
    return this.#validator.getValidator(schema);
  }
}`;
}
