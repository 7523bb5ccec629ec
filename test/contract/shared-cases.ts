import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { type ClientKind, connect, type Session, type Target } from './clients.ts';

export const PATIENTLY = { timeout: 20_000, interval: 20 };
const FOREVER = { ms: 600_000 };

export interface Subject {
  target: Target;
  transport: 'stdio' | 'http';
  /** A call of the template's own sample tool, and part of what it gives. */
  sample: { name: string; args: object; gives: object };
}

/** One connection for all the tests of the enclosing block. */
function useSession(target: Target, kind: ClientKind) {
  const session = {} as Session;
  beforeAll(async () => {
    Object.assign(session, await connect(target, kind));
  });
  afterAll(() => session.close?.());
  return session;
}

/**
 * What every template does, in any language. The project is called `shop`, and has the tools
 * `fixture_wait`, `fixture_counts`, `fixture_fail` and `fixture_noise` as in ./fixtures/tools.
 */
export function sharedCases({ target, transport, sample }: Subject, kind: ClientKind) {
  const session = useSession(target, kind);

  test('takes its identity and instructions from SKILL.md', () => {
    expect(session.client.getServerVersion()).toMatchObject({ name: 'shop' });
    expect(session.client.getInstructions()).toContain(sample.name);
    expect(session.client.getInstructions()).not.toContain('description:');
    if (kind.major === 2) expect(session.client.getProtocolEra()).toBe(kind.era);
  });

  test('lists its sample tool in full', () => {
    const tool = session.tools.find(({ name }) => name === sample.name);
    expect(tool).toMatchObject({
      title: expect.any(String),
      description: expect.stringMatching(/.{40}/),
      annotations: { readOnlyHint: true },
      outputSchema: { type: 'object' },
    });
    for (const name of Object.keys(sample.args)) {
      expect(tool.inputSchema.properties[name].description).toMatch(/\w/);
    }
  });

  test('gives the whole result in both halves', async () => {
    const { isError, content, structuredContent } = await session.call(sample.name, sample.args);
    expect(isError).toBeFalsy();
    expect(structuredContent).toMatchObject(sample.gives);
    expect(JSON.parse(content[0].text)).toEqual(structuredContent);
  });

  test('reports a wrong argument in the result, by name', async () => {
    const name = Object.keys(sample.args).at(-1)!;
    const { isError, content } = await session.call(sample.name, { ...sample.args, [name]: [] });
    expect(isError).toBe(true);
    expect(content[0].text).toContain(name);
  });

  test('reports a planned failure in both halves', async () => {
    const result = await session.call('fixture_fail', { how: 'planned' });
    const error = { code: 'BUSY', retryable: true, message: 'Try again "soon".' };
    expect(result).toMatchObject({ isError: true, structuredContent: { error } });
    expect(result.content[0].text).toContain(error.message);
    expect(result.content[0].text).toContain(error.code);
  });

  test('masks a crash, and logs its cause', async () => {
    const result = await session.call('fixture_fail', { how: 'crash' });
    expect(result.isError).toBe(true);
    expect(JSON.stringify(result)).not.toContain('hunter2');
    await expect.poll(session.stderr, PATIENTLY).toContain('hunter2');
  });

  test('reports progress while a call runs, and stops it when cancelled', async () => {
    const stopped = async () => (await session.call('fixture_counts')).structuredContent.stopped;
    const before = await stopped();
    const stop = new AbortController();
    const options = { signal: stop.signal, onprogress: (progress: object) => stop.abort(progress) };
    await expect(session.call('fixture_wait', FOREVER, options)).rejects.toThrow();
    expect(stop.signal.reason).toMatchObject({ progress: 1, total: 2 });
    await expect.poll(stopped, PATIENTLY).toBe(before + 1);
  });

  test('ends a call at its time limit', async () => {
    const hasty = await connect(target, kind, { env: { MCP_CALL_TIMEOUT_MS: '200' } });
    onTestFinished(hasty.close);
    expect(await hasty.call('fixture_wait', FOREVER)).toMatchObject({
      isError: true,
      structuredContent: { error: { code: 'TIMEOUT', retryable: true } },
    });
    expect((await hasty.call('fixture_counts')).structuredContent.stopped).toBe(1);
  });

  test.runIf(transport === 'stdio')('sends stray output to stderr', async () => {
    expect((await session.call('fixture_noise')).structuredContent).toEqual({ ok: true });
    await expect.poll(session.stderr, PATIENTLY).toContain('noise at import');
    await expect.poll(session.stderr, PATIENTLY).toContain('noise in a call');
  });

  return session;
}

/** The same, with `fixture_pay`, `fixture_chatter` and `fixture_child`. */
export function stressCases(
  { target, transport, sample }: Subject,
  kind: ClientKind,
  session: Session,
) {
  async function connectWith(env: Record<string, string>) {
    const own = await connect(target, kind, { env });
    onTestFinished(own.close);
    return own;
  }

  test('does not invite a retry of a write that timed out', async () => {
    const hasty = await connectWith({ MCP_CALL_TIMEOUT_MS: '50' });
    const { error } = (await hasty.call('fixture_pay')).structuredContent;
    expect(error).toMatchObject({ code: 'TIMEOUT', retryable: false });
  });

  test('thins progress, and keeps the latest', async () => {
    const seen: number[] = [];
    const onprogress = ({ progress }: { progress: number }) => seen.push(progress);
    await session.call('fixture_chatter', { steps: 100_000 }, { onprogress });
    expect(seen.length).toBeLessThan(1000);
    expect([seen[0], seen.at(-1)]).toEqual([1, 100_000]);
  });

  test.runIf(transport === 'stdio')(
    'keeps a child that inherits its streams out of them',
    async () => {
      const errors: Error[] = [];
      session.client.onerror = (error) => errors.push(error);
      expect((await session.call('fixture_child')).structuredContent).toEqual({ ok: true });
      await expect.poll(session.stderr, PATIENTLY).toContain('child onechild twochild three');
      expect(errors).toEqual([]);
    },
  );

  test.runIf(transport === 'stdio')('limits calls a second when told to', async () => {
    const limited = await connectWith({ MCP_RATE_LIMIT: '1' });
    const calls = Array.from({ length: 60 }, () => limited.call(sample.name, sample.args));
    const results = await Promise.all(calls);
    expect(results.slice(0, 10).filter(({ isError }) => isError)).toEqual([]);
    expect(results.findLast(({ isError }) => isError).structuredContent.error).toMatchObject({
      code: 'RATE_LIMITED',
      retryable: true,
      details: { retryAfter: 1 },
    });
  });
}
