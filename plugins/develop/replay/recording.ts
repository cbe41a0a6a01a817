import type { FinishReason, JsonSchema, ReplyEnd, ToolAnswer } from 'toolpack-runtime/plugin';
import { choice, fault, integer, list, messageOf, problemsWith, text } from 'toolpack-runtime/plugin';
import { parse, stringify } from 'yaml';

// A recording is one YAML list, so that items can be appended as they happen, and a prompt reads as its lines.

const FORMAT = 1;
const FINISHES: readonly FinishReason[] = ['stop', 'length', 'tool_calls', 'content_filter', 'error'];

/** What of a request is compared. */
export interface Request {
  readonly provider: string;
  readonly model: string;
  readonly system: string;
  readonly tools: Readonly<Record<string, unknown>>;
  readonly options: Readonly<Record<string, unknown>>;
  readonly messages: readonly unknown[];
}

export type ReplyPart = (
  | { readonly text: string }
  | { readonly reasoning: string }
  | { readonly call: string; readonly id?: string; readonly arguments: unknown }
) & {
  /** The lengths of the pieces that it was streamed in, if there were several. */
  readonly deltas?: string;
};

export interface RecordedError {
  /** The name and the code are those of an `SDKError`. */
  readonly name?: string;
  readonly code?: string;
  readonly message: string;
  readonly statusCode?: number;
  readonly retryAfter?: number;
  readonly retryable?: boolean;
}

/** One model call. Without `finishReason` and `error`, its run was aborted. */
export interface Exchange extends Request, Partial<ReplyEnd> {
  /** Counts from 1. */
  readonly request: number;
  readonly reply: readonly ReplyPart[];
  readonly error?: RecordedError;
}

/** An exchange in the file. It leaves out what it shares with the request that it `continues`, or else the last one. */
export type ExchangeItem = Partial<Exchange> & Pick<Exchange, 'request' | 'reply'> & { readonly continues?: number };

export interface ToolItem extends Omit<ToolAnswer, 'value'> {
  readonly tool: string;
  readonly arguments: unknown;
}

/** What shapes a request, and only the provider or its server knows. */
export interface ModelItem {
  readonly about: string;
  readonly provider: string;
  readonly contextWindow?: number;
  readonly maxTools?: number;
  readonly takesPdf?: boolean;
  readonly defersTools?: boolean;
}

export type Item = ExchangeItem | ToolItem | ModelItem;

export interface Recording {
  readonly exchanges: readonly Exchange[];
  readonly calls: readonly ToolItem[];
  readonly models: readonly ModelItem[];
}

const fields = (required: string[], properties: Record<string, JsonSchema>): JsonSchema => ({
  type: 'object',
  required,
  properties,
});
const itemSchema = {
  type: 'object',
  if: { required: ['tool'] },
  // biome-ignore lint/suspicious/noThenProperty: a JSON Schema keyword
  then: fields(['content'], { content: text('') }),
  else: fields(['request', 'reply'], {
    request: integer(''),
    messages: { type: 'array' },
    reply: list('', fields([], { text: text(''), reasoning: text(''), call: text('') })),
    finishReason: choice('', FINISHES),
  }),
};

export const HEADER = `# A recording of toolpack-runtime's replay plugin. Delete it to record again.\n- format: ${FORMAT}\n`;

export const itemText = (item: Item): string =>
  `\n${stringify([item], { lineWidth: 0, aliasDuplicateObjects: false })}`;

export async function readRecording(source: string, path: string): Promise<Recording> {
  try {
    return await recordingOf(parse(source));
  } catch (error) {
    throw fault('REPLAY_INVALID', `${path} cannot be played. Delete it to record again. ${messageOf(error)}`, error);
  }
}

async function recordingOf(parsed: unknown): Promise<Recording> {
  const [header, ...items] = Array.isArray(parsed) ? parsed : [];
  if (!header?.format) throw new Error('It is not a recording.');
  if (header.format !== FORMAT) throw new Error(`Its format ${header.format} is newer than this release's ${FORMAT}.`);

  const exchanges = new Map<number, Exchange>();
  const [calls, models]: [ToolItem[], ModelItem[]] = [[], []];
  let last: Exchange | undefined;
  for (const [index, item] of items.entries()) {
    const problems = !item?.about && (await problemsWith(itemSchema, item));
    if (problems) throw new Error(`Item ${index + 2} is damaged or cut short: ${problems}`);
    if (item.about) models.push(item);
    else if (item.tool) calls.push(item);
    else {
      const base = exchanges.get(item.continues);
      if (item.continues && !base) throw new Error(`Request ${item.request} continues one that is missing.`);
      const { provider, model, system, tools, options } = base ?? last ?? {};
      const messages = [...(base?.messages ?? []), ...(item.messages ?? [])];
      last = { provider, model, system, tools, options, ...item, messages } as Exchange;
      exchanges.set(item.request, last);
    }
  }
  return { exchanges: [...exchanges.values()], calls, models };
}
