import type { ToolCall } from './entries.js';
import type { ModelResponse } from './hooks.js';
import type { CheckedSchema } from './json-schema.js';
import type { ModelRequest } from './model.js';
import type { ModeConfig } from './modes.js';
import type { RunOutcome, RunResult } from './outcome.js';
import type { Scope } from './plugin.js';
import type { Provider } from './provider.js';
import type { GuardedCall, Run, RunOptions, Session, ToolDefinition, Workspace } from './run.js';
import type { PendingApproval, ToolResult } from './tools.js';

/** The surroundings of this runtime. Plugins read these instead of `process`. */
export interface Host {
  readonly cwd: string;
  readonly env: Readonly<Record<string, string | undefined>>;
}

export interface Runs {
  /** The workspace of a session that names none. */
  readonly workspaceRoot: string;
  start(session: Session, options: RunOptions): Promise<RunResult>;
  /** Whoever opens a session closes it. */
  openSession(options?: Partial<Pick<Session, 'id' | 'workspaceRoot' | 'context'>>): Session;
}

export interface Models {
  /** The provider of that name in `scope`, or the default one. */
  provider(scope: Scope, name?: string): Provider;
  /** Like `provider`, but gives nothing when no provider is configured at all. */
  defaultProvider(scope: Scope): Provider | undefined;
  /** Makes one model call for the run, through all the model hooks. The reply is not committed. */
  ask(run: Run, request: Pick<ModelRequest, 'system' | 'tools' | 'toolChoice'>): Promise<ModelResponse>;
}

export interface Executor {
  /** Takes a call through every check and runs it. Never rejects: a failure is a result. `maxChars` overrides `tools.resultMaxChars`. */
  execute(run: Run, call: ToolCall, options?: { readonly maxChars?: number }): Promise<ToolResult>;
  /** Takes a call through every check and no further, so that it can be left open. It has no events until `execute`. */
  check(run: Run, call: ToolCall): Promise<CheckedCall>;
  /** What the tool's `preview` says, within the call's time limit. Never rejects. */
  preview?(run: Run, call: GuardedCall): Promise<string | undefined>;
}

export interface CheckedCall {
  /** Set when a guard wants a person's answer first. */
  readonly pending?: PendingApproval;
  /** Runs the call, or gives its refusal as the result. */
  execute(): Promise<ToolResult>;
}

export interface Modes {
  /** The mode of that name in `scope` with its overrides. `undefined` asks for the default mode, if there is one. */
  resolve(scope: Scope, name?: string | null): ModeConfig | undefined;
}

export interface Output {
  /** Does a run's work, as its `perform`, and holds its answer to the schema. */
  perform(run: Run, schema: CheckedSchema): Promise<RunOutcome>;
}

export interface Compaction {
  /** Does a run's work, as its `perform`: summarises all but the newest turn. The outcome's text is the summary. */
  perform(run: Run, hint?: string): Promise<RunOutcome>;
}

/** What an undo or a redo has done. Paths start at the workspace. */
export interface Undone {
  /** The start of the message whose turn it was about. Absent when there was no such turn. */
  readonly request?: string;
  readonly restored: readonly string[];
  /** Left as they are, because they have been changed since. */
  readonly kept: readonly string[];
  /** Sentences on what the turn may have changed that cannot be taken back. */
  readonly limits: readonly string[];
}

/** Takes back what the turns of a session have changed in its workspace. */
export interface Checkpoints {
  /** For the last turn whose changes still stand. The same `requestId` again gives the same answer, and does no more. */
  undo(session: Pick<Session, 'id' | 'workspaceRoot'>, requestId: string): Promise<Undone>;
  /** The same for the turn that was undone last. */
  redo(session: Pick<Session, 'id' | 'workspaceRoot'>, requestId: string): Promise<Undone>;
  /** The changes that `undo` would take back, as a unified diff. */
  diff(session: Pick<Session, 'id' | 'workspaceRoot'>): Promise<string>;
}

/** Keeps the runtime's own keys away from models, logs and child processes. */
export interface Secrets {
  /** Marks a value as secret for as long as the runtime lives. */
  add(value: string | undefined): void;
  redact(text: string): string;
  /** A copy of `env` without the variables that hold a secret. */
  scrub(env: Readonly<Record<string, string | undefined>>): Record<string, string>;
}

export interface PdfReader {
  /** The text of each page, or a note on why there is none. `name` is what messages call the file. */
  textOf(bytes: Uint8Array, name: string, signal: AbortSignal): Promise<string>;
}

declare module './plugin.js' {
  interface Services {
    host: Host;
    runs: Runs;
    models: Models;
    executor: Executor;
    modes: Modes;
    output: Output;
    compaction: Compaction;
    checkpoints: Checkpoints;
    secrets: Secrets;
    pdf: PdfReader;
    /** Only in a run. */
    session: Session;
    /** Only in a run. */
    workspace: Workspace;
  }

  interface Collections {
    tools: ToolDefinition;
    providers: Provider;
    modes: ModeConfig;
  }
}
