import type {
  Entry,
  FinishReason,
  RunPurpose,
  Session,
  TokenUsage,
  ToolResult,
  Undone,
  UserEntry,
} from 'toolpack-runtime/plugin';
import type { ErrorData } from './errors.js';
import type { AgentEvent } from './events.js';
import type {
  AgentIds,
  AgentInfo,
  Approval,
  Decision,
  ImageActivity,
  ImageRecord,
  InnerCall,
  PlanOutline,
  TurnSummary,
} from './records.js';

// What is declared here is stored as JSON. A change to it needs a migration.

export interface StoredImage {
  readonly record: ImageRecord;
  /** An image has one agent at most. */
  readonly agent?: Pick<AgentInfo, 'agentId' | 'lifecycle'>;
  /** What a custom driver calls the conversation. */
  readonly driverSessionId?: string;
  /** Only spares reading: an earlier one, or none, gives the same conversation. */
  readonly bookmark?: Bookmark;
  /** The session's `storedState`, as of its last turn. */
  readonly state?: Readonly<Record<string, unknown>>;
  readonly activity?: ImageActivity;
}

/** The beginning of the turn in which the last summary ends. A model needs nothing of the log before it. */
export interface Bookmark {
  /** How many of each come before. */
  readonly records: number;
  readonly messages: number;
  readonly mode?: string;
}

export interface EntryRecord extends Pick<ToolResult, 'failure' | 'exitCode'> {
  readonly type: 'entry';
  readonly id: string;
  readonly entry: Entry;
  readonly usage?: TokenUsage;
  readonly duration?: number;
  /** Made by a step of a plan, so that it is not yet the answer. */
  readonly isStep?: boolean;
  /** None of its calls runs before its `began` record. Without this, any of them may have run. */
  readonly notesCalls?: boolean;
  /** Of a result: the calls that its own call made. */
  readonly innerCalls?: readonly InnerCall[];
  /** It is the queued message of this `id`, which then has no turn of its own. */
  readonly steers?: boolean;
}

/** The model is sent `standIns` in place of all that comes before the message `firstKept`. */
export interface SummaryRecord {
  readonly type: 'summary';
  readonly standIns: readonly Entry[];
  readonly firstKept: string;
}

/** A request to a model by any of a turn's runs, its end, or the wait before it is tried again. */
export type AttemptRecord = { readonly runId: string } & (
  | { readonly type: 'attempt'; readonly purpose: RunPurpose; readonly model: string }
  | {
      readonly type: 'attempted';
      readonly ending: FinishReason | 'aborted';
      readonly usage?: TokenUsage;
      readonly error?: string;
    }
  | { readonly type: 'waiting'; readonly reason: string; readonly ms: number }
);

export interface EndRecord extends Omit<TurnSummary, 'turnId'> {
  readonly type: 'ended';
  readonly error?: ErrorData;
  readonly undone?: Undone;
}

export interface QueuedRecord {
  readonly type: 'queued';
  readonly entry: UserEntry;
  readonly context: Session['context'];
  /** The names of the context's fields that are not JSON, and so are not stored. */
  readonly live?: readonly string[];
  /** Ends an earlier turn that waits for an answer, with a no. */
  readonly declinesApprovals?: boolean;
  /** Asks for a summary, with this hint or an empty one. The entry is then for clients alone. */
  readonly compact?: string;
  /** Asks for that in place of an answer. The entry is then for clients alone. */
  readonly restore?: 'undo' | 'redo';
  /** The entry is for clients alone, and the model answers what came before it. */
  readonly isHidden?: boolean;
  /** An earlier turn may take it in. */
  readonly steers?: boolean;
}

