import type { AssistantEntry, ModelRequest } from 'toolpack-runtime/plugin';
import { wireId } from '../shared/call-ids.js';
import { type Encoded, type Format, type Input, type Piece, piece } from '../shared/encoder.js';
import type { Endpoint } from '../shared/endpoint.js';
import { formatInstruction, paragraphs } from '../shared/instructions.js';
import { joined, requestBody, toJson } from '../shared/json.js';
import { alternatingTurns } from '../shared/turns.js';
import { enforceable } from './schema.js';

const CALL_ID = /^[\w-]{1,64}$/;
const CONTINUE = piece('user', { type: 'text', text: 'Continue.' });
const CACHE = { type: 'ephemeral' };
const CACHE_MARKER = Buffer.from(`,"cache_control":${JSON.stringify(CACHE)}}`);

const DEFAULT_MAX_TOKENS = 4096;
/** Thinking counts towards the limit, and would often use up the usual one. */
const DEFAULT_MAX_TOKENS_WITH_THINKING = 32_000;
const LEAST_BUDGET = 1024;
const BUDGETS: Readonly<Record<string, number>> = { minimal: LEAST_BUDGET, low: 2048, medium: 8192 };

/** The first deferred tool makes the server add to the start of the prompt, so there is one before any is found. */
const UNUSED_TOOL = { name: 'toolpack_unused', description: 'Never available.', input_schema: { type: 'object' } };

export const anthropicFormat: Format = {
  tool: ({ name, description, parameters }) => ({ name, description, input_schema: parameters }),
  user: (parts) => parts.map((part) => piece('user', inputBlock(part))),
  assistant: (parts) =>
    withoutUnfinishedUses(parts)
      .flatMap(outputBlocks)
      .map((block) => piece('assistant', block)),
  result({ callId, content: text, images, isError }) {
    // A result that is marked as failed may hold only text.
    const told = { type: 'text', text: isError ? `The call failed.\n${text}` : text };
    const content = images.length > 0 ? [told, ...images.map(inputBlock)] : text;
    const block = {
      type: 'tool_result',
      tool_use_id: wireId(callId, CALL_ID),
      content,
      is_error: (isError && images.length === 0) || undefined,
    };
    return [piece('user', block)];
  },
  deferred: {
    declare: (tools) => [UNUSED_TOOL, ...tools].map((tool) => ({ ...tool, defer_loading: true })),
    found({ callId, content: text }, tools) {
      // A result with references may hold nothing else.
      const content = tools.map(({ name }) => ({ type: 'tool_reference', tool_name: name }));
      return {
        result: [piece('user', { type: 'tool_result', tool_use_id: wireId(callId, CALL_ID), content })],
        afterRound: piece('user', { type: 'text', text }),
      };
    },
  },
};

function inputBlock(part: Input): object {
  if (part.type === 'text') return { type: 'text', text: part.text };
  if (part.type === 'file')
    return {
      type: 'document',
      title: part.name,
      source: { type: 'base64', media_type: 'application/pdf', data: part.data },
    };
  return { type: 'image', source: { type: 'base64', media_type: part.mimeType, data: part.data } };
}

/** The server goes on with a hosted tool after the results of our own calls. Otherwise it refuses a use without a result. */
function withoutUnfinishedUses(parts: AssistantEntry['content']): AssistantEntry['content'] {
  if (parts.some((part) => part.type === 'tool_call')) return parts;
  const blocks = parts.map(({ opaque }) => opaque?.block as { id?: string; tool_use_id?: string } | undefined);
  const answered = new Set(blocks.map((block) => block?.tool_use_id));
  return parts.filter((_, index) => !blocks[index]?.id || answered.has(blocks[index].id));
}

function outputBlocks(part: AssistantEntry['content'][number]): object[] {
  if (part.type === 'text')
    return part.text.trim() ? [{ type: 'text', text: part.text, citations: part.opaque?.citations }] : [];
  if (part.type === 'tool_call')
    return [{ type: 'tool_use', id: wireId(part.id, CALL_ID), name: part.name, input: part.arguments }];
  const { signature, data, block } = part.opaque ?? {};
  if (block) return [block];
  if (data) return [{ type: 'redacted_thinking', data }];
  return signature ? [{ type: 'thinking', thinking: part.text, signature }] : [];
}

