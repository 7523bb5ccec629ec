import * as z from 'zod';
import { definePrompt, elicit, inputRequired } from '../mcp/index.ts';

const form = z.object({ reason: z.string().describe('What went wrong.') });

export default definePrompt({
  name: 'apology',
  title: 'Write an apology',
  description: 'Drafts an apology to a customer.',
  input: z.strictObject({ tone: z.string().describe('How it should sound.') }),
  complete: { tone: (typed) => ['formal', 'warm'].filter((tone) => tone.startsWith(typed)) },
  get({ tone }, context) {
    const answer = context.answer('why', form);
    if (!answer) return inputRequired({ why: elicit('What went wrong?', form) });
    const reason = answer.action === 'accept' ? answer.content.reason : 'the trouble';
    return `Write a ${tone} apology for ${reason}.`;
  },
});
