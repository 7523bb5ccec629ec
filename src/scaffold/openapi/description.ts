import { CodedError } from '../../core/errors.ts';
import { isObject } from '../../core/objects.ts';

/** An object in a description. Nothing about its fields is taken on trust. */
export type Node = Readonly<Record<string, unknown>>;

/** Something in an operation that a tool cannot express. The operation is listed and left out. */
export class Unsupported extends Error {}

export function nodeOf(value: unknown): Node {
  return isObject(value) ? value : {};
}

/** YAML reads an unquoted name or title such as `2024` as a number. */
export function textOf(value: unknown): string {
  return typeof value === 'string' || typeof value === 'number' ? String(value) : '';
}

/** An OpenAPI 3 or Swagger 2 document. */
export class Description {
  readonly root: Node;
  readonly isSwagger: boolean;
  /** Where it was downloaded from, which relative server URLs start at. */
  readonly url: string | undefined;

  constructor(document: unknown, label: string, url?: string) {
    this.root = nodeOf(document);
    this.url = url;
    const version = textOf(this.root.openapi ?? this.root.swagger).trim();
    this.isSwagger = /^2(\.0)?$/.test(version);
    if (this.isSwagger || /^3(\.[01](\.|$)|$)/.test(version)) return;
    const problem = version
      ? `is of version ${version}, and only OpenAPI 3.0, 3.1 and Swagger 2.0 can be read`
      : 'is not an API description: it has no "openapi" or "swagger" field';
    throw new CodedError('openapi-invalid', `${label} ${problem}.`, {
      hint: 'Give the description itself, often named openapi.json, openapi.yaml or swagger.json.',
    });
  }

  /** What a `$ref` points at, or undefined when that is missing or outside this document. */
  lookUp(reference: string): unknown {
    if (!reference.startsWith('#/')) return undefined;
    let target: unknown = this.root;
    for (const token of percentDecoded(reference).split('/').slice(1)) {
      const key = token.replaceAll('~1', '/').replaceAll('~0', '~');
      if (typeof target !== 'object' || !target || !Object.hasOwn(target, key)) return undefined;
      target = (target as Node)[key];
    }
    return target;
  }

  /** A parameter, body, path or scheme, with its references followed. */
  resolve(value: unknown): Node {
    let node = nodeOf(value);
    const followed = new Set<string>();
    while (typeof node.$ref === 'string') {
      const { $ref, ...overrides } = node;
      const target = this.lookUp($ref);
      if (!isObject(target) || followed.has($ref)) throw new Unsupported(unresolved($ref));
      followed.add($ref);
      node = { ...target, ...overrides };
    }
    return node;
  }
}

export function unresolved(reference: string): string {
  return reference.startsWith('#')
    ? `the reference ${reference} leads nowhere`
    : `the reference ${reference} is to another document, which is never fetched`;
}

function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
