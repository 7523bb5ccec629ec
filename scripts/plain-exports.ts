import type { Plugin } from 'rolldown';

const GETTER =
  /^Object\.defineProperty\(exports, "([\w$]+)", \{\s+enumerable: true,\s+get: function \(\) \{\s+return ([\w$]+);\s+\}\s+\}\);$/gm;
const CONSTANT = /^(?:const|(?:async )?function\*?) ([\w$]+)/gm;

/**
 * Rolldown gives a shared chunk a getter for each export, in case its value changes. Hundreds of
 * them slow the start, so a function or a constant is assigned instead.
 */
export const plainExports: Plugin = {
  name: 'plain-exports',
  renderChunk(code): { code: string; map: null } {
    const constants = new Set([...code.matchAll(CONSTANT)].map(([, name]) => name));
    const plain = code.replace(GETTER, (getter, exported, local) =>
      constants.has(local) ? `exports.${exported} = ${local};` : getter,
    );
    // The getters follow all that is mapped.
    return { code: plain, map: null };
  },
};
