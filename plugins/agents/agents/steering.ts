import { isDeepStrictEqual } from 'node:util';
import { type ApprovalRequest, type Entry, type Run, userEntry } from 'toolpack-runtime/plugin';
import type { Decision } from '../shared/records.js';
import { type Conversation, isChore, type OpenTurn } from './conversation.js';
import type { LogWriter } from './log-writer.js';
import type { TurnRecorder } from './turn-recorder.js';

/** Brings what people write during a turn to its model. */
export class Steering {
  /** Written with a yes to a plan, when there is no step yet to steer. */
  readonly #notes: Entry[] = [];

  constructor(
    private readonly writer: LogWriter,
    private readonly recorder: TurnRecorder,
    private readonly turn: OpenTurn,
  ) {}

  /** Gives the model the note that came with a yes. The reason for a no is in the call's result. */
  passOn({ approved, reason }: Omit<Decision, 'approvalId'>, { kind }: ApprovalRequest, run: Run): void {
    if (!approved || !reason || run.signal.aborted) return;
    if (kind === 'tool') run.steer(userEntry(reason));
    else this.#notes.push(userEntry(reason));
  }

  /**
   * Adds the messages that wait in the log, just before the model is asked. `run.steer` would also add one that no model
   * is going to read, and that should have a turn of its own.
   */
  takeIn({ open }: Conversation, run: Run): Promise<readonly Entry[]> | undefined {
    if (!this.recorder.isRecorded(run.id) || isChore(this.turn)) return undefined;
    const waiting = [...open.values()].filter((message) => this.#steers(message));
    const added = [
      ...this.#notes.splice(0).map((note) => run.commit(note)),
      ...waiting.map((message) => this.recorder.steer(message, run)),
    ];
    return added.length > 0 ? Promise.all(added).then(() => run.entries) : undefined;
  }

  #steers({ steers, turnId, isInterrupted, context, live }: OpenTurn): boolean {
    const { turn, writer } = this;
    if (!steers || isInterrupted || turnId === turn.turnId || writer.conversation.isOver(turnId)) return false;
    // The tools act for the turn's sender, and nobody else may direct them.
    return isDeepStrictEqual([context, live], [turn.context, turn.live]);
  }
}
