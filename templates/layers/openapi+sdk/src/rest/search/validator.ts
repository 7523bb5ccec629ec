import * as z from 'zod';
import type { Schema } from '../../mcp/index.ts';
import type { JsonSchema } from '../types.ts';

export function validatorFor(schema: JsonSchema): Schema {
  return z.fromJSONSchema(schema as z.core.JSONSchema.JSONSchema);
}
