import { afterAll, beforeAll, expect, test } from 'vitest';
import { builtProject } from '../support/projects.ts';
import { createSandbox } from '../support/sandbox.ts';
import { packed } from './support/packed.ts';
import { inTerminal } from './support/terminal.ts';

const sandbox = createSandbox(packed());
afterAll(sandbox.remove);

const BOOK = `import * as z from 'zod';
import { defineTool, elicit, inputRequired } from '../mcp/index.ts';

const form = z.object({
  seats: z.number().int().min(1),
  room: z.enum(['small', 'large']),
  lunch: z.boolean(),
  extras: z.array(z.enum(['screen', 'coffee'])),
  note: z.string().optional(),
});

export default defineTool({
  name: 'book',
  title: 'Book',
  description: 'Books a room once the user has said which. Returns reply.',
  input: z.object({}),
  output: z.object({ reply: z.string() }),
  annotations: { readOnlyHint: true },
  run(_, context) {
    const answer = context.answer('booking', form);
    if (!answer) return inputRequired({ booking: elicit('Which room?', form) });
    return { reply: answer.action === 'accept' ? Object.values(answer.content).join(' ') : answer.action };
  },
});
`;

beforeAll(async () => {
  await builtProject(sandbox, {}, { 'src/tools/book.ts': BOOK });
});

const converse = (era: string, steps: string[][]) =>
  inTerminal(sandbox, `mcp-install call book --era ${era} -- node shop/dist/index.js`, steps);

test.each(['legacy', 'modern'])('a form is filled in, in the %s era', async (era) => {
  const screen = await converse(era, [
    ['Decline', 'Enter'],
    ['seats', '0', 'Enter'],
    ['at least 1', 'BSpace', '4', 'Enter'],
    ['large', 'Down', 'Enter'],
    ['Yes', 'Down', 'Enter'],
    ['coffee', 'Down', 'Space', 'Enter'],
    ['note (optional)', 'Enter'],
  ]);
  expect(screen).toMatch(/Which room\?.*"4 large true coffee".*exit 0/s);
});

test.each(['legacy', 'modern'])(
  'a question is declined or interrupted, in the %s era',
  async (era) => {
    expect(await converse(era, [['Decline', 'Down', 'Enter']])).toMatch(/"decline".*exit 0/s);
    expect(await converse(era, [['Decline', 'C-c']])).toContain('exit 130');
  },
);
