import { randomUUID } from 'node:crypto';
import type { Readable, Writable } from 'node:stream';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import {
  CallToolRequestSchema,
  type ElicitRequestFormParams,
  ErrorCode,
  ListToolsRequestSchema,
} from '@modelcontextprotocol/sdk/types.js';
import type {
  ApprovalAnswer,
  ApprovalRequest,
  Kernel,
  Run,
  RunOutcome,
  Session,
  ToolCall,
} from 'toolpack-runtime/plugin';
import { MAX_TIMER_MS, onAbort } from 'toolpack-runtime/plugin';
import { MCP_IDENTITY } from '../shared/identity.js';
import { describeResult, describeTools } from './listing.js';

/** A plugin that changes its own tools calls no hook, so the collection is also looked at this often. */
const LOOK_EVERY_MS = 1000;
const LAST_ANSWERS_MS = 1000;

/** One MCP host, with a session of its own. */
export class HostSession {
  readonly #server = new Server(MCP_IDENTITY, { capabilities: { tools: { listChanged: true } } });
  readonly #session: Session;
  readonly #work = new Set<Promise<unknown>>();
  #announced: unknown;

  constructor(private readonly kernel: Kernel) {
    this.#session = kernel.use('runs').openSession();
    this.#announced = kernel.items('tools');

    this.#server.setRequestHandler(ListToolsRequestSchema, (_request, { signal }) =>
      this.#inRun(signal, async (run) => ({ tools: describeTools(run.tools) })),
    );
    this.#server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal }) => {
      const call = { id: `call_${randomUUID()}`, name: params.name, arguments: params.arguments ?? {} } as ToolCall;
      const result = await this.#inRun(signal, (run) => run.use('executor').execute(run, call));
      this.announceChanges();
      // The protocol wants an error for an unknown tool, and a result that a model can read for every other failure.
      if (result.failure !== 'unknown_tool') return describeResult(result);
      throw Object.assign(new Error(result.content), { code: ErrorCode.InvalidParams });
    });
  }

  async serve(input: Readable, output: Writable, signal: AbortSignal): Promise<void> {
    const closed = new Promise<void>((resolve) => {
      this.#server.onclose = resolve;
    });
    const close = (): void => void this.#server.close();
    await this.#server.connect(new StdioServerTransport(input, output));
    input.once('end', () => void this.#lastAnswers().then(close));
    input.once('error', close);
    output.on('error', close);
    const stopListening = [signal, this.kernel.signal].map((each) => onAbort(each, close));
    const looking = setInterval(() => this.announceChanges(), LOOK_EVERY_MS);

    await closed;
    clearInterval(looking);
    for (const stop of stopListening) stop();
    await Promise.allSettled(this.#work);
    await this.#session.close();
  }

  announceChanges(): void {
    if (this.kernel.signal.aborted || !this.#server.getClientVersion()) return;
    const tools = this.kernel.items('tools');
    if (tools === this.#announced) return;
    this.#announced = tools;
    // It fails only when the host has gone.
    this.#server.sendToolListChanged().catch(() => {});
  }

  owns(run: Run): boolean {
    return run.session === this.#session;
  }

  /** Puts a question to the host's user, if the host can do that. */
  async ask(request: ApprovalRequest, signal: AbortSignal): Promise<ApprovalAnswer | undefined> {
    if (!this.#server.getClientCapabilities()?.elicitation?.form) return undefined;
    const details = 'arguments' in request ? `\n${JSON.stringify(request.arguments, null, 2)}` : '';
    const form = request.kind === 'elicitation' ? request.form : undefined;
    const requestedSchema = (form ?? { type: 'object', properties: {} }) as ElicitRequestFormParams['requestedSchema'];
    const { action, content } = await this.#server.elicitInput(
      { message: request.question + details, requestedSchema },
      { signal: request.kind === 'elicitation' ? request.signal : signal, timeout: MAX_TIMER_MS },
    );
    return { approved: action === 'accept', content };
  }

  /** Requests that were piped in just before the end of input get a moment to be answered. */
  async #lastAnswers(): Promise<void> {
    await nextTurn();
    await Promise.race([Promise.allSettled(this.#work), sleep(LAST_ANSWERS_MS, undefined, { ref: false })]);
    await nextTurn();
  }

  /** A run without a model, so that the host meets the same mode, policy and hooks as a model would. */
  async #inRun<Result>(signal: AbortSignal, work: (run: Run) => Promise<Result>): Promise<Result> {
    let result: Result | undefined;
    const perform = async (run: Run): Promise<RunOutcome> => {
      result = await work(run);
      return { text: '', finishReason: 'stop' };
    };
    const running = this.kernel.use('runs').start(this.#session, { entries: [], signal, perform });
    this.#work.add(running);
    await running.finally(() => this.#work.delete(running));
    return result as Result;
  }
}
