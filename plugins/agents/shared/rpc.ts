import type { InferInput, JsonSchema, Session, Undone } from 'toolpack-runtime/plugin';
import {
  choice,
  either,
  flag,
  integer,
  list,
  mcpServersSchema,
  object,
  options,
  record,
  text,
  typed,
} from 'toolpack-runtime/plugin';
import type { AgentEvent, Cursor } from './events.js';
import type {
  AgentIds,
  AgentInfo,
  AgentMessage,
  Approval,
  ImageActivity,
  ImageRecord,
  PlanOutline,
  TurnSummary,
} from './records.js';
import type { Dispatcher, SessionStore } from './store.js';
import type { Timeline } from './timeline.js';

// No control characters and no half of a surrogate pair, which not every database can hold.
const id = text('', { minLength: 1, maxLength: 200, pattern: '^[^\\p{Cc}\\p{Cs}]*$' });
const labels = { name: text(''), description: text(''), customData: record('', {}) };
const cursor = object({ feed: text(''), seq: integer('', { minimum: 0 }) });

/** The parameters of every JSON-RPC method. */
export const RPC_PARAMS = {
  'container.create': object({ containerId: id }),
  'container.get': object({ containerId: id }),
  'container.list': options({}),
  'image.create': object(
    { containerId: id },
    {
      ...labels,
      systemPrompt: text(''),
      mcpServers: either(mcpServersSchema, list('', text(''))),
      imageId: text('Makes it safe to send the request again', { pattern: '^img_[\\da-f-]{32,36}$' }),
    },
  ),
  'image.get': object({ imageId: id }),
  'image.list': options({ containerId: id }),
  'image.update': object({ imageId: id, updates: options({ ...labels, systemPrompt: text('') }) }),
  'image.delete': object({ imageId: id }),
  'image.run': object({ imageId: id }, { agentId: id }),
  'image.stop': object({ imageId: id }),
  'image.messages': object({ imageId: id }, { offset: integer('', { minimum: 0 }) }),
  'image.turns': object({ imageId: id }),
  'image.timeline': object({ imageId: id }, { last: integer('Only so many turns', { minimum: 1 }) }),
  'image.activity': options({ containerId: id }),
  'image.diff': object({ imageId: id }),
  'agent.get': object({ agentId: id }),
  'agent.list': options({ containerId: id }),
  'agent.destroy': object({ agentId: id }),
  'agent.destroyAll': object({ containerId: id }),
  'agent.interrupt': object({ agentId: id }, { turnId: id }),
  'agent.snapshot': object({ agentId: id }),
  'message.send': object(
    { content: typed<string | readonly unknown[]>('', { type: ['string', 'array'] }) },
    {
      agentId: id,
      imageId: id,
      messageId: id,
      declineApprovals: flag(''),
      compact: text(''),
      intent: choice('What the message is for, if not a turn of its own', ['steer', 'retry', 'undo', 'redo']),
    },
  ),
  'approval.answer': object({ agentId: id, approvalId: id, approved: flag('') }, { reason: text('') }),
  'session.follow': object({ cursors: record('By session id', either(cursor, { type: 'null' })) }),
  ping: options({}),
  subscribe: object({ topic: id }),
  unsubscribe: object({ topic: id }),
};

export type RpcName = keyof typeof RPC_PARAMS;
export type ParamsOf<Name extends RpcName> = InferInput<(typeof RPC_PARAMS)[Name]>;

type Subscriptions = { __subscriptions?: string[] };

/** Where an agent stands: its first `count` messages, and then `events`. Later events have numbers above `seq`. */
export interface Snapshot extends Cursor {
  readonly count: number;
  readonly isBusy: boolean;
  readonly approvals: readonly Approval[];
  readonly plan?: PlanOutline;
  readonly events: readonly AgentEvent[];
}

