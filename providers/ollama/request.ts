import type { JsonSchema, ModelRequest, ProviderModelInfo } from 'toolpack-runtime/plugin';
import { type Encoded, type Format, type Piece, piece, proseOf } from '../shared/encoder.js';
import type { Endpoint } from '../shared/endpoint.js';
import type { Image } from '../shared/images.js';
import { formatInstruction, paragraphs } from '../shared/instructions.js';
import { joined, requestBody, separated } from '../shared/json.js';
import { lookUp, rewrite, spellOut } from '../shared/tool-schema.js';

const NO_TOOLS = 'You have no tools in this conversation. Do not claim to read files, run commands or browse the web.';

/** Ollama drops every other keyword before the model sees a tool. */
const KEPT = ['type', 'description', 'enum', 'items', 'anyOf', 'properties', 'required'];

/** Bounds the size of a schema that refers to itself. */
const MOST_EXPANSIONS = 8;

function message(role: string, content: string, more?: object): Piece[] {
  return [piece(role, { role, content, ...more })];
}

function withImages(images: readonly Image[]): object {
  return images.length > 0 ? { images: images.map(({ data }) => data) } : {};
}

export const ollamaFormat: Format = {
  tool: (tool) => ({ type: 'function', function: { ...tool, parameters: simplify(tool.parameters) } }),
  system: (text) => message('system', text),
  user(parts) {
    const text = parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
    return message('user', text, withImages(parts.filter((part) => part.type === 'image')));
  },
  assistant(parts) {
    const calls = parts
      .filter((part) => part.type === 'tool_call')
      .map(({ id, name, arguments: args }) => ({ id, function: { name, arguments: args } }));
    const more = {
      thinking: proseOf(parts, 'reasoning') || undefined,
      tool_calls: calls.length > 0 ? calls : undefined,
    };
    return message('assistant', proseOf(parts, 'text'), more);
  },
  result: ({ callId, name, content, images }) =>
    message('tool', content, { tool_name: name, tool_call_id: callId, ...withImages(images) }),
};

/** For a model without tools, whose template would silently skip the calls and results of another model. */
export const proseFormat: Format = {
  ...ollamaFormat,
  assistant(parts) {
    const calls = parts.flatMap((part) =>
      part.type === 'tool_call' ? `[Called ${part.name} with ${JSON.stringify(part.arguments)}]` : [],
    );
    return message('assistant', paragraphs(proseOf(parts, 'text'), ...calls));
  },
  result: ({ name, content, images }) => message('user', `[Result of ${name}]\n${content}`, withImages(images)),
};

function simplify(root: JsonSchema): JsonSchema {
  const expansions = new Map<unknown, number>();
  return rewrite(root, ({ $ref, ...own }) => {
    expansions.set($ref, (expansions.get($ref) ?? 0) + 1);
    const expands = typeof $ref === 'string' && (expansions.get($ref) ?? 0) <= MOST_EXPANSIONS;
    const {
      oneOf,
      $defs: _,
      definitions: __,
      additionalProperties: ___,
      ...node
    } = { ...(expands && lookUp(root, $ref)), ...own };
    if (oneOf) node.anyOf ??= oneOf;
    // `true` is a schema too, but not to Ollama.
    const fields = Object.entries(node.properties ?? {}).map(([name, field]) => [
      name,
      typeof field === 'boolean' ? {} : field,
    ]);
    if (node.properties) node.properties = Object.fromEntries(fields);
    return spellOut(node, (keyword) => !KEPT.includes(keyword));
  });
}

export function chatBody(
  request: ModelRequest,
  encoded: Encoded,
  info: ProviderModelInfo,
  { settings, models }: Endpoint,
): Buffer[] {
  const { model, temperature, topP, maxTokens, responseFormat: format } = request;
  const { toolCalling, reasoning } = info.capabilities;
  const tools = toolCalling && request.toolChoice !== 'none' ? joined(encoded.tools, encoded.hosted) : undefined;
  const effort = models.effortOf(model);
  const shape = format?.type === 'json_schema' ? format.schema : format?.type === 'json_object' ? 'json' : undefined;
  const fields = {
    model,
    stream: true,
    // Otherwise the oldest messages vanish without a word once the context is full.
    truncate: false,
    shift: false,
    think: effort && reasoning ? effort !== 'none' && effort : undefined,
    // An enforced format leaves the model no way to call a tool.
    format: tools ? undefined : shape,
    options: { num_ctx: info.contextWindow, temperature, top_p: topP, num_predict: maxTokens },
  };
  const system = paragraphs(
    request.system,
    !toolCalling && request.tools.length > 0 && NO_TOOLS,
    formatInstruction(format),
  );
  const messages = [...(system ? message('system', system) : []), ...encoded.history];
  return requestBody(fields, settings.extraBody, { tools, messages: separated(messages.map(({ json }) => json)) });
}
