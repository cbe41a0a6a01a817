import { fault } from '../kit/errors.js';
import { quoted } from '../kit/suggest.js';
import type { PluginChange } from '../schemas/plugin.js';
import type { Candidate } from './candidate.js';
import { inDependencyOrder } from './dependency-order.js';
import { compileHook } from './hooks.js';
import { Instance, type InstanceHost, releaseInReverse } from './instance.js';
import type { Report } from './plugin-list.js';
import { type Declarations, Snapshot } from './snapshot.js';

export interface Change {
  /** From `nextTicket`, taken when the change was asked for. */
  readonly ticket: number;
  /** The new version of each name, or `undefined` to unload it. */
  readonly plugins: ReadonlyMap<string, Candidate | undefined>;
  /** Names to put first, in this order. */
  readonly order?: readonly string[];
}

export interface Swap {
  readonly changes: readonly PluginChange[];
  readonly instances: readonly Instance[];
}

/**
 * The live snapshot, and the only way to change it: set up what is new in a draft, then swap one pointer.
 * Changes do not queue, so a stuck set-up holds up no other. One that finds another has landed meanwhile
 * is drafted again on top of that, keeping the instances that it has already set up.
 */
export class PluginSet {
  current: Snapshot;
  /** Every instance that is not disposed yet, oldest first. */
  readonly alive = new Set<Instance>();
  readonly #lastTickets = new Map<string, number>();
  #tickets = 0;
  #closed = false;

  constructor(private readonly host: InstanceHost & Declarations) {
    this.current = new Snapshot([], host);
  }

  nextTicket(): number {
    return ++this.#tickets;
  }

  /** The first plugins get ready after their swap: there is no live version to protect, and they may start work. */
  async start(change: Change, report: Report): Promise<void> {
    await this.apply(change, report, { readyFirst: false });
    await makeReady(this.current).catch(report);
  }

  /** Resolves at the swap, not at disposal: a tool that unloads its own pack would otherwise wait for itself. */
  async apply(change: Change, report: Report, { readyFirst = true } = {}): Promise<Swap> {
    const drafted: Instance[] = [];
    const held: Snapshot[] = [];
    let swapped: Swap | undefined;
    try {
      while (!swapped) {
        const base = this.#live().hold();
        held.push(base);
        const draft = await this.#draft(base, change, drafted, report);
        held.push(draft);
        for (const problem of draft.problems()) report(problem);
        if (readyFirst) await makeReady(draft);
        if (this.#live() === base) swapped = this.#swap(draft, change);
      }
      return swapped;
    } finally {
      const letGo = releaseInReverse([...held, ...drafted]);
      if (!swapped) await letGo;
    }
  }

  /** Retires every plugin. Each is disposed once its last run has ended. */
  close(): void {
    const last = this.current;
    this.#closed = true;
    this.current = new Snapshot([], this.host);
    void last.release();
  }

  #live(): Snapshot {
    if (this.#closed) throw fault('RUNTIME_STOPPED', 'The runtime has been stopped.');
    return this.current;
  }

  async #draft(base: Snapshot, change: Change, drafted: Instance[], report: Report): Promise<Snapshot> {
    const reusable = [...drafted];
    const chosen = new Map<string, Instance>();
    for (const candidate of inDependencyOrder(this.#wanted(base, change), report)) {
      const dependencies = Object.keys(candidate.manifest.requires ?? {}).map((name) => chosen.get(name));
      if (!dependencies.every((dependency) => dependency !== undefined)) continue;
      const fits = (instance?: Instance): boolean =>
        instance?.candidate === candidate && instance.dependencies.every((held, index) => held === dependencies[index]);

      let instance = [base.byName.get(candidate.name), ...reusable].find(fits);
      if (!instance) {
        instance = new Instance(candidate, dependencies, this.host);
        this.alive.add(instance);
        drafted.push(instance);
        await instance.setUp().catch(report);
      }
      if (instance.state !== 'setting-up') chosen.set(candidate.name, instance);
    }
    return new Snapshot([...chosen.values()], this.host);
  }

  #wanted(base: Snapshot, change: Change): Map<string, Candidate> {
    const wanted = new Map(base.instances.map(({ name, candidate }) => [name, candidate]));
    const unloaded: Instance[] = [];
    for (const [name, candidate] of this.#unsuperseded(change)) {
      if (candidate) wanted.set(name, candidate);
      else if (wanted.delete(name)) unloaded.push(base.byName.get(name) as Instance);
    }
    const staying = base.instances.filter(({ name, candidate }) => wanted.get(name) === candidate);
    for (const instance of unloaded) assertUnneeded(instance, staying);
    const first = (change.order ?? []).flatMap((name) =>
      wanted.has(name) ? [[name, wanted.get(name) as Candidate] as const] : [],
    );
    return new Map([...first, ...wanted]);
  }

  /** A slow change must not undo a later one that has already landed. */
  #unsuperseded({ plugins, ticket }: Change): [string, Candidate | undefined][] {
    return [...plugins].filter(([name]) => (this.#lastTickets.get(name) ?? 0) < ticket);
  }

  #swap(draft: Snapshot, change: Change): Swap {
    const previous = this.current;
    for (const [name] of this.#unsuperseded(change)) this.#lastTickets.set(name, change.ticket);
    this.current = draft.hold();
    void previous.release();

    const fresh = draft.instances.filter((instance) => previous.byName.get(instance.name) !== instance);
    const gone = previous.instances.filter(({ name }) => !draft.byName.has(name));
    for (const instance of fresh) instance.wasLive = true;
    const changes = [
      ...gone.map(({ name }) => ({ type: 'unloaded', name }) as const),
      ...fresh.map(({ name }) => ({ type: previous.byName.has(name) ? 'reloaded' : 'loaded', name }) as const),
    ];
    return { changes, instances: draft.instances };
  }
}

async function makeReady(snapshot: Snapshot): Promise<void> {
  const fresh = new Set<unknown>(snapshot.instances.filter((instance) => instance.state === 'set-up'));
  for (const instance of fresh as Set<Instance>) instance.state = 'ready';
  const taps = snapshot.tapsOf('ready').filter((tap) => fresh.has(tap.owner));
  if (taps.length > 0) await compileHook({ kind: 'series' }, taps)(undefined, undefined);
}

function assertUnneeded({ name, candidate: { manifest } }: Instance, others: readonly Instance[]): void {
  const needs = ({ candidate, taps, contributions }: Instance): boolean =>
    Object.hasOwn(candidate.manifest.requires ?? {}, name) ||
    taps.some(({ hook }) => Object.hasOwn(manifest.hooks ?? {}, hook)) ||
    [...contributions].some(({ collection }) => manifest.collections?.includes(collection));
  const names = others.filter(needs).map((other) => other.name);
  if (names.length > 0) throw fault('PLUGIN_IN_USE', `"${name}" cannot be unloaded: it is needed by ${quoted(names)}.`);
}