export interface RpcResults {
  'container.create': { containerId: string };
  'container.get': { containerId: string; exists: boolean };
  'container.list': { containerIds: string[] };
  'image.create': { record: ImageRecord } & Subscriptions;
  'image.get': { record: ImageRecord | null } & Subscriptions;
  'image.list': { records: ImageRecord[] } & Subscriptions;
  'image.update': { record: ImageRecord };
  'image.delete': { imageId: string };
  'image.run': AgentIds & { reused: boolean };
  'image.stop': { imageId: string };
  /** `next` is the `offset` of the next page, if there is one. */
  'image.messages': { imageId: string; messages: AgentMessage[]; next?: number };
  /** Those that have ended. */
  'image.turns': { turns: TurnSummary[] };
  'image.timeline': { turns: Timeline[] };
  /** By image, for those that have had a turn. */
  'image.activity': { activity: Record<string, ImageActivity> };
  'image.diff': { diff: string };
  'agent.get': { agent: AgentInfo | null; exists: boolean };
  'agent.list': { agents: AgentInfo[] };
  'agent.destroy': { agentId: string; success: true };
  'agent.destroyAll': { containerId: string };
  'agent.interrupt': { agentId: string };
  'agent.snapshot': Snapshot;
  'message.send': { agentId: string; undone?: Undone };
  'approval.answer': { approvalId: string };
  /** Leaves out the sessions that do not exist. */
  'session.follow': { cursors: Record<string, Cursor> };
  ping: Record<string, never>;
  subscribe: Cursor;
  unsubscribe: Record<string, never>;
}

/** The parameters of the notification `stream.event`. */
export interface StreamEvent {
  readonly topic: string;
  readonly feed: string;
  readonly event: AgentEvent;
}

/** What a client may reach. */
export interface Grant {
  /** The string `*` stands for all. In an array it is only a name. */
  readonly containers: readonly string[] | '*';
  /** May see and drive the runtime itself. */
  readonly admin?: boolean;
  /** Takes the place of the context that the client gave. */
  readonly context?: Session['context'];
}

/** One client, in this process or behind a socket. Its requests begin in the order in which they came. */
export interface AgentConnection {
  readonly grant: Grant;
  /** Aborts when the connection closes. */
  readonly signal: AbortSignal;
  /** Changes what the client may reach, and stops the events of what it no longer may. */
  regrant(grant: Grant): void;
  call(method: string, params: unknown): Promise<unknown>;
  notify(method: string, params: unknown): void;
  /** Without `after`, a session that is followed already stays as it is. */
  follow(agent: AgentIds, after?: Cursor | null): Promise<Cursor>;
  unfollow(sessionId: string): void;
  close(): void;
}

export interface RpcCall {
  readonly connection: AgentConnection;
  /** As it was when the request came. */
  readonly grant: Grant;
  /** Lets the connection's next request begin, before this one waits for long. */
  letOthersBegin(): void;
}

export interface RpcMethod<Params = never> {
  readonly name: string;
  readonly params: JsonSchema;
  handle(params: Params, call: RpcCall): Promise<unknown>;
}

export interface Attempt {
  readonly signal: AbortSignal;
  /** Grows from attempt to attempt, where two of them may be alive at once. */
  readonly rank?: number;
}

export interface Agents {
  /** The folder that the container's tools work in. It exists afterwards. */
  workspaceOf(containerId: string): Promise<string>;
  /** The message that an open turn answers. */
  messageOf(sessionId: string, turnId: string): Promise<AgentMessage | undefined>;
  connect(grant: Grant, notify: AgentConnection['notify']): AgentConnection;
  /** Runs a queued turn here, or carries on with one that was cut short. An abort leaves it to be carried on. */
  runTurn(agent: AgentIds, turnId: string, attempt: Attempt): Promise<void>;
}

/** @internal */
declare module 'toolpack-runtime/plugin' {
  interface Services {
    store: SessionStore;
    dispatcher: Dispatcher;
    agents: Agents;
  }

  interface Collections {
    rpcMethods: RpcMethod;
  }
}

declare module 'toolpack-runtime/plugin' {
  interface RunSettings {
    /** On the run of an agent's turn. */
    readonly agent?: AgentIds;
    readonly turnId?: string;
  }
}
