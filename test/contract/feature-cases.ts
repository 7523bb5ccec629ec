import { expect, onTestFinished, test } from 'vitest';
import { type ClientKind, connect, type Session } from './clients.ts';
import { PATIENTLY, type Subject } from './shared-cases.ts';

export const errorOf = (result: any) => result.structuredContent.error;

const DECORATED = { icons: [{ src: 'data:image/png;base64,AQID' }], _meta: { 'example.com/a': 1 } };

export function toolCases(session: Session) {
  test('rejects an unknown tool as a protocol error', async () => {
    await expect(session.call('nope')).rejects.toMatchObject({ code: -32602 });
  });

  test('rejects an unknown argument', async () => {
    expect(errorOf(await session.call('timestamp', { zone: 'UTC' }))).toEqual({
      code: 'INVALID_INPUT',
      retryable: false,
      message: expect.stringContaining('zone'),
    });
  });

  test('fills in defaults', async () => {
    expect((await session.call('timestamp')).structuredContent.timezone).toBe('UTC');
  });

  test.each([
    ['fixture_fail', { how: 'reject' }],
    ['fixture_fail', { how: 'output' }],
  ])('masks %s %j', async (name, args) => {
    const result = await session.call(name, args);
    expect(errorOf(result).code).toBe('INTERNAL_ERROR');
    expect(JSON.stringify(result)).not.toContain('hunter2');
  });

  test('outlives a stray rejection', async () => {
    await session.call('fixture_fail', { how: 'stray' });
    await expect.poll(session.stderr, PATIENTLY).toContain('nobody waits for this');
    expect((await session.call('fixture_fail', { how: 'no' })).structuredContent.ok).toBe(true);
  });

  test('carries text, images and large results', async () => {
    const give = (what: string) => session.call('fixture_give', { what });
    expect((await give('abc')).content).toEqual([{ type: 'text', text: '3 characters' }]);
    expect(await give('image')).toMatchObject({
      content: [{ type: 'image' }, { type: 'text', text: '{"width":1}' }],
      structuredContent: { width: 1 },
    });
    expect((await give('large')).structuredContent.text === 'é'.repeat(1_000_000)).toBe(true);
  });

  test('lists icons and _meta, and sends a raw result as it is', async () => {
    expect(session.tools.find(({ name }) => name === 'fixture_raw')).toMatchObject(DECORATED);
    expect(await session.call('fixture_raw')).toMatchObject({
      content: [{ type: 'text', text: 'raw' }],
      _meta: { 'example.com/b': 2 },
    });
  });
}

function answerTo(message: string) {
  if (message === 'What went wrong?') return { reason: 'a late mug' };
  return /ORD/.test(message) ? { confirm: true } : { word: message };
}

export function inputCases({ target }: Subject, kind: ClientKind, mute: Session) {
  const ASK = { about: 'Word', rounds: 2 };

  test('tells a client that cannot be asked so', async () => {
    const outcome = await mute.call('fixture_ask', ASK).then(errorOf, (error) => error);
    expect(outcome.code).toBe(kind.era === 'modern' ? -32021 : 'INPUT_UNAVAILABLE');
    expect(outcome.message).toContain('elicitation');
  });

  test('knows its client, and asks it for input over several rounds', async () => {
    const session = await connect(target, kind, {
      elicit: (message) =>
        /Refuse|ORD-2/.test(message)
          ? { action: 'decline' }
          : {
              action: 'accept',
              content: answerTo(message),
            },
    });
    onTestFinished(session.close);
    const data = async (name: string, args = {}) =>
      (await session.call(name, args)).structuredContent;

    expect(await data('fixture_client')).toMatchObject({
      name: 'contract',
      version: '1.2.3',
      capabilities: { elicitation: {} },
    });
    if (session.client.getServerCapabilities()?.prompts) {
      const apology = { name: 'apology', arguments: { tone: 'warm' } };
      expect((await session.client.getPrompt(apology)).messages[0]!.content).toMatchObject({
        text: 'Write a warm apology for a late mug.',
      });
    }
    expect(await data('fixture_ask', ASK)).toEqual({ words: ['Word 1', 'Word 2'] });
    expect(await data('fixture_ask', { ...ASK, about: 'Refuse' })).toEqual({ action: 'decline' });
    expect(await data('orders_cancel', { id: 'ORD-1' })).toEqual({ id: 'ORD-1', cancelled: true });
    expect(await data('orders_cancel', { id: 'ORD-2' })).toEqual({ id: 'ORD-2', cancelled: false });
  });
}

export function resourceAndPromptCases({ target }: Subject, kind: ClientKind, session: Session) {
  const read = async (uri: string) => (await session.client.readResource({ uri })).contents[0];

  test('lists and reads resources', async () => {
    const { resources } = await session.client.listResources();
    expect(resources).toContainEqual(expect.objectContaining({ uri: 'files://logo' }));
    const { resourceTemplates } = await session.client.listResourceTemplates();
    expect(resourceTemplates[0]).toMatchObject({ uriTemplate: 'orders://by-id/{id}' });
    expect(await read('files://logo')).toMatchObject({ blob: 'AQID', mimeType: 'image/png' });
    expect(await read('orders://by-id/A%20B')).toMatchObject({ text: 'Order A B' });
    expect(await read('policy://returns')).toMatchObject({ text: expect.stringContaining('30') });
  });

  test('lists and completes a template, and completes a prompt', async () => {
    const { resources } = await session.client.listResources();
    expect(resources).toContainEqual(
      expect.objectContaining({ name: 'MUG', uri: 'products://by-sku/MUG' }),
    );
    const complete = async (ref: any, name: string, value: string) =>
      (await session.client.complete({ ref, argument: { name, value } })).completion.values;
    const product = { type: 'ref/resource', uri: 'products://by-sku/{sku}' };
    expect(await complete(product, 'sku', 'M')).toEqual(['MUG']);
    expect(await complete(product, 'constructor', '')).toEqual([]);
    expect(await complete({ type: 'ref/prompt', name: 'apology' }, 'tone', 'w')).toEqual(['warm']);
    expect(await complete({ type: 'ref/prompt', name: 'review' }, 'topic', '')).toEqual([]);
  });

  test('lists icons and _meta', async () => {
    const { resources } = await session.client.listResources();
    expect(resources.find(({ name }) => name === 'logo')).toMatchObject(DECORATED);
    expect((await session.client.listPrompts()).prompts.at(-1)).toMatchObject(DECORATED);
  });

  test('reports a missing resource, and masks a crash', async () => {
    await expect(read('orders://by-id/missing')).rejects.toThrow(/not found/i);
    await expect(read('orders://by-id/crash')).rejects.toThrow(/^(?!.*hunter2)/s);
  });

  test('ends a slow resource at the time limit', async () => {
    const hasty = await connect(target, kind, { env: { MCP_CALL_TIMEOUT_MS: '50' } });
    onTestFinished(hasty.close);
    await expect(hasty.client.readResource({ uri: 'orders://by-id/slow' })).rejects.toMatchObject({
      data: { code: 'TIMEOUT', retryable: true },
    });
  });

  test('lists and fills prompts', async () => {
    const { prompts } = await session.client.listPrompts();
    expect(prompts.at(-1)).toMatchObject({ arguments: [{ name: 'topic', required: true }] });
    const { messages } = await session.client.getPrompt({
      name: 'review',
      arguments: { topic: 'it' },
    });
    expect(messages).toEqual([{ role: 'user', content: { type: 'text', text: 'Review it.' } }]);
    await expect(session.client.getPrompt({ name: 'review' })).rejects.toThrow(/topic/);
  });
}
