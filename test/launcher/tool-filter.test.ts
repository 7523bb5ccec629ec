import { expect, it } from 'vitest';
import { towardsClient, towardsServer } from '../../src/launcher/interceptors.ts';
import { Message } from '../../src/launcher/message.ts';
import { toolFilter } from '../../src/launcher/tool-filter.ts';

const BIG = '9007199254740993';

function filtering(filter: Parameters<typeof toolFilter>[0]) {
  const chain = [toolFilter(filter, 'demo')];
  const replies: string[] = [];
  return {
    replies,
    send: (text: string) =>
      towardsServer(chain, new Message(`${text}\n`), (it) => replies.push(it.text))?.text.trim(),
    receive: (text: string) => towardsClient(chain, new Message(`${text}\n`))?.text.trim(),
  };
}

const call = (id: string, name: string) =>
  `{"id":${id},"method":"tools/call","params":{"name":${name}}}`;

it.each([{ allow: ['peek'] }, { deny: ['wipe'] }])(
  '%j changes a list and nothing else',
  (filter) => {
    const { send, receive } = filtering(filter);
    const page = (id: string, tools: string) =>
      `{"id":${id}, "result":{"tools":[${tools}],"nextCursor":"2"}}`;
    const peek = `{"name":"peek", "max":${BIG}}`;
    const both = `{"name":"wip\\u0065"},${peek}`;
    send(`{"id":${BIG},"method":"tools/list"}`);
    send('{"id":1,"method":"vendor/inventory"}');

    for (const other of [`{"id":${BIG},"method":"roots/list"}`, page('1', both)]) {
      expect(receive(other)).toBe(other);
    }
    expect(receive(page(BIG, both))).toBe(page(BIG, peek));
  },
);

it('answers the call of a hidden tool itself, even in a batch', () => {
  const { send, replies } = filtering({ deny: ['wipe'] });
  const allowed = call('1', '"peek"');
  expect(send(allowed)).toBe(allowed);
  expect(send(`[${call(BIG, '"wipe"')},${allowed},${call('2', '["wipe"]')}]`)).toBe(`[${allowed}]`);
  expect(send('{"method":"tools/call","params":{"name":"wipe"}}')).toBeUndefined();
  expect(replies).toEqual([
    expect.stringContaining(`"id":${BIG},"error":{"code":-32602`),
    expect.stringContaining('"id":2,"error"'),
  ]);
});
