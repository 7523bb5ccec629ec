import { isObject } from '../schema.ts';
import { readFile } from './identity.ts';

export const MANIFEST_FILE = 'mcp-server.json';

export interface Manifest {
  assets: string[];
  /** Dependencies to put inside dist/index.js. */
  bundle: string[];
  /** By the name of the variable. */
  defaults: Record<string, string>;
}

function isTexts(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((item) => typeof item === 'string');
}

export function readManifest(): Manifest {
  return readFile(MANIFEST_FILE, (text) => {
    const { assets = [], bundle = [], variables = {} } = JSON.parse(text);
    if (!isTexts(assets))
      throw new Error('"assets" must be a list of paths, such as ["migrations"].');
    if (!isTexts(bundle)) throw new Error('"bundle" must be a list of packages, such as ["pg"].');
    const defaults = Object.entries(variables).flatMap(([name, variable]) => {
      if (!isObject(variable)) throw new Error(`the variable ${name} must be an object.`);
      // A secret's default would be handed out with the built server.
      const value = variable.secret ? undefined : variable.default?.toString();
      return value === undefined ? [] : [[name, value]];
    });
    return { assets, bundle, defaults: Object.fromEntries(defaults) };
  });
}
