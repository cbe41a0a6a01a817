import type { AgentMessage } from '../../plugins/agents/shared/records.js';
import type { Layout } from './layout.js';

/** Where a chat shows itself: a terminal that it has to itself, or plain streams. */
export interface View {
  readonly layout: Layout;
  /** What was said in a conversation that is taken up again. */
  recap(messages: readonly AgentMessage[]): void;
  /** A piece of the model's reply. */
  stream(text: string): void;
  endReply(): void;
  /** What a command has to say. */
  print(rows: readonly string[]): void;
  /** What goes on beside the conversation. Rows of one `group` follow each other without a gap. */
  report(rows: readonly string[], group?: string): void;
  /** Resolves to the line that the person types, or to '' once `signal` aborts. */
  ask(question: readonly string[], signal: AbortSignal): Promise<string>;
}
