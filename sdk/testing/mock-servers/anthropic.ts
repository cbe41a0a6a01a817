import type { Protocol, Schema, Turn } from './protocol.js';
import {
  demand,
  demandDistinct,
  demandDistinctNames,
  demandObjectRoot,
  halves,
  namedFrame,
  nodesOf,
  Refusal,
  STRING_FORMAT,
  sideOf,
  sign,
} from './protocol.js';
import type { MockFailure } from './types.js';

interface Block {
  type: string;
  text?: string;
  id?: string;
  name?: string;
  tool_use_id?: string;
  tool_name?: string;
  thinking?: string;
  signature?: string;
  source?: { media_type: string; data?: string };
  is_error?: boolean;
  content?: Block[] | string;
  encrypted_content?: string;
}

type Body = {
  model: string;
  max_tokens: number;
  messages: { role: string; content: Block[] | string }[];
  tools?: { name: string; type?: string; input_schema?: Schema; defer_loading?: boolean }[];
  tool_choice?: { type: string };
  thinking?: { type: string; budget_tokens?: number; block_binding?: { prefix_mismatch_behavior?: string } };
  output_config?: { effort?: string; format?: { schema: Schema } };
  [parameter: string]: unknown;
};

const FIFTH_GENERATION = /^claude-[a-z]+-[5-9]/;
const ERROR_TYPES: Readonly<Record<number, string>> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

const errorBody = ({ status, message, code, details }: MockFailure): object => ({
  type: 'error',
  error: { type: code ?? ERROR_TYPES[status] ?? 'api_error', message, details },
});

export const anthropic: Protocol<Body> = {
  basePath: '',
  generationPath: /^\/v1\/messages(\?.*)?$/,
  contentType: 'text/event-stream',
  check(body, { headers }) {
    demand(headers['anthropic-version'], 'The anthropic-version header is required.');
    const hasBeta = headers['anthropic-beta']?.includes('thinking-binding-controls');
    demand(hasBeta || !body.thinking?.block_binding, 'thinking.block_binding needs its beta header.');
    const sampler = ['temperature', 'top_p', 'top_k'].find((name) => name in body);
    demand(!sampler || headers['anthropic-version'] === '2023-06-01', `${sampler}: Extra inputs are not permitted`);
    checkParameters(body);
    checkTools(body);
    checkMessages(body);
    checkImages(body);
  },
  stream,
  errorBody,
  errorFrame: (failure) => namedFrame('error', errorBody(failure)),
};

function checkParameters(body: Body): void {
  const { model, max_tokens, thinking, output_config } = body;
  demand(model && max_tokens > 0 && body.stream, 'This server needs model and max_tokens, and only streams.');
  const samplers = ['temperature', 'top_p'].filter((name) => name in body).length;
  const takesNone = thinking || FIFTH_GENERATION.test(model) || /opus-4-[7-9]/.test(model);
  demand(samplers <= (takesNone ? 0 : 1), `${model} does not take these sampling settings.`);
  demand(
    body.tool_choice?.type !== 'any' || !(thinking || FIFTH_GENERATION.test(model)),
    'Tool use cannot be forced here.',
  );
  demand(
    /^(low|medium|x?high|max)$/.test(output_config?.effort ?? 'low'),
    'output_config.effort is not a known level.',
  );
  const budget = thinking?.budget_tokens;
  demand(
    budget === undefined || (budget >= 1024 && budget < max_tokens),
    'budget_tokens lies from 1024 to below max_tokens.',
  );
  demand(JSON.stringify(body).split('"cache_control":').length <= 5, 'At most 4 blocks may have cache_control.');
  for (const node of output_config?.format ? nodesOf(output_config.format.schema) : []) {
    demand(node.type !== 'object' || node.additionalProperties === false, 'Objects need additionalProperties: false.');
    const { format = 'uri', minItems = 0 } = node;
    demand(
      format === 'uri' || STRING_FORMAT.test(String(format)),
      `For 'string' type, format '${format}' is not supported`,
    );
    const keyword = ['minimum', 'maximum', 'propertyNames', 'not'].find((name) => name in node);
    demand(!keyword && Number(minItems) <= 1, `${keyword ?? 'minItems above 1'} is not supported.`);
  }
}

