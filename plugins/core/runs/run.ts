import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import {
  AbortError,
  type Entry,
  type EventBody,
  fault,
  InvalidRequestError,
  isRecord,
  type Lease,
  type Logger,
  lineageOf,
  messageOf,
  onAbort,
  type Run,
  type RunEnd,
  type RunEvent,
  type RunOptions,
  type RunOutcome,
  type RunPurpose,
  type RunResult,
  type RunSettings,
  readTool,
  SDKError,
  type Session,
  sumUsage,
  type TokenUsage,
  type ToolCall,
  type ToolDefinition,
  type UserEntry,
  untilAborted,
  within,
} from 'toolpack-runtime/plugin';
import { CLEANUP_MS } from './session.js';
import { Transcript } from './transcript.js';

export interface RunSetup {
  /** The run releases it when it ends. */
  readonly lease: Lease;
  readonly session: Session;
  /** The run aborts with this signal too: the parent's, or the kernel's. */
  readonly outerSignal: AbortSignal;
  readonly log: Logger;
  readonly parent?: ActiveRun;
}

/** Holds a run's state and its promises: it ends exactly once, promptly on abort, and with a valid history. */
export class ActiveRun implements Run {
  readonly id: string = `run_${randomUUID()}`;
  readonly parent?: ActiveRun;
  readonly session: Session;
  readonly context: Run['context'];
  readonly signal: AbortSignal;
  settings: RunSettings;
  tools: readonly ToolDefinition[] = [];
  usage: TokenUsage = sumUsage([]);
  readonly #lease: Lease;
  readonly #transcript: Transcript;
  readonly #children = new Map<ActiveRun, Promise<unknown>>();
  readonly #steering: UserEntry[] = [];
  #permitted: readonly ToolDefinition[] = [];
  readonly #abort = new AbortController();
  #published: Promise<unknown> = Promise.resolve();
  #ended = false;

  constructor(
    private readonly setup: RunSetup,
    private readonly options: RunOptions,
  ) {
    this.parent = setup.parent;
    this.session = setup.session;
    this.context = (options.context ?? (setup.parent ?? setup.session).context) as Run['context'];
    this.signal = this.#abort.signal;
    this.settings = options.settings ?? {};
    this.#lease = setup.lease;
    this.#transcript = new Transcript(options.entries, options.resume);
    setMaxListeners(0, this.signal, ...(options.signal ? [options.signal] : []));
  }

  get entries(): readonly Entry[] {
    return this.#transcript.entries;
  }

  get openCalls(): readonly ToolCall[] {
    return this.#transcript.openCalls;
  }

  get purpose(): RunPurpose {
    return this.settings.summarising ? 'summary' : (this.options.purpose ?? (this.parent ? 'task' : 'request'));
  }

  readonly call: Run['call'] = (hook, subject) => this.#lease.call(hook, subject, this as never);
  readonly use: Run['use'] = (service) => this.#lease.use(service);
  readonly items: Run['items'] = (collection) => this.#lease.items(collection);
  readonly track: Run['track'] = (work) => this.#lease.track(work);

