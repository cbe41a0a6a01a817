import {
  callsOf,
  type RunEvent,
  type RunResult,
  type TokenUsage,
  type ToolCall,
  type ToolResult,
  textOf,
} from 'toolpack-runtime/plugin';
import { harmless, oneLine, type Terminal } from './terminal.js';

const PROGRESS_EVERY_MS = 1000;

/**
 * Shows a run to a person. On a terminal all text streams as it comes. In a pipe only the final answer
 * goes to stdout, and whether a reply is final is known only at its end.
 */
export class Progress {
  readonly #live = Boolean(process.stdout.isTTY);
  #rootId?: string;
  #midLine = false;
  /** By running command, how many lines of its output have gone by. */
  readonly #linesSeen = new Map<string, number>();
  #lastProgress = Number.NEGATIVE_INFINITY;

  constructor(private readonly terminal: Terminal) {}

  show(event: RunEvent): void {
    this.#rootId ??= event.runId;
    if (event.type === 'text_delta' && this.#live && event.runId === this.#rootId) {
      process.stdout.write(harmless(event.text));
      this.#midLine = !event.text.endsWith('\n');
    } else if (!event.type.endsWith('_delta')) {
      if (this.#midLine) process.stdout.write('\n');
      this.#midLine = false;
      this.#report(event);
    }
  }

  finish({ text, usage }: RunResult): void {
    if (!this.#live && text) process.stdout.write(text.endsWith('\n') ? text : `${text}\n`);
    this.terminal.say(describeUsage(usage), 'dim');
  }

  #report(event: RunEvent): void {
    const { terminal } = this;
    if (event.type === 'model_end' && !this.#live && callsOf(event.entry).length > 0 && textOf(event.entry).trim()) {
      terminal.say(textOf(event.entry).trim());
    } else if (event.type === 'workflow_step_start') {
      terminal.say(
        `Step ${event.step.number} of ${event.plan.steps.length}: ${oneLine(event.step.description, 200)}`,
        'bold',
      );
    } else if (event.type === 'workflow_step_failed') {
      terminal.say(`Step ${event.step.number} failed: ${oneLine(event.error, 300)}`, 'red');
    } else if (event.type === 'tool_start') {
      if (isCommand(event.call.arguments)) this.#linesSeen.set(event.call.id, 0);
      terminal.say(
        `${indentOf(event.call)}→ ${event.call.name} ${oneLine(JSON.stringify(event.call.arguments), 100)}`,
        'cyan',
      );
    } else if (event.type === 'tool_progress' && this.#linesSeen.has(event.id) && event.message) {
      this.#showOutput(event.id, event.progress, event.message.split('\n'));
    } else if (event.type === 'tool_progress' && performance.now() - this.#lastProgress >= PROGRESS_EVERY_MS) {
      this.#lastProgress = performance.now();
      const { progress, total, message = '' } = event;
      terminal.say(`  ${oneLine(`${progress}${total ? ` of ${total}` : ''} ${message}`, 100)}`, 'dim');
    } else if (event.type === 'tool_end') {
      this.#linesSeen.delete(event.result.id);
      this.#showResult(event.result);
    }
  }

  #showOutput(callId: string, count: number, last: readonly string[]): void {
    const added = count - (this.#linesSeen.get(callId) ?? 0);
    this.#linesSeen.set(callId, count);
    if (added > last.length) this.terminal.say('  ⋮', 'dim');
    for (const line of last.slice(-added)) this.terminal.say(`  │ ${line}`, 'dim');
  }

  #showResult(result: ToolResult): void {
    const { name, isError, content, duration } = result;
    const [verdict, took] = [verdictOn(result), `${Math.round(duration)} ms`];
    const failed = `${indentOf(result)}✗ ${name}`;
    if (isError) this.terminal.say(`${failed}${verdict ? ` (${verdict})` : ''}: ${oneLine(content, 300)}`, 'red');
    else if (verdict) this.terminal.say(`${failed} (${verdict}, ${took})`, 'red');
    else if (!result.parentId) this.terminal.say(`✓ ${name} (${took})`, 'dim');
  }
}

const indentOf = ({ parentId }: ToolCall): string => (parentId ? '  ' : '');

export const isCommand = ({ command }: ToolCall['arguments']): boolean => typeof command === 'string';

/** How a call ended, where "it failed" would say too little. */
export function verdictOn({ failure, exitCode }: Pick<ToolResult, 'failure' | 'exitCode'>): string | undefined {
  if (failure === 'denied') return 'denied';
  return exitCode ? `exit code ${exitCode}` : undefined;
}

export function describeUsage({ inputTokens, outputTokens, cachedTokens, cost }: TokenUsage): string {
  const cached = cachedTokens ? ` (${Math.floor((100 * cachedTokens) / inputTokens)}% cached)` : '';
  return `${inputTokens} tokens in${cached}, ${outputTokens} out${cost ? `, $${cost.toFixed(4)}` : ''}`;
}
