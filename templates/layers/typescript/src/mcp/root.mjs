const { basename, resolve } = process.getBuiltinModule('node:path');
const bundled = basename(import.meta.filename) !== 'root.mjs';

/** The folder that holds `dist`: the project, or the place where the server is installed. */
export const ROOT = resolve(import.meta.dirname, bundled ? '..' : '../..');