/** 4.6 for claude-opus-4-6, 3.5 for claude-3-5-haiku, and 0 for a model that is not Claude. */
function generationOf(model: string): number {
  const [, major = 0, minor = 0] = /claude-(?:[a-z]+-)?(\d+)(?:[-.](\d)(?!\d))?/.exec(model) ?? [];
  return Number(`${major}.${minor}`);
}

export function takesToolReferences(model: string): boolean {
  return generationOf(model) >= 4.5 && !model.includes('haiku');
}

/** These models think by default, and refuse their own thinking once the tools, prompt or history before it change. */
function bindsThinking(model: string): boolean {
  return generationOf(model) >= 5;
}

export function messagesHeaders(
  { model, temperature, topP }: ModelRequest,
  { settings }: Endpoint,
): Record<string, string> {
  if (bindsThinking(model)) return { 'anthropic-beta': 'thinking-binding-controls-2026-08-01' };
  const extra = settings.extraBody ?? {};
  const samples = (temperature ?? topP ?? extra.temperature ?? extra.top_p ?? extra.top_k) !== undefined;
  // The SDK's own version of the API has no sampling settings at all.
  return samples && generationOf(model) < 4.7 ? { 'anthropic-version': '2023-06-01' } : {};
}

/** `begun` is the start of a reply that the server has paused, and is to go on with. */
export function messagesBody(
  request: ModelRequest,
  encoded: Encoded,
  endpoint: Endpoint,
  begun: readonly object[],
): Buffer[] {
  const { model, temperature, topP, toolChoice, responseFormat: format } = request;
  const generation = generationOf(model);
  const effort = endpoint.models.effortOf(model);
  const thinking = thinkingOf(request, effort);
  const tools = toolChoice === 'none' ? undefined : joined(encoded.tools, encoded.hosted);
  const schema = format?.type === 'json_schema' && generation >= 4.5 ? enforceable(format.schema) : undefined;
  const system = paragraphs(request.system, !schema && formatInstruction(format));
  const output = {
    // Adaptive thinking has no level below "low".
    effort: thinking?.type === 'adaptive' ? effort?.replace(/^(none|minimal)$/, 'low') : undefined,
    format: schema && { type: 'json_schema', schema },
  };
  const fields = {
    model,
    stream: true,
    max_tokens: request.maxTokens ?? (thinking ? DEFAULT_MAX_TOKENS_WITH_THINKING : DEFAULT_MAX_TOKENS),
    thinking,
    // Models that take both sampling settings at once are retired, and the newest take neither.
    ...(!thinking && generation < 4.7 && (temperature === undefined ? { top_p: topP } : { temperature })),
    tool_choice: tools && toolChoice === 'required' && !thinking && generation < 5 ? { type: 'any' } : undefined,
    output_config: output.effort || output.format ? output : undefined,
    system: system ? [{ type: 'text', text: system, cache_control: CACHE }] : undefined,
  };
  const messages = alternatingTurns(withCacheMarkers(encoded.history), 'content', CONTINUE);
  if (begun.length > 0) messages.push(Buffer.from(','), toJson({ role: 'assistant', content: begun }));
  return requestBody(fields, endpoint.settings.extraBody, { tools, messages });
}

function thinkingOf(
  { model, maxTokens = DEFAULT_MAX_TOKENS_WITH_THINKING }: ModelRequest,
  effort: string | undefined,
): { type: string; [setting: string]: unknown } | undefined {
  if (bindsThinking(model))
    return { type: 'adaptive', display: 'summarized', block_binding: { prefix_mismatch_behavior: 'drop_block' } };
  if (!effort || effort === 'none') return undefined;
  if (generationOf(model) >= 4.6) return { type: 'adaptive', display: 'summarized' };
  const budget = Math.min(BUDGETS[effort] ?? 16_384, Math.floor(maxTokens / 2));
  return budget >= LEAST_BUDGET ? { type: 'enabled', budget_tokens: budget } : undefined;
}

/**
 * Marks the end of the last two user turns: the one writes the cache, and the other reads what the round before wrote,
 * which the server would not find by itself behind a round of many calls.
 */
function withCacheMarkers(history: readonly Piece[]): Piece[] {
  const marked = [...history];
  for (let index = marked.length - 1, left = 2; index >= 0 && left > 0; index--) {
    const { role, json } = marked[index] as Piece;
    if (role !== 'user' || marked[index + 1]?.role === 'user') continue;
    marked[index] = { role, json: Buffer.concat([json.subarray(0, -1), CACHE_MARKER]) };
    left--;
  }
  return marked;
}
