// Stands in for a model, and prints its URL. Anthropic's API and OpenAI's Responses: a prompt that
// holds `CALL tool {arguments}` gets that tool call, and a tool result is said back word for word.
// OpenAI's Chat Completions: it only says "done".
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const usage = { input_tokens: 1, output_tokens: 1 };

function nextBlock({ messages, tools = [] }) {
  const blocks = messages.flatMap(({ content }) => content);
  const result = blocks.find((block) => block.type === 'tool_result');
  const prompt = blocks.map((block) => block.text ?? block).join('\n');
  const [, name, input] = /CALL (\S+) (\{.*\})/.exec(prompt) ?? [];
  if (!result && tools.some((tool) => tool.name === name)) {
    const block = { type: 'tool_use', id: 'toolu_1', name, input: {} };
    return [block, { type: 'input_json_delta', partial_json: input }, 'tool_use'];
  }
  const parts = [result?.content ?? 'The tool was not offered.'].flat();
  const text = parts.map((part) => part.text ?? part).join('\n');
  return [{ type: 'text', text: '' }, { type: 'text_delta', text }, 'end_turn'];
}

function anthropicEvents(body) {
  const [content_block, delta, stop_reason] = nextBlock(body);
  const message = { id: 'msg_1', type: 'message', role: 'assistant', content: [], usage };
  return [
    { type: 'message_start', message: { ...message, model: body.model } },
    { type: 'content_block_start', index: 0, content_block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason }, usage },
    { type: 'message_stop' },
  ].map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
}

function openAiEvents({ model }) {
  const delta = { role: 'assistant', content: 'done' };
  const choices = [{ index: 0, delta, finish_reason: 'stop' }];
  const chunk = { id: 'chat_1', object: 'chat.completion.chunk', created: 0, model, choices };
  return [`data: ${JSON.stringify(chunk)}\n\n`, 'data: [DONE]\n\n'];
}

function responsesEvents({ input }) {
  const result = input.find(({ type }) => type === 'function_call_output');
  const prompt = input.flatMap(({ content = [] }) => content.map(({ text }) => text)).join('\n');
  const [, namespace, name, args] = /CALL (\S+)__(\S+) (\{.*\})/.exec(prompt) ?? [];
  const text = [result?.output ?? 'done']
    .flat()
    .map((part) => part.text ?? part)
    .join('\n');
  const item =
    name && !result
      ? { type: 'function_call', call_id: 'call_1', namespace, name, arguments: args }
      : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] };
  return [
    { type: 'response.created', response: { id: 'resp_1' } },
    { type: 'response.output_item.done', item },
    { type: 'response.completed', response: { id: 'resp_1' } },
  ].map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
}

const APIS = {
  '/v1/responses': responsesEvents,
  '/v1/messages': anthropicEvents,
  '/v1/chat/completions': openAiEvents,
};

const server = createServer(async (request, response) => {
  const events = APIS[request.url.split('?')[0]];
  if (!events) return response.writeHead(404).end();
  const body = await json(request);
  response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events(body).join(''));
});
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