  emit(body: EventBody): void {
    if (body.type === 'tool_start') this.#transcript.begun?.add(body.call.id);
    if (!this.#ended) this.#deliver(body);
  }

  async commit(entry: Entry): Promise<void> {
    this.#assertRunning();
    await this.#publish(this.#transcript.add(entry));
  }

  steer(entry: UserEntry): void {
    this.#assertRunning();
    if (entry?.role !== 'user' || !Array.isArray(entry.content) || !entry.content.every(isRecord))
      throw new InvalidRequestError('run.steer takes a user entry, such as userEntry("Use tabs").');
    // While a step of a plan runs, it is the step that talks with the model.
    const step = [...this.#children.keys()].find((child) => child.purpose === 'step' && !child.#ended);
    if (step) step.steer(entry);
    else this.#steering.push(entry);
  }

  get isSteered(): boolean {
    return this.#steering.length > 0;
  }

  spend(usage: TokenUsage): void {
    this.usage = sumUsage([this.usage, usage]);
    this.parent?.spend(usage);
  }

  configure(settings: RunSettings): void {
    this.settings = { ...this.settings, ...settings };
    const runTools = this.settings.runTools?.map(readTool) ?? [];
    const isShadowed = ({ name }: ToolDefinition): boolean => runTools.some((own) => own.name === name);
    this.tools =
      runTools.length === 0 ? this.#permitted : [...this.#permitted.filter((tool) => !isShadowed(tool)), ...runTools];
  }

  async nextRound(): Promise<void> {
    this.signal.throwIfAborted();
    for (let entry = this.#steering.shift(); entry; entry = this.#steering.shift()) await this.commit(entry);
    await this.#takeTools();
  }

  async #takeTools(): Promise<void> {
    this.#lease.refresh();
    const more = lineageOf(this).flatMap(({ settings }) => settings.moreTools?.().map(readTool) ?? []);
    const loaded = this.items('tools');
    const all = more.length === 0 ? loaded : new Map([...loaded, ...more.map((tool) => [tool.name, tool] as const)]);
    this.#permitted = await this.#permit([...all.values()]);
    this.configure({});
  }

  spawn(options: RunOptions): Promise<RunResult> {
    const { provider, model, mode, incremental, maxToolRounds } = this.settings;
    // The parent's model may not exist at another provider.
    const sameProvider = (options.settings?.provider ?? provider) === provider;
    const inherited = { mode, incremental, maxToolRounds, ...(sameProvider && { provider, model }) };
    return this.track(() => {
      const setup = { ...this.setup, lease: this.#lease.fork(), outerSignal: this.signal, parent: this };
      const child = new ActiveRun(setup, { ...options, settings: { ...inherited, ...options.settings } });
      const result = child.toEnd();
      this.#children.set(
        child,
        result.catch(() => undefined).then(() => this.#children.delete(child)),
      );
      return result;
    });
  }

  async toEnd(): Promise<RunResult> {
    const unlink = [this.setup.outerSignal, this.options.signal].map((outer) =>
      onAbort(outer, () => this.#abort.abort(new AbortError(outer?.reason))),
    );
    this.emit({ type: 'run_start', parentId: this.parent?.id, purpose: this.purpose });
    const ending = await untilAborted(this.#perform(), this.signal).then(
      (outcome) => ({ status: 'completed', outcome }) as const,
      (error: unknown) => this.#stopWork(error),
    );
    const end = await this.#close(ending);
    // A child that nobody awaited outlives this run, and must still hear an abort.
    void Promise.all(this.#children.values()).then(() => {
      for (const stopListening of unlink) stopListening();
    });
    this.#lease.release();
    if (!end.outcome) throw end.error;
    return { ...end.outcome, entries: this.#transcript.added, usage: end.usage, mode: this.settings.modeConfig?.name };
  }

  async #perform(): Promise<RunOutcome> {
    this.signal.throwIfAborted();
    const given = this.settings;
    const prepared = await this.call('runPrepare', given);
    // A tap may have called `configure` instead of returning settings.
    const configured = Object.entries(this.settings).filter(([key, value]) => value !== Reflect.get(given, key));
    this.settings = { ...prepared, ...Object.fromEntries(configured) };
    const paused = this.options.resume && (await this.#resume());
    if (paused) return paused;
    for (;;) {
      await this.nextRound();
      const outcome = await (this.options.perform?.(this) ?? this.call('runStrategy', this.settings));
      if (!outcome)
        throw fault('RUN_UNCLAIMED', 'No plugin claimed the run. Enable the "loop" plugin, or tap runStrategy.');
      const canGoOn = outcome.finishReason === 'stop' && !outcome.limitReached && !this.options.perform;
      if (!canGoOn || !this.isSteered) return outcome;
      if (this.settings.toolChoice === 'required') this.configure({ toolChoice: 'auto' });
    }
  }

  /** Has the open calls answered, so that no strategy meets one. Resolves to the outcome if some stay open. */
  async #resume(): Promise<RunOutcome | undefined> {
    const { openCalls } = this;
    if (openCalls.length === 0) return undefined;
    await this.#takeTools();
    const outcome = await this.call('runResume', openCalls);
    if (!outcome && this.openCalls.length > 0)
      throw fault('RUN_UNCLAIMED', 'No plugin answered the open calls. Enable the "loop" plugin, or tap runResume.');
    if (this.settings.toolChoice === 'required') this.configure({ toolChoice: 'auto' });
    return outcome;
  }

  #assertRunning(): void {
    if (this.#ended) throw fault('RUN_ENDED', 'The run has ended, so nothing can be added to it.');
  }

  async #stopWork(thrown: unknown): Promise<Omit<RunEnd, 'usage'>> {
    const aborted = this.signal.aborted;
    const error: SDKError = aborted ? this.signal.reason : coded(thrown);
    this.#abort.abort(new AbortError(error));
    await Promise.all(this.#children.values());
    // One turn of the event loop lets calls and strategies that heed the signal report their own end.
    await setImmediate();
    return { status: aborted ? 'aborted' : 'failed', error };
  }

  async #close(ending: Omit<RunEnd, 'usage'>): Promise<RunEnd> {
    this.#ended = true;
    let end: RunEnd = { ...ending, usage: this.usage };
    // A run that could not be stored or accounted for has not succeeded.
    const fail = (error: unknown): void => {
      if (end.error) this.setup.log.error(messageOf(error));
      else end = { status: 'failed', error: coded(error), usage: this.usage };
    };
    const lastEntries = this.#transcript.close(end.error !== undefined);
    // What no model has read stays in the conversation, unless it would part the caller's calls from their results.
    for (const entry of this.#steering) {
      if (end.outcome?.finishReason !== 'tool_calls') lastEntries.push(...this.#transcript.add(entry));
      else this.setup.log.warn('A steering message was dropped, because the run ended with calls for its caller.');
    }
    await this.#unlessStuck('entryCommit', this.#publish(lastEntries)).catch(fail);
    await this.#unlessStuck('runEnd', this.call('runEnd', end)).catch(fail);
    const { error, ...rest } = end;
    this.#deliver({ type: 'run_end', ...rest, error: error && { code: error.code, message: error.message } });
    return end;
  }

  /** Storing and accounting may go on after an abort, but not for ever. */
  #unlessStuck(hook: string, work: Promise<unknown>): Promise<unknown> {
    const tooLate = (): Error => fault('PLUGIN_TIMEOUT', `A tap of ${hook} did not finish in ${CLEANUP_MS} ms.`);
    return untilAborted(work, this.signal).catch(() => within(CLEANUP_MS, work, tooLate));
  }

  /** One at a time, so that a store sees entries in the order of the conversation. */
  #publish(entries: readonly Entry[]): Promise<void> {
    const published = this.#published.then(async () => {
      for (const entry of entries) {
        await this.call('entryCommit', entry);
        await this.options.onEntry?.(entry, this);
      }
    });
    this.#published = published.catch(() => undefined);
    return published;
  }

  #deliver(body: EventBody): void {
    const event = Object.assign(body, { runId: this.id }) as RunEvent;
    this.call('event', event);
    for (let run: ActiveRun | undefined = this; run; run = run.options.quiet ? undefined : run.parent) {
      try {
        run.options.onEvent?.(event);
      } catch (error) {
        this.setup.log.error(`An event listener failed: ${messageOf(error)}`);
      }
    }
  }

  /** A tap can only take tools away, and a child starts from what its parent would be left with. */
  async #permit(all: readonly ToolDefinition[]): Promise<readonly ToolDefinition[]> {
    if (this.settings.withoutTools) return [];
    const offered = this.parent ? await this.parent.#permit(all) : all;
    const kept = await this.call('toolsPermit', offered);
    if (kept === offered) return offered;
    const names = new Set(kept.map((tool) => tool.name));
    return offered.filter((tool) => names.has(tool.name));
  }
}

const coded = (error: unknown): SDKError =>
  error instanceof SDKError ? error : fault('RUN_FAILED', messageOf(error), error);
