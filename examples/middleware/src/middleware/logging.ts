import { defineMiddleware, log } from '../mcp/index.ts';

export const logging = defineMiddleware(async ({ method, name, caller }, next) => {
  const started = Date.now();
  let ok = false;
  try {
    const result = await next();
    ok = true;
    return result;
  } finally {
    log('info', 'call', { method, name, user: caller?.subject, ok, ms: Date.now() - started });
  }
});
