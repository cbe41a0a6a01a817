// A run has tools and a tool is given its run, so these types stand together.
import type { AnyContext, RunContext } from './context.js';
import type { Entry, ToolCall, UserEntry } from './entries.js';
import type { EventBody, RunEvent, RunPurpose } from './events.js';
import type { GenerationOptions, ToolChoice, ToolSpec } from './model.js';
import type { ModeConfig } from './modes.js';
import type { RunOutcome, RunResult } from './outcome.js';
import type { Awaitable, Scope } from './plugin.js';
import type { ApprovalAnswer, Effect, ToolAnswer } from './tools.js';
import type { TokenUsage } from './usage.js';

/** What outlives a run and a reload: the workspace, and whatever tools keep between calls. */
export interface Session {
  readonly id: string;
  /** Whether the id was given, and so means the same in another process. */
  readonly isNamed?: boolean;
  readonly workspaceRoot: string;
  /** The application's own data, such as a user id. */
  readonly context: Readonly<Record<string, unknown>>;
  /** The session's value for `key`, made on first use. `dispose` runs when the session closes. */
  state<Value>(key: string, create: () => Value, dispose?: (value: Value) => unknown): Value;
  close(): Promise<void>;
}

/** The files that a session's tools may touch. */
export interface Workspace {
  readonly root: string;
  /**
   * The absolute path, with symlinks resolved, of a path that need not exist yet.
   * Throws unless that lies in the root or in `security.allowedPaths`.
   * With `followLast: false` a final symlink stands for itself, as deleting or moving it needs.
   * Pass `forWriting` for a path that will be made, changed, moved or deleted, since fewer are allowed for that.
   */
  resolve(path: string, options?: { readonly followLast?: boolean; readonly forWriting?: boolean }): Promise<string>;
}

/** A path in the workspace that a tool is about to use. */
export interface PathUse {
  /** As the tool gave it. */
  readonly path: string;
  readonly real: string;
  readonly forWriting: boolean;
  readonly workspace: Workspace;
}

/** How a run is to go. `runPrepare` taps may change it, and plugins augment it with settings of their own. */
export interface RunSettings extends GenerationOptions {
  readonly provider?: string;
  readonly model?: string;
  /** `null` means no mode, and leaving it out means the default mode. */
  readonly mode?: string | null;
  /** The definition of `mode` with its overrides, filled in at the end of `runPrepare`. */
  readonly modeConfig?: ModeConfig;
  /** The caller's own system prompt. It follows the base prompt and the mode's. */
  readonly system?: string;
  /** Says what form the final answer must take. It ends the system prompt, and of a plan only the last step gets it. */
  readonly answerPrompt?: string;
  readonly maxToolRounds?: number;
  readonly autoExecute?: boolean;
  /** `required` holds for the first round only. */
  readonly toolChoice?: ToolChoice;
  /** Tools that the caller runs itself. A call to one of them ends the run. */
  readonly callerTools?: readonly ToolSpec[];
  /**
   * Answers to the open calls that the run resumes, by call id. With it, even empty, neither the run nor its children
   * wait for a person: the run ends with `pendingApprovals`, and a child's call that needs an answer is denied.
   */
  readonly approvals?: Readonly<Record<string, ApprovalAnswer>>;
  /** Tools of this run alone. They are not subject to `toolsPermit`, and a child does not inherit them. */
  readonly runTools?: readonly ToolDefinition[];
  /** Gives tools that count as loaded, for this run and its children. It is asked again before each round. */
  readonly moreTools?: () => readonly ToolDefinition[];
  /** Permits none of the loaded tools. */
  readonly withoutTools?: boolean;
  /** Switches effects off for this run and its children. */
  readonly security?: {
    readonly allowShell?: boolean;
    readonly allowNetwork?: boolean;
    readonly allowFileWrite?: boolean;
  };
  /** Set by the plugin that confines the processes of `confinable` tools. */
  readonly isSandboxed?: boolean;
  /** Counts the run's children too. Cost is in US dollars. */
  readonly budget?: { readonly tokens?: number; readonly cost?: number };
  /** Set during a run, it ends the tool rounds as the round limit does. It names the setting that was reached. */
  readonly limitReached?: string;
  /** `false` when nobody reads the deltas, so that a provider may deliver its reply in one piece. */
  readonly incremental?: boolean;
  /** Where the run's entries start with a stored summary, loads the conversation without it. */
  readonly wholeHistory?: () => Promise<readonly Entry[]>;
  /** A plugin cuts long results and keeps them, so a tool that would leave out part of its output should give it all. */
  readonly keepsWholeResults?: boolean;
  /** Makes the run's purpose `summary`. Such a run gets neither compaction nor extra context. */
  readonly summarising?: boolean;
  /** Go straight to the tool loop, without planning. */
  readonly direct?: boolean;
}

