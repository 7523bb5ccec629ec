import { type DefaultTreeAdapterTypes, defaultTreeAdapter, parse } from 'parse5';

export type Element = DefaultTreeAdapterTypes.Element;
export type Parent = DefaultTreeAdapterTypes.ParentNode;

const MOST_ELEMENTS = 250_000;
const MOST_OPEN_ELEMENTS = 10_000;
/** Below this, a browser too sets elements side by side. */
const DEEPEST_NESTING = 512;

/** Parses as a browser with no scripts does. Throws where the tree would take too much memory. */
export function parseHtml(html: string): Parent {
  let elements = 0;
  let open = 0;
  const treeAdapter: typeof defaultTreeAdapter = {
    ...defaultTreeAdapter,
    createElement(...details): Element {
      if (++elements > MOST_ELEMENTS) throw new Error('too many elements');
      return defaultTreeAdapter.createElement(...details);
    },
    appendChild(parent, node): void {
      const above = open > DEEPEST_NESTING && 'parentNode' in parent && parent.parentNode;
      defaultTreeAdapter.appendChild(above || parent, node);
    },
    onItemPush(): void {
      if (++open > MOST_OPEN_ELEMENTS) throw new Error('nested too deeply');
    },
    onItemPop(): void {
      open--;
    },
  };
  return parse(html, { scriptingEnabled: false, treeAdapter });
}

export function attribute({ attrs }: Element, name: string): string | undefined {
  return attrs.find((it) => it.name === name)?.value;
}

export function childrenNamed({ childNodes }: Parent, ...names: string[]): Element[] {
  return childNodes.filter((node): node is Element => names.includes(node.nodeName));
}

/** In the order of the document. */
export function elementsOf(parent: Parent, found: Element[] = []): Element[] {
  for (const node of parent.childNodes) {
    if (!('tagName' in node)) continue;
    found.push(node);
    elementsOf(node, found);
  }
  return found;
}
