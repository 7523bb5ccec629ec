/** A string is always shown as text. `false`, `null` and `undefined` show nothing. */
export type Child = Node | string | number | false | null | undefined | readonly Child[];

type Tag = keyof HTMLElementTagNameMap;

/** Those of the DOM, such as `className` and `onclick`, less the ones that parse HTML. */
type Properties<T extends Tag> = Partial<
  Omit<HTMLElementTagNameMap[T], 'innerHTML' | 'outerHTML' | 'srcdoc' | 'style'>
> & { style?: string };

/** Makes an element: `h('button', { onclick: save }, 'Save')`. */
export function h<T extends Tag>(
  tag: T,
  properties: Properties<T> = {},
  ...children: Child[]
): HTMLElementTagNameMap[T] {
  const element = document.createElement(tag);
  // Children come first, as a <select> takes a value only once it has its options.
  element.append(toNodes(children));
  const given = Object.entries(properties).filter(([, value]) => value !== undefined);
  return Object.assign(element, Object.fromEntries(given));
}

export function toNodes(child: Child, nodes = new DocumentFragment()): DocumentFragment {
  if (Array.isArray(child)) for (const item of child) toNodes(item, nodes);
  else if (child || child === 0) nodes.append(child instanceof Node ? child : String(child));
  return nodes;
}
