import { expect, test } from 'vitest';
import type { Session } from './clients.ts';
import { errorOf } from './feature-cases.ts';

/** Values that only JavaScript has, and the examples of the TypeScript manual. */
export function javascriptCases(session: Session, hasSdk: boolean) {
  test.each([
    ['fixture_fail', { how: 'bare' }],
    ['fixture_give', { what: 'bigint' }],
    ['fixture_give', { what: 'nothing' }],
  ])('masks %s %j', async (name, args) => {
    expect(errorOf(await session.call(name, args)).code).toBe('INTERNAL_ERROR');
  });

  test('carries a date', async () => {
    const { structuredContent } = await session.call('fixture_give', { what: 'date' });
    expect(structuredContent).toEqual({ result: '1970-01-01T00:00:00.000Z' });
  });

  test('runs the documented header parameter', async () => {
    const { structuredContent } = await session.call('stock_count', { region: 'eu', sku: 'MUG' });
    expect(structuredContent).toEqual({ region: 'eu', sku: 'MUG', count: 12 });
    const { inputSchema } = session.tools.find(({ name }) => name === 'stock_count');
    expect(inputSchema.properties.region['x-mcp-header']).toBe('Region');
  });

  test('runs the documented handle', async () => {
    const { cart } = (await session.call('cart_add', { sku: 'MUG' })).structuredContent;
    const second = await session.call('cart_add', { cart, sku: 'CAP' });
    expect(second.structuredContent).toEqual({ cart, items: ['MUG', 'CAP'] });
    const guessed = await session.call('cart_add', { cart: 'guess', sku: 'CAP' });
    expect(errorOf(guessed).code).toBe('UNKNOWN_CART');
  });

  test.runIf(hasSdk)('answers directly where a client takes no tasks', async () => {
    expect((await session.call('sales_report')).content[0].text).toBe('12 mugs were sold.');
  });

  test.runIf(hasSdk)('tells a badly encoded URI from a crash', async () => {
    const read = (id: string) => session.client.readResource({ uri: `orders://by-id/${id}` });
    await expect(read('%E0%A4')).rejects.toThrow(/not found/i);
    await expect(read('crash')).rejects.toThrow(/failed unexpectedly/);
  });
}
