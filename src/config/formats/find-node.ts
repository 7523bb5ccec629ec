import type { Address } from '../changes.ts';

/** Finds the node at an address in a syntax tree. Children are indexed once, so many edits stay linear. */
export function nodeFinder<Node extends object>(
  childrenOf: (node: Node) => [string | number, Node][],
): (root: Node | undefined, at: Address) => Node | undefined {
  const indexes = new Map<Node, Map<string | number, Node>>();
  const step = (node: Node | undefined, key: string | number): Node | undefined => {
    if (!node) return undefined;
    if (!indexes.has(node)) indexes.set(node, new Map(childrenOf(node)));
    return indexes.get(node)?.get(key);
  };
  return (root, at) => at.reduce(step, root);
}
