import { copy, fault } from 'toolpack-runtime/plugin';
import type { LemmyTool } from '../engine/lemmy-tool.js';
import { base64Of } from './messages.js';
import { ToolRuntime, type ToolSettings } from './tool-runtime.js';
import type { Attachment, ExecuteToolResult, Message, Tokens, ToolCall, ToolResult } from './types.js';

/** What one question used. */
export interface Spending extends Tokens {
  provider: string;
  model: string;
  cost?: number;
}

/** JSON, apart from the messages' timestamps, which may be dates or their text. */
export interface SerializedContext {
  version: 1;
  systemMessage?: string;
  messages: Message[];
  spending: Spending[];
  toolNames: string[];
}

/**
 * A conversation and its tools. Any client can go on with it.
 * @example
 * const context = createContext();
 * context.addTool(readTool);
 * await client.ask('What does package.json say?', { context });
 */
export class Context {
  /** @internal */
  readonly runtime: ToolRuntime;
  /** @internal */
  messages: Message[] = [];
  /** @internal */
  spending: Spending[] = [];
  /** @internal */
  isAsking = false;
  #systemMessage?: string;
  readonly #tools = new Map<string, LemmyTool>();

  constructor(settings: ToolSettings = {}) {
    this.runtime = new ToolRuntime(settings);
  }

  /** `tools` must hold every tool that the context had. */
  static deserialize(data: SerializedContext, tools: readonly LemmyTool[] = [], settings: ToolSettings = {}): Context {
    if (data?.version !== 1)
      throw fault('CONTEXT_INVALID', `This is not a serialised context of version 1, but of version ${data?.version}.`);
    const missing = (['messages', 'spending', 'toolNames'] as const).find((field) => !Array.isArray(data[field]));
    if (missing) throw fault('CONTEXT_INVALID', `The serialised context has no list of "${missing}".`);
    const context = new Context(settings);
    context.#systemMessage = data.systemMessage;
    context.messages = data.messages.map((message) => ({ ...message, timestamp: new Date(message.timestamp) }));
    context.spending = [...data.spending];
    for (const name of data.toolNames) {
      const tool = tools.find((given) => given.name === name);
      if (!tool) throw fault('CONTEXT_INVALID', `The context had the tool "${name}". Pass it to deserialize.`);
      context.addTool(tool);
    }
    return context;
  }

  serialize(): SerializedContext {
    const asText = <Holder extends { attachments?: Attachment[] }>(holder: Holder): Holder =>
      holder.attachments
        ? { ...holder, attachments: holder.attachments.map((item) => ({ ...item, data: base64Of(item) })) }
        : holder;
    const messages = this.messages.map((message) =>
      message.role === 'user'
        ? asText({ ...message, toolResults: message.toolResults?.map(asText<ToolResult>) })
        : message,
    );
    return copy({
      version: 1,
      systemMessage: this.#systemMessage,
      messages,
      spending: this.spending,
      toolNames: [...this.#tools.keys()],
    });
  }

  /** The copy has the same messages, tools and limits, and a working directory and todo list of its own. */
  clone(): Context {
    return Context.deserialize(this.serialize(), this.listTools(), this.runtime.settings);
  }

  setSystemMessage(message: string): void {
    this.#systemMessage = message;
  }

  getSystemMessage(): string | undefined {
    return this.#systemMessage;
  }

  addMessage(message: Message): void {
    this.messages.push(message);
    if (message.role === 'assistant')
      this.spending.push({ provider: message.provider, model: message.model, ...message.usage });
  }

  getMessages(): Message[] {
    return [...this.messages];
  }

  getLastMessage(): Message | undefined {
    return this.messages.at(-1);
  }

  /** Forgets the messages and what they cost. The tools and the system message stay. */
  clear(): void {
    this.messages = [];
    this.spending = [];
  }

  addTool<Args, Result>(tool: LemmyTool<Args, Result>): void {
    this.#tools.set(tool.name, tool as LemmyTool);
  }

  getTool(name: string): LemmyTool | undefined {
    return this.#tools.get(name);
  }

  listTools(): LemmyTool[] {
    return [...this.#tools.values()];
  }

  /** A tool's failure is a result. An abort rejects, and so do faulty settings. */
  executeTool(call: ToolCall, signal?: AbortSignal): Promise<ExecuteToolResult> {
    return this.runtime.execute(this.listTools(), call, signal);
  }

  executeTools(calls: readonly ToolCall[], signal?: AbortSignal): Promise<ExecuteToolResult[]> {
    return Promise.all(calls.map((call) => this.executeTool(call, signal)));
  }

  /** In US dollars, of the calls whose price is known. */
  getTotalCost(): number {
    return costOf(this.spending);
  }

  getTokenUsage(): Tokens {
    return tokensOf(this.spending);
  }

  getCostByProvider(): Record<string, number> {
    return this.#groupedBy('provider', costOf);
  }

  getCostByModel(): Record<string, number> {
    return this.#groupedBy('model', costOf);
  }

  getTokensByProvider(): Record<string, Tokens> {
    return this.#groupedBy('provider', tokensOf);
  }

  getTokensByModel(): Record<string, Tokens> {
    return this.#groupedBy('model', tokensOf);
  }

  /** Ends whatever the context's tools have left running. */
  close(): Promise<void> {
    return this.runtime.close();
  }

  #groupedBy<Total>(key: 'provider' | 'model', total: (items: Spending[]) => Total): Record<string, Total> {
    const names = new Set(this.spending.map((item) => item[key]));
    return Object.fromEntries(
      [...names].map((name) => [name, total(this.spending.filter((item) => item[key] === name))]),
    );
  }
}

/** An empty conversation. `settings` limit what its tools may do. */
export function createContext(settings?: ToolSettings): Context {
  return new Context(settings);
}

const sumOf = (items: Spending[], key: 'input' | 'output' | 'cost'): number =>
  items.reduce((sum, item) => sum + (item[key] ?? 0), 0);
const costOf = (items: Spending[]): number => sumOf(items, 'cost');
const tokensOf = (items: Spending[]): Tokens => ({ input: sumOf(items, 'input'), output: sumOf(items, 'output') });
