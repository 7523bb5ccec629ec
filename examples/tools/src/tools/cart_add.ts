import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { defineTool, ToolError } from '../mcp/index.ts';

const LIFETIME_MS = 60 * 60_000;
// Replicas need a store that they share, such as a database.
const carts = new Map<string, string[]>();

function newCart(): string {
  const handle = randomUUID();
  carts.set(handle, []);
  setTimeout(() => carts.delete(handle), LIFETIME_MS).unref();
  return handle;
}

export default defineTool({
  name: 'cart_add',
  title: 'Add to a cart',
  description:
    'Adds a product to a cart. Returns cart, a handle to pass to later calls, and its items. ' +
    'A cart lasts one hour.',
  input: z.strictObject({
    cart: z.string().optional().describe('The handle from an earlier call. Omit it to start one.'),
    sku: z.string().describe('The product code, such as MUG.'),
  }),
  output: z.strictObject({ cart: z.string(), items: z.array(z.string()) }),
  annotations: { readOnlyHint: false, destructiveHint: false },
  run({ cart = newCart(), sku }) {
    const items = carts.get(cart);
    if (!items) throw new ToolError('UNKNOWN_CART', 'No such cart. Omit cart to start a new one.');
    items.push(sku);
    return { cart, items };
  },
});
