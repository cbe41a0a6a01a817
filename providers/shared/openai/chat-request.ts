import type { AssistantEntry, ModelRequest } from 'toolpack-runtime/plugin';
import { wireId } from '../call-ids.js';
import { type Encoded, type Format, type Input, type Piece, piece, proseOf } from '../encoder.js';
import type { Endpoint } from '../endpoint.js';
import { formatInstruction, paragraphs } from '../instructions.js';
import { joined, requestBody, separated } from '../json.js';
import type { Dialect } from './dialects.js';
import { fileFields, reasons, refusesToolsWhileReasoning, sampling, schemaFormat } from './parameters.js';

/** A tool message holds only text, so its images follow in a user message, after the last result of the round. */
const TOOL_IMAGES = 'tool images';

const ACKNOWLEDGE = piece('assistant', { role: 'assistant', content: 'I have the results.' });
const CONTINUE = piece('user', { role: 'user', content: 'Continue.' });

export function chatFormat(dialect: Dialect): Format {
  return {
    takesImageUrls: true,
    tool: (tool) => ({ type: 'function', function: tool }),
    system: dialect.strictOrder ? undefined : (content) => [piece('system', { role: 'system', content })],
    user: (parts) => [piece('user', userMessage(parts))],
    assistant: (parts) => [piece('assistant', assistantMessage(parts, dialect))],
    result({ callId, name, content, images }) {
      const result = piece('tool', { role: 'tool', tool_call_id: wireId(callId, dialect.callId), content });
      if (images.length === 0) return [result];
      return [result, piece(TOOL_IMAGES, userMessage([{ type: 'text', text: `Images from ${name}:` }, ...images]))];
    },
  };
}

function userMessage(parts: readonly Input[]): object {
  if (parts.every((part) => part.type === 'text'))
    return { role: 'user', content: parts.map(({ text }) => text).join('\n') };
  const content = parts.map((part) => {
    if (part.type === 'text') return { type: 'text', text: part.text };
    if (part.type === 'file') return { type: 'file', file: fileFields(part) };
    return { type: 'image_url', image_url: { url: part.url, detail: part.detail } };
  });
  return { role: 'user', content };
}

function assistantMessage(parts: AssistantEntry['content'], dialect: Dialect): object {
  const calls = parts
    .filter((part) => part.type === 'tool_call')
    .map((call) => ({
      id: wireId(call.id, dialect.callId),
      type: 'function',
      function: { name: call.name, arguments: JSON.stringify(call.arguments) },
      ...call.opaque,
    }));
  const text = proseOf(parts, 'text');
  const thought = dialect.replaysReasoning === 'chunk' && proseOf(parts, 'reasoning');
  const chunks = thought && [
    { type: 'thinking', thinking: [{ type: 'text', text: thought }] },
    ...(text ? [{ type: 'text', text }] : []),
  ];
  return {
    role: 'assistant',
    content: chunks || text || null,
    tool_calls: calls.length > 0 ? calls : undefined,
    reasoning_content: dialect.replaysReasoning === 'field' ? proseOf(parts, 'reasoning') : undefined,
    reasoning_details: parts.find((part) => part.opaque?.reasoning_details)?.opaque?.reasoning_details,
  };
}

export function chatBody(
  request: ModelRequest,
  { history, tools, hosted }: Encoded,
  endpoint: Endpoint,
  cacheKey: () => string,
  dialect: Dialect,
): Buffer[] {
  const { model, maxTokens, responseFormat: format, toolChoice } = request;
  const isOpenAi = endpoint.vendor === 'openai' && (endpoint.isVendorHost || reasons(model));
  const isAzure = /\.azure\.com(\/|$)/.test(endpoint.baseUrl);
  const keyField =
    endpoint.vendor === 'openai' && (endpoint.isVendorHost || isAzure) ? 'prompt_cache_key' : dialect.cacheKey;
  const enforced = format?.type === 'json_schema' && !dialect.lacksJsonSchema ? format : undefined;
  const instruction = enforced ? '' : formatInstruction(format);
  const fields = {
    model,
    stream: true,
    stream_options: dialect.refusesStreamOptions ? undefined : { include_usage: true },
    ...sampling(request),
    [isOpenAi ? 'max_completion_tokens' : 'max_tokens']: maxTokens,
    tool_choice: tools && toolChoice !== 'auto' ? toolChoice : undefined,
    ...(enforced && { response_format: { type: 'json_schema', json_schema: schemaFormat(enforced) } }),
    ...(instruction && { response_format: { type: 'json_object' } }),
    ...(keyField && { [keyField]: cacheKey() }),
    ...effortFields(endpoint.models.effortOf(model), dialect, Boolean(tools) && toolChoice === 'required'),
    ...(tools && refusesToolsWhileReasoning(model) && { reasoning_effort: 'none' }),
    ...(dialect.isRouter && model.startsWith('anthropic/') && { cache_control: { type: 'ephemeral' } }),
  };
  const system = paragraphs(request.system, instruction);
  const messages = inAcceptedOrder(history, dialect).map(({ json }) => json);
  if (system) messages.unshift(piece('system', { role: 'system', content: system }).json);
  return requestBody(fields, endpoint.settings.extraBody, {
    tools: joined(tools, hosted),
    messages: separated(messages),
  });
}

function effortFields(effort: string | undefined, dialect: Dialect, forcesCall: boolean): object {
  if (dialect.hasThinkingSwitch && (forcesCall || effort === 'none')) return { thinking: { type: 'disabled' } };
  if (!effort) return {};
  return dialect.isRouter ? { reasoning: { effort } } : { reasoning_effort: effort };
}

function inAcceptedOrder(history: readonly Piece[], { strictOrder }: Dialect): Piece[] {
  const ordered: Piece[] = [];
  const add = (message: Piece): void => {
    const followsTool = ordered.at(-1)?.role === 'tool' && message.role !== 'tool' && message.role !== 'assistant';
    if (strictOrder && followsTool) ordered.push(ACKNOWLEDGE);
    ordered.push(message);
  };
  const images: Piece[] = [];
  for (const message of history) {
    if (message.role === TOOL_IMAGES) images.push(message);
    else {
      if (images.length > 0 && message.role !== 'tool') images.splice(0).forEach(add);
      add(message);
    }
  }
  images.forEach(add);
  if (ordered.length === 0 || (strictOrder && ordered.at(-1)?.role === 'assistant')) add(CONTINUE);
  return ordered;
}
