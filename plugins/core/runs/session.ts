import { randomUUID } from 'node:crypto';
import { type Session, within } from 'toolpack-runtime/plugin';

export const CLEANUP_MS = 5000;

export class OpenSession implements Session {
  readonly id: string;
  readonly isNamed: boolean;
  readonly #values = new Map<string, unknown>();
  readonly #cleanups: (() => unknown)[] = [];

  constructor(
    name: string | undefined,
    readonly workspaceRoot: string,
    readonly context: Session['context'],
    private readonly onCleanupError: (error: unknown) => void,
  ) {
    this.id = name ?? `sess_${randomUUID()}`;
    this.isNamed = name !== undefined;
  }

  state<Value>(key: string, create: () => Value, dispose?: (value: Value) => unknown): Value {
    if (!this.#values.has(key)) {
      const value = create();
      this.#values.set(key, value);
      const tooLate = (): Error => new Error(`Disposing of "${key}" did not finish in ${CLEANUP_MS} ms.`);
      if (dispose) this.#cleanups.push(() => within(CLEANUP_MS, dispose(value), tooLate));
    }
    return this.#values.get(key) as Value;
  }

  async close(): Promise<void> {
    this.#values.clear();
    await Promise.all(
      this.#cleanups.splice(0).map((cleanup) => Promise.resolve().then(cleanup).catch(this.onCleanupError)),
    );
  }
}
