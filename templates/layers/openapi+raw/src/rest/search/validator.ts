import { jsonSchema, type Schema } from '../../mcp/index.ts';
import type { JsonSchema } from '../types.ts';

export function validatorFor(schema: JsonSchema): Schema {
  return jsonSchema(schema as Parameters<typeof jsonSchema>[0]);
}
