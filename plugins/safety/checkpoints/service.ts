import type { Checkpoints, Logger, Secrets, Session, Undone, WorkerModule } from 'toolpack-runtime/plugin';
import { fault, messageOf } from 'toolpack-runtime/plugin';
import { Recorder, type Surroundings } from './recorder.js';
import type { Config } from './settings.js';

type Owner = Pick<Session, 'id' | 'workspaceRoot'>;

/** The longest that a call waits for a checkpoint. */
const TIME_LIMIT_MS = 30_000;
/** After a failure, so that not every call pays for another. */
const PAUSE_MS = 600_000;

export class CheckpointService implements Checkpoints, Surroundings {
  readonly #recorders = new Map<string, Recorder>();
  readonly #troubles = new Map<string, { readonly trouble: string; readonly until: number }>();

  constructor(
    private readonly config: Config,
    private readonly worker: WorkerModule,
    private readonly secrets: Secrets,
    private readonly log: Logger,
  ) {}

  undo(session: Owner, requestId: string): Promise<Undone> {
    return this.#ask(session, ({ place }) => this.run('move', { place, way: 'undo', requestId }));
  }

  redo(session: Owner, requestId: string): Promise<Undone> {
    return this.#ask(session, ({ place }) => this.run('move', { place, way: 'redo', requestId }));
  }

  async diff(session: Owner): Promise<string> {
    return this.secrets.redact(await this.#ask(session, ({ place }) => this.run('diff', { place })));
  }

  /** It lasts for as long as it has work. */
  recorderOf({ id: sessionId, workspaceRoot: root }: Owner): Recorder {
    const key = JSON.stringify([root, sessionId]);
    const forget = (): unknown => this.#recorders.delete(key);
    const recorder = this.#recorders.get(key) ?? new Recorder({ ...this.config, root, sessionId }, this, forget);
    this.#recorders.set(key, recorder);
    return recorder;
  }

  // An undo is never cut short, since that would leave half of it done.
  readonly run: Surroundings['run'] = (name, input, signal) =>
    this.worker.run(name, input, { signal, timeoutMs: name === 'move' ? undefined : TIME_LIMIT_MS });

  troubleIn(root: string): string | undefined {
    const { trouble, until = 0 } = this.#troubles.get(root) ?? {};
    return Date.now() < until ? trouble : undefined;
  }

  report(root: string, trouble: string): void {
    if (!this.#troubles.has(root)) this.log.warn(`Changes in ${root} cannot be undone for now. ${trouble}`);
    this.#troubles.set(root, { trouble, until: Date.now() + PAUSE_MS });
  }

  async close(): Promise<void> {
    await Promise.all([...this.#recorders.values()].map((recorder) => recorder.settled()));
    await this.worker.close();
  }

  async #ask<Value>(session: Owner, work: (recorder: Recorder) => Promise<Value>): Promise<Value> {
    const recorder = this.recorderOf(session);
    try {
      return await recorder.inOrder(() => work(recorder));
    } catch (error) {
      throw fault('CHECKPOINTS_UNAVAILABLE', `The checkpoints cannot be used. ${messageOf(error)}`, error);
    }
  }
}
