import { type Api, MODEL } from '../job.js';

export interface Call {
  readonly id: string;
  readonly name: string;
  readonly args: object;
}

/** A reply is a call, or else text. */
export interface Turn {
  readonly call?: Call;
  readonly text: readonly string[];
}

const [INPUT_TOKENS, OUTPUT_TOKENS] = [100, 20];

const data = (event: object): string => `data: ${JSON.stringify(event)}\n\n`;
const named = (type: string, fields: object = {}): string => `event: ${type}\n${data({ type, ...fields })}`;
const fragmentsOf = ({ args }: Call): string[] => JSON.stringify(args).match(/.{1,20}/g) ?? [];

function* chat({ call, text }: Turn): Generator<string> {
  const head = { id: 'chatcmpl-bench', object: 'chat.completion.chunk', created: 1_800_000_000, model: MODEL };
  const chunk = (delta: object, finish_reason: string | null = null): string =>
    data({ ...head, choices: [{ index: 0, delta, finish_reason }] });
  yield chunk({ role: 'assistant', content: '' });
  for (const content of text) yield chunk({ content });
  if (call) {
    const { id, name } = call;
    yield chunk({ tool_calls: [{ index: 0, id, type: 'function', function: { name, arguments: '' } }] });
    for (const json of fragmentsOf(call)) yield chunk({ tool_calls: [{ index: 0, function: { arguments: json } }] });
  }
  yield chunk({}, call ? 'tool_calls' : 'stop');
  const total_tokens = INPUT_TOKENS + OUTPUT_TOKENS;
  yield data({
    ...head,
    choices: [],
    usage: { prompt_tokens: INPUT_TOKENS, completion_tokens: OUTPUT_TOKENS, total_tokens },
  });
  yield 'data: [DONE]\n\n';
}

function* responses({ call, text }: Turn): Generator<string> {
  const id = call ? `fc_${call.id}` : 'msg_bench';
  const place = { item_id: id, output_index: 0 };
  const item = call
    ? { type: 'function_call', id, call_id: call.id, name: call.name, arguments: '' }
    : { type: 'message', id, role: 'assistant', content: [] };
  const whole = call
    ? { ...item, arguments: JSON.stringify(call.args) }
    : { ...item, content: [{ type: 'output_text', text: text.join(''), annotations: [] }] };
  yield named('response.created', { response: { id: 'resp_bench', status: 'in_progress', output: [] } });
  yield named('response.output_item.added', { output_index: 0, item });
  for (const delta of text) yield named('response.output_text.delta', { ...place, content_index: 0, delta });
  if (call)
    for (const delta of fragmentsOf(call)) yield named('response.function_call_arguments.delta', { ...place, delta });
  yield named('response.output_item.done', { output_index: 0, item: whole });
  const usage = { input_tokens: INPUT_TOKENS, output_tokens: OUTPUT_TOKENS };
  yield named('response.completed', { response: { id: 'resp_bench', status: 'completed', output: [whole], usage } });
}

function* anthropic({ call, text }: Turn): Generator<string> {
  const add = (delta: object): string => named('content_block_delta', { index: 0, delta });
  const usage = { input_tokens: INPUT_TOKENS, output_tokens: 0 };
  yield named('message_start', { message: { id: 'msg_bench', role: 'assistant', model: MODEL, content: [], usage } });
  const block = call ? { type: 'tool_use', id: call.id, name: call.name, input: {} } : { type: 'text', text: '' };
  yield named('content_block_start', { index: 0, content_block: block });
  for (const piece of text) yield add({ type: 'text_delta', text: piece });
  if (call) for (const partial_json of fragmentsOf(call)) yield add({ type: 'input_json_delta', partial_json });
  yield named('content_block_stop', { index: 0 });
  const delta = { stop_reason: call ? 'tool_use' : 'end_turn' };
  yield named('message_delta', { delta, usage: { output_tokens: OUTPUT_TOKENS } });
  yield named('message_stop');
}

function* gemini({ call, text }: Turn): Generator<string> {
  const chunk = (part: object, finishReason?: string): string =>
    data({
      candidates: [{ index: 0, content: { role: 'model', parts: [part] }, finishReason }],
      usageMetadata: { promptTokenCount: INPUT_TOKENS, candidatesTokenCount: OUTPUT_TOKENS },
    });
  for (const piece of text) yield chunk({ text: piece });
  yield chunk(call ? { functionCall: { name: call.name, args: call.args } } : { text: '' }, 'STOP');
}

function* ollama({ call, text }: Turn): Generator<string> {
  const line = (message: object, ending: object = { done: false }): string =>
    `${JSON.stringify({ model: MODEL, message: { role: 'assistant', content: '', ...message }, ...ending })}\n`;
  for (const content of text) yield line({ content });
  if (call) yield line({ tool_calls: [{ function: { name: call.name, arguments: call.args } }] });
  yield line({}, { done: true, done_reason: 'stop', prompt_eval_count: INPUT_TOKENS, eval_count: OUTPUT_TOKENS });
}

/** For each API, where it is served and how it streams a turn. Gemini and Ollama send a call's arguments whole. */
export const PROTOCOLS: Record<Api, { path: string; type: string; frames(turn: Turn): Iterable<string> }> = {
  chat: { path: '/v1/chat/completions', type: 'text/event-stream', frames: chat },
  responses: { path: '/v1/responses', type: 'text/event-stream', frames: responses },
  anthropic: { path: '/v1/messages', type: 'text/event-stream', frames: anthropic },
  gemini: { path: `/v1beta/models/${MODEL}:streamGenerateContent?alt=sse`, type: 'text/event-stream', frames: gemini },
  ollama: { path: '/api/chat', type: 'application/x-ndjson', frames: ollama },
};
