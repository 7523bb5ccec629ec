// Everything that a project needs. The rest of this folder is plumbing.

export * from './engine/exports.ts';
export { ConfigError, ToolError } from './errors.ts';
export { type Answer, elicit, type InputRequest, inputRequired } from './input.ts';
export { log } from './log.ts';
export { defineMiddleware, type Middleware, type MiddlewareCall, type Next } from './middleware.ts';
export { assetPath, dataPath } from './paths.ts';
export { type ContentBlock, content, rawResult } from './result.ts';
export type { Infer, Schema } from './schema.ts';
export { defineService, type Service } from './service.ts';
export { type Caller, defineTool, type Icon, type ToolContext } from './tool.ts';