export interface RunOptions {
  /** The conversation so far. Calls without a result get one, and results without a call are dropped. */
  readonly entries: readonly Entry[];
  /**
   * Vouches that no call without a result has begun, so give a result to any that may have. The run then goes on from the
   * open calls of its last reply: they meet the guards and run, as one round, before any strategy or model is asked.
   * Results may be given in any order, and are not committed again. An open call further back is told that it never ran.
   */
  readonly resume?: boolean;
  readonly settings?: RunSettings;
  /** Becomes `run.context`. The default is the parent's, or else the session's. */
  readonly context?: RunContext;
  /** The default is `request`, and for a child run `task`. */
  readonly purpose?: RunPurpose;
  readonly signal?: AbortSignal;
  /** Gets the events of the run and of its children. */
  readonly onEvent?: (event: RunEvent) => void;
  /** Keeps a child's events from its parent's `onEvent`, for work that is no part of the answer. */
  readonly quiet?: boolean;
  /** Gets each entry that the run adds. The run waits for it. */
  readonly onEntry?: (entry: Entry, run: Run) => Awaitable<void>;
  /** Does the run's work in place of the `runStrategy` hook. */
  readonly perform?: (run: Run) => Promise<RunOutcome>;
}

/** One request on its way to an answer. As a `Scope`, it answers from the snapshot that it holds. */
export interface Run extends Scope {
  readonly id: string;
  readonly parent?: Run;
  readonly purpose: RunPurpose;
  readonly session: Session;
  /** The request's `context`, as it was given. No model, event or log is told of it. */
  readonly context: AnyContext;
  readonly signal: AbortSignal;
  readonly settings: RunSettings;
  /** The whole conversation. The array never changes: a commit makes a new one. */
  readonly entries: readonly Entry[];
  /** The tools that the run may execute in this round. */
  readonly tools: readonly ToolDefinition[];
  /** Spent so far, by this run and its children. */
  readonly usage: TokenUsage;
  emit(event: EventBody): void;
  /** Adds an entry. Tool results may come in any order, and enter the conversation in call order. */
  commit(entry: Entry): Promise<void>;
  spend(usage: TokenUsage): void;
  /** Queues something that the user says for the next round. If the model has just answered, the run goes on. */
  steer(entry: UserEntry): void;
  /** Whether such an entry waits. A strategy that ends meanwhile is started again for it. */
  readonly isSteered: boolean;
  /** The calls of the last reply that have no result yet. */
  readonly openCalls: readonly ToolCall[];
  /** Changes settings for the rest of the run. A new `mode` applies from the next round on. */
  configure(settings: RunSettings): void;
  /** Adds what `steer` has queued, picks up changed tools and asks `toolsPermit` again. Strategies call it between rounds. */
  nextRound(): Promise<void>;
  /** Runs `work` as this run's own doing: if it changes the plugin set, the next round uses the new set. */
  track<Value>(work: () => Promise<Value>): Promise<Value>;
  /** Starts a child run, with this run's provider, model, mode and round limit, and never with more of the loaded tools. */
  spawn(options: RunOptions): Promise<RunResult>;
}

