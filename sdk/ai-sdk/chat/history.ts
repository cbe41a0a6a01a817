import type { ApprovalAnswer, AssistantEntry, ToolCall } from 'toolpack-runtime/plugin';
import { callsOf, isRecord, textOf } from 'toolpack-runtime/plugin';
import { INTERRUPTED } from '../../../kit/call-order.js';
import { toText } from '../../../plugins/core/executor/output.js';
import type { ContentPart, Message } from '../../../schemas/completion.js';
import { toMessage } from '../../toolpack/messages.js';
import { type Notes, refusal, type UiMessage, type UiPart } from './body.js';
import { type Signer, UNSIGNED } from './signer.js';

export const HANDOFF = 'handoff';

/** A page's conversation, of which only what this server has signed can make anything run. */
export class History {
  readonly messages: Message[] = [];
  readonly approvals: Record<string, ApprovalAnswer> = Object.create(null);
  /** The calls that the run goes on from, with their tickets. */
  readonly open = new Map<string, { readonly call: ToolCall; readonly ticket: string }>();
  /** The calls that the page takes for open, and why they are not run. */
  readonly refused = new Map<string, string>();
  /** Where the handoffs of earlier turns have led. The run follows those of this turn by itself. */
  mode?: string;
  readonly #ids = new Set<string>();

  /** Throws the response that refuses the messages. */
  constructor(
    given: readonly UiMessage[],
    private readonly signer: Signer,
    private readonly firstMode: string | undefined,
  ) {
    this.mode = firstMode;
    const messages = given.filter(({ role }) => role !== 'system');
    const turnStart = messages.findLastIndex(({ role }) => role === 'user');
    for (const [index, message] of messages.entries()) {
      const mode = message.metadata?.toolpack?.mode;
      if (mode && index < turnStart && signer.isSigned(mode.signature, 'mode', firstMode, mode.name))
        this.mode = mode.name;
      if (message.role === 'user') this.messages.push({ role: 'user', content: message.parts.flatMap(toContent) });
      else this.#addReplies(message, message === messages.at(-1));
    }
    if (this.messages.length === 0) throw refusal(400, 'The conversation is empty.');
  }

  /** It holds only for a conversation that begins in the same mode. */
  signMode(name: string): string {
    return this.signer.sign('mode', this.firstMode, name);
  }

  #addReplies({ parts, metadata }: UiMessage, isLast: boolean): void {
    const notes = metadata?.toolpack ?? {};
    const originals = this.#originalsIn(notes);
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
        const result =
          this.#resultOf(part, call, notes) ??
          (isLast && step === steps.at(-1) ? this.#reopen(part, call) : leftOpen(part));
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

  #resultOf(part: UiPart, { id, name }: ToolCall, { results = {}, handoffs = {} }: Notes): Result | undefined {
    if (part.state !== 'output-available') return failureOf(part);
    const content = Object.hasOwn(results, id) ? String(results[id]) : toText(part.output);
    // A run goes on in the mode that such a result names.
    const isMadeUp = name === HANDOFF && !this.signer.isSigned(String(handoffs[id]), HANDOFF, id, content);
    return isMadeUp ? failure(UNSIGNED) : { content };
  }

  /** Leaves the call open if its ticket holds, and otherwise gives its result. */
  #reopen(part: UiPart, call: ToolCall): Result | undefined {
    const { approval, callProviderMetadata } = part;
    const ticket = approval?.id ?? callProviderMetadata?.toolpack?.ticket;
    const problem = ticket && this.signer.redeem(ticket, call);
    if (!ticket || problem) {
      const result = problem ? failure(problem) : leftOpen(part);
      this.refused.set(call.id, result.content);
      return result;
    }
    this.open.set(call.id, { call, ticket });
    if (approval?.approved !== undefined)
      this.approvals[call.id] = { approved: approval.approved, reason: approval.reason };
    return undefined;
  }

  /** Replies with their reasoning and signatures, which go to the provider as they are, and so must be ours. */
  #originalsIn({ replies = {} }: Notes): Map<string, AssistantEntry> {
    const entries = Object.entries(replies).flatMap(([signature, json]): AssistantEntry[] =>
      this.signer.isSigned(signature, json) ? [JSON.parse(json)] : [],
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

function failureOf({ state, errorText = '', approval }: UiPart): Result | undefined {
  if (state === 'output-denied') return failure(`Not run. ${approval?.reason ?? 'The user did not approve it.'}`);
  return state === 'output-error' ? failure(errorText) : undefined;
}

function leftOpen({ state }: UiPart): Result {
  if (state === 'approval-requested') return failure('Not run. The user went on without approving it.');
  return failure(INTERRUPTED);
}

function toContent({ type, text = '', url = '', mediaType: mimeType = '', filename: name }: UiPart): ContentPart[] {
  if (type === 'text') return [{ type, text }];
  if (type !== 'file') return [];
  if (/^data:[^,]*;base64,/i.test(url)) return [{ type, file: { data: url, mimeType, name } }];
  if (/^https?:/i.test(url) && mimeType.startsWith('image/')) return [{ type: 'image_url', image_url: { url } }];
  throw refusal(400, 'A file must be a base64 data URL. An image may also be an http or https URL.');
}
