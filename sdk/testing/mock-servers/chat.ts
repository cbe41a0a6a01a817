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
  dataFrame,
  demand,
  demandDistinct,
  halves,
  type Protocol,
  type Schema,
  sideOf,
  sign,
  type Turn,
} from './protocol.js';

export type ChatVendor = 'openai' | 'xai' | 'deepseek' | 'mistral' | 'openrouter';

interface Message {
  role: string;
  content?: string | { type: string; image_url?: { url: string } }[] | null;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
  reasoning_content?: string;
  reasoning_details?: { text: string; signature: string }[];
}

type Body = {
  model: string;
  messages: Message[];
  tools?: { function?: FunctionTool }[];
  thinking?: { type: string };
  response_format?: { type: string; json_schema?: { strict?: boolean; schema?: Schema } };
  stream_options?: { include_usage?: boolean };
  [parameter: string]: unknown;
};

const TEXT_ONLY = /^(deepseek-v4-pro|codestral|gpt-3\.5|o3-mini)/;

/** Chat Completions, with the rules that this vendor adds. */
export function chat(vendor: ChatVendor): Protocol<Body> {
  return {
    basePath: '/v1',
    generationPath: /^\/v1\/chat\/completions$/,
    contentType: 'text/event-stream',
    check(body) {
      checkParameters(body, vendor);
      checkMessages(body, vendor);
    },
    stream: (turn, body) => stream(turn, body, vendor),
    errorBody,
    errorFrame: (failure) => dataFrame(errorBody(failure)),
    answer,
  };
}

function checkParameters(body: Body, vendor: ChatVendor): void {
  const { model, tools, response_format: format } = body;
  demand(model && body.stream, 'This server needs a model, and only streams.');
  demand(tools?.length !== 0 && (tools || !body.tool_choice), 'tools cannot be empty, and tool_choice needs tools.');
  checkTools(tools?.flatMap((tool) => tool.function ?? []) ?? [], vendor === 'xai' ? 200 : 128);
  checkStrict(format?.json_schema ?? {});
  demand(
    format?.type !== 'json_object' || /json/i.test(JSON.stringify(body.messages)),
    'JSON mode needs the word "json" in messages.',
  );
  checkCacheKey(body);
  // That gpt-6.2-sol takes no tools here at all is likely, but has been seen only of the astra models.
  if (!tools || !model.endsWith('-sol')) checkEffort(model, body.reasoning_effort);
  if (vendor === 'deepseek') {
    demand(format?.type !== 'json_schema', 'This response_format type is unavailable.');
    const isForced = !['auto', 'none', undefined].includes(body.tool_choice as string);
    demand(!isForced || body.thinking?.type === 'disabled', 'Thinking mode does not support this tool_choice');
  }
  if (vendor === 'mistral')
    demand(!body.stream_options && !body.max_completion_tokens, 'Extra inputs are not permitted.');
  if (!REASONING_MODEL.test(model)) return;
  for (const name of ['max_tokens', 'temperature', 'top_p'])
    demand(!(name in body), `${model} does not support ${name}.`);
  const needsNoEffort = tools && /^gpt-(5\.[6-9]|[6-9])/.test(model);
  demand(
    !needsNoEffort || body.reasoning_effort === 'none',
    `Function tools with reasoning need /v1/responses on ${model}.`,
  );
}