export interface ToolDefinition<Args = Record<string, unknown>, Context = AnyContext> extends ToolSpec {
  readonly displayName?: string;
  readonly category?: string;
  /** What the tool can do. Policy goes by it. `[]` means nothing at all, and leaving it out means unknown. */
  readonly effects?: readonly Effect[];
  /** What one call does, where that is less than `effects`. It can spare a question, so `execute` must keep to it. */
  effectsOf?(args: Args, run: Run): Awaitable<readonly Effect[] | undefined>;
  /** Says that whatever it runs is started through the `processes` service, so that a sandbox confines all of it. */
  readonly confinable?: boolean;
  /**
   * Whether it is shown under `tools.show: 'core'`, or only found by search. A list shows it with just those parameters.
   * Tools that leave this out are shown unless they are many.
   */
  readonly core?: boolean | readonly string[];
  /** Keeps its place among the calls of a round, as a tool that writes does. */
  readonly inOrder?: boolean;
  /** Overrides `tools.timeoutMs`. 0 means no limit, for a tool that keeps its own. */
  readonly timeoutMs?: number;
  /** Checks the arguments in place of `parameters`, for a tool with a schema library of its own. It refuses by throwing. */
  parse?(args: Record<string, unknown>): Args | Promise<Args>;
  /** Has a person asked about the call, even where the policy allows it. It never lifts a question or a denial. */
  readonly needsApproval?: boolean | ApprovalCheck<Args, Context>['decide'];
  /** Corrects arguments that fit `parameters` but miss what is plainly meant. Guards and people see what it returns. */
  repair?(args: Args, run: Run): Awaitable<Args>;
  /**
   * What the call would do, for a person who is asked about it: a unified diff, or a sentence. It runs before any approval,
   * so it must change nothing. If it throws, the question has no preview.
   */
  preview?(args: Args, context: ToolContext<Context>): Awaitable<string | undefined>;
  /**
   * Gets arguments that fit `parameters`, with defaults filled in. A string goes to the model as it is,
   * a `ToolOutput` with its images, and anything else as JSON. A throw goes to the model as an error result.
   */
  execute(args: Args, context: ToolContext<Context>): unknown;
}

/** A method, so that a tool with typed arguments still counts as a `ToolDefinition`. */
interface ApprovalCheck<Args, Context> {
  decide(args: Args, run: Run & { readonly context: Context }): Awaitable<boolean>;
}

export interface ToolContext<Context = AnyContext> {
  /** The request's `context`. */
  readonly context: Context;
  readonly workspaceRoot: string;
  /** The `tools.additionalConfigurations` setting. */
  readonly config: Readonly<Record<string, unknown>>;
  readonly log: (message: string) => void;
  /** Aborts with the run, and at the tool's time limit. */
  readonly signal: AbortSignal;
  /** The `tools.resultMaxChars` setting, for a tool that pages its own output. */
  readonly maxChars: number;
  readonly callId: string;
  readonly run: Run;
  readonly session: Session;
  readonly workspace: Workspace;
}

/** A call with valid arguments that is about to run. */
export interface GuardedCall extends ToolCall {
  readonly tool: ToolDefinition;
  /** What the tool's `effectsOf` says of this call. Without it, the tool's `effects` hold. */
  readonly effects?: readonly Effect[];
  /** What the tool's `parse` was given, if it has one. Its result need not be JSON, nor the same each time. */
  readonly unparsed?: ToolCall['arguments'];
}

/** A call that has passed every guard, with what its tool would be given. */
export interface AdmittedCall extends GuardedCall {
  readonly context: ToolContext;
  /** Runs the tool itself, for a tap that wraps it. A failure is an answer. */
  execute(): Promise<ToolAnswer>;
}
