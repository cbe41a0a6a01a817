import type { TokenUsage } from 'toolpack-runtime/plugin';
import type { AgentEvent } from '../../plugins/agents/shared/events.js';
import type {
  AgentMessage,
  Approval,
  AssistantMessage,
  PlanOutline,
  ToolResultMessage,
  UserPart,
} from '../../plugins/agents/shared/records.js';

export interface TextBlock {
  readonly type: 'text';
  readonly content: string;
}

export interface ToolBlock extends Pick<ToolResultMessage, 'failure' | 'exitCode'> {
  readonly type: 'tool';
  readonly toolUseId: string;
  readonly toolName: string;
  readonly toolInput: Readonly<Record<string, unknown>>;
  readonly toolResult?: string;
  readonly status: 'pending' | 'running' | 'completed' | 'error';
  /** In milliseconds. */
  readonly duration?: number;
  /** The calls that a script has made, once it has ended. */
  readonly innerCalls?: ToolResultMessage['innerCalls'];
}

export interface ImageBlock {
  readonly type: 'image';
  readonly url: string;
  readonly alt?: string;
}

export type Block = TextBlock | ToolBlock | ImageBlock;

export interface UserConversation {
  readonly role: 'user';
  readonly blocks: readonly Block[];
}

/** One reply of the model. */
export interface AssistantConversation {
  readonly role: 'assistant';
  readonly blocks: readonly Block[];
  readonly isStreaming: boolean;
  readonly usage?: TokenUsage;
}

export interface ErrorConversation {
  readonly role: 'error';
  readonly message: string;
}

export type Conversation = UserConversation | AssistantConversation | ErrorConversation;

export interface PresentationState {
  readonly conversations: readonly Conversation[];
  readonly streaming: AssistantConversation | null;
  readonly status: 'idle' | 'thinking' | 'responding' | 'executing';
  /** The questions that wait for an answer, if there are any. */
  readonly approvals?: readonly Approval[];
  /** The plan of the latest turn, if it has one. */
  readonly plan?: PlanOutline;
}

type State = PresentationState;

/** The state of a conversation in which nothing has been said. */
export function createInitialState(): PresentationState {
  return { conversations: [], streaming: null, status: 'idle' };
}

/** Adds what a person has sent. The reducer leaves that to its caller. */
export function addUserConversation(
  state: PresentationState,
  content: string | readonly UserPart[],
): PresentationState {
  return { ...state, conversations: [...state.conversations, userConversation(content)], status: 'thinking' };
}

/**
 * Folds an agent's events into what a UI shows. It changes nothing that it is given.
 * @example
 * let state = addUserConversation(createInitialState(), 'Hello');
 * agentx.onAny((event) => (state = presentationReducer(state, event)));
 */
export function presentationReducer(
  state: PresentationState,
  event: { readonly type: string; readonly data?: unknown },
): PresentationState {
  const { type, data } = event as AgentEvent;
  const blocks = state.streaming?.blocks ?? [];
  switch (type) {
    case 'message_start':
      return stream(settle(state), 'thinking', []);
    case 'text_delta': {
      const last = blocks.at(-1);
      const [before, content] = last?.type === 'text' ? [blocks.slice(0, -1), last.content] : [blocks, ''];
      return stream(state, 'responding', [...before, { type: 'text', content: content + data.text }]);
    }
    case 'tool_use_start':
      return stream(state, 'executing', [...blocks, toolBlock(data.toolCallId, data.toolName, {}, 'pending')]);
    case 'tool_use_stop':
      return changeTool(state, data.toolCallId, { toolInput: data.input, status: 'running' });
    case 'message_delta':
      return state.streaming ? { ...state, streaming: { ...state.streaming, usage: data.usage } } : state;
    // The stored message, which is whole even if some of its deltas were missed.
    case 'assistant_message':
      return { ...state, streaming: { ...assistantConversation(data), isStreaming: true } };
    case 'message_stop':
      return data.stopReason === 'tool_use' ? { ...settle(state), status: 'executing' } : finish(state);
    case 'tool_result':
      return changeTool(state, data.toolCallId, {
        toolResult: data.result,
        status: data.isError ? 'error' : 'completed',
      });
    case 'tool_result_message':
      return changeTool(state, data.toolCallId, outcomeOf(data));
    case 'error': {
      const ended = finish(state);
      return { ...ended, conversations: [...ended.conversations, { role: 'error', message: data.message }] };
    }
    case 'interrupted':
    case 'turn_response':
      return withApprovals(finish(state), []);
    case 'turn_request': {
      const { plan, ...rest } = state;
      return { ...rest, status: 'thinking' };
    }
    case 'plan_updated':
      return { ...state, plan: data.plan };
    case 'approval_request':
    case 'approval_resolved': {
      const others = state.approvals?.filter(({ approvalId }) => approvalId !== data.approvalId) ?? [];
      if (type === 'approval_resolved') return withApprovals(state, others);
      const { isRepeated, ...approval } = data;
      return withApprovals(state, [...others, approval]);
    }
    default:
      return state;
  }
}