function checkTools({ tools = [], tool_choice }: Body): void {
  demand(tools.length > 0 || !tool_choice, 'tool_choice needs tools.');
  demandDistinctNames(tools, 'Tool');
  demand(tools.length === 0 || tools.some((tool) => !tool.defer_loading), 'At least one tool must not be deferred.');
  for (const { name, input_schema } of tools.filter(({ type = 'custom' }) => type === 'custom')) {
    demand(/^[\w-]{1,128}$/.test(name), `The tool name "${name}" is not valid.`);
    demandObjectRoot(input_schema);
    for (const key of Object.keys(input_schema?.properties ?? {}))
      demand(/^[\w.-]{1,64}$/.test(key), `The property key "${key}" is not valid.`);
    demand(!nodesOf(input_schema).some(({ items }) => Array.isArray(items)), 'A schema must follow draft 2020-12.');
  }
}

function checkMessages(body: Body): void {
  const turns = body.messages.map(({ role, content }) => ({
    role,
    blocks: typeof content === 'string' ? [{ type: 'text', text: content }] : content,
  }));
  demand(turns.at(-1)?.role === 'user', 'The conversation must end with a user message.');
  const idsOf = (blocks: Block[]): string[] => blocks.flatMap(({ type, id = '' }) => (type === 'tool_use' ? id : []));
  demandDistinct(
    turns.flatMap(({ blocks }) => idsOf(blocks)),
    'tool_use ids',
  );
  turns.forEach(({ role, blocks }, index) => {
    demand((role === 'user' || role === 'assistant') && blocks.length > 0, 'A message needs a valid role and content.');
    const asked = idsOf(turns[index - 1]?.blocks ?? []).sort();
    const answered = blocks.flatMap(({ type, tool_use_id = '' }) => (type === 'tool_result' ? tool_use_id : [])).sort();
    demand(asked.join() === answered.join(), 'Each tool_use needs a tool_result in the next message, and the reverse.');
    demand(
      blocks.slice(0, asked.length).every(({ type }) => type === 'tool_result'),
      'tool_result blocks come first.',
    );
    for (const block of blocks) checkBlock(block, body, index);
    for (const { id } of blocks.filter(({ type }) => type === 'server_tool_use')) {
      const { content } = blocks.find(({ tool_use_id }) => tool_use_id === id) ?? {};
      demand(Array.isArray(content), `The server_tool_use ${id} has no result.`);
      demand(
        content.every((page) => page.encrypted_content === sign(id)),
        'A search result has been altered.',
      );
    }
  });
}

function checkImages({ messages }: Body): void {
  const sidesIn = (blocks: Block['content'], path: string): { path: string; side: number }[] =>
    (Array.isArray(blocks) ? blocks : []).flatMap(({ type, source, content }, index) => {
      const place = `${path}.content.${index}`;
      return type === 'image' ? [{ path: place, side: sideOf(source?.data ?? '') }] : sidesIn(content, place);
    });
  const images = messages.flatMap(({ content }, index) => sidesIn(content, `messages.${index}`));
  const most = images.length > 20 ? 2000 : 8000;
  const paths = images.filter(({ side }) => side > most).map(({ path }) => path);
  if (paths.length === 0) return;
  const details = { error_code: 'image_dimensions_too_large', max_side_length_pixels: most, paths };
  throw new Refusal(
    `${paths[0]}: At least one of the image dimensions exceed max allowed size: ${most} pixels`,
    400,
    details,
  );
}

function checkBlock(block: Block, body: Body, turn: number): void {
  const { type, text, id, name, thinking, signature = '', source, is_error, content } = block;
  if (is_error && Array.isArray(content))
    demand(
      content.every((part) => part.type === 'text'),
      'all content must be type `text` if `is_error` is true',
    );
  if (Array.isArray(content)) checkReferences(content, body);
  if (type === 'text') demand(text?.trim(), 'A text block cannot be blank.');
  if (type === 'tool_use')
    demand(
      [id, name].every((word) => /^[\w-]+$/.test(word ?? '')),
      'A tool_use id or name is not valid.',
    );
  if (type === 'image')
    demand(/^image\/(png|jpeg|gif|webp)$/.test(source?.media_type ?? ''), 'The media type is not valid.');
  if (type !== 'thinking') return;
  const [ofText, ofPrefix] = signature.split('.');
  demand(ofText === sign(body.model, thinking), 'The signature of a thinking block is not valid.');
  const isBound =
    FIFTH_GENERATION.test(body.model) && body.thinking?.block_binding?.prefix_mismatch_behavior !== 'drop_block';
  demand(!isBound || ofPrefix === prefixOf(body, turn), 'What comes before a thinking block has changed.');
}

