import type { AssistantEntry, JsonSchema, ModelRequest } from 'toolpack-runtime/plugin';
import { wireId } from '../shared/call-ids.js';
import { type Encoded, type Format, type Input, type Piece, piece } from '../shared/encoder.js';
import type { Endpoint } from '../shared/endpoint.js';
import { formatInstruction, paragraphs } from '../shared/instructions.js';
import { joined, requestBody } from '../shared/json.js';
import { rewrite, spellOut } from '../shared/tool-schema.js';
import { alternatingTurns } from '../shared/turns.js';

const CONTINUE = piece('user', { text: 'Continue.' });
const ACKNOWLEDGE = piece('model', { text: 'I have the results.' });
const CALL_ID = /^[\w-]{1,64}$/;

/** Google's own value for a call that this model did not make. */
const UNSIGNED = 'skip_thought_signature_validator';
const BUDGETS: Readonly<Record<string, number>> = { none: 0, minimal: 512, low: 2048, medium: 8192 };

/** Roles that are sent as the user's, but in a turn apart from what the user says. */
const RESULT = 'result';
const RESULT_IMAGE = 'result image';

/** Before Gemini 3 there are no call ids, no images inside results, and no need for signatures. */
function isBeforeThree(model: string): boolean {
  return /gemini-[12]\b/.test(model);
}

export const geminiFormat: Format = {
  tool: ({ name, description, parameters }) => ({ name, description, parametersJsonSchema: parameters }),
  user: (parts) => parts.map((part) => piece('user', inputPart(part))),
  assistant(parts, model) {
    const firstCall = parts.find((part) => part.type === 'tool_call');
    return parts
      .filter((part) => part.type !== 'reasoning' || part.opaque?.thoughtSignature || part.opaque?.part)
      .map((part) => {
        if (part.opaque?.part) return piece('model', part.opaque.part);
        const standIn = part === firstCall && !isBeforeThree(model) ? UNSIGNED : undefined;
        return piece('model', {
          ...outputPart(part, model),
          thoughtSignature: part.opaque?.thoughtSignature ?? standIn,
        });
      });
  },
  result({ callId, name, content, images, isError }, model) {
    const result = { name, response: isError ? { error: content } : { output: content } };
    const parts = images.map(inputPart);
    if (isBeforeThree(model))
      return [piece(RESULT, { functionResponse: result }), ...parts.map((part) => piece(RESULT_IMAGE, part))];
    return [
      piece(RESULT, {
        functionResponse: { id: wireId(callId, CALL_ID), ...result, parts: parts.length > 0 ? parts : undefined },
      }),
    ];
  },
};

function inputPart(part: Input): object {
  if (part.type === 'text') return { text: part.text };
  return { inlineData: { mimeType: part.type === 'file' ? 'application/pdf' : part.mimeType, data: part.data } };
}

function outputPart(part: AssistantEntry['content'][number], model: string): object {
  if (part.type !== 'tool_call') return { text: part.text, thought: part.type === 'reasoning' || undefined };
  const id = isBeforeThree(model) ? undefined : wireId(part.id, CALL_ID);
  return { functionCall: { id, name: part.name, args: part.arguments } };
}

export function generateBody(
  request: ModelRequest,
  { history, tools, hosted }: Encoded,
  { settings, models }: Endpoint,
): Buffer[] {
  const { model, temperature, topP, maxTokens, toolChoice, responseFormat: format } = request;
  // Older models refuse a JSON format together with tools.
  const enforces = format && format.type !== 'text' && !(tools && (isBeforeThree(model) || toolChoice === 'required'));
  const system = paragraphs(request.system, !enforces && formatInstruction(format));
  // Hosted tools go beside ours only if their work comes back in the reply, and that rules out the mode AUTO.
  const isMixed = hosted && !isBeforeThree(model) ? true : undefined;
  const mode = { auto: isMixed && 'VALIDATED', none: 'NONE', required: 'ANY' }[toolChoice];
  const fields = {
    systemInstruction: system ? { parts: [{ text: system }] } : undefined,
    toolConfig: tools && mode && { functionCallingConfig: { mode }, includeServerSideToolInvocations: isMixed },
    generationConfig: {
      temperature,
      topP,
      maxOutputTokens: maxTokens,
      responseMimeType: enforces ? 'application/json' : undefined,
      responseJsonSchema: enforces && format.type === 'json_schema' ? enforceable(format.schema) : undefined,
      thinkingConfig: thinkingOf(model, models.effortOf(model)),
    },
  };
  return requestBody(fields, settings.extraBody, {
    tools: joined(tools && [Buffer.from('{"functionDeclarations":['), ...tools, Buffer.from(']}')], hosted),
    contents: alternatingTurns(withResultsApart(history), 'parts', CONTINUE),
  });
}

function thinkingOf(model: string, effort: string | undefined): object | undefined {
  if (!effort) return /gemini-(2\.5|[3-9]|\w+-latest)/.test(model) ? { includeThoughts: true } : undefined;
  if (isBeforeThree(model)) return { includeThoughts: effort !== 'none', thinkingBudget: BUDGETS[effort] ?? 24_576 };
  return { includeThoughts: true, thinkingLevel: (effort === 'none' ? 'low' : effort).toUpperCase() };
}

/** The API has no `const`, and lets nothing but other `$` keywords stand beside a `$ref`. */
function enforceable(schema: JsonSchema): JsonSchema {
  return rewrite(schema, ({ const: only, $ref, ...node }) => {
    if (typeof only === 'string' || typeof only === 'number') node.enum = [only];
    else if (only !== undefined) return spellOut({ ...node, const: only }, (keyword) => keyword === 'const');
    if (!$ref) return node;
    return Object.keys(node).every((keyword) => keyword.startsWith('$'))
      ? { ...node, $ref }
      : { ...node, anyOf: [{ $ref }] };
  });
}

/** The turn that answers calls holds their results and nothing else. */
function withResultsApart(history: readonly Piece[]): Piece[] {
  const parts: Piece[] = [];
  const images: Piece[] = [];
  const isResult = (role?: string): boolean => role === RESULT || role === RESULT_IMAGE;
  for (const [index, { role, json }] of history.entries()) {
    (role === RESULT_IMAGE ? images : parts).push({ role: isResult(role) ? 'user' : role, json });
    const next = history[index + 1]?.role;
    const endsResults = isResult(role) && !isResult(next);
    if (endsResults && (images.length > 0 || next === 'user')) parts.push(ACKNOWLEDGE, ...images.splice(0));
  }
  return parts;
}
