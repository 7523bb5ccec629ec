// An `import` of a built-in module also loads its lazy parts, which slows every start.

export const fs = process.getBuiltinModule('node:fs');
export const path = process.getBuiltinModule('node:path');
