import { createHash } from 'node:crypto';
import { itemsOf } from '../../core/objects.ts';
import { snakeCase } from '../snake-case.ts';
import { type Description, type Node, nodeOf, textOf, Unsupported } from './description.ts';
import { isIdempotent, onlyReads } from './effects.ts';
import { prose, uniqueNames } from './words.ts';

const METHODS = ['get', 'head', 'options', 'post', 'put', 'patch', 'delete', 'trace'];
/** Windows cannot hold files of these names. */
const DEVICE_NAME = /^(con|prn|aux|nul|com\d|lpt\d)$/;

export interface Operation {
  /** Such as `GET /pets/{id}`. */
  label: string;
  method: string;
  path: string;
  id: string;
  summary: string;
  tags: string[];
  isReading: boolean;
  /** Sending it twice does no more than sending it once. */
  isRepeatable: boolean;
  node: Node;
  pathItem: Node;
}

/** A part of the description that did not become a tool, or not exactly. */
export interface Remark {
  subject: string;
  reason: string;
}

export function listOperations(description: Description): {
  operations: Operation[];
  skipped: Remark[];
} {
  const operations: Operation[] = [];
  const skipped = Object.keys(nodeOf(description.root.webhooks)).map((name) => ({
    subject: `webhook ${name}`,
    reason: 'it is a request that the API sends',
  }));
  for (const [path, source] of Object.entries(nodeOf(description.root.paths))) {
    if (path.startsWith('x-')) continue;
    try {
      const pathItem = description.resolve(source);
      for (const key of Object.keys(pathItem).filter((name) => METHODS.includes(name))) {
        const [method, node] = [key.toUpperCase(), nodeOf(pathItem[key])];
        const facts = {
          method,
          path,
          id: textOf(node.operationId),
          summary: prose(node.summary, 200),
        };
        const scopes = itemsOf(node.security).flatMap((one) => Object.values(nodeOf(one)).flat());
        const wording = {
          ...facts,
          description: prose(node.description, 200),
          scopes: scopes.map(textOf),
        };
        const isReading = onlyReads(wording);
        operations.push({
          ...facts,
          label: `${method} ${path}`,
          tags: itemsOf(node.tags).map(textOf),
          isReading,
          isRepeatable: isReading || isIdempotent(wording),
          node,
          pathItem,
        });
      }
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      skipped.push({ subject: path, reason: error.message });
    }
  }
  return { operations, skipped };
}

/** Names all the operations, so that a tool's name does not depend on what is selected with it. */
export function nameOperations(
  operations: Operation[],
  limit: number,
  taken: Iterable<string>,
): Map<Operation, string> {
  const names = toolNames(operations.map(plainName), limit, taken);
  return new Map(operations.map((one, index) => [one, String(names[index])]));
}

export function toolNames(wanted: string[], limit: number, taken: Iterable<string>): string[] {
  const unique = uniqueNames(limit, taken);
  return wanted.map((name) => unique(shorten(name, limit)));
}

export function plainName({ id, method, path }: Operation): string {
  const name = snakeCase(id) || snakeCase(`${method} ${path.replaceAll('{', ' by ')}`);
  return /^\d/.test(name) || DEVICE_NAME.test(name) ? `${method.toLowerCase()}_${name}` : name;
}

/** Long names often differ only at the end, so a digest stands in for the part that is cut. */
function shorten(name: string, limit: number): string {
  if (name.length <= limit) return name;
  const digest = createHash('sha256').update(name).digest('hex').slice(0, 4);
  return `${name.slice(0, limit - digest.length - 1).replace(/_$/, '')}_${digest}`;
}
