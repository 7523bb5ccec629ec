import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { builtProject } from '../support/projects.ts';
import { createSandbox } from '../support/sandbox.ts';
import { packed } from './support/packed.ts';
import { debianTool } from './support/tools.ts';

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
  await debianTool('tmux', '/usr/bin/tmux');
  await builtProject(sandbox, {}, { 'src/tools/book.ts': BOOK });
});

/** Runs the call in a real terminal. Each step waits for a text, and then types some keys. */
async function converse(era: string, steps: string[][]) {
  const socket = `${sandbox.root}/tmux-${crypto.randomUUID().slice(0, 8)}`;
  const tmux = (...args: string[]) => sandbox.run('tmux', ['-S', socket, ...args]);
  const line = `mcp-install call book --era ${era} -- node shop/dist/index.js; echo "exit $?"; cat`;
  await tmux('new-session', '-d', '-x', '100', '-y', '60', line);
  onTestFinished(async () => void (await tmux('kill-server')));
  const screen = async () => (await tmux('capture-pane', '-p')).stdout;
  for (const [text, ...keys] of [...steps, ['exit ']]) {
    await expect.poll(screen, { timeout: 60_000 }).toContain(text);
    if (keys.length > 0) await tmux('send-keys', ...keys);
  }
  return screen();
}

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
