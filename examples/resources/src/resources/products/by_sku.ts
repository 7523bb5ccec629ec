import { defineResource } from '../../mcp/index.ts';

const PRODUCTS = new Map([
  ['CAP', 'A blue cap.'],
  ['MUG', 'A white mug.'],
]);

export default defineResource({
  name: 'product',
  uri: 'products://by-sku/{sku}',
  title: 'Product',
  description: 'The description of one product.',
  mimeType: 'text/plain',
  list: () => [...PRODUCTS.keys()].map((sku) => ({ name: sku, uri: `products://by-sku/${sku}` })),
  complete: { sku: (typed) => [...PRODUCTS.keys()].filter((sku) => sku.startsWith(typed)) },
  read: ({ sku = '' }) => PRODUCTS.get(sku),
});
