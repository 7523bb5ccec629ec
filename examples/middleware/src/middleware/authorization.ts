// With the OAuth add-on: whoever has signed in may read, and only the users in EDITORS may write.
import { defineMiddleware, ToolError } from '../mcp/index.ts';

const editors = new Set(process.env.EDITORS?.split(','));

export const authorization = defineMiddleware(({ kind, annotations, caller }, next) => {
  const writes = kind === 'tool' && !annotations?.readOnlyHint;
  if (!caller || (writes && !editors.has(caller.subject))) {
    throw new ToolError('FORBIDDEN', 'This user may not do that. Ask an editor.');
  }
  return next();
});
