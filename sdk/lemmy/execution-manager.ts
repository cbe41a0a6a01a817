import { AbortError } from 'toolpack-runtime/plugin';
import type { ChatClient } from './client.js';
import type { Context } from './context.js';
import type { AskResult } from './types.js';

/** Asks questions in one context, in a way that can be cancelled from elsewhere. */
export class ToolExecutionManager {
  readonly #running = new Set<AbortController>();

  constructor(private readonly context: Context) {}

  /** Being cancelled, or running past `timeout` milliseconds, is a result and not an error. */
  async executeWithCancellation(
    client: ChatClient,
    message: string,
    { timeout }: { timeout?: number } = {},
  ): Promise<AskResult | { type: 'cancelled'; message: string }> {
    const controller = new AbortController();
    const timer = timeout ? setTimeout(() => controller.abort(`It took more than ${timeout} ms.`), timeout) : undefined;
    this.#running.add(controller);
    try {
      return await client.ask(message, { context: this.context, signal: controller.signal });
    } catch (error) {
      if (error instanceof AbortError) return { type: 'cancelled', message: String(controller.signal.reason) };
      throw error;
    } finally {
      clearTimeout(timer);
      this.#running.delete(controller);
    }
  }

  cancelCurrentOperation(): void {
    for (const controller of this.#running) controller.abort('It was cancelled.');
  }
}
