import type { PluginControl, Undone } from 'toolpack-runtime/plugin';
import type { AgentXPlatform, CreateDriver } from '../../plugins/agents/shared/platform.js';
import type { AgentMessage, Approval, ImageActivity, TurnSummary } from '../../plugins/agents/shared/records.js';
import type { ParamsOf, RpcName, RpcResults } from '../../plugins/agents/shared/rpc.js';
import type { Timeline } from '../../plugins/agents/shared/timeline.js';
import type { ToolpackInitConfig } from '../engine/config.js';
import type { EventBus } from './bus.js';
import type { Presentation, PresentationOptions, SendOptions } from './presentation.js';

export type { SendOptions };

export type MaybeAsync<Value> = Value | (() => Value) | (() => Promise<Value>);
export type LLMProvider = 'anthropic' | 'openai' | 'google' | 'xai' | 'deepseek' | 'mistral';

/** The options of `Toolpack.init`, and AgentX's own ways to replace the model and the storage. */
export interface LocalConfig extends ToolpackInitConfig {
  /** The default is `anthropic`. Any other provider's name works too. */
  provider?: LLMProvider | (string & {});
  createDriver?: CreateDriver;
  customPlatform?: AgentXPlatform;
  /** Writes the runtime's log, or the connection's history, to stderr. */
  debug?: boolean;
}

export interface AgentXConfig extends Omit<LocalConfig, 'cluster'> {
  /** Connects to a server. Without it, agents run in this process. */
  serverUrl?: string;
  /** Asked for again at every connection. */
  headers?: MaybeAsync<Record<string, string>>;
  /** Asked for again with every message. Tools get it as `context`. Only its plain JSON fields are stored. */
  context?: MaybeAsync<Record<string, unknown>>;
  /** For connecting, and for every remote request but `send`. The default is 30,000 ms. */
  timeout?: number;
  /** The default is `true`. */
  autoReconnect?: boolean;
}

export type Reply<Name extends RpcName> = Promise<RpcResults[Name] & { requestId: string }>;

export interface ContainerNamespace {
  create(containerId: string): Reply<'container.create'>;
  get(containerId: string): Reply<'container.get'>;
  list(): Reply<'container.list'>;
}

export interface ImageNamespace {
  create(params: Omit<ParamsOf<'image.create'>, 'imageId'>): Reply<'image.create'>;
  get(imageId: string): Reply<'image.get'>;
  list(containerId?: string): Reply<'image.list'>;
  /** By image, when it was last at work and whether it waits for an answer. */
  activity(containerId?: string): Promise<Record<string, ImageActivity>>;
  update(imageId: string, updates: ParamsOf<'image.update'>['updates']): Reply<'image.update'>;
  /** Deletes the conversation too. */
  delete(imageId: string): Reply<'image.delete'>;
}

export interface AgentNamespace {
  /** An image has one agent. If that is running already, it is returned with `reused: true`. */
  create(params: ParamsOf<'image.run'>): Reply<'image.run'>;
  get(agentId: string): Reply<'agent.get'>;
  list(containerId?: string): Reply<'agent.list'>;
  /** The conversation stays with the image. */
  destroy(agentId: string): Reply<'agent.destroy'>;
}

export interface SessionNamespace {
  /** Resolves when the turn has ended or was interrupted. A message sent during a turn waits for its own. */
  send(agentId: string, content: string | readonly unknown[], options?: SendOptions): Reply<'message.send'>;
  /** Reaches the running turn at its next round, and resolves when that has ended. With no such round it is `send`. */
  steer(agentId: string, content: string | readonly unknown[]): Reply<'message.send'>;
  /** Has the model answer again, or go on, after a turn that failed or fell short. Its message is not sent twice. */
  retry(agentId: string): Reply<'message.send'>;
  /** Takes back the last turn's changes to the workspace, and tells the model. It needs the `checkpoints` plugin. */
  undo(agentId: string): Promise<Undone>;
  /** Puts back what was undone last. */
  redo(agentId: string): Promise<Undone>;
  /** The changes that `undo` would take back, as a unified diff. */
  diff(agentId: string): Promise<string>;
  /** Summarises the conversation now, in a turn of its own. `hint` says what the summary must keep. */
  compact(agentId: string, hint?: string): Reply<'message.send'>;
  /** Resolves when the running turn has stopped. */
  interrupt(agentId: string): Reply<'agent.interrupt'>;
  getMessages(agentId: string): Promise<AgentMessage[]>;
  /** The turns that have ended, each with all the tokens that it took. */
  getTurns(agentId: string): Promise<TurnSummary[]>;
  /** Every model attempt, call and wait of each turn, or of the `last` so many, those under way too. */
  getTimeline(agentId: string, last?: number): Promise<Timeline[]>;
}

export interface ApprovalNamespace {
  /** The questions that wait for an answer. Each was also an `approval_request` event. */
  list(agentId: string): Promise<readonly Approval[]>;
  answer(agentId: string, approvalId: string, approved: boolean, reason?: string): Reply<'approval.answer'>;
}

export interface PresentationNamespace {
  create(agentId: string, options?: PresentationOptions): Promise<Presentation>;
}

/** Agents in this process or on a server. A call that fails rejects with an `SDKError`. */
export interface AgentX extends Pick<EventBus, 'on' | 'onAny'> {
  readonly connected: boolean;
  /** Loads, reloads and unloads plugins while turns go on. In remote mode its methods fail with `USAGE`. */
  readonly plugins: PluginControl;
  readonly events: EventBus;
  readonly containers: ContainerNamespace;
  readonly images: ImageNamespace;
  readonly agents: AgentNamespace;
  readonly sessions: SessionNamespace;
  readonly approvals: ApprovalNamespace;
  readonly presentations: PresentationNamespace;
  /** Starts a session's events. Creating, getting or listing its image, or sending to its agent, does so too. */
  subscribe(sessionId: string): void;
  /** Remotely, turns go on. Locally it stops the runtime. */
  disconnect(): Promise<void>;
  /** Disconnects and drops every handler. */
  dispose(): Promise<void>;
}
