import { onAbort, type PluginChange, type PluginContext, type SDKError } from 'toolpack-runtime/plugin';
import type { ChangeRecord, Overview } from '../shared/admin.js';
import type { AgentConnection } from '../shared/rpc.js';
import { TapTimes } from './tap-times.js';

const CHANGES_KEPT = 100;

/** Keeps the latest changes to the plugin set, and the time of each tap for as long as an admin is watching. */
export class Monitor {
  /** Each with the way to stop listening for its end. */
  readonly #watchers = new Map<AgentConnection, () => void>();
  /** By plugin, in the order of its taps. */
  readonly #times = new Map<string, TapTimes[]>();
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
      this.#stopTiming ??= ctx.add('tapTimers', {
        name: ctx.name,
        begin: (call) => this.#timesOf(call.plugin, call.index).begin(call),
        record: (time, call) => this.#times.get(call.plugin)?.[call.index]?.end(time, call),
      });
      this.#watchers.set(
        connection,
        onAbort(connection.signal, () => this.#forget(connection)),
      );
    }
    const kernel = ctx.use('kernel');
    const plugins = kernel.plugins.list().map(({ files, taps, ...plugin }) => {
      const timesOf = (index: number): TapTimes =>
        plugin.state === 'active' ? this.#timesOf(plugin.name, index) : new TapTimes();
      return { ...plugin, taps: taps.map((tap, index) => ({ ...tap, ...timesOf(index).totals() })) };
    });
    const failures = kernel.failures().map(({ name, error }) => ({ name, error: this.#shown(error) }));
    return { plugins, failures, changes: this.#changes };
  }

  #forget(connection: AgentConnection): void {
    this.#watchers.get(connection)?.();
    this.#watchers.delete(connection);
    if (this.#watchers.size > 0) return;
    this.#stopTiming?.();
    this.#stopTiming = undefined;
  }

  #timesOf(plugin: string, index: number): TapTimes {
    const times = this.#times.get(plugin) ?? [];
    this.#times.set(plugin, times);
    times[index] ??= new TapTimes();
    return times[index];
  }

  #shown({ code, message }: SDKError): ChangeRecord['error'] {
    return { code, message: this.ctx.use('secrets').redact(message) };
  }

  #note(change: PluginChange): void {
    const { type, name } = change;
    const id = (this.#changes.at(-1)?.id ?? 0) + 1;
    const error = type === 'failed' ? this.#shown(change.error) : undefined;
    if (type !== 'failed') this.#times.delete(change.name);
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
