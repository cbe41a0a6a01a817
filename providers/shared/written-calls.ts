// Tool calls in the notations that open models are trained on: Hermes and Qwen, Qwen Coder, GLM, Llama and Mistral.
import { isRecord, type JsonSchema, type ModelRequest, ToolNames, type ToolSpec } from 'toolpack-runtime/plugin';
import { parseOr } from './json.js';

interface WrittenCall {
  readonly name: string;
  readonly json: string;
}

const TAGS = ['<tool_call>', '<function=', '<|python_tag|>', '[TOOL_CALLS]'];
const BARE = ['{"name":', '[{"name":', '{"type":"function"'];

/** What stands between two calls. */
const MARKS = /<\/?tool_call>|<\|python_tag\|>|\[TOOL_CALLS\]|(?=<function=)/;
/** Whatever follows a call is prose about it. */
const PROSE_AFTER = [
  /<\/(tool_call|function)>(?!\s*(<\/?tool_call>|<function=|$))/,
  /[}\]>][^{}[\]<>"\w]*\w[^{}[\]<>"]*$/,
];

export function beginsLikeCall(
  text: string,
  { tools, toolChoice, responseFormat, expectsJson }: ModelRequest,
): 'yes' | 'maybe' | 'no' {
  if (tools.length === 0 || toolChoice === 'none') return 'no';
  // Where JSON is asked for, bare JSON is the answer.
  const openings = expectsJson || (responseFormat && responseFormat.type !== 'text') ? TAGS : [...TAGS, ...BARE];
  const start = text.slice(0, 300).replace(/\s/g, '');
  if (openings.some((opening) => start.startsWith(opening))) return 'yes';
  return openings.some((opening) => opening.startsWith(start)) ? 'maybe' : 'no';
}

/** The calls that `text` consists of. None, if anything else stands in it or bare JSON names no tool of the request. */
export function writtenCalls(text: string, { tools }: ModelRequest): WrittenCall[] {
  const names = new ToolNames(tools.map(({ name }) => name));
  const toolOf = (name: unknown): ToolSpec | undefined =>
    tools.find((tool) => tool.name === names.fromWire(String(name)));
  const isTagged = TAGS.some((tag) => text.trimStart().startsWith(tag));
  const only = /^\s*<tool_call>(.*)<\/tool_call>\s*$/s.exec(text)?.[1];
  // Its strings may hold any of the marks.
  const isOneCall = only !== undefined && isRecord(parseOr(only));
  if (!isOneCall && PROSE_AFTER.some((prose) => prose.test(text))) return [];

  const blocks = isOneCall ? [only] : isTagged ? text.split(MARKS).filter((block) => block.trim()) : [text];
  const calls = blocks.flatMap((block) => callsIn(block.trim(), isTagged, toolOf));
  return calls.every((call) => call !== undefined) ? calls : [];
}

function callsIn(
  block: string,
  isTagged: boolean,
  toolOf: (name: unknown) => ToolSpec | undefined,
): (WrittenCall | undefined)[] {
  const call = (name: unknown, json: (parameters: JsonSchema) => string): WrittenCall | undefined => {
    // The model is told that a tool does not exist, and tries again.
    const tool = toolOf(name) ?? (isTagged && typeof name === 'string' ? { name, parameters: {} } : undefined);
    return tool && { name: tool.name, json: json(tool.parameters) };
  };
  const [, glmName, pairs = ''] = /^([\w.-]+)\s*(<arg_key>.*)?$/s.exec(block) ?? [];
  if (glmName) return [call(glmName, (parameters) => fromTags(asQwenTags(pairs), parameters))];
  const [, name, body = ''] =
    /^<function=([^>]+)>(.*?)(?:<\/function>)?$/s.exec(block) ?? /^([\w.-]+)\[ARGS\](.*)$/s.exec(block) ?? [];
  if (name) return [call(name, (parameters) => (body.includes('<parameter=') ? fromTags(body, parameters) : body))];

  const value = parseOr(block);
  // Broken JSON goes on as the arguments, so that the model is told and tries again.
  if (typeof value === 'string')
    return [isTagged ? call(/"name"\s*:\s*"([^"]+)"/.exec(block)?.[1], () => block) : undefined];
  return [value].flat().map((item) => {
    if (!isRecord(item)) return undefined;
    const {
      name: called,
      type: _,
      id: __,
      arguments: given,
      parameters,
      ...others
    } = isRecord(item.function) ? item.function : item;
    const args = given ?? parameters;
    // With a description, or without arguments, bare JSON is about a tool and not a call of it.
    if (!isTagged && (args === undefined || Object.keys(others).length > 0)) return undefined;
    return call(called, () => JSON.stringify(args ?? {}));
  });
}

const asQwenTags = (pairs: string): string =>
  pairs
    .replace(/<arg_key>([^<]*)<\/arg_key>\s*<arg_value>/g, '<parameter=$1>')
    .replaceAll('</arg_value>', '</parameter>');

/** Every value is written as text, so the schema says which of them are JSON. */
function fromTags(body: string, { properties }: JsonSchema): string {
  const fields = body
    .split('<parameter=')
    .slice(1)
    .map((field) => {
      const [, name = '', text = ''] = /^([^>]*)>\n?(.*?)\n?(?:<\/parameter>\s*)?$/s.exec(field) ?? [];
      const type = (properties as Record<string, JsonSchema | undefined> | undefined)?.[name]?.type;
      return [name, [type].flat().includes('string') ? text : parseOr(text)];
    });
  return JSON.stringify(Object.fromEntries(fields));
}
