import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { towardsServer } from '../../src/launcher/interceptors.ts';
import { errorFor, keepItems, Message } from '../../src/launcher/message.ts';
import { closing, messageSink } from '../../src/launcher/streams.ts';

const SEEDED = { seed: 17, numRuns: 300 };
const awkward = fc.string({
  unit: fc.constantFrom('"', '\\', '[', ']', '{', '}', ',', ':', ' ', 'é'),
});
const value = fc.oneof(fc.jsonValue(), awkward, fc.dictionary(awkward, fc.array(awkward)));
const plain = (json: unknown) => JSON.parse(JSON.stringify(json));

test('a member is found and replaced, whatever lies around it', () => {
  fc.assert(
    fc.property(value, value, value, value, fc.nat(2), (before, target, after, next, indent) => {
      const of = (tools: unknown) => ({ before, result: { tools, after }, tools: before });
      const message = new Message(` ${JSON.stringify(of(target), null, indent)}\r\n`);
      expect(JSON.parse(message.textAt(['result', 'tools'])!)).toEqual(plain(target));
      expect(message.with(['result', 'tools'], JSON.stringify(next)).json).toEqual(plain(of(next)));
      expect(message.textAt(['result', 'absent'])).toBeUndefined();
    }),
    SEEDED,
  );
});

test('a batch comes apart into its items', () => {
  fc.assert(
    fc.property(fc.array(value), fc.nat(2), (items, indent) => {
      const { batch } = new Message(`${JSON.stringify(items, null, indent)}\n`);
      expect(batch?.map(({ text }) => JSON.parse(text))).toEqual(plain(items));
    }),
    SEEDED,
  );
});

test('lines are the same bytes however they are cut into chunks', async () => {
  const chunks = fc.array(fc.array(fc.constantFrom(10, 13, 123, 0xc3, 0xa9, 0xff)));
  await fc.assert(
    fc.asyncProperty(chunks, async (all) => {
      const lines: Buffer[] = [];
      const sink = messageSink(({ line }) => lines.push(line as Buffer));
      const source = new PassThrough();
      const done = closing(source.pipe(sink));
      for (const bytes of all) source.write(Buffer.from(bytes));
      source.end();
      await done;
      expect([...Buffer.concat(lines)]).toEqual(all.flat());
      for (const line of lines.slice(0, -1)) expect(line.indexOf(10)).toBe(line.length - 1);
    }),
    SEEDED,
  );
});

test('big integers survive a change, and of two keys the later counts', () => {
  const line = (tools: string) =>
    `{"id":1,"\\u0069d":12345678901234567890,"result":{"tools":[${tools}],"n":1e400}}\n`;
  const message = new Message(line('{"name":"a"}, {"name":"b","max":9223372036854775807}'));
  expect(keepItems(message, ['result', 'tools'], ({ name }) => name === 'b').text).toBe(
    line('{"name":"b","max":9223372036854775807}'),
  );
  expect(errorFor(message, 1, 'no').text).toContain('"id":12345678901234567890,');
});

test('an interceptor sees each message of a batch', () => {
  const replies: Message[] = [];
  const refusing = {
    fromClient: (message: Message, reply: (answer: Message) => void) =>
      message.method === 'bad' ? void reply(errorFor(message, 1, 'no')) : message,
  };
  const pass = (text: string) =>
    towardsServer([refusing], new Message(text), (one) => replies.push(one))?.text;
  expect(pass('[ {"id":1,"method":"ok"} ]\n')).toBe('[ {"id":1,"method":"ok"} ]\n');
  expect(pass('[{"id":1,"method":"ok"},{"id":2,"method":"bad"}]\n')).toBe(
    '[{"id":1,"method":"ok"}]\n',
  );
  expect(replies.map(({ id }) => id)).toEqual(['2']);
});
