import { ConfigError } from '../errors.ts';
import { isObject, type JsonObject, type Schema } from '../schema.ts';
import {
  type Check,
  checkItems,
  checkObject,
  choose,
  inTurn,
  obey,
  remembering,
  type Walk,
} from './json-schema-checks.ts';
import { RULES, type Rule } from './json-schema-rules.ts';
import type { JsonSchema, ValueOf } from './json-schema-types.ts';

/** Not a pattern, which would have to be compiled at every start. */
const NEEDS_NO_CHECK = new Set([
  'title',
  'description',
  'default',
  'examples',
  'deprecated',
  'readOnly',
  'writeOnly',
  '$defs',
  '$comment',
  '$schema',
]);
const OBJECT_KEYWORDS = ['properties', 'required', 'additionalProperties'];

/**
 * A JSON Schema that checks values, fills in defaults and gives `run` its types. A keyword that
 * `JsonSchema` lacks stops the server at start-up, so that no rule goes unchecked. A value nested
 * over 100 levels deep is refused.
 */
export function jsonSchema<const S extends JsonSchema>(
  schema: S,
): Schema<ValueOf<S, true>, ValueOf<S, false>> {
  const { check, hasReferences } = compileRoot(schema);
  const json = (): JsonObject => schema as JsonObject;
  return {
    '~standard': {
      version: 1,
      vendor: 'json-schema',
      jsonSchema: { input: json, output: json },
      validate(input) {
        const walk: Walk = { path: [], issues: [], seen: hasReferences ? new Map() : undefined };
        const value = check(input, walk) as ValueOf<S, true>;
        return walk.issues.length > 0 ? { issues: walk.issues } : { value };
      },
    },
  };
}

function compileRoot(root: JsonSchema): { check: Check; hasReferences: boolean } {
  const definitions = Object.entries(root.$defs ?? {});
  const references = new Map(definitions.map(([name, schema]) => [`#/$defs/${name}`, schema]));
  references.set('#', root);
  const targets = new Map<string, Check>();
  let hasReferences = false;

  function compileKeyword(keyword: string, setting: never): Check | undefined {
    if (Object.hasOwn(RULES, keyword)) return obey((RULES[keyword] as Rule)(setting));
    if (keyword === 'items') return checkItems(compile(setting));
    const branches = (): Check[] => (setting as JsonSchema[]).map(compile);
    if (keyword === 'allOf') return inTurn(branches());
    if (keyword === 'anyOf' || keyword === 'oneOf') return choose(branches(), keyword === 'oneOf');
    if (keyword !== '$ref' || !references.has(setting)) return undefined;
    hasReferences = true;
    return (value, walk) => targets.get(setting)?.(value, walk);
  }

  function compile(schema: JsonSchema): Check {
    if (!isObject(schema)) refuse('anything but an object', schema);
    const checks: Check[] = [];
    for (const keyword of Object.keys(schema)) {
      const setting = (schema as JsonObject)[keyword];
      if (setting === undefined || OBJECT_KEYWORDS.includes(keyword)) continue;
      if (NEEDS_NO_CHECK.has(keyword) || keyword.startsWith('x-')) continue;
      checks.push(compileKeyword(keyword, setting as never) ?? refuse(`"${keyword}"`, schema));
    }
    if (OBJECT_KEYWORDS.some((keyword) => keyword in schema)) {
      checks.push(checkObject(schema, compile));
    }
    return inTurn(checks);
  }

  for (const [reference, schema] of references) targets.set(reference, compile(schema));
  const check = targets.get('#') as Check;
  if (hasReferences) {
    for (const [reference, target] of targets) targets.set(reference, remembering(target));
  }
  return { check, hasReferences };
}

function refuse(what: string, schema: unknown): never {
  throw new ConfigError(
    `jsonSchema cannot check ${what}, in ${JSON.stringify(schema)}. ` +
      'Remove it, and enforce that rule in run().',
  );
}
