import { setTimeout as sleep } from 'node:timers/promises';
import { declaresTasksExtension } from '@modelcontextprotocol/server/ext/tasks';
import * as z from 'zod';
import { defineTool, rawResult } from '../mcp/index.ts';
import { store, tasks } from '../server.ts';

async function report(signal: AbortSignal): Promise<string> {
  await sleep(100, undefined, { signal });
  return '12 mugs were sold.';
}

export default defineTool({
  name: 'sales_report',
  title: 'Sales report',
  description: 'Totals all sales, which takes a while. Use it for an overview. Returns a sentence.',
  input: z.strictObject({}),
  annotations: { readOnlyHint: true },
  async run(_, { sdk, signal }) {
    // Claude Code 2.1.358 and Codex 0.177.4 do not declare it, and so get the direct answer.
    if (!declaresTasksExtension(sdk)) return report(signal);
    const task = await tasks.create(sdk);
    const handle = store.handle(task.taskId);
    report(handle.signal).then(
      (text) => handle.complete({ content: [{ type: 'text', text }] }),
      () => handle.fail({ code: -32603, message: 'The report failed.' }),
    );
    return rawResult(task);
  },
});
