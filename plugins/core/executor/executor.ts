import type {
  CheckedCall,
  Denial,
  Executor,
  GuardedCall,
  Infer,
  Logger,
  Run,
  ToolAnswer,
  ToolCall,
  ToolContext,
  ToolDefinition,
  ToolResult,
} from 'toolpack-runtime/plugin';
import { didYouMean, messageOf, onAbort, portableName, untilAborted, withError } from 'toolpack-runtime/plugin';
import { checkArguments } from './arguments.js';
import { answerOf, limitContent, type Outcome, outcomeOf, toText } from './output.js';
import { Refusal } from './refusal.js';
import type { executorSettings } from './settings.js';

type Config = Infer<{ properties: typeof executorSettings }>;

/** A call on its way through the checks. `call` is as the taps have left it so far. */
interface Admission {
  call: ToolCall;
  readonly malformed?: string;
  verdict?: Promise<GuardedCall>;
}

/** The one path of every tool call: resolve, `toolInput`, permit, validate, `toolGuard`, `toolExecute`, `toolResult`. */
export class ToolExecutor implements Executor {
  constructor(
    private readonly config: Config,
    private readonly log: Logger,
  ) {}

  isEnabled({ name, category = '' }: ToolDefinition): boolean {
    const { enabledTools = [], enabledToolCategories = [] } = this.config;
    if (enabledTools.length + enabledToolCategories.length === 0) return true;
    return enabledTools.includes(name) || enabledToolCategories.includes(category);
  }

  execute(run: Run, requested: ToolCall, options?: { readonly maxChars?: number }): Promise<ToolResult> {
    return this.#execute(run, admissionOf(run, requested), options?.maxChars);
  }

  async check(run: Run, requested: ToolCall): Promise<CheckedCall> {
    const admission = admissionOf(run, requested);
    admission.verdict = this.#admit(run, admission);
    const verdict = await untilAborted(admission.verdict, run.signal).catch((error: unknown) => error);
    const pending = verdict instanceof Refusal ? verdict.pending : undefined;
    return { pending, execute: () => this.#execute(run, admission) };
  }

  async preview(run: Run, call: GuardedCall): Promise<string | undefined> {
    const look = async (context: ToolContext): Promise<unknown> => call.tool.preview?.(call.arguments, context);
    const text = await this.#withContext(run, call, this.config.resultMaxChars, look).catch((error: unknown) =>
      this.log(`${call.name} has no preview: ${messageOf(error)}`),
    );
    return typeof text === 'string' ? text : undefined;
  }

  async #execute(run: Run, admission: Admission, maxChars: number = this.config.resultMaxChars): Promise<ToolResult> {
    const started = performance.now();
    const { id } = admission.call;
    run.emit({ type: 'tool_start', call: admission.call });

    let hasBegun = false;
    const attempt = async (): Promise<Outcome> => {
      const admitted = await (admission.verdict ?? this.#admit(run, admission));
      hasBegun = !run.signal.aborted;
      return outcomeOf(await this.#invoke(run, admitted, maxChars));
    };
    let { error, ...outcome } = await untilAborted(attempt(), run.signal).catch((error: unknown) =>
      failed(run, error, hasBegun),
    );
    const { call } = admission;
    const raw = withError({ ...call, ...outcome, duration: performance.now() - started }, error);

    // A tap that fails may be the one that redacts, so the result is withheld.
    const rewritten = await run.call('toolResult', raw).catch((thrown: unknown) => {
      ({ error, ...outcome } = failed(run, thrown, hasBegun));
      return { ...call, ...outcome, duration: raw.duration };
    });
    const result = limitContent({ ...rewritten, id, content: toText(rewritten.content) }, maxChars);
    run.emit({ type: 'tool_end', result: withError(result, error) });
    return result;
  }

  async #admit(run: Run, admission: Admission): Promise<GuardedCall> {
    const { call: given, malformed } = admission;
    run.signal.throwIfAborted();
    if (malformed) throw new Refusal('invalid_arguments', `"${given.name}" was not run. ${malformed}`);
    const call = { ...(await run.call('toolInput', given)), id: given.id };
    admission.call = call;
    const tool = run.tools.find(({ name }) => name === call.name);
    if (!tool) throw this.#unavailable(run, call.name);
    const checked = await checkArguments(tool, call.arguments);
    const args = tool.repair ? await tool.repair(checked.arguments, run) : checked.arguments;
    const effects = tool.effectsOf && (await tool.effectsOf(args, run));
    const guarded = { ...call, tool, ...checked, arguments: args, ...(effects && { effects }) };
    const denial = await run.call('toolGuard', guarded).catch((error: unknown): Denial => ({ deny: messageOf(error) }));
    if (!denial) return guarded;
    const { deny, question, preview } = denial;
    const pending = question
      ? {
          id: call.id,
          name: tool.name,
          arguments: guarded.unparsed ?? guarded.arguments,
          question,
          ...(preview && { preview }),
        }
      : undefined;
    throw new Refusal('denied', `"${tool.name}" was denied. ${deny}`, pending);
  }

