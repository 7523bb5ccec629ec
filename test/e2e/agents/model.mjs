// Stands in for a model, and prints its URL. A prompt that holds `CALL tool {arguments}` gets that
// tool call, and one that holds several gets them in turn. Anthropic's API and OpenAI's Responses
// then say the first result back word for word.
//   node model.mjs LOG    LOG gets the milliseconds from the first call to its result, and
//                         LOG.offered the tools of each request
import { appendFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const usage = { input_tokens: 1, output_tokens: 1 };
let calledAt;
let waited;

function noteResult() {
  waited ??= Date.now() - calledAt;
  writeFileSync(process.argv[2], String(waited));
}

function textOf(content = []) {
  const parts = [content].flat();
  return parts.map((part) => part.text ?? part).join('\n');
}

/** An agent may repeat the prompt, so each call counts once. */
function callsIn(text, pattern) {
  const found = text.split('CALL ').slice(1);
  const calls = found.map((rest) => pattern.exec(rest)).filter(Boolean);
  return [...new Map(calls.map((call) => [call[0], call])).values()];
}

function nextBlock({ messages, tools = [] }) {
  const blocks = messages.flatMap(({ content }) => content);
  const results = blocks.filter((block) => block.type === 'tool_result');
  const [result] = results;
  const prompt = blocks.map((block) => block.text ?? block).join('\n');
  const calls = callsIn(prompt, /^(\S+) (\{.*\})/);
  const [, name, input] = calls[results.length] ?? [];
  if (name && tools.some((tool) => tool.name === calls[0][1])) {
    calledAt ??= Date.now();
    const block = { type: 'tool_use', id: `toolu_${results.length + 1}`, name, input: {} };
    return [block, { type: 'input_json_delta', partial_json: input }, 'tool_use'];
  }
  if (result) noteResult();
  const text = textOf(result?.content ?? 'The tool was not offered.');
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

/** The call to make or the text to say, for a request in any API. */
function nextStep(body, resultMark) {
  const request = JSON.stringify(body);
  const made = request.split(resultMark).length - 1;
  if (made > 0) noteResult();
  const [, name, input] = callsIn(request, /^([\w.-]+) (\{(?:[^"\\]|\\[^n])*\})/)[made] ?? [];
  // Agents also ask for titles and summaries, with no tools.
  if (!name || !body.tools?.length) return { text: 'done' };
  calledAt ??= Date.now();
  return { id: `call_${made + 1}`, name, input: JSON.parse(`"${input}"`) };
}

const data = (event) => `data: ${JSON.stringify(event)}\n\n`;

function chatEvents(body) {
  const { id, text, name, input } = nextStep(body, '"role":"tool"');
  const call = { index: 0, id, type: 'function', function: { name, arguments: input } };
  const chunk = { id: 'chat_1', object: 'chat.completion.chunk', created: 0, model: body.model };
  const choices = [
    { delta: { role: 'assistant', ...(name ? { tool_calls: [call] } : { content: text }) } },
    { delta: {}, finish_reason: name ? 'tool_calls' : 'stop' },
  ];
  const events = choices.map((choice) => data({ ...chunk, choices: [{ index: 0, ...choice }] }));
  return [...events, 'data: [DONE]\n\n'];
}

function responsesEvents(body) {
  const step = nextStep(body, '"function_call_output"');
  const [, namespace, name] = /(.+)__(.+)/.exec(step.name) ?? [];
  const result = body.input.find(({ type }) => type === 'function_call_output');
  const [text, input] = [textOf(result?.output ?? step.text), step.input];
  const item = name
    ? { type: 'function_call', call_id: step.id, namespace, name, arguments: input }
    : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] };
  return [
    { type: 'response.created', response: { id: 'resp_1' } },
    { type: 'response.output_item.done', item },
    { type: 'response.completed', response: { id: 'resp_1' } },
  ].map(data);
}

function geminiEvents(body) {
  const { text, name, input } = nextStep(body, '"functionResponse"');
  const part = name ? { functionCall: { name, args: JSON.parse(input) } } : { text };
  const content = { role: 'model', parts: [part] };
  return [data({ candidates: [{ content, finishReason: 'STOP' }] })];
}

const APIS = {
  messages: anthropicEvents,
  completions: chatEvents,
  responses: responsesEvents,
  streamGenerateContent: geminiEvents,
};

const server = createServer(async (request, response) => {
  const events = APIS[request.url.split('?')[0].split(/[/:]/).at(-1)];
  if (!events) return response.writeHead(404).end();
  const body = await json(request);
  appendFileSync(`${process.argv[2]}.offered`, `${JSON.stringify(body.tools ?? [])}\n`);
  response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events(body).join(''));
});
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
