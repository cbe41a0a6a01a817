import type { AssistantEntry, ModelRequest } from 'toolpack-runtime/plugin';
import { wireId } from '../call-ids.js';
import { type Encoded, type Format, type Input, type Piece, piece } from '../encoder.js';
import type { Endpoint } from '../endpoint.js';
import { formatInstruction } from '../instructions.js';
import { joined, requestBody, separated } from '../json.js';
import { fileFields, reasons, sampling, schemaFormat } from './parameters.js';

/** What a part keeps of the output item that it came from. */
export type ItemData = {
  /** Its place in the output, since items can finish out of order. */
  readonly index?: number;
  readonly id?: string;
  readonly phase?: string | null;
  readonly namespace?: string;
  /** A whole item of reasoning, or of a hosted tool. */
  readonly item?: { readonly type?: string; readonly encrypted_content?: string | null };
};

type Part = AssistantEntry['content'][number];

const CALL_ID = /^[\w-]{1,64}$/;
const FEWEST_OUTPUT_TOKENS = 16;

const message = (role: string, content: unknown): Piece => piece(role, { type: 'message', role, content });
const dataOf = (part: Part): ItemData => part.opaque ?? {};

export const responsesFormat: Format = {
  takesImageUrls: true,
  // Left out, `strict` would be on, which makes every optional parameter required.
  tool: (tool) => ({ type: 'function', ...tool, strict: false }),
  system: (text) => [message('system', text)],
  user: (parts) => [message('user', parts.map(inputPart))],
  assistant(given) {
    const parts = given.every((part) => dataOf(part).index !== undefined)
      ? given.toSorted((a, b) => (dataOf(a).index ?? 0) - (dataOf(b).index ?? 0))
      : given;
    const lastSaid = parts.findLastIndex((part) => part.type !== 'reasoning');
    const said = parts.slice(0, lastSaid + 1);
    // Reasoning and the items after it refer to each other, so they go back whole or without any link.
    const isWhole = said.every(isLinked);
    return said
      .filter((part) => isWhole || part.type !== 'reasoning')
      .map((part) => piece('assistant', outputItem(part, isWhole)));
  },
  result({ callId, content, images }) {
    const output = images.length > 0 ? [{ type: 'text', text: content } as const, ...images].map(inputPart) : content;
    return [piece('tool', { type: 'function_call_output', call_id: wireId(callId, CALL_ID), output })];
  },
  deferred: {
    declare: () => [],
    found: (_result, tools) => ({
      afterRound: piece('developer', {
        type: 'additional_tools',
        role: 'developer',
        tools: tools.map(responsesFormat.tool),
      }),
    }),
  },
};

function isLinked(part: Part): boolean {
  const { id, item } = dataOf(part);
  return Boolean(item?.type === 'reasoning' ? item.encrypted_content : (item ?? id));
}

function inputPart(part: Input): object {
  if (part.type === 'text') return { type: 'input_text', text: part.text };
  if (part.type === 'file') return { type: 'input_file', ...fileFields(part) };
  return { type: 'input_image', image_url: part.url, detail: part.detail ?? 'auto' };
}

function outputItem(part: Part, keepsId: boolean): object {
  const { item = {}, id: itemId, phase, namespace } = dataOf(part);
  const id = keepsId ? itemId : undefined;
  if (part.type === 'reasoning') return item;
  if (part.type === 'text') {
    const content = [{ type: 'output_text', text: part.text, annotations: [] }];
    return { type: 'message', role: 'assistant', id, phase, status: 'completed', content };
  }
  const call = { call_id: wireId(part.id, CALL_ID), name: part.name, arguments: JSON.stringify(part.arguments) };
  return { type: 'function_call', id, namespace, ...call };
}

export function responsesBody(
  request: ModelRequest,
  { history, tools: own, hosted }: Encoded,
  { settings, models, isVendorHost }: Endpoint,
  cacheKey: () => string,
): Buffer[] {
  const { model, maxTokens, responseFormat: format, toolChoice } = request;
  const effort = models.effortOf(model);
  const thinks = effort || reasons(model) || models.factsOf(model).reasons;
  const tools = joined(own, hosted);
  const fields = {
    model,
    stream: true,
    store: false,
    prompt_cache_key: cacheKey(),
    include: thinks ? ['reasoning.encrypted_content'] : undefined,
    reasoning: effort ? { effort, summary: 'auto' } : undefined,
    instructions: request.system || undefined,
    ...sampling(request),
    max_output_tokens: maxTokens && Math.max(maxTokens, FEWEST_OUTPUT_TOKENS),
    tool_choice: tools && toolChoice !== 'auto' ? toolChoice : undefined,
    text: format && { format: { type: format.type, ...(format.type === 'json_schema' && schemaFormat(format)) } },
  };
  // JSON mode is refused unless the input itself asks for JSON, and llama.cpp ignores a schema without a word.
  const instruction = format?.type === 'json_schema' && isVendorHost ? '' : formatInstruction(format);
  const lead = instruction ? [message('system', instruction)] : [];
  const input = [...lead, ...(history.length > 0 ? history : [message('user', 'Continue.')])];
  return requestBody(fields, settings.extraBody, { tools, input: separated(input.map(({ json }) => json)) });
}
