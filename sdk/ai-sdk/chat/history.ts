import type { ApprovalAnswer, AssistantEntry, ToolCall } from 'toolpack-runtime/plugin';
import { callsOf, isRecord, textOf } from 'toolpack-runtime/plugin';
import type { ContentPart, Message } from '../../../schemas/completion.js';
import { toMessage } from '../../toolpack/messages.js';
import { refusal, type UiMessage, type UiPart } from './body.js';
import type { Signer } from './signer.js';

/** A page's conversation, of which only what this server has signed can make anything run. */
export class History {
  readonly messages: Message[] = [];
  readonly approvals: Record<string, ApprovalAnswer> = Object.create(null);
  /** The calls that the run goes on from, with their tickets. */
  readonly open = new Map<string, { readonly call: ToolCall; readonly ticket: string }>();
  /** The calls that the page takes for open, and why they are not run. */
  readonly refused = new Map<string, string>();
  readonly #ids = new Set<string>();

  /** Throws the response that refuses the messages. */
  constructor(
    given: readonly UiMessage[],
    private readonly signer: Signer,
  ) {
    const messages = given.filter(({ role }) => role !== 'system');
    for (const message of messages) {
      if (message.role === 'user') this.messages.push({ role: 'user', content: message.parts.flatMap(toContent) });
      else this.#addReplies(message, message === messages.at(-1));
    }
    if (this.messages.length === 0) throw refusal(400, 'The conversation is empty.');
  }

  #addReplies({ parts, metadata }: UiMessage, isLast: boolean): void {
    const originals = this.#originalsIn(metadata);
    const steps = stepsOf(parts);
    for (const step of steps) {
      const calls = new Map(step.filter(isCall).map((part) => [part, this.#callOf(part)]));
      const text = step.map((part) => (part.type === 'text' ? (part.text ?? '') : '')).join('');
      const content = [
        { type: 'text', text } as const,
        ...[...calls.values()].map((call) => ({ type: 'tool_call', ...call }) as const),
      ];
      const entry: AssistantEntry = { role: 'assistant', content };
      this.messages.push({ ...toMessage(entry), original: originals.get(outlineOf(entry)) });
      for (const [part, call] of calls) {
        const result = resultOf(part) ?? (isLast && step === steps.at(-1) ? this.#reopen(part, call) : leftOpen(part));
        if (result) this.messages.push({ role: 'tool', tool_call_id: call.id, ...result });
      }
    }
  }

  #callOf({ type, toolName = type.slice('tool-'.length), toolCallId: id, input }: UiPart): ToolCall {
    // Otherwise the result of one call could be taken for that of another, which would then count as open.
    if (!id || this.#ids.has(id)) throw refusal(400, 'Each tool part needs a toolCallId of its own.');
    this.#ids.add(id);
    return { id, name: toolName, arguments: isRecord(input) ? input : {} };
  }

  /** Leaves the call open if its ticket holds, and otherwise gives its result. */
  #reopen(part: UiPart, call: ToolCall): Result | undefined {
    const { approval, callProviderMetadata } = part;
    const ticket = approval?.id ?? callProviderMetadata?.toolpack?.ticket;
    const problem = ticket && this.signer.redeem(ticket, call);
    if (!ticket || problem) {
      const result = problem ? failure(`Not run. ${problem}`) : leftOpen(part);
      this.refused.set(call.id, result.content);
      return result;
    }
    this.open.set(call.id, { call, ticket });
    if (approval?.approved !== undefined)
      this.approvals[call.id] = { approved: approval.approved, reason: approval.reason };
    return undefined;
  }

  /** Replies with their reasoning and signatures, which go to the provider as they are, and so must be ours. */
  #originalsIn(metadata: unknown): Map<string, AssistantEntry> {
    const signed = Object.entries<unknown>(Object(Object(Object(metadata).toolpack).replies));
    const entries = signed.flatMap(([signature, json]): AssistantEntry[] =>
      typeof json === 'string' && this.signer.isSigned(signature, json) ? [JSON.parse(json)] : [],
    );
    return new Map(entries.map((entry) => [outlineOf(entry), entry]));
  }
}

interface Result {
  readonly content: string;
  readonly is_error?: boolean;
}

const failure = (content: string): Result => ({ content, is_error: true });
const outlineOf = (entry: AssistantEntry): string =>
  JSON.stringify([textOf(entry), callsOf(entry).map(({ id }) => id)]);
const isCall = ({ type, state }: UiPart): boolean => /^(tool-|dynamic-tool$)/.test(type) && state !== 'input-streaming';

/** A message holds all the replies of a turn. */
function stepsOf(parts: readonly UiPart[]): UiPart[][] {
  const steps: UiPart[][] = [[]];
  for (const part of parts) {
    if (part.type === 'step-start') steps.push([]);
    else if (part.type === 'text' || isCall(part)) steps.at(-1)?.push(part);
  }
  return steps.filter((step) => step.length > 0);
}

function resultOf({ state, output, errorText = '', approval }: UiPart): Result | undefined {
  if (state === 'output-available')
    return { content: typeof output === 'string' ? output : (JSON.stringify(output) ?? '') };
  if (state === 'output-denied') return failure(`Not run. ${approval?.reason ?? 'The user did not approve it.'}`);
  return state === 'output-error' ? failure(errorText) : undefined;
}

function leftOpen({ state }: UiPart): Result {
  if (state === 'approval-requested') return failure('Not run. The user went on without approving it.');
  return failure('This call was interrupted before it returned. It may or may not have taken effect.');
}

function toContent({ type, text = '', url = '', mediaType: mimeType = '', filename: name }: UiPart): ContentPart[] {
  if (type === 'text') return [{ type, text }];
  if (type !== 'file') return [];
  if (/^data:[^,]*;base64,/i.test(url)) return [{ type, file: { data: url, mimeType, name } }];
  if (/^https?:/i.test(url) && mimeType.startsWith('image/')) return [{ type: 'image_url', image_url: { url } }];
  throw refusal(400, 'A file must be a base64 data URL. An image may also be an http or https URL.');
}
