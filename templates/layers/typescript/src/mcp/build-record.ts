import { fs, path } from './builtins.ts';
import { ROOT } from './root.mjs';

/** Written only when the server needs packages that are not inside `dist/index.js`. */
export const RECORD_FILE: string = path.join(ROOT, 'dist/build.json');

export interface BuildRecord {
  format: 1;
  /** Shipped as installed, each with all that it depends on. */
  packages: string[];
  /** Present if any of that is compiled for one system. */
  native?: Native;
}

export interface Native {
  platform: string;
  arch: string;
  musl: boolean;
  /** The major version of Node, if an addon works with no other. */
  node?: number;
  addons: Addon[];
  /** Packages that hold a program for this system alone. */
  programs: string[];
}

/** A package's native addon. It works if any one of its files loads. */
export interface Addon {
  name: string;
  /** It does not use Node-API, so each major version of Node needs its own build. */
  tiedToNode: boolean;
  /** `via` names the packages that lead to the file, which holds in any layout of node_modules. */
  files: { via: string[]; file: string }[];
}

export function readRecord(): BuildRecord | undefined {
  return fs.existsSync(RECORD_FILE) ? JSON.parse(fs.readFileSync(RECORD_FILE, 'utf8')) : undefined;
}
