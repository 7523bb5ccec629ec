import { defineTool, jsonSchema } from '../mcp/index.ts';

export default defineTool({
  name: 'text_repeat',
  title: 'Repeat text',
  description: 'Repeats a text up to 100 times. Returns the joined text: "ab" twice gives "abab".',
  input: jsonSchema({
    type: 'object',
    properties: {
      text: { type: 'string', maxLength: 1000, description: 'What to repeat.' },
      times: { type: 'integer', minimum: 1, maximum: 100, default: 2, description: 'How often.' },
    },
    required: ['text'],
    additionalProperties: false,
  }),
  annotations: { readOnlyHint: true, openWorldHint: false },
  run: ({ text, times }) => ({ text: text.repeat(times) }),
});
