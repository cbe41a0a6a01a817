import {
  answer,
  checkCacheKey,
  checkEffort,
  checkName,
  checkStrict,
  checkTools,
  errorBody,
  type FunctionTool,
  REASONING_MODEL,
} from './openai.js';
import {
  demand,
  demandDistinct,
  halves,
  namedFrame,
  type Protocol,
  type Schema,
  sideOf,
  sign,
  type Turn,
} from './protocol.js';

interface Item {
  type?: string;
  id?: string;
  role?: string;
  content?: string | { type: string; image_url?: string }[];
  call_id?: string;
  name?: string;
  output?: Item['content'];
  encrypted_content?: string;
  tools?: FunctionTool[];
}

type Body = {
  model: string;
  input: Item[];
  tools?: (FunctionTool & { type: string })[];
  reasoning?: { effort?: string };
  include?: string[];
  max_output_tokens?: number;
  text?: { format?: { type: string; strict?: boolean; schema?: Schema } };
  [parameter: string]: unknown;
};

/** Ends the id of an item that directly follows a reasoning item. */
const AFTER_REASONING = '_r';

export const responses: Protocol<Body> = {
  basePath: '/v1',
  generationPath: /^\/v1\/responses$/,
  contentType: 'text/event-stream',
  check(body) {
    checkParameters(body);
    checkInput(body);
  },
  stream,
  errorBody,
  errorFrame: (failure) => namedFrame('response.failed', { response: { status: 'failed', ...errorBody(failure) } }),
  answer,
};

function checkParameters(body: Body): void {
  const { model, tools = [], max_output_tokens = 16, text } = body;
  demand(model && body.stream, 'This server needs a model, and only streams.');
  demand(max_output_tokens >= 16, 'max_output_tokens must be at least 16.');
  checkTools(
    tools.filter(({ type }) => type === 'function'),
    128,
  );
  checkEffort(model, body.reasoning?.effort);
  checkCacheKey(body);
  checkStrict(text?.format ?? {});
  demand(
    text?.format?.type !== 'json_object' || /json/i.test(JSON.stringify(body.input)),
    'JSON mode needs the word "json" in input.',
  );
  if (REASONING_MODEL.test(model))
    demand(!('temperature' in body || 'top_p' in body), `${model} does not support sampling.`);
}

function checkInput({ model, input }: Body): void {
  demand(input.length > 0, 'input cannot be empty.');
  demandDistinct(
    input.flatMap(({ id }) => id ?? []),
    'Item ids',
  );
  const unanswered = new Set<string | undefined>();
  input.forEach((item, index) => {
    const { type = 'message', id, call_id = '' } = item;
    for (const part of [item.content, item.output].flat())
      if (typeof part === 'object' && part.image_url?.startsWith('data:')) sideOf(part.image_url);
    if (id?.endsWith(AFTER_REASONING))
      demand(input[index - 1]?.type === 'reasoning', `${id} came without its reasoning item.`);
    if (type === 'reasoning') {
      demand(item.encrypted_content === sign(model, id), `${id} is not stored, and has no valid encrypted_content.`);
      demand(input[index + 1]?.id?.endsWith(AFTER_REASONING), `${id} came without the item that follows it.`);
    } else if (type === 'function_call') {
      demand(
        /^.{1,64}$/.test(call_id) && /^fc.{0,62}$/.test(id ?? 'fc'),
        'A call has an id or call_id that is not valid.',
      );
      checkName(item.name ?? '');
      unanswered.add(call_id);
    } else if (type === 'function_call_output') {
      demand(unanswered.delete(call_id), `There is no call for the output ${call_id}.`);
      demand(String(item.output ?? '').trim(), 'An output cannot be blank.');
    } else if (type === 'additional_tools') {
      demand(item.role === 'developer', 'The role of additional_tools is "developer".');
      demand(!/^(o\d|gpt-4|gpt-5(\.[0-3])?(-|$))/.test(model), `${model} does not take additional_tools.`);
      demand(item.tools, 'additional_tools needs tools.');
      checkTools(item.tools ?? [], 128);
    } else if (Array.isArray(item.content)) {
      const prefix = item.role === 'assistant' ? 'output_' : 'input_';
      demand(
        item.content.every((part) => part.type.startsWith(prefix)),
        `The parts of a ${item.role} message start with ${prefix}.`,
      );
    }
  });
  demand(unanswered.size === 0, `There is no output for the call ${[...unanswered]}.`);
}

function stream(turn: Turn, { model, include }: Body): ReturnType<Protocol['stream']> {
  const head = { id: turn.id, model, created_at: Math.floor(Date.now() / 1000) };
  const content = [namedFrame('response.created', { response: { ...head, status: 'in_progress' } })];
  const output: Item[] = [];
  const idOf = (prefix: string): string =>
    `${prefix}_${turn.id}_${output.length}${output.at(-1)?.type === 'reasoning' ? AFTER_REASONING : ''}`;
  const add = (opening: Item, rest: object, event: string, deltas: readonly string[]): void => {
    const output_index = output.push({ ...opening, ...rest }) - 1;
    content.push(
      namedFrame('response.output_item.added', { output_index, item: opening }),
      ...deltas.map((delta) =>
        namedFrame(`response.${event}.delta`, { output_index, item_id: opening.id, summary_index: 0, delta }),
      ),
      namedFrame('response.output_item.done', { output_index, item: output[output_index] }),
    );
  };
  if (turn.reasoning) {
    const id = idOf('rs');
    const encrypted_content = include?.includes('reasoning.encrypted_content') ? sign(model, id) : undefined;
    const summary = [{ type: 'summary_text', text: turn.reasoning }];
    add({ type: 'reasoning', id }, { summary, encrypted_content }, 'reasoning_summary_text', halves(turn.reasoning));
  }
  if (turn.sources.length > 0)
    add(
      { type: 'web_search_call', id: idOf('ws') },
      { status: 'completed', action: { type: 'search', query: 'it' } },
      '',
      [],
    );
  if (turn.text.length > 0) {
    const annotations = turn.sources.map((source) => ({ type: 'url_citation', ...source }));
    const whole = { content: [{ type: 'output_text', text: turn.text.join(''), annotations }] };
    add({ type: 'message', id: idOf('msg'), role: 'assistant', content: [] }, whole, 'output_text', turn.text);
  }
  for (const { id, name, json } of turn.calls) {
    const opening = { type: 'function_call', id: idOf('fc'), call_id: id ?? idOf('call'), name, arguments: '' };
    add(opening, { arguments: json, status: 'completed' }, 'function_call_arguments', halves(json));
  }
  const { inputTokens, outputTokens, cachedTokens, reasoningTokens } = turn.usage;
  const usage = {
    input_tokens: inputTokens,
    input_tokens_details: { cached_tokens: cachedTokens },
    output_tokens: outputTokens,
    output_tokens_details: { reasoning_tokens: reasoningTokens },
  };
  const reason = turn.finishReason === 'length' ? 'max_output_tokens' : turn.finishReason;
  const status = reason ? 'incomplete' : 'completed';
  const response = { ...head, status, output, usage, incomplete_details: reason ? { reason } : null };
  return { content, ending: [namedFrame(`response.${status}`, { response })] };
}
