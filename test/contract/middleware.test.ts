import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { CLIENTS, connect, type Session } from './clients.ts';
import { fixtureFiles } from './fixtures.ts';
import { PATIENTLY } from './shared-cases.ts';
import { TYPESCRIPT_TEMPLATES, useProject } from './targets.ts';

/** The request's `_meta.do` says what the inner one does. */
const MIDDLEWARE = `
import { defineMiddleware, ToolError } from './mcp/index.ts';

export default defineMiddleware([
  async (call, next) => {
    const seen = [call.kind, call.method, call.name, call.uri, JSON.stringify(call.args)];
    console.error('saw ' + seen.join(' '));
    return next().catch((error) => {
      console.error('outer caught ' + error.code + ' from ' + call.name);
      throw error;
    });
  },
  async (call, next) => {
    switch (call.meta.do) {
      case 'refuse': throw new ToolError('FORBIDDEN', 'Not for you.');
      case 'crash': throw new Error('hunter2');
      case 'forget': return void (await next());
      case 'args': return next({ args: { ...call.args, ...call.meta.args } });
      case 'caller': return next({ caller: { subject: 'ada', scopes: [] } });
      case 'result': return { ...(await next()), result: call.meta.result };
      default: return next();
    }
  },
]);`;

const FILES = {
  'src/middleware.ts': MIDDLEWARE,
  'src/tools/context.ts': `import { fixture } from './_fixture.ts';
    export default fixture('context', {}, (_, { caller, meta, headers }) => ({ caller, meta, headers }));`,
};
const MULTIPLY = { operation: 'multiply', operand1: 7, operand2: 8 };

describe.each(TYPESCRIPT_TEMPLATES)('middleware in %s', (template) => {
  const { target, transport } = useProject(template, { ...fixtureFiles(template), ...FILES });
  const sdk = !template.startsWith('raw');

  describe.each(CLIENTS.slice(1))('under a $label', (kind) => {
    let session: Session;
    beforeAll(async () => {
      const elicit = () => ({ action: 'accept', content: { word: 'yes' } });
      session = await connect(target, kind, { elicit });
    });
    afterAll(() => session.close());
    const call = (name: string, args: object, _meta: object): Promise<any> =>
      session.client.callTool({ name, arguments: args, _meta } as any);
    const multiply = async (_meta: object) =>
      (await call('calculator', MULTIPLY, _meta)).structuredContent;
    const logged = (text: string) => expect.poll(session.stderr, PATIENTLY).toContain(text);

    test('refuses a call, inside the middleware before it', async () => {
      expect((await multiply({ do: 'refuse' })).error.code).toBe('FORBIDDEN');
      await logged('outer caught FORBIDDEN from calculator');
    });

    test('changes arguments and results, which are then checked', async () => {
      expect((await multiply({ do: 'args', args: { operand2: 2 } })).result).toBe(14);
      const unfit = await multiply({ do: 'args', args: { operand2: 'x' } });
      expect(unfit.error.code).toBe('INVALID_INPUT');
      await logged('outer caught INVALID_INPUT');
      const changed = await call('calculator', MULTIPLY, { do: 'result', result: 1 });
      expect([
        changed.structuredContent.result,
        JSON.parse(changed.content[0].text).result,
      ]).toEqual([1, 1]);
      expect((await multiply({ do: 'result', result: 'x' })).error.code).toBe('INTERNAL_ERROR');
    });

    test('has its own faults logged, and hidden from the client', async () => {
      expect(JSON.stringify(await multiply({ do: 'crash' }))).not.toContain('hunter2');
      await logged('hunter2');
      expect((await multiply({ do: 'forget' })).error.code).toBe('INTERNAL_ERROR');
      await logged('Return the result of next()');
    });

    test('gives a tool its caller, _meta and headers, less the credential', async () => {
      const result = await call('fixture_context', {}, { do: 'caller', traceparent: '00-a-b-01' });
      const { caller, meta, headers } = result.structuredContent;
      expect([caller.subject, meta.traceparent]).toEqual(['ada', '00-a-b-01']);
      expect(headers['content-type']).toBe(transport === 'http' ? 'application/json' : undefined);
      expect(headers).not.toHaveProperty('authorization');
    });

    test.runIf(transport === 'stdio' || kind.era === 'modern')('lets a tool ask', async () => {
      const _meta = { do: 'args', args: { rounds: 2 } };
      const result = await call('fixture_ask', { about: 'Word', rounds: 1 }, _meta);
      expect(result.structuredContent).toEqual({ words: ['yes', 'yes'] });
    });

    test.runIf(sdk)('runs around resources, prompts, lists and completions', async () => {
      const { client } = session;
      const uri = 'products://by-sku/MUG';
      const ref = { type: 'ref/resource', uri: 'products://by-sku/{sku}' } as const;
      const _meta = { do: 'refuse' };
      const refused = { code: -32602, data: { code: 'FORBIDDEN' } };
      await expect(client.readResource({ uri, _meta })).rejects.toMatchObject(refused);
      await logged(`saw resource resources/read product ${uri} {"sku":"MUG"}`);
      await expect(client.getPrompt({ name: 'review', _meta })).rejects.toMatchObject(refused);
      const argument = { name: 'sku', value: '' };
      await expect(client.complete({ ref, argument, _meta })).rejects.toMatchObject(refused);
      const { resources } = await client.listResources({ _meta });
      expect(resources.map(({ name }) => name)).toEqual(['logo', 'returns']);

      const changed = { do: 'args', args: { topic: 'this' } };
      const { messages } = await client.getPrompt({ name: 'review', _meta: changed });
      expect(messages[0]!.content).toMatchObject({ text: 'Review this.' });
    });
  });

  test('learns of the time limit, even if the tool ignores it', async () => {
    const session = await connect(target, CLIENTS[2], { env: { MCP_CALL_TIMEOUT_MS: '50' } });
    onTestFinished(session.close);
    const { structuredContent } = await session.call('fixture_fail', { how: 'hang' });
    expect(structuredContent.error.code).toBe('TIMEOUT');
    await expect.poll(session.stderr, PATIENTLY).toContain('outer caught TIMEOUT');
  });
});