function checkReferences(content: Block[], { model, tools = [] }: Body): void {
  const references = content.filter(({ type }) => type === 'tool_reference');
  if (references.length === 0) return;
  demand(!/haiku|claude-3|-4(-[01])?(-\d{8})?$/.test(model), `${model} does not take tool_reference blocks.`);
  demand(references.length === content.length, 'Tool definitions cannot be mixed with other content.');
  for (const { tool_name } of references)
    demand(
      tools.some(({ name }) => name === tool_name),
      `Tool reference '${tool_name}' not found in available tools`,
    );
}

function prefixOf({ system, tools, messages }: Body, turns: number): string {
  const prefix = [system, tools?.filter((tool) => !tool.defer_loading), messages.slice(0, turns)];
  return sign(JSON.stringify(prefix, (key, value) => (key === 'cache_control' ? undefined : value)));
}

function stream(turn: Turn, body: Body): ReturnType<Protocol['stream']> {
  const blocks: [start: object, deltas: object[]][] = [];
  if (turn.reasoning) {
    const signature = `${sign(body.model, turn.reasoning)}.${prefixOf(body, body.messages.length)}`;
    const deltas = halves(turn.reasoning).map((thinking) => ({ type: 'thinking_delta', thinking }));
    blocks.push([
      { type: 'thinking', thinking: '', signature: '' },
      [...deltas, { type: 'signature_delta', signature }],
    ]);
  }
  if (turn.sources.length > 0) {
    const id = `srvtoolu_${turn.id}`;
    const query = halves('{"query":"it"}').map((partial_json) => ({ type: 'input_json_delta', partial_json }));
    const content = turn.sources.map((source) => ({
      type: 'web_search_result',
      ...source,
      encrypted_content: sign(id),
    }));
    blocks.push([{ type: 'server_tool_use', id, name: 'web_search', input: {} }, query]);
    blocks.push([{ type: 'web_search_tool_result', tool_use_id: id, content }, []]);
  }
  const cited = turn.sources.map((source) => ({
    type: 'citations_delta',
    citation: { type: 'web_search_result_location', ...source },
  }));
  if (turn.text.length > 0)
    blocks.push([{ type: 'text', text: '' }, [...cited, ...turn.text.map((text) => ({ type: 'text_delta', text }))]]);
  for (const { id = `toolu_${turn.id}_${blocks.length}`, name, json } of turn.calls) {
    const deltas = ['', ...halves(json)].map((partial_json) => ({ type: 'input_json_delta', partial_json }));
    blocks.push([{ type: 'tool_use', id, name, input: {} }, deltas]);
  }
  const { inputTokens, outputTokens, cachedTokens, cacheWriteTokens, reasoningTokens } = turn.usage;
  const usage = {
    input_tokens: inputTokens - cachedTokens - cacheWriteTokens,
    cache_read_input_tokens: cachedTokens,
    cache_creation_input_tokens: cacheWriteTokens,
    output_tokens: 1,
  };
  const cut = turn.finishReason && { length: 'max_tokens', content_filter: 'refusal' }[turn.finishReason];
  return {
    content: [
      namedFrame('message_start', { message: { id: turn.id, type: 'message', role: 'assistant', content: [], usage } }),
      namedFrame('ping'),
      ...blocks.flatMap(([content_block, deltas], index) => [
        namedFrame('content_block_start', { index, content_block }),
        ...deltas.map((delta) => namedFrame('content_block_delta', { index, delta })),
        namedFrame('content_block_stop', { index }),
      ]),
    ],
    ending: [
      namedFrame('message_delta', {
        delta: { stop_reason: cut ?? (turn.calls.length > 0 ? 'tool_use' : 'end_turn') },
        usage: { output_tokens: outputTokens, output_tokens_details: { thinking_tokens: reasoningTokens } },
      }),
      namedFrame('message_stop'),
    ],
  };
}