function checkMessages({ model, messages }: Body, vendor: ChatVendor): void {
  demand(messages.length > 0, 'messages cannot be empty.');
  const unanswered = new Set<string | undefined>();
  for (const message of messages) {
    const { role, content, tool_calls: calls } = message;
    if (role === 'tool') {
      demand(unanswered.delete(message.tool_call_id), 'A tool message must answer a call of the message before it.');
      demand(typeof content === 'string' && content.trim(), 'A tool message holds text, which cannot be blank.');
      continue;
    }
    demand(unanswered.size === 0, 'Each tool call needs a tool message before any other role.');
    demand(calls ? calls.length > 0 : content?.length, `A ${role} message needs content or tool calls.`);
    for (const { image_url: image } of Array.isArray(content) ? content : []) {
      demand(!image || !TEXT_ONLY.test(model), `${model} does not support image input.`);
      if (image?.url.startsWith('data:')) sideOf(image.url);
    }
    demandDistinct(calls?.map(({ id }) => id) ?? [], 'Tool call ids');
    for (const { id, function: called } of calls ?? []) {
      demand(
        (vendor === 'mistral' ? /^[A-Za-z0-9]{9}$/ : /^.{1,40}$/).test(id),
        `The tool call id "${id}" is not valid.`,
      );
      checkName(called.name);
      JSON.parse(called.arguments);
      unanswered.add(id);
    }
    if (vendor === 'deepseek' && calls)
      demand('reasoning_content' in message, 'reasoning_content must be passed back.');
    if (vendor === 'mistral') demand(!('reasoning_content' in message), 'Extra inputs are not permitted.');
    for (const { text, signature } of message.reasoning_details ?? []) {
      demand(signature === sign(model, text), 'Invalid `signature` in `thinking` block');
    }
  }
  demand(unanswered.size === 0, 'Each tool call needs a tool message.');
  if (vendor !== 'mistral') return;
  const order = messages.map(({ role }) => role).join(' ');
  demand(!/tool (user|system)|assistant system|assistant$/.test(order), `The order of roles is not valid: ${order}`);
}

function stream(turn: Turn, { model, stream_options }: Body, vendor: ChatVendor): ReturnType<Protocol['stream']> {
  const chunk = (fields: object): string =>
    dataFrame({ id: turn.id, object: 'chat.completion.chunk', model, ...fields });
  const delta = (fields: object, finish_reason: string | null = null): string =>
    chunk({ choices: [{ index: 0, delta: fields, finish_reason }] });
  const detail = (fields: object): object => ({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...fields }] });
  const thoughts = halves(turn.reasoning).map((text) =>
    vendor === 'openrouter' ? { reasoning: text, ...detail({ text }) } : { reasoning_content: text },
  );
  const signature =
    vendor === 'openrouter' && turn.reasoning ? [detail({ signature: sign(model, turn.reasoning) })] : [];
  const annotations = turn.sources.map((url_citation) => ({ annotations: [{ type: 'url_citation', url_citation }] }));
  const calls = turn.calls.flatMap(({ id, name, json }, index) => [
    { index, id: id ?? sign(turn.id, index).slice(0, 9), type: 'function', function: { name, arguments: '' } },
    ...halves(json).map((part) => ({ index, function: { arguments: part } })),
  ]);
  const { inputTokens, outputTokens, cachedTokens, reasoningTokens } = turn.usage;
  const usage = {
    prompt_tokens: inputTokens,
    completion_tokens: outputTokens - (vendor === 'xai' ? reasoningTokens : 0),
    total_tokens: inputTokens + outputTokens,
    completion_tokens_details: { reasoning_tokens: reasoningTokens },
    ...(vendor === 'deepseek'
      ? { prompt_cache_hit_tokens: cachedTokens }
      : { prompt_tokens_details: { cached_tokens: cachedTokens } }),
  };
  return {
    content: [
      delta({ role: 'assistant', content: '' }),
      ...[...thoughts, ...signature, ...annotations].map((fields) => delta(fields)),
      ...turn.text.map((content) => delta({ content })),
      ...calls.map((fragment) => delta({ tool_calls: [fragment] })),
    ],
    ending: [
      delta({}, turn.finishReason ?? (calls.length > 0 ? 'tool_calls' : 'stop')),
      ...(stream_options?.include_usage || vendor === 'mistral' ? [chunk({ choices: [], usage })] : []),
      'data: [DONE]\n\n',
    ],
  };
}
