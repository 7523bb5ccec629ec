import { isObject } from '../schema.ts';
import { readFile } from './identity.ts';

export const MANIFEST_FILE = 'mcp-server.json';

export interface Manifest {
  assets: string[];
  /** By the name of the variable. */
  defaults: Record<string, string>;
}

export function readManifest(): Manifest {
  return readFile(MANIFEST_FILE, (text) => {
    const { assets = [], variables = {} } = JSON.parse(text);
    if (!Array.isArray(assets) || assets.some((asset) => typeof asset !== 'string')) {
      throw new Error('"assets" must be a list of paths, such as ["migrations"].');
    }
    const defaults = Object.entries(variables).flatMap(([name, variable]) => {
      if (!isObject(variable)) throw new Error(`the variable ${name} must be an object.`);
      // A secret's default would be handed out with the built server.
      const value = variable.secret ? undefined : variable.default?.toString();
      return value === undefined ? [] : [[name, value]];
    });
    return { assets, defaults: Object.fromEntries(defaults) };
  });
}
