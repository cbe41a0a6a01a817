import { onAbort, type PluginChange, type PluginContext, type TapTime } from 'toolpack-runtime/plugin';
import type { ChangeRecord, Overview, TapTotals } from '../shared/admin.js';
import type { AgentConnection } from '../shared/rpc.js';

const CHANGES_KEPT = 100;
const NEVER_CALLED: TapTotals = { calls: 0, totalMs: 0, longestMs: 0 };

/** Keeps the latest changes to the plugin set, and the time of each tap for as long as an admin is watching. */
export class Monitor {
  /** Each with the way to stop listening for its end. */
  readonly #watchers = new Map<AgentConnection, () => void>();
  /** By plugin, in the order of its taps. */
  readonly #totals = new Map<string, TapTotals[]>();
  #changes: readonly ChangeRecord[] = [];
  #stopTiming?: () => void;

  constructor(private readonly ctx: PluginContext) {
    ctx.tap('pluginChanged', (change) => this.#note(change));
    ctx.defer(() => {
      // They ask again, and so come to watch the version that has taken this one's place.
      this.#tellWatchers();
      for (const connection of this.#watchers.keys()) this.#forget(connection);
    });
  }

  watch(connection: AgentConnection): Overview {
    const { ctx } = this;
    if (!this.#watchers.has(connection) && !connection.signal.aborted) {
      this.#stopTiming ??= ctx.add('tapTimers', { name: ctx.name, record: (time) => this.#count(time) });
      this.#watchers.set(
        connection,
        onAbort(connection.signal, () => this.#forget(connection)),
      );
    }
    const plugins = ctx
      .use('kernel')
      .plugins.list()
      .map(({ files, taps, ...plugin }) => {
        const totals = plugin.state === 'active' ? this.#totals.get(plugin.name) : undefined;
        return { ...plugin, taps: taps.map((tap, index) => ({ ...tap, ...(totals?.[index] ?? NEVER_CALLED) })) };
      });
    return { plugins, changes: this.#changes };
  }

  #forget(connection: AgentConnection): void {
    this.#watchers.get(connection)?.();
    this.#watchers.delete(connection);
    if (this.#watchers.size > 0) return;
    this.#stopTiming?.();
    this.#stopTiming = undefined;
  }

  #count({ plugin, index, ms }: TapTime): void {
    const totals = this.#totals.get(plugin) ?? [];
    const { calls, totalMs, longestMs } = totals[index] ?? NEVER_CALLED;
    totals[index] = { calls: calls + 1, totalMs: totalMs + ms, longestMs: Math.max(longestMs, ms) };
    this.#totals.set(plugin, totals);
  }

  #note(change: PluginChange): void {
    const { type, name } = change;
    const id = (this.#changes.at(-1)?.id ?? 0) + 1;
    let error: ChangeRecord['error'];
    if (type === 'failed')
      error = { code: change.error.code, message: this.ctx.use('secrets').redact(change.error.message) };
    else this.#totals.delete(change.name);
    this.#changes = [...this.#changes, { id, timestamp: Date.now(), type, name, error }].slice(-CHANGES_KEPT);
    this.#tellWatchers();
  }

  #tellWatchers(): void {
    for (const connection of this.#watchers.keys()) {
      // A client can authenticate again, as someone else.
      if (connection.grant.admin) connection.notify('admin.changed', {});
      else this.#forget(connection);
    }
  }
}