/** Clients write `queued`, `interrupt` and `answered`. The turn writes the rest. */
export type RecordBody =
  | QueuedRecord
  | { readonly type: 'interrupt' }
  | ({ readonly type: 'answered' } & Decision)
  /** With `resumes`, the calls that have not begun stay open. */
  | { readonly type: 'started'; readonly resumes?: boolean }
  | EntryRecord
  | SummaryRecord
  | AttemptRecord
  | { readonly type: 'began'; readonly callId: string }
  | { readonly type: 'handoff'; readonly mode: string }
  | { readonly type: 'plan'; readonly plan: PlanOutline }
  /** `callId` is that of the call in this log which the question is about. */
  | { readonly type: 'asked'; readonly approval: Approval; readonly callId?: string }
  /** The turn has heard the answer, or has stopped waiting for one. */
  | ({ readonly type: 'resolved' } & Decision)
  | EndRecord;

/** One line of a session's log. */
export type SessionRecord = RecordBody & { readonly turnId: string; readonly at: number };

export interface Batch {
  readonly records?: readonly SessionRecord[];
  readonly events?: readonly AgentEvent[];
}

export interface ImageFilter {
  readonly imageId?: string;
  readonly sessionId?: string;
  readonly agentId?: string;
  readonly containerIds?: readonly string[];
}

export interface Follower {
  next(event: AgentEvent): void;
  /** The events up to `seq` are gone. Those after it follow. */
  skipTo(seq: number): void;
}

export interface Following {
  /** The number that it began after. */
  readonly seq: number;
  stop(): void;
}

/** The recent events of sessions, numbered. */
export interface Feed {
  /** Changes whenever the numbers start again. */
  readonly id: string;
  /** Gives the events after `seq` and all later ones, or without `seq` only later ones. Resolves once it has caught up. */
  follow(sessionId: string, seq: number | undefined, follower: Follower): Promise<Following>;
  /** Resolves when this process's followers have all that was written before the call. */
  catchUp(sessionId: string): Promise<void>;
  /** The number of the last event, and the events still kept whose `position` is at least this. */
  since(sessionId: string, position: number): Promise<{ seq: number; events: AgentEvent[] }>;
}

/** Containers, images, and an append-only log for each image's session. Lists come in the order of creation. */
export interface SessionStore {
  readonly feed: Feed;
  /** Whether a statement has been waiting for seconds, as for a lock. */
  readonly isStuck?: boolean;
  addContainer(containerId: string): Promise<void>;
  containers(among?: readonly string[]): Promise<string[]>;
  /** Adds its container too. Does nothing if there is an image of that id. */
  addImage(image: StoredImage): Promise<void>;
  images(filter: ImageFilter): Promise<StoredImage[]>;
  /** Reads, changes and writes as one step. */
  updateImage(imageId: string, change: (image: StoredImage) => StoredImage): Promise<StoredImage | undefined>;
  /** Deletes its log too. */
  deleteImage(imageId: string): Promise<void>;
  /** Some of the records that follow the first `count`, and none only at the end. */
  read(sessionId: string, count: number): Promise<SessionRecord[]>;
  /** Makes a new writer of the session, and shuts out every earlier one. A `rank` below an earlier one's is refused. */
  claim(sessionId: string, rank?: number): Promise<number>;
  /** Stores all the records or none, and then hands the events to followers. Only a turn gives a `writer`. */
  write(sessionId: string, batch: Batch, writer?: number): Promise<void>;
  /** Calls `listener` after records were written without a writer. Returns the way to stop. */
  watch(sessionId: string, listener: () => void): () => void;
}

/** Sees to it that the turns of a session run one after the other. */
export interface Dispatcher {
  /** Has a queued turn run. Resolves when it has ended, or is in other hands. */
  dispatch(agent: AgentIds, turnId: string): Promise<void>;
  /** False for an unfinished turn that nothing is going to run, as after a crash. */
  isLive(sessionId: string, turnId: string): boolean;
  /** Resolves when this process has no turn running or waiting. */
  idle(): Promise<void>;
  /** Where turns run on workers: makes this process one, until `stop` aborts and its turns have drained. */
  work?(stop: AbortSignal, onReady: () => void): Promise<void>;
}

export const isPostgresUrl = (location: string): boolean => /^postgres(ql)?:\/\//i.test(location);