/** What the reducer would have made of these messages' events. */
export function conversationsOf(messages: readonly AgentMessage[]): Conversation[] {
  const conversations: Conversation[] = [];
  for (const message of messages) {
    if (message.role === 'user') conversations.push(userConversation(message.content));
    else if (message.role === 'error') conversations.push({ role: 'error', message: message.content });
    else if (message.role === 'assistant') conversations.push(assistantConversation(message));
    else
      conversations.push(
        ...conversations.splice(-1).map((last) => withTool(last, message.toolCallId, outcomeOf(message))),
      );
  }
  return conversations.filter((conversation) => conversation.role === 'error' || conversation.blocks.length > 0);
}

export function withApprovals({ approvals: _old, ...state }: State, approvals: readonly Approval[]): State {
  return approvals.length > 0 ? { ...state, approvals } : state;
}

function stream(state: State, status: State['status'], blocks: readonly Block[]): State {
  return { ...state, status, streaming: { ...state.streaming, role: 'assistant', blocks, isStreaming: true } };
}

function settle({ streaming, ...state }: State): State {
  const done = streaming?.blocks.length ? [...state.conversations, { ...streaming, isStreaming: false }] : undefined;
  return { ...state, conversations: done ?? state.conversations, streaming: null };
}

/** A call whose arguments never came in full was never made. */
function finish(state: State): State {
  const blocks = state.streaming?.blocks.filter((block) => block.type !== 'tool' || block.status !== 'pending');
  return settle(stream(state, 'idle', blocks ?? []));
}

function changeTool(state: State, id: string, change: Partial<ToolBlock>): State {
  const { streaming, conversations } = state;
  const holdsIt = (each: Conversation): boolean => each.role === 'assistant' && each.blocks.some(isTool(id));
  if (streaming && holdsIt(streaming)) return { ...state, streaming: withTool(streaming, id, change) };
  const index = conversations.findLastIndex(holdsIt);
  const holder = conversations[index];
  return holder ? { ...state, conversations: conversations.with(index, withTool(holder, id, change)) } : state;
}

const isTool =
  (id: string) =>
  (block: Block): block is ToolBlock =>
    block.type === 'tool' && block.toolUseId === id;

function withTool<Kind extends Conversation>(holder: Kind, id: string, change: Partial<ToolBlock>): Kind {
  if (holder.role !== 'assistant') return holder;
  return { ...holder, blocks: holder.blocks.map((block) => (isTool(id)(block) ? { ...block, ...change } : block)) };
}

function outcomeOf({
  toolResult: { output },
  duration,
  innerCalls,
  failure,
  exitCode,
}: ToolResultMessage): Partial<ToolBlock> {
  const status = output.type.startsWith('error') ? 'error' : 'completed';
  return {
    toolResult: output.value,
    status,
    ...(duration !== undefined && { duration }),
    ...(innerCalls && { innerCalls }),
    ...(failure && { failure }),
    ...(exitCode && { exitCode }),
  };
}

function toolBlock(
  toolUseId: string,
  toolName: string,
  toolInput: ToolBlock['toolInput'],
  status: ToolBlock['status'],
): ToolBlock {
  return { type: 'tool', toolUseId, toolName, toolInput, status };
}

function userConversation(content: string | readonly UserPart[]): UserConversation {
  const parts: readonly UserPart[] = typeof content === 'string' ? [{ type: 'text', text: content }] : content;
  const blocks = parts.map((part): Block => {
    if (part.type === 'text') return { type: 'text', content: part.text };
    if (part.type === 'file') return { type: 'text', content: `[${part.filename ?? 'file'}]` };
    return { type: 'image', url: 'url' in part ? part.url : `data:${part.mediaType};base64,${part.data}` };
  });
  return { role: 'user', blocks };
}

function assistantConversation({ content, usage }: AssistantMessage): AssistantConversation {
  const parts = typeof content === 'string' ? [{ type: 'text', text: content } as const] : content;
  const blocks = parts.flatMap((part): Block[] => {
    if (part.type === 'tool-call') return [toolBlock(part.id, part.name, part.input, 'running')];
    return part.type === 'text' && part.text ? [{ type: 'text', content: part.text }] : [];
  });
  return { role: 'assistant', blocks, isStreaming: false, ...(usage && { usage }) };
}
