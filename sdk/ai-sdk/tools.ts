import { isDeepStrictEqual } from 'node:util';
import type { Awaitable, Entry, ImagePart, JsonSchema, Run, ToolDefinition, ToolOutput } from 'toolpack-runtime/plugin';
import { callsOf, fault, isRecord, textOf } from 'toolpack-runtime/plugin';
import type { ToolProject } from '../../schemas/tool-project.js';

/** What the AI SDK's `tool()` or `dynamicTool()` returns. */
export interface AiSdkTool {
  readonly type?: string;
  readonly title?: string;
  readonly description?: string | ((options: never) => string);
  readonly inputSchema: unknown;
  readonly needsApproval?: boolean | ((input: never, options: never) => boolean | PromiseLike<boolean>);
  readonly execute?: (input: never, options: never) => unknown;
  readonly toModelOutput?: (options: never) => unknown;
}

/** What its `jsonSchema()` and `zodSchema()` return. */
interface WrappedSchema {
  readonly jsonSchema: JsonSchema;
  validate?(value: unknown): Awaitable<{ success: boolean; value?: Record<string, unknown>; error?: Error }>;
}

/** Marks the tools that `fromTools` has made. */
export const ADAPTED = Symbol.for('toolpack.ai-sdk.tool');

const WRAPPED = Symbol.for('vercel.ai.schema');

/**
 * A tool project with the tools of an AI SDK tool set. `name` is the plugin's, and their category.
 * @example const sdk = await Toolpack.init({ customTools: [fromTools({ weather, refund })] });
 */
export function fromTools(
  toolSet: Readonly<Record<string, AiSdkTool>>,
  options: { readonly name?: string } = {},
): ToolProject {
  const tools = Object.entries(toolSet).map(([name, tool]) => toTool(name, tool));
  // Two sets must not have one name, and no two can have the same first tool.
  const { name = `ai-sdk-${tools[0]?.name.toLowerCase().replace(/[^a-z0-9]/g, '-')}` } = options;
  const description = 'Tools written for the AI SDK';
  return {
    manifest: { key: name, name, displayName: name, version: '1.0.0', description, category: options.name ?? 'custom' },
    tools,
  };
}

function toTool(name: string, tool: AiSdkTool): ToolDefinition {
  const { title, description = '', needsApproval, execute, toModelOutput } = tool;
  const refuse = (problem: string): never => {
    throw fault('ITEM_INVALID', `The tool "${name}" ${problem}`);
  };
  if (tool.type === 'provider') refuse('is defined by a vendor. Declare it in that provider\'s "hostedTools".');
  if (!execute) return refuse('has no "execute". A tool that the caller runs belongs in a request\'s "tools".');
  if (typeof description !== 'string') return refuse('needs a string as its description.');
  return {
    name,
    ...{ [ADAPTED]: true },
    displayName: title,
    description,
    ...checksOf(tool.inputSchema, refuse),
    needsApproval:
      typeof needsApproval === 'function'
        ? async (input, run) => needsApproval(input as never, optionsOf(run, idOfCall(run, name, input)))
        : needsApproval,
    async execute(input, { run, callId: toolCallId, signal }) {
      const output = await lastOf(await execute(input as never, optionsOf(run, toolCallId, signal)));
      return toModelOutput ? toOutput(await toModelOutput({ toolCallId, input, output } as never), output) : output;
    },
  };
}

function checksOf(given: unknown, refuse: (problem: string) => never): Pick<ToolDefinition, 'parameters' | 'parse'> {
  const schema = typeof given === 'function' && !('~standard' in given) ? given() : given;
  if (!(WRAPPED in Object(schema))) return { parameters: schema ?? { type: 'object' } };
  const { jsonSchema: parameters, validate }: WrappedSchema = schema;
  if (typeof parameters.then === 'function') refuse('has a promise as its schema. Await it first.');
  if (!validate) return { parameters };
  return {
    parameters,
    async parse(args) {
      const { success, value = args, error } = await validate(args);
      return success ? value : Promise.reject(error);
    },
  };
}

/** Version 6 calls the context `experimental_context`. */
function optionsOf(run: Run, toolCallId: string | undefined, abortSignal: AbortSignal = run.signal): never {
  const { entries, context } = run;
  return {
    toolCallId,
    abortSignal,
    context,
    experimental_context: context,
    get messages() {
      return entries
        .slice(
          0,
          entries.findLastIndex(({ role }) => role === 'assistant'),
        )
        .map(toModelMessage);
    },
  } as never;
}

function idOfCall({ entries }: Run, name: string, input: unknown): string | undefined {
  const reply = entries.findLast(({ role }) => role === 'assistant');
  const calls = reply ? callsOf(reply).filter((call) => call.name === name) : [];
  return (calls.find((call) => isDeepStrictEqual(call.arguments, input)) ?? calls[0])?.id;
}

function toModelMessage(entry: Entry): object {
  const { role } = entry;
  if (role === 'tool') {
    const output = { type: entry.isError ? 'error-text' : 'text', value: entry.content };
    return { role, content: [{ type: 'tool-result', toolCallId: entry.callId, toolName: entry.name, output }] };
  }
  const calls = callsOf(entry).map((call) => ({
    type: 'tool-call',
    toolCallId: call.id,
    toolName: call.name,
    input: call.arguments,
  }));
  return { role, content: calls.length > 0 ? [{ type: 'text', text: textOf(entry) }, ...calls] : textOf(entry) };
}

/** A tool may yield previews of its result before the result. */
async function lastOf(returned: unknown): Promise<unknown> {
  if (!(Symbol.asyncIterator in Object(returned))) return returned;
  let last: unknown;
  for await (last of returned as AsyncIterable<unknown>);
  return last;
}

function toOutput(shown: unknown, value: unknown): ToolOutput {
  const { type, value: content } = shown as { type: string; value: unknown };
  const asText = (part: unknown): string => (typeof part === 'string' ? part : JSON.stringify(part));
  if (type !== 'content')
    return { type: 'tool_output', content: asText(content ?? ''), isError: !/^(text|json)$/.test(type), value };
  const parts = content as { text?: string; data?: unknown; mediaType?: string }[];
  const images = parts.flatMap(({ data: file, mediaType: mimeType }): ImagePart[] => {
    const data = isRecord(file) ? file.data : file;
    return typeof data === 'string' && mimeType?.startsWith('image/')
      ? [{ type: 'image', source: { type: 'data', data, mimeType } }]
      : [];
  });
  return { type: 'tool_output', content: parts.flatMap(({ text }) => text ?? []).join('\n'), images, value };
}