  #unavailable(run: Run, name: string): Refusal {
    const tool = run.items('tools').get(name);
    if (!tool) {
      // A model that writes no dots has been shown none.
      const names = run.tools.map((known) => (name.includes('.') ? known.name : portableName(known.name)));
      return new Refusal('unknown_tool', `There is no tool "${name}".${didYouMean(name, names)}`);
    }
    const { modeConfig } = run.settings;
    const where = modeConfig ? `in mode "${modeConfig.name}"` : 'in this run';
    const reason = this.isEnabled(tool) ? where : 'by tools.enabledTools or tools.enabledToolCategories';
    return new Refusal('denied', `"${name}" is not permitted ${reason}.`);
  }

  #invoke(run: Run, call: GuardedCall, maxChars: number): Promise<ToolAnswer> {
    return this.#withContext(run, call, maxChars, (context) => {
      const execute = (): Promise<ToolAnswer> => runTool(call, context);
      // There is always an answer, since the last tap calls `execute`.
      return run.call('toolExecute', { ...call, context, execute }) as Promise<ToolAnswer>;
    });
  }

  /** Gives `work` what a tool is given, and stops waiting for it on abort and at the time limit. */
  async #withContext<Value>(
    run: Run,
    { id, tool }: GuardedCall,
    maxChars: number,
    work: (context: ToolContext) => Promise<Value>,
  ): Promise<Value> {
    run.signal.throwIfAborted();
    const stop = new AbortController();
    const stopListening = onAbort(run.signal, () => stop.abort(run.signal.reason));
    const { timeoutMs = this.config.timeoutMs } = tool;
    const setting = tool.timeoutMs === undefined ? 'tools.timeoutMs' : "the tool's timeoutMs";
    const timeOut = (): void =>
      stop.abort(new Refusal('timeout', `"${tool.name}" did not finish in ${timeoutMs} ms (${setting}).`));
    const timer = timeoutMs > 0 ? setTimeout(timeOut, timeoutMs) : undefined;

    const context: ToolContext = {
      context: run.context,
      workspaceRoot: run.session.workspaceRoot,
      config: this.config.additionalConfigurations ?? {},
      log: (message) => this.log(`${tool.name}: ${message}`),
      signal: stop.signal,
      maxChars,
      callId: id,
      run,
      session: run.session,
      get workspace() {
        return run.use('workspace');
      },
    };
    try {
      return await run.track(() => untilAborted(work(context), stop.signal));
    } catch (error) {
      throw stop.signal.aborted ? stop.signal.reason : error;
    } finally {
      clearTimeout(timer);
      stopListening();
    }
  }
}

/** The tool's own work. What it throws is its answer, and no failure of a tap. */
async function runTool({ tool, arguments: args }: GuardedCall, context: ToolContext): Promise<ToolAnswer> {
  try {
    // An earlier tap may have outlasted the time limit.
    context.signal.throwIfAborted();
    return await answerOf(await tool.execute(args, context));
  } catch (error) {
    return withError({ content: messageOf(error), isError: true, value: undefined }, error);
  }
}

function admissionOf(run: Run, { id, name, arguments: args, malformed, parentId }: ToolCall): Admission {
  return { call: { id, name: resolveName(run, name), arguments: args, ...(parentId && { parentId }) }, malformed };
}

/** A provider can only restore the names of tools that it was shown, and a model may call one that it was not. */
function resolveName(run: Run, name: string): string {
  if (run.tools.some((tool) => tool.name === name) || run.items('tools').has(name)) return name;
  return [...run.tools, ...run.items('tools').values()].find((tool) => portableName(tool.name) === name)?.name ?? name;
}

function failed(run: Run, error: unknown, hasBegun: boolean): Outcome {
  if (run.signal.aborted) {
    const content = `This call was interrupted${hasBegun ? '. It may or may not have taken effect' : ' before it ran'}.`;
    return { content, isError: true, failure: 'aborted' };
  }
  const content = messageOf(error);
  return {
    content,
    isError: true,
    ...(error instanceof Refusal ? { failure: error.failure } : { failure: 'failed', error }),
  };
}
