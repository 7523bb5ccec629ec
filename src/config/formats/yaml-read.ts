import { CORE_SCHEMA, load } from 'js-yaml';
import { type Document, isPair, isScalar, type ParsedNode, parseDocument, visit } from 'yaml';
import { toJson, VERBATIM } from '../tree.ts';
import type { Json } from '../types.ts';
import { syntaxErrorAfter } from './syntax.ts';

/** One that would be written back otherwise, such as 3.10 or 0123. */
const RESPELT_NUMBER = /[ ,[](?:0[\dxo]\w*|\+\d+|\d+\.\d*0|\d+[eE]\d+) *(?:$|[,\]}#])/m;
/** Where a number stands for text. */
const TEXT_FIELD = /^(?:args|command|envs?|environment|headers)$/;

/** js-yaml is several times quicker, but gives no positions and does not bound aliases. */
export function readYamlFast(text: string): Json {
  if (RESPELT_NUMBER.test(text)) throw new Error('js-yaml does not keep the spelling of a number.');
  return toJson(load(text, { schema: CORE_SCHEMA, maxAliases: 0 }));
}

export function parseYaml(text: string): Document.Parsed<ParsedNode> {
  // The library's own check for repeated keys is quadratic.
  const options = {
    intAsBigInt: true,
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: 'error',
  } as const;
  const document = parseDocument(text, options);
  const [error] = document.errors;
  if (error) {
    const reason = error.code.toLowerCase().replaceAll('_', ' ');
    // Other messages may quote the file, which may hold credentials.
    const safe = /^[\w ,'-]+$/.test(error.message);
    throw syntaxErrorAfter(text.slice(0, error.pos[0]), safe ? error.message : reason);
  }
  return document;
}

export function readYaml(text: string, document: Document): Json {
  visit(document, {
    Scalar(key, node, path): void {
      const { value, source } = node;
      const isNumber = typeof value === 'number' || typeof value === 'bigint';
      if (key === 'key' || !isNumber || source === String(value)) return;
      const fields = path
        .filter(isPair)
        .slice(-2)
        .map((pair) => String(pair.key));
      if (fields.some((field) => TEXT_FIELD.test(field))) node.value = { [VERBATIM]: source };
    },
    Map(_, map): void {
      const seen = new Set<unknown>();
      for (const { key } of map.items) {
        if (!isScalar(key)) continue;
        if (seen.has(key.value))
          throw syntaxErrorAfter(text.slice(0, key.range?.[0]), 'a key appears twice');
        seen.add(key.value);
      }
    },
  });
  return toJson(document.toJS());
}
